/* Finds a function's values, and where each is live. See values.h for the result. */
#pragma once

#include "analysis/values.h"

/* Borrows from `arena` while it runs. */
Liveness liveness_build(const Function *function, LaneGrouping grouping, Arena *arena);

/* The same with joined lanes, and with one interval for each passage; see passages_find. */
Liveness liveness_build_sparse(const Function *function, double rare_share, Arena *arena);
