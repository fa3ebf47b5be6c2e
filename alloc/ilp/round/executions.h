/* The ranges of an instruction's operands. */
#pragma once

#include "alloc/ilp/round/rounding.h"

/* Adds ranges for the step's operands, with their ties, early-clobbers and results. */
bool rounding_add_execution(Rounding *rounding, uint32_t step, Place place, Tick read);

RangeLane execution_lane(const Rounding *rounding, const Execution *execution, uint32_t operand,
                         uint32_t lane);
