/* Local search for the bases of bundles. It mends a broken edge by moving one of its ends, and
 * where that gains nothing, makes the edge weigh more. So edges that are hard to keep win in the
 * end. */
#pragma once

#include "alloc/ilp/round/bundles.h"

typedef struct {
    const BundleGraph *graph;
    const Target *target;
    const IndexVec *choices; /* by bundle: its bases, the preferred first; never empty */
    Random *random;
} ColouringTask;

/* `bases` is by bundle, and may start with NO_LANE. It ends with the best colouring found, which
 * has the coldest clashes, and then the cheapest moves. Returns the edges that still clash. */
IndexVec search_bases(const ColouringTask *task, LaneId *bases, Arena *arena);
