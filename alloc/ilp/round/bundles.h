/* Ranges that links hold together are a bundle, and take their lanes from one base. This is the
 * graph of the bundles: which must keep off each other's lanes, and which would like to share. */
#pragma once

#include "alloc/ilp/round/rounding.h"

typedef struct {
    IndexVec ranges;
    IndexVec written; /* the distances, plus MAX_LANES, at which it takes lanes */
    LaneSet bases;
    uint32_t start; /* in an order that puts a definition before all that it reaches */
    FileId file;
} RangeBundle;

/* About whether the base of `b` is `distance` after that of `a`. */
typedef struct {
    uint32_t ends[2]; /* a, then b */
    int32_t distance;
    bool is_wish; /* it should be, or there is a move; otherwise it must not be */
    float price;  /* of that move; or else the frequency at which the two meet */
} BundleEdge;

typedef struct {
    VEC(RangeBundle) bundles;
    uint32_t *bundle_of; /* by range; NONE for a slot */
    int32_t *offset_of;  /* by range, from its bundle's base */
    Lists range_links;
    VEC(BundleEdge) edges;
    Lists bundle_edges;
} BundleGraph;

/* `cut` tells, by link, which may give way to a move. The graph has no edges yet. */
BundleGraph bundles_gather(const Rounding *rounding, const bool *cut, Arena *arena);

/* Adds the edges, and each bundle's `written` and `start`. */
void bundles_connect(const Rounding *rounding, BundleGraph *graph, Arena *arena);
