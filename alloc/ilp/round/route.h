/* The cheapest way for one bundle through the lanes that all others leave free, with a move
 * wherever it changes lanes. It is exact on a spanning tree of the dearest links. */
#pragma once

#include "alloc/ilp/round/bundles.h"

typedef struct {
    const RangeGraph *ranges;
    const BundleGraph *graph;
    const bool *cut;       /* by link */
    LaneId *bases;         /* by range */
    const LaneSet *barred; /* callee-saved lanes that are not paid for */
    const Target *target;
    uint32_t *numbers; /* by range: scratch space */
} RouteTask;

typedef struct {
    LaneId *bases; /* parallel to the bundle's ranges */
    double price;  /* of the moves; infinite if there is no way */
} Route;

Route route_bundle(const RouteTask *task, uint32_t bundle, Arena *arena);

/* Swaps the route's bases with those that the bundle has. */
void route_take(const RouteTask *task, uint32_t bundle, Route route);

/* What the bundle's moves cost at the bases that it has. */
double route_price(const RouteTask *task, uint32_t bundle);
