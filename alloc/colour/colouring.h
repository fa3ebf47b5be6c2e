/* Naming the lanes, once spilling has said where values are in registers.
 *
 * A segment is a value's stay in one place within one block. Main segments follow its residency.
 * An operand that needs its values in particular company or a particular register gets side
 * segments of its own, from the gap before it, so the value may be there and in its main place too.
 *
 * Links join segments. Breaking a soft one costs a move; a rigid one (tuple, tie, frozen edge)
 * cannot be broken. A bundle is a set of segments at fixed offsets that take their lanes together.
 */
#pragma once

#include "alloc/colour/pins.h"
#include "alloc/shared/lane_order.h"
#include "alloc/stages.h"
#include "support/heap.h"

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

/* A short value that has no segment; see loose.c. */
typedef struct {
    const uint64_t *allowed;
    ValueId value;
    Point from, to;
    LaneId lane; /* NO_LANE before its turn, and once it is adopted */
    uint8_t lanes;
} Loose;

/* What survives from one attempt at colouring a file to the next. */
typedef struct {
    Pins pins;
    bool *delicate; /* by value, or NULL: cut it next to its rigid links before joining anything */
    uint32_t delicate_count;
    bool changed; /* since the attempt began, which is then void */
} Lessons;

typedef struct {
    uint32_t index : 31; /* of a segment or a loose value */
    uint32_t is_loose : 1;
    uint32_t next;
} Tenant;

typedef struct {
    FileView *view;
    const Liveness *liveness;
    const Residency *residency;
    Arena *scratch;
    uint32_t words; /* of a mask */
    Lessons *lessons;
    bool coalesces, keeps_copies;
    VEC(Segment) segments;
    IndexVec fixed;      /* segments */
    uint32_t main_count; /* of those that were made first */
    VEC(Link) links;
    VEC(Bundle) bundles;
    IndexVec emptied; /* bundles whose entries can be used again */
    VEC(Loose) loose;
    uint32_t next_loose;

    uint32_t loose_lanes, loose_rank; /* of the last one in hand; the rank is less its start */
    ValueSegments *of_value;
    uint8_t *shape_of; /* by operand: one more than the shape of one with side segments, else 0 */
    VEC(Demand) outliers; /* plain uses that get a side segment all the same */
    uint32_t *segment_in; /* scratch, by block */
    Occupancy occupancy;
    LaneOrder order;
    /* Lists of what has been in a lane during a period of points; see evict.c. NULL until the first
     * eviction. */
    uint32_t *first_tenant;
    VEC(Tenant) tenants;
    /* Bundles waiting for lanes. */
    uint64_t *next_sorted, *end_sorted, *end_waiting; /* after the sorted come later windows */
    Heap heap;
    /* The lowest goes first. Among bundles within one block it rises with their start, point for
     * point. */
    uint32_t (*rank)(const Bundle *bundle, const FileView *view);
    IndexVec victims, work;
    Footprint sketch; /* scratch */
    /* Links of one value come in a row, so its price is kept. `priced_value` is one more than it.
     */
    ValueId priced_value;
    double copy_price;
} Colouring;

#define FOR_EACH_SEGMENT(s, colouring, bundle)                                                     \
    for (uint32_t s = (colouring)->bundles.items[bundle].first; (s) != NONE;                       \
         (s) = (colouring)->segments.items[s].next)

#define FOR_EACH_LINK(l, colouring, segment)                                                       \
    for (uint32_t l = (colouring)->segments.items[segment].first_link; (l) != NONE;                \
         (l) = (colouring)->links.items[l].next)

static inline Segment *segment_at(const Colouring *colouring, uint32_t segment)
{
    return &colouring->segments.items[segment];
}

static inline Bundle *bundle_at(const Colouring *colouring, uint32_t bundle)
{
    return &colouring->bundles.items[bundle];
}

