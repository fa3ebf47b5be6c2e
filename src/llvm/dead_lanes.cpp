#include "llvm/dead_lanes.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>

namespace ralab
{
namespace
{

class Marker
{
  public:
    Marker(MachineFunction &machineFunction, const llvm::LiveIntervals &live)
        : function(machineFunction), intervals(live),
          registerInfo(*function.getSubtarget().getRegisterInfo())
    {
    }

    void markAll()
    {
        for (unsigned index = 0; index < function.getRegInfo().getNumVirtRegs(); index++) {
            llvm::Register reg = llvm::Register::index2VirtReg(index);
            if (!intervals.hasInterval(reg))
                continue;
            for (const SubRange &range : intervals.getInterval(reg).subranges()) {
                markUses(reg, range);
                markEdges(reg, range);
            }
        }
        for (MachineBasicBlock &body : function)
            if (body.pred_size() == 1 && body.isSuccessor(*body.pred_begin()) &&
                (*body.pred_begin())->terminators().empty())
                markResults(**body.pred_begin(), body);
    }

    std::vector<MachineInstr *> marks;

  private:
    using SubRange = llvm::LiveInterval::SubRange;

    void mark(MachineBasicBlock &block, MachineBasicBlock::iterator before, llvm::Register reg,
              unsigned part)
    {
        const llvm::MCInstrDesc &undefine =
            function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::IMPLICIT_DEF);
        marks.push_back(llvm::BuildMI(block, before, {}, undefine).addDef(reg, {}, part));
    }

    void markLanes(MachineBasicBlock &block, MachineBasicBlock::iterator before, llvm::Register reg,
                   llvm::LaneBitmask lanes)
    {
        SmallVector<unsigned, 4> parts;
        if (registerInfo.getCoveringSubRegIndexes(function.getRegInfo().getRegClass(reg), lanes,
                                                  parts))
            for (unsigned part : parts)
                mark(block, before, reg, part);
    }

    void markUses(llvm::Register reg, const SubRange &range)
    {
        for (MachineOperand &use : function.getRegInfo().use_nodbg_operands(reg)) {
            MachineInstr &user = *llvm::getBundleStart(use.getParent()->getIterator());
            llvm::LaneBitmask read = range.LaneMask;
            if (use.getSubReg())
                read &= registerInfo.getSubRegIndexLaneMask(use.getSubReg());
            if (read.any() && use.readsReg() && !range.liveAt(intervals.getInstructionIndex(user)))
                markLanes(*user.getParent(), user, reg, read);
        }
    }

    void markEdges(llvm::Register reg, const SubRange &range)
    {
        for (const llvm::VNInfo *value : range.valnos)
            if (!value->isUnused() && value->isPHIDef())
                for (MachineBasicBlock *from :
                     intervals.getMBBFromIndex(value->def)->predecessors())
                    if (!intervals.isLiveOutOfMBB(range, from))
                        markLanes(*from, from->getFirstTerminator(), reg, range.LaneMask);
    }

    /* The model has a path around the body of a waterfall loop, which LLVM's intervals lack. A
     * thread that takes it has yet to run the body, so it has no use for the body's results. */
    void markResults(MachineBasicBlock &header, const MachineBasicBlock &body)
    {
        auto isResult = [&](const llvm::LiveRange &range) {
            return intervals.isLiveOutOfMBB(range, &body) && !intervals.isLiveInToMBB(range, &body);
        };
        auto last = header.getLastNonDebugInstr();
        for (const MachineInstr &instruction : body)
            for (const MachineOperand &definition : instruction.all_defs()) {
                llvm::Register reg = definition.getReg();
                if (last == header.end() || !reg.isVirtual() || last->readsVirtualRegister(reg) ||
                    !intervals.hasInterval(reg))
                    continue;
                const llvm::LiveInterval &interval = intervals.getInterval(reg);
                if (isResult(interval))
                    mark(header, last, reg, 0);
                else
                    for (const SubRange &range : interval.subranges())
                        if (isResult(range))
                            markLanes(header, last, reg, range.LaneMask);
            }
    }

    MachineFunction &function;
    const llvm::LiveIntervals &intervals;
    const TargetRegisterInfo &registerInfo;
};

} // namespace

std::vector<MachineInstr *> markDeadLanes(MachineFunction &function,
                                          const llvm::LiveIntervals &intervals)
{
    Marker marker(function, intervals);
    marker.markAll();
    return std::move(marker.marks);
}

} // namespace ralab
