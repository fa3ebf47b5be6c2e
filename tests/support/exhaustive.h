/* The cheapest allocation of a tiny function, by dynamic programming over every state of the
 * machine: which value each lane holds, and which are in slots. It knows nothing of the ILP's
 * model.
 *
 * The result is always the cost of some legal allocation. It is the least one for a single block
 * without calls, half registers, priming or rematerialization. Otherwise it leaves out a few rare
 * tricks: a second slot for a value, two merges in one lane, a value that a call has narrowed,
 * taking a primed value apart, and a tuple as an operand in memory.
 */
#pragma once

#include "constraints/cost.h"

/* False if the function has too many states. `*cost` is infinite if no allocation
 * was found. */
bool exhaustive_cost(const Function *function, const Weights *weights, Arena *arena, double *cost);
