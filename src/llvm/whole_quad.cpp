#include "llvm/whole_quad.h"

#include "llvm/session.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/IR/Function.h>

namespace ralab
{
namespace
{

/* The most lanes that the samples' operands have live at one point. */
uint32_t countPendingLanes(ArrayRef<MachineInstr *> samples, Machine &machine,
                           llvm::LiveIntervals &intervals)
{
    const MachineRegisterInfo &registers = samples.front()->getMF()->getRegInfo();
    llvm::DenseSet<llvm::Register> seen;
    std::vector<std::pair<llvm::SlotIndex, int>> changes;
    for (const MachineInstr *sample : samples)
        for (const MachineOperand &use : sample->all_uses()) {
            if (!use.getReg().isVirtual() || !seen.insert(use.getReg()).second)
                continue;
            const Part &part = machine.part(registers.getRegClass(use.getReg()), 0);
            if (!(part.file & machine.threadFiles))
                continue;
            for (const llvm::LiveRange::Segment &segment : intervals.getInterval(use.getReg())) {
                changes.emplace_back(segment.start, part.laneCount);
                changes.emplace_back(segment.end, -part.laneCount);
            }
        }
    llvm::sort(changes);
    int live = 0;
    int most = 0;
    for (auto [index, change] : changes)
        most = std::max(most, live += change);
    return most;
}

/* A WQM pseudo-instruction must run in that mode, and then becomes a copy. */
void demandWholeQuads(MachineInstr &sample, Machine &machine, llvm::LiveIntervals &intervals)
{
    MachineBasicBlock &block = *sample.getParent();
    MachineRegisterInfo &registers = block.getParent()->getRegInfo();
    const llvm::MCInstrDesc &demand =
        block.getParent()->getSubtarget().getInstrInfo()->get(machine.opcodeNamed("WQM"));
    const RegisterFile &file = machine.target.files[llvm::Log2_32(machine.threadFiles)];
    const TargetRegisterClass *cls = machine.spillClass(machine.laneRegister(file.first_lane));
    MachineBasicBlock::iterator at(sample);
    for (MachineBasicBlock::iterator next : {at, std::next(at)}) {
        llvm::Register nothing = registers.createVirtualRegister(cls);
        intervals.InsertMachineInstrInMaps(*BuildMI(block, next, llvm::DebugLoc(), demand, nothing)
                                                .addReg(nothing, llvm::RegState::Undef));
        intervals.createAndComputeVirtRegInterval(nothing);
    }
}

bool keepHelpersOn(MachineFunction &function, Session &session, llvm::LiveIntervals &intervals)
{
    Machine &machine = session.machineFor(function, false);
    if (function.getFunction().getCallingConv() != llvm::CallingConv::AMDGPU_PS)
        return false;
    SmallVector<MachineInstr *> samples;
    for (MachineBasicBlock &block : function)
        for (MachineInstr &instruction : block)
            if (machine.opcode(instruction.getOpcode()).execRole == ExecRole::ReadQuad)
                samples.push_back(&instruction);
    if (samples.size() < 2 ||
        countPendingLanes(samples, machine, intervals) <=
            roomForOtherThreads(function, machine, session.settings.registers))
        return false;
    for (MachineInstr *sample : samples)
        demandWholeQuads(*sample, machine, intervals);
    return true;
}

/* Null unless this brings back a mask that was saved before a waterfall loop, and for that alone.
 */
MachineInstr *findSave(const MachineInstr &restore, Machine &machine)
{
    auto isMove = [&](const MachineInstr &move) {
        return machine.opcode(move.getOpcode()).execRole == ExecRole::MoveMask && !move.isCopy() &&
               !move.isTerminator() && move.getOperand(1).isReg();
    };
    const MachineRegisterInfo &registers = restore.getMF()->getRegInfo();
    if (!isMove(restore))
        return nullptr;
    llvm::Register saved = restore.getOperand(1).getReg();
    MachineInstr *save = saved.isVirtual() ? registers.getUniqueVRegDef(saved) : nullptr;
    bool isSave = save && isMove(*save) && save->getParent() != restore.getParent() &&
                  save->getOperand(1).getReg() == restore.getOperand(0).getReg() &&
                  registers.hasOneNonDBGUse(saved);
    return isSave ? save : nullptr;
}

bool saveMasksLast(MachineFunction &function, Session &session, llvm::LiveIntervals &intervals)
{
    Machine &machine = session.machineFor(function, false);
    bool changed = false;
    for (MCRegister mask : machine.execMask)
        for (const MachineInstr &restore : function.getRegInfo().def_instructions(mask)) {
            MachineInstr *save = findSave(restore, machine);
            if (!save)
                continue;
            MachineBasicBlock &block = *save->getParent();
            MachineBasicBlock::iterator end = block.getFirstTerminator();
            if (std::none_of(MachineBasicBlock::iterator(save), end,
                             [&](const MachineInstr &later) {
                                 return later.modifiesRegister(
                                     mask, function.getSubtarget().getRegisterInfo());
                             }))
                continue;
            block.splice(end, &block, save);
            intervals.handleMove(*save);
            changed = true;
        }
    return changed;
}

class WholeQuadPass : public llvm::MachineFunctionPass
{
  public:
    using Step = bool (*)(MachineFunction &, Session &, llvm::LiveIntervals &);

    WholeQuadPass(Session &shared, StringRef title, Step chosen)
        : MachineFunctionPass(ID), session(shared), name(title), step(chosen)
    {
    }

    StringRef getPassName() const override
    {
        return name;
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.addRequired<llvm::LiveIntervalsWrapperPass>();
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        bool changed = false;
        session.guarded([&] {
            changed =
                step(function, session, getAnalysis<llvm::LiveIntervalsWrapperPass>().getLIS());
        });
        return changed;
    }

  private:
    static inline char ID;
    Session &session;
    StringRef name;
    Step step;
};

} // namespace

/* Half of the registers, which leaves enough for the gaps between tuples and for the results. */
uint32_t roomForOtherThreads(const MachineFunction &function, const Machine &machine,
                             unsigned limit)
{
    const RegisterFile &file = machine.target.files[llvm::Log2_32(machine.threadFiles)];
    LaneId end = std::min<LaneId>(machine.secondBank, file.first_lane + file.lane_count);
    uint32_t free = 0;
    for (LaneId lane = file.first_lane; lane < end; lane++)
        free += !function.getRegInfo().isReserved(machine.llvmRegister(machine.laneRegister(lane)));
    return (limit ? std::min(free, limit * file.lanes_per_native) : free) / 2;
}

llvm::Pass *createCrowdedSamplesPass(Session &session)
{
    return new WholeQuadPass(session, "ralab: keep helper threads on for crowded samples",
                             keepHelpersOn);
}

llvm::Pass *createWaterfallMaskPass(Session &session)
{
    return new WholeQuadPass(session, "ralab: save masks in the mode of their loops",
                             saveMasksLast);
}

} // namespace ralab
