/* Live ranges that are coalesced but not coloured yet.
 *
 * A range is an operand, or part of one copy of a value. Its segments take lanes, at distances from
 * its base, over spans of ticks. A link fixes the distance between the bases of two ranges. The
 * graph refuses any segment or link that would force two values into one lane, and can be wound
 * back.
 */
#pragma once

#include "alloc/ilp/model/sharing.h"
#include "alloc/ilp/round/ticks.h"

enum {
    BUCKET_TICKS = 8 * TICKS
};

typedef struct {
    Tick from, to;
    uint32_t range;
    uint32_t owner; /* segments of one owner may share a lane */
    int32_t offset;
    uint32_t next; /* of the range */
    /* The value, if the segment only keeps it where it is, so that a partner may be there too. */
    ValueId sharer;
} RangeSegment;

typedef struct {
    LaneSet bases; /* where it may lie; unused for a slot */
    uint32_t first_segment;
    FileId file;
    bool in_slot;
    /* Its component, as a disjoint set with distances and as a ring. */
    uint32_t parent, next;
    int32_t offset; /* from its parent */
    uint32_t size;
    LaneSet common_bases; /* of a root */
} CopyRange;

/* The base of `b` is `offset` lanes after that of `a`. */
typedef struct {
    uint32_t a, b;
    int32_t offset;
    double price; /* of a move in its place; infinite where none can go */
} RangeLink;

typedef struct {
    uint32_t child, root;
    LaneSet common_bases;
} RangeUnion;

typedef struct {
    uint32_t ranges, segments, links, unions;
} RangeGraphMark;

enum {
    /* Ranges at base 0, to which fixed lanes and the outside's slots are joined. */
    FIXED_LANES,
    FIXED_SLOTS
};

typedef struct {
    Arena *arena;
    const Sharing *sharing;
    VEC(CopyRange) ranges;
    VEC(RangeSegment) segments;
    VEC(RangeLink) links;
    VEC(RangeUnion) unions;
    IndexVec *buckets; /* the segments that touch each run of BUCKET_TICKS */
} RangeGraph;

/* Segments may lie anywhere before `end`. */
RangeGraph ranges_empty(const Sharing *sharing, Point end, Arena *arena);

/* `bases` is NULL for a slot. */
uint32_t ranges_add(RangeGraph *graph, FileId file, const LaneSet *bases);

/* These may leave things half done when they fail: wind back to a mark. */
bool ranges_add_segment(RangeGraph *graph, RangeSegment segment);
bool ranges_join(RangeGraph *graph, RangeLink link);
/* Fixes the range's base. It is no link, so it binds the range to no other. */
bool ranges_precolour(RangeGraph *graph, uint32_t range, uint32_t base);

RangeGraphMark ranges_mark(const RangeGraph *graph);
void ranges_rewind(RangeGraph *graph, RangeGraphMark mark);

/* The root of the range's component, and the range's distance from it. */
uint32_t ranges_root(const RangeGraph *graph, uint32_t range, int32_t *offset);

static inline bool segments_clash(const RangeGraph *graph, const RangeSegment *a,
                                  const RangeSegment *b)
{
    return b->from < a->to && a->from < b->to && a->owner != b->owner &&
           (a->sharer == NONE || b->sharer == NONE ||
            !values_may_share(graph->sharing, a->sharer, b->sharer));
}

/* Visits the segments that cannot share a lane with `segment`, some of them more than once. */
typedef struct {
    uint32_t bucket, nth;
    const RangeSegment *neighbour;
} NeighbourCursor;

static inline bool neighbours_next(const RangeGraph *graph, const RangeSegment *segment,
                                   NeighbourCursor *neighbours)
{
    for (; neighbours->bucket <= (segment->to - 1) / BUCKET_TICKS;
         neighbours->bucket++, neighbours->nth = 0) {
        const IndexVec *bucket = &graph->buckets[neighbours->bucket];
        while (neighbours->nth < bucket->count) {
            const RangeSegment *other = neighbours->neighbour =
                &graph->segments.items[bucket->items[neighbours->nth++]];
            if (segments_clash(graph, segment, other))
                return true;
        }
    }
    return false;
}

#define for_each_neighbour(neighbours, graph, segment)                                             \
    for (NeighbourCursor neighbours = {(segment)->from / BUCKET_TICKS, 0, NULL};                   \
         neighbours_next(graph, segment, &neighbours);)

#define for_each_segment(segment, graph, range)                                                    \
    for (const RangeSegment *segment =                                                             \
             ranges_segment_at(graph, (graph)->ranges.items[range].first_segment);                 \
         segment; segment = ranges_segment_at(graph, segment->next))

static inline const RangeSegment *ranges_segment_at(const RangeGraph *graph, uint32_t index)
{
    return index == NONE ? NULL : &graph->segments.items[index];
}
