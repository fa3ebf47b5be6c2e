/* Stack maps, patch points and statepoints only record where their live values are, and a stack
 * slot serves as well as a register. The model has no operands in memory, so those that outnumber
 * the registers are put there before it is read. */
#pragma once

#include "llvm/machine.h"

namespace ralab
{

/* True if the function changed. */
bool foldExcessStackMapOperands(MachineFunction &function, Machine &machine);

} // namespace ralab