static inline bool value_is_spilled(const Colouring *colouring, ValueId value)
{
    return colouring->residency->spilled && colouring->residency->spilled[value];
}

static inline bool value_is_delicate(const Colouring *colouring, ValueId value)
{
    return colouring->lessons->delicate && colouring->lessons->delicate[value];
}

/* A huge function is worked through one window of points at a time, which stays in the cache. */
static inline uint32_t window_of(Point point)
{
    return point / WINDOW_POINTS;
}

/* loose.c */

/* Lists the value as loose, if it is. Its operands allow the lanes `allowed`. */
bool loose_admit(Colouring *colouring, ValueId value, const uint64_t *allowed);

/* Returns its segment, which is made on the first call. That moves segments and bundles. */
uint32_t loose_adopt(Colouring *colouring, uint32_t index);

void loose_sort(Colouring *colouring);

/* Gives lanes to those that come before a rank and a window. Stops at one that finds none, and
 * returns its bundle; else NONE. */
uint32_t loose_place(Colouring *colouring, uint32_t rank, uint32_t window);

/* segments.c */

uint32_t segment_add(Colouring *colouring, ValueId value, Point from, Point to, uint8_t flags);
void segments_add_mains(Colouring *colouring);

/* The main segment that holds the value at `point`, or NONE. Not for use once segments are cut. */
uint32_t main_segment_at(const Colouring *colouring, ValueId value, Point point);

/* Cuts before an editable gap inside it. The later part is returned, linked, and in no bundle. */
uint32_t segment_cut(Colouring *colouring, uint32_t index, uint32_t gap);

/* The same with no link, at any point. The links stay with the earlier part. */
uint32_t segment_cut_apart(Colouring *colouring, uint32_t index, Point at);

/* The lanes at which the part [from, to) of a segment may start. */
void segment_allowed(Colouring *colouring, const Segment *segment, Point from, Point to,
                     uint64_t *mask);

bool segment_is_demanded(const Colouring *colouring, const Segment *segment);

/* links.c */

void link_rigidly(Colouring *colouring, uint32_t a, Point at_a, uint32_t b, Point at_b,
                  int32_t delta);
void link_in_place(Colouring *colouring, uint32_t main, uint32_t side, Point at);
void link_softly(Colouring *colouring, uint32_t a, Point at_a, uint32_t b, Point at_b,
                 double frequency, uint8_t flags);

/* Links a side segment to the main segments from which its value comes. */
void link_side(Colouring *colouring, uint32_t side, bool exclusive);

/* Links two segments of a value if one follows the other within a block. */
void link_if_adjacent(Colouring *colouring, uint32_t earlier, uint32_t later);

/* Cuts the value's main segments at its intervals, within their bundle, and links them. */
void link_value(Colouring *colouring, ValueId value);
void link_merges(Colouring *colouring);

/* Cuts a linked segment that is a passage into shorter ones. The first keeps its index, and the
 * others are added, in no bundle. */
void segment_divide_passage(Colouring *colouring, uint32_t index, uint32_t most_blocks);

/* Cuts a segment so that only the ends that its rigid links need are held by them. */
void segment_isolate_rigid_ends(Colouring *colouring, uint32_t index, IndexVec *parts);

/* demands.c */

/* Decides which operands get side segments, and pins the runs of steps that are too tight for them.
 */
void demands_classify(Colouring *colouring);
void demands_add_sides(Colouring *colouring);

/* The shape in which a definition, or a use with side segments, is laid out. */
static inline uint32_t demand_shape(const Colouring *colouring, uint32_t operand)
{
    return colouring->shape_of[operand] ? colouring->shape_of[operand] - 1U : 0;
}

/* bundles.c */

uint32_t bundle_add(Colouring *colouring, BundleState state);
void bundle_include(Colouring *colouring, uint32_t index, uint32_t member, int32_t offset);
const Footprint *bundle_footprint(Colouring *colouring, uint32_t index);

/* Bundles the segments, and joins bundles over all rigid links and then over soft ones, dearest
 * first. */
