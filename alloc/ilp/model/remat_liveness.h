/* An instruction can be repeated only where its inputs are at hand, and an allocation is free to
 * keep them past their last use for that. So the ILP takes them as live wherever the result is. */
#pragma once

#include "analysis/liveness.h"

/* Lengthens the intervals in place. False, with nothing changed, if they would grow too many. */
bool liveness_reach_inputs(Liveness *liveness, Arena *arena);

/* Orders definitions so that each comes after those that it reads. */
static inline uint64_t value_order(const Liveness *liveness, ValueId value)
{
    uint32_t step = liveness->values[value].step;
    return (uint64_t)liveness->flow.rank[liveness->steps[step].block] << 32 | step;
}
