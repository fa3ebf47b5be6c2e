/* Both worlds' names. LLVM has a Function, a Register and a Target too, so those are spelled with
 * llvm::, and the bare names are ralab's. */
#pragma once

#include "llvm/fail.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

extern "C" {
#include "ir/allocation.h"
}

namespace ralab
{

using llvm::ArrayRef;
using llvm::MachineBasicBlock;
using llvm::MachineFunction;
using llvm::MachineInstr;
using llvm::MachineOperand;
using llvm::MachineRegisterInfo;
using llvm::MCRegister;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::TargetInstrInfo;
using llvm::TargetRegisterClass;
using llvm::TargetRegisterInfo;
using llvm::TargetSubtargetInfo;

/* An arena that frees itself. Whoever enters ralab's code sets `on_exhausted`. */
struct OwnedArena : Arena {
    OwnedArena() : Arena()
    {
    }
    OwnedArena(const OwnedArena &) = delete;
    OwnedArena &operator=(const OwnedArena &) = delete;
    ~OwnedArena()
    {
        arena_free(this);
    }
};

inline ArrayRef<LaneId> lanesOf(const Target *target, RegId reg)
{
    return {target->registers[reg].lanes, target->registers[reg].lane_count};
}

inline const MachineBasicBlock *targetOf(const MachineInstr &branch)
{
    return llvm::find_if(branch.operands(), std::mem_fn(&MachineOperand::isMBB))->getMBB();
}

inline ArrayRef<RegId> membersOf(const RegisterClass &cls)
{
    return {cls.members, cls.member_count};
}

} // namespace ralab