void bundles_form(Colouring *colouring);

/* Joins two bundles so that `b` is at the offset of `a`, if nothing clashes. */
bool bundles_join_segments(Colouring *colouring, uint32_t a, uint32_t b);

/* copies.c */

/* Where a side segment needs a copy, keeps that copy for the next such side, or round a loop. */
void bundles_keep_copies(Colouring *colouring);

/* assign.c */

void colouring_prepare_lanes(Colouring *colouring);
void segment_take_lane(Colouring *colouring, uint32_t index, LaneId lane);
void bundle_assign(Colouring *colouring, uint32_t index, LaneId base);
void bundle_unassign(Colouring *colouring, uint32_t bundle);

/* Whether the segment could be in `lane` over [from, to), counting lanes that it can share. */
bool segment_fits(Colouring *colouring, uint32_t index, LaneId lane, Point from, Point to);
bool bundle_fits(Colouring *colouring, uint32_t bundle, LaneId base);

/* choose.c */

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

void bundle_hints(const Colouring *colouring, uint32_t bundle, Hints *hints);

/* Removes from `bases` those that would open a callee-saved lane for a segment. */
void mask_without_unopened(const Colouring *colouring, const Segment *segment, int32_t offset,
                           uint64_t *bases);

/* The bundle's allowed bases, less those that would open callee-saved lanes beyond the budget. */
void bundle_affordable(const Colouring *colouring, uint32_t bundle, uint64_t *bases);

/* The best free base among `bases`, or NO_LANE, for a result that lives for at most SHORT_POINTS,
 * and has no links. */
LaneId base_for_short_result(Colouring *colouring, Point from, Point to, uint32_t lanes,
                             const uint64_t *bases);

/* The best free base among `bases`, hints first, or NO_LANE. */
LaneId bundle_find_base(Colouring *colouring, uint32_t index, const uint64_t *bases);

/* Fixed registers are claimed before anything that has no use for them can get in the way. */
void colouring_take_hinted(Colouring *colouring);

/* queue.c */

/* Queues every bundle that has no lanes. */
void colouring_enqueue_all(Colouring *colouring);
void colouring_enqueue(Colouring *colouring, uint32_t bundle);
/* Places the loose values that come before it. NONE when the queue is empty. */
uint32_t colouring_dequeue(Colouring *colouring);

/* evict.c */

/* Lists a segment that has taken its lane in `tenants`. */
void segment_add_tenancy(Colouring *colouring, uint32_t index);
void loose_add_tenancy(Colouring *colouring, uint32_t index);

/* Lists in `victims` the bundles in the way at `base`. Fails at a fixed segment or past `limit`. It
 * may adopt loose values. */
bool bundle_victims(Colouring *colouring, uint32_t bundle, LaneId base, uint32_t limit);

/* Takes one of `bases` from bundles that are narrower or can still be split, and queues them. */
bool bundle_evict(Colouring *colouring, uint32_t bundle, const uint64_t *bases);

/* The last resort for a minimal bundle with no free lane: evict, open a callee-saved lane, stay in
 * memory, or have its steps pinned for the next attempt. */
void bundle_settle_minimal(Colouring *colouring, uint32_t bundle);

/* parking.c */

/* Gives spilled values a lane outside the scarce ones in place of their slot, where one is free. */
void colouring_park_spilled(Colouring *colouring);

/* colouring.c */

typedef struct {
    /* Gives every bundle its lanes. */
    void (*assign_all)(Colouring *colouring);
    uint32_t (*rank)(const Bundle *bundle, const FileView *view);
    bool coalesces, keeps_copies;
} Strategy;

/* An assign stage but for its strategy. */
bool colouring_assign(FileView *view, const Residency *residency, const Strategy *strategy,
                      Placement *placement, Outcome *outcome);

/* results.c */

void colouring_add_results(Colouring *colouring, Placement *placement);
