/* On AMDGPU a later pass makes a swap of three moves, and looks past a call between them as if it
 * wrote no register:
 *
 *   v0 <- v2; call (result in v0); v2 <- v40; v40 <- v0     becomes     ...; call; swap v2, v40
 *
 * It stops at whatever reads the last move's destination. So a KILL, which emits nothing, names
 * every such register before each call. */
#include "llvm/applier.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/Target/TargetMachine.h>

namespace ralab
{

void Applier::markCalls() const
{
    if (!source.getTarget().getTargetTriple().isAMDGCN())
        return;
    llvm::SmallVector<MCRegister> moved;
    LaneSet lanes = lanesMovedTo();
    for (LaneId lane = 0; lane < target.lane_count; lane++)
        if (lane_set_has(&lanes, lane) && target.files[target.lane_file[lane]].sets_occupancy)
            moved.push_back(liveInRegister(lane));
    if (moved.empty())
        return;
    for (MachineBasicBlock &block : source) {
        for (MachineInstr &call : block) {
            if (!call.isCall() || call.isTerminator())
                continue;
            llvm::MachineInstrBuilder marker = BuildMI(
                block, call, llvm::DebugLoc(), instructionInfo.get(llvm::TargetOpcode::KILL));
            for (MCRegister reg : moved)
                marker.addReg(reg, llvm::RegState::Implicit | llvm::RegState::Undef);
        }
    }
}

} // namespace ralab
