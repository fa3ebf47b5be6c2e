/* Between ralab's two AMDGPU phases, LLVM allocates the vector registers that hold spilled SGPRs
 * in the lanes of all threads. These steps keep the two allocators out of each other's way. */
#pragma once

#include "llvm/apply.h"

namespace ralab
{

/* LLVM offers itself only the highest vector registers that look unused, even if calls overwrite
 * them. This makes those look used, up to the next phase, so that it finds some that survive. */
void steerWholeWaveRegisters(MachineFunction &function, const Reading &reading,
                             const Analyses &analyses);

/* V_SET_INACTIVE reads the mask that its region saved. LLVM 22 leaves that operand marked as
 * undefined, and relies on a virtual register to stay in one place. This takes the mark off. */
void revealActiveThreadMasks(MachineFunction &function, Machine &machine);

/* Whether this write of the exec mask switches all threads on, just for a copy of such a register.
 */
bool startsWholeWaveCopy(const MachineInstr &write, Machine &machine);

/* LLVM may park such a register in an AGPR, which it does not reserve. An edit for the active
 * threads would lose the other threads' part of it. */
void reserveWholeWaveCopies(MachineFunction &function, Machine &machine);

} // namespace ralab
