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
    }

    std::vector<MachineInstr *> marks;

  private:
    using SubRange = llvm::LiveInterval::SubRange;

    void mark(MachineBasicBlock &block, MachineBasicBlock::iterator before, llvm::Register reg,
              llvm::LaneBitmask lanes)
    {
        const llvm::MCInstrDesc &undefine =
            function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::IMPLICIT_DEF);
        SmallVector<unsigned, 4> parts;
        if (registerInfo.getCoveringSubRegIndexes(function.getRegInfo().getRegClass(reg), lanes,
                                                  parts))
            for (unsigned part : parts)
                marks.push_back(llvm::BuildMI(block, before, {}, undefine).addDef(reg, {}, part));
    }

    void markUses(llvm::Register reg, const SubRange &range)
    {
        for (MachineOperand &use : function.getRegInfo().use_nodbg_operands(reg)) {
            MachineInstr &user = *llvm::getBundleStart(use.getParent()->getIterator());
            llvm::LaneBitmask read = range.LaneMask;
            if (use.getSubReg())
                read &= registerInfo.getSubRegIndexLaneMask(use.getSubReg());
            if (read.any() && use.readsReg() && !range.liveAt(intervals.getInstructionIndex(user)))
                mark(*user.getParent(), user, reg, read);
        }
    }

    void markEdges(llvm::Register reg, const SubRange &range)
    {
        for (const llvm::VNInfo *value : range.valnos)
            if (!value->isUnused() && value->isPHIDef())
                for (MachineBasicBlock *from :
                     intervals.getMBBFromIndex(value->def)->predecessors())
                    if (!intervals.isLiveOutOfMBB(range, from))
                        mark(*from, from->getFirstTerminator(), reg, range.LaneMask);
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
