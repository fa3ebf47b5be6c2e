#include "llvm/dead_lanes.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>

namespace ralab
{
namespace
{

/* The lanes of the use that are live somewhere, but not here. */
llvm::LaneBitmask deadLanesOf(const MachineOperand &use, const llvm::LiveIntervals &intervals,
                              const TargetRegisterInfo &registerInfo)
{
    llvm::LaneBitmask dead;
    if (!use.getReg().isVirtual() || use.isUndef() || !intervals.hasInterval(use.getReg()))
        return dead;
    for (const auto &range : intervals.getInterval(use.getReg()).subranges())
        if (!range.liveAt(intervals.getInstructionIndex(*use.getParent())))
            dead |= range.LaneMask;
    return use.getSubReg() ? dead & registerInfo.getSubRegIndexLaneMask(use.getSubReg()) : dead;
}

} // namespace

std::vector<MachineInstr *> markDeadLanes(MachineFunction &function,
                                          const llvm::LiveIntervals &intervals)
{
    std::vector<MachineInstr *> marks;
    const TargetRegisterInfo &registerInfo = *function.getSubtarget().getRegisterInfo();
    const llvm::MCInstrDesc &undefine =
        function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::IMPLICIT_DEF);
    for (MachineBasicBlock &block : function)
        for (MachineInstr &instruction : llvm::instructionsWithoutDebug(block.begin(), block.end()))
            for (const MachineOperand &use : instruction.all_uses()) {
                llvm::LaneBitmask dead = deadLanesOf(use, intervals, registerInfo);
                SmallVector<unsigned, 4> parts;
                if (dead.none() || !registerInfo.getCoveringSubRegIndexes(
                                       function.getRegInfo().getRegClass(use.getReg()), dead, parts))
                    continue;
                for (unsigned part : parts)
                    marks.push_back(llvm::BuildMI(block, instruction, {}, undefine)
                                        .addDef(use.getReg(), {}, part));
            }
    return marks;
}

} // namespace ralab
