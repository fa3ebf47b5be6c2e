#pragma once

#include "llvm/audit/alignment.h"
#include "llvm/audit/cells.h"

namespace ralab::audit
{

/* Stops the compiler unless each surviving instruction reads what it read before, on all paths. */
void checkValues(const Alignment &code, Cells &cells);

} // namespace ralab::audit
