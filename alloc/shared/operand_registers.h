/* Registers for operands that no live range decides. */
#pragma once

#include "ir/function.h"

/* The register of the instruction's definition at `lane`, or NO_REG if it cannot be repeated there.
 */
RegId remat_register_at(const Function *function, uint32_t instruction, LaneId lane);

/* Some register for an undefined use, or NO_REG if all of the class is reserved. */
RegId register_for_undefined(const Function *function, ClassId cls);
