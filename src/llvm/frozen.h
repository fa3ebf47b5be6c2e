/* LLVM lowers `freeze` to a plain copy, so the machine code does not show which undefined values
 * must read the same each time. The function's IR does. */
#pragma once

#include "llvm/bridge.h"

namespace ralab
{

/* Whether any of the function's undefined values may be frozen. */
bool mayFreezeUndefined(const MachineFunction &function);

} // namespace ralab
