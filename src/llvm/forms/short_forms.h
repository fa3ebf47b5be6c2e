/* When an instruction has a short encoding: RISC-V's compressed instructions, and AMDGPU's with
 * their carry in VCC. */
#pragma once

#include "llvm/bridge.h"

namespace ralab
{

/* AMDGPU's, for waves of 64 threads and of 32. LLVM has no class of just these. */
inline bool isCarryRegister(StringRef name)
{
    return name == "vcc" || name == "vcc_lo";
}

struct ShortForm {
    /* A bit for each operand, by its position. */
    uint8_t shortRegisters = 0; /* these must all be in short registers */
    uint8_t ties = 0;           /* the result must share a register with one of these */
};

enum class ShortKind : uint8_t;

/* Zero for an opcode with no short form. `hasZcb` adds that extension's. */
ShortKind shortKindOf(StringRef opcode, bool hasZcb);

/* All zeros if the instruction is never short, or is so whatever its registers. */
ShortForm shortFormOf(const MachineInstr &instruction, ShortKind kind);

} // namespace ralab
