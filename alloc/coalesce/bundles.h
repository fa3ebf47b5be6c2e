/* A bundle is a set of segments at fixed offsets that take their lanes together. */
#pragma once

#include "alloc/segments/graph.h"
#include "alloc/shared/points.h"

typedef enum {
    BUNDLE_WHOLE,
    BUNDLE_PART,    /* left over from a split */
    BUNDLE_MINIMAL, /* cannot be split any further */
} BundleState;

typedef struct {
    uint32_t first, count; /* segments; none once it is merged or split away */
    Footprint footprint;   /* empty until it is needed */
    uint64_t *allowed;     /* bases */
    uint32_t size;         /* points, over all segments */
    Point start;
    LaneId base;   /* NO_LANE while it has none */
    uint8_t width; /* the most lanes that it needs side by side */
    uint8_t state;
    uint8_t splits; /* that it is left over from */
    bool has_overlaps, has_links, has_spares, spans_blocks, was_evicted;
} Bundle;

typedef struct {
    SegmentGraph *graph;
    FileView *view;
    Arena *scratch;
    uint32_t words; /* of a mask */
    VEC(Bundle) all;
    IndexVec emptied; /* bundles whose entries can be used again */
    IndexVec work;    /* scratch */
} Bundles;

#define FOR_EACH_SEGMENT(s, bundles, bundle)                                                       \
    for (uint32_t s = (bundles)->all.items[bundle].first; (s) != NONE;                             \
         (s) = (bundles)->graph->segments.items[s].next)

static inline Bundle *bundle_at(const Bundles *bundles, uint32_t bundle)
{
    return &bundles->all.items[bundle];
}

uint32_t bundle_add(Bundles *bundles, BundleState state);
void bundle_include(Bundles *bundles, uint32_t index, uint32_t member, int32_t offset);
const Footprint *bundle_footprint(Bundles *bundles, uint32_t index);

/* Returns a loose value's segment, which is made on the first call. That moves segments and
 * bundles. */
uint32_t loose_adopt(Bundles *bundles, uint32_t index);

/* Whether one of its segments cannot be left in memory. */
bool bundle_is_demanded(const Bundles *bundles, uint32_t bundle);

enum {
    MAX_HINTS = 8
};

/* Bases that would keep links to segments which have their lanes, the heaviest first. */
typedef struct {
    struct Hint {
        LaneId base;
        float weight;
    } items[MAX_HINTS];
    uint32_t count;
} Hints;

void bundle_hints(const Bundles *bundles, uint32_t bundle, Hints *hints);
