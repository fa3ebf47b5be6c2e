/* What only x86 needs: EFLAGS lies outside the model, and bytes of a register can be live apart. */
#pragma once

#include "llvm/machine.h"

namespace ralab
{

/* Turns a repeat of a constant by arithmetic into a plain `mov` if EFLAGS is live across it. */
void spareFlags(MachineInstr &repeat, Machine &machine);

/* For a definition of a physical register: whether it is one of al and ah, or the like, while the
 * other is live. */
bool writesBesideLiveByte(const MachineOperand &definition, const Machine &machine);

} // namespace ralab
