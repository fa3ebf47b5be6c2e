/* The realize stage, which serves every allocator: from a Placement to an Allocation. */
#pragma once

#include "alloc/allocator.h"
#include "alloc/placement.h"

extern const Stage REALIZER;

/* Derives the edits: moves, reloads, rematerializations and primings where pieces start, spills by
 * minimum cut, and shared stack slots. It borrows from the problem's `scratch`. */
Allocation placement_realize(Problem *problem, const Liveness *liveness, Placement *placement);

/* The same, with the edits not yet sorted by place. */
Allocation placement_derive_edits(Problem *problem, const Liveness *liveness, Placement *placement);
