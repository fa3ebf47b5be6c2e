/* The cheapest way for one bundle through the lanes that all others leave free, with a move
 * wherever it changes lanes. It is exact on a spanning tree of the dearest links. */
#pragma once

#include "alloc/ilp/round/bundles.h"

typedef struct {
    const RangeGraph *ranges;
    const BundleGraph *graph;
    const bool *cut;       /* by link */
    const LaneId *bases;   /* by range */
    const LaneSet *barred; /* callee-saved lanes that are not paid for */
    const Target *target;
    uint32_t *numbers; /* by range: scratch space */
} RouteTask;

typedef struct {
    LaneId *bases;    /* parallel to the bundle's ranges */
    double price;     /* of the moves */
    uint32_t blocked; /* ranges that are in another's way even so */
} Route;

Route route_bundle(const RouteTask *task, uint32_t bundle, Arena *arena);
