/* From a solution of the model to an allocation, in three steps.
 *
 * 1. Trace: follow a copy back from each use, until it meets another, a definition, or an edit that
 *    the solution pays for. Where none of that is possible, add an edit.
 * 2. Colour the resulting live ranges, and split them with further moves where that fails.
 * 3. Hand the edits of each gap to the realize stage, which orders them.
 *
 * The first two make choices at random, so they are worth repeating.
 */
#pragma once

#include "alloc/ilp/round/rounding.h"

/* False if some use cannot be supplied. */
bool rounding_trace(Rounding *rounding, RoundingPlan *plan, Arena *arena);

/* True if a repeat lacks a lane, and the plan has been changed for it. */
bool rounding_evict(const Rounding *rounding);

/* By range: its base lane. NULL if that fails. */
LaneId *rounding_colour(const Rounding *rounding);

/* Outside the window, the allocation is the scope's. False if the two cannot be joined. */
bool rounding_emit(const Rounding *rounding, const LaneId *bases, Allocation *allocation);
