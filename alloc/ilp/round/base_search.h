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

typedef struct {
    IndexVec clashes; /* the edges that are still broken */
    bool *troubled;   /* by bundle: it has had a clash that was hard to mend */
} ColouringFaults;

/* `bases` is by bundle, and may start with NO_LANE. It ends with the best colouring found, which
 * has the coldest clashes, and then the cheapest moves. */
ColouringFaults search_bases(const ColouringTask *task, LaneId *bases, Arena *arena);
