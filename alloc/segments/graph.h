/* The live ranges of one file as a graph of segments and links.
 *
 * A segment is a value's stay in one place within one block. Main segments follow its residency.
 * An operand that needs its values in particular company or a particular register gets side
 * segments of its own, from the gap before it, so the value may be there and in its main place too.
 *
 * Links join segments. Breaking a soft one costs a move; a rigid one (tuple, tie, frozen edge)
 * cannot be broken.
 */
#pragma once

#include "alloc/residency.h"
#include "alloc/segments/pins.h"

typedef enum {
    SEGMENT_SIDE = 1 << 0,
    SEGMENT_FIXED = 1 << 1,   /* it has its lane from the start, and no bundle */
    SEGMENT_EARLY = 1 << 2,   /* an early-clobber: it takes its lane a point before it is defined */
    SEGMENT_DEFINES = 1 << 3, /* it starts at its value's definition */
    SEGMENT_NECESSARY = 1 << 4, /* it cannot be left in memory, though it has no use */
    SEGMENT_SPARE = 1 << 5,     /* keeps a copy for later sides; given up if its bundle is split */
} SegmentFlag;

typedef struct {
    ValueId value; /* NONE for undefined lanes that an early-clobber must avoid */
    Point from, to;
    uint32_t bundle, next; /* in the bundle */
    uint32_t first_link;
    uint32_t first_use, end_use; /* of a main segment: the value's uses within it */
    uint32_t operand;            /* of a side segment; NONE on a frozen edge */
    int16_t offset;              /* from the bundle's base */
    LaneId lane;                 /* NO_LANE while it has none */
    LaneId listed_lane;          /* for which it is among the tenants */
    uint8_t lanes, operand_lane, flags;
} Segment;

typedef enum {
    LINK_RIGID = 1 << 0,
    LINK_OVERLAP = 1 << 1, /* two segments of one value at one time, which may share a lane */
} LinkFlag;

/* Half of a link: links 2n and 2n + 1 are its two directions. */
typedef struct {
    uint32_t other, next;
    Point point;   /* where in its own segment it is attached */
    float weight;  /* the price of breaking it */
    int16_t delta; /* it holds if the other's lane is this one's plus `delta` */
    uint8_t flags;
} Link;

typedef struct {
    uint32_t first, end; /* its main segments as first made, in order */
    LaneId loose_lane;   /* as Loose.lane */
    /* They are linked over edges. Until then they are one bundle, and each runs on through all the
     * intervals that follow one another. */
    bool linked;
    bool is_loose;
} ValueSegments;

enum {
    SHORT_POINTS = 64, /* a range of this many lies in at most two words */
    WINDOW_POINTS = 16384
};

/* Most values are born and die within a few steps of one block, and ask only for a register of
 * their classes. Such a loose value takes a lane in its turn without becoming a segment or a
 * bundle. It is adopted as one only if it finds no lane, or stands in the way of another. */
typedef struct {
    const uint64_t *allowed;
    ValueId value;
    Point from, to;
    LaneId lane; /* NO_LANE before its turn, and once it is adopted */
    uint8_t lanes;
} Loose;

/* What survives from one attempt at a file to the next. */
typedef struct {
    Pins pins;
    bool *delicate; /* by value, or NULL: cut it next to its rigid links before joining anything */
    uint32_t delicate_count;
    bool changed; /* since the attempt began, which is then void */
} Lessons;

typedef struct {
    FileView *view;
    const Liveness *liveness;
    const Residency *residency;
    Lessons *lessons;
    Arena *scratch;
    uint32_t words; /* of a mask */

    VEC(Segment) segments;
    IndexVec fixed;      /* segments */
    uint32_t main_count; /* of those that were made first */
    VEC(Link) links;
    VEC(Loose) loose;
    ValueSegments *of_value; /* for the file's own values */
    uint8_t *shape_of; /* by operand: one more than the shape of one with side segments, else 0 */

    /* Private */
    uint32_t *segment_in; /* scratch, by block */
    /* Links of one value come in a row, so its price is kept. `priced_value` is one more than it.
     */
    ValueId priced_value;
    double copy_price;
} SegmentGraph;

#define FOR_EACH_LINK(l, graph, segment)                                                           \
    for (uint32_t l = (graph)->segments.items[segment].first_link; (l) != NONE;                    \
         (l) = (graph)->links.items[l].next)

static inline Segment *segment_at(const SegmentGraph *graph, uint32_t segment)
{
    return &graph->segments.items[segment];
}

static inline bool value_is_delicate(const SegmentGraph *graph, ValueId value)
{
    return graph->lessons->delicate && graph->lessons->delicate[value];
}

/* A huge function is worked through one window of points at a time, which stays in the cache. */
static inline uint32_t window_of(Point point)
{
    return point / WINDOW_POINTS;
}

/* The shape in which a definition, or a use with side segments, is laid out. */
static inline uint32_t demand_shape(const SegmentGraph *graph, uint32_t operand)
{
    return graph->shape_of[operand] ? graph->shape_of[operand] - 1U : 0;
}

static inline bool reads_main(const SegmentGraph *graph, const Use *use)
{
    return !graph->shape_of[use->operand];
}

uint32_t segment_add(SegmentGraph *graph, ValueId value, Point from, Point to, uint8_t flags);

/* The main segment that holds the value at `point`, or NONE. Not for use once segments are cut. */
uint32_t main_segment_at(const SegmentGraph *graph, ValueId value, Point point);

/* Cuts before an editable gap inside it. The later part is returned, linked, and in no bundle. */
uint32_t segment_cut(SegmentGraph *graph, uint32_t index, uint32_t gap);

/* The same with no link, at any point. The links stay with the earlier part. */
uint32_t segment_cut_apart(SegmentGraph *graph, uint32_t index, Point at);

void link_rigidly(SegmentGraph *graph, uint32_t a, Point at_a, uint32_t b, Point at_b,
                  int32_t delta);
void link_in_place(SegmentGraph *graph, uint32_t main, uint32_t side, Point at);
void link_softly(SegmentGraph *graph, uint32_t a, Point at_a, uint32_t b, Point at_b,
                 double frequency, uint8_t flags);

/* Links two segments of a value if one follows the other within a block. */
void link_if_adjacent(SegmentGraph *graph, uint32_t earlier, uint32_t later);

/* The lanes at which the part [from, to) of a segment may start. */
void segment_allowed(SegmentGraph *graph, const Segment *segment, Point from, Point to,
                     uint64_t *mask);

bool segment_is_demanded(const SegmentGraph *graph, const Segment *segment);

static inline bool segment_starts_block(const Liveness *liveness, const Segment *segment)
{
    return segment->from == block_start(liveness, block_of_point(liveness, segment->from));
}
