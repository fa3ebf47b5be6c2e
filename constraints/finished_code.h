/* Checks code that is allocated already, for what needs no input to compare with: priming, ties,
 * early-clobbers, and reads of registers that nothing has defined. All operands are physical. */
#pragma once

#include "constraints/checker.h"

Violations check_finished_code(const Function *function, Arena *arena);
