#include "alloc/coalesce/copies.h"

#include "alloc/coalesce/join.h"
#include "analysis/step_operands.h"

const Parameter KEEP_COPIES =
    SWITCH_PARAMETER("keep-copies", "keep a second copy of a value between uses and round loops");

typedef struct {
    Bundles *bundles;
    VEC(Interval) ranges;         /* that a copy would be kept over */
    uint32_t lanes, scarce_lanes; /* that may be used */
} Keeper;

static bool needs_copy(const Bundles *bundles, uint32_t index)
{
    const Segment *side = segment_at(bundles->graph, index);
    if (side->bundle == NONE || side->operand == NONE || side->value == NONE ||
        step_tie(bundles->view->liveness, (side->to - 1) / 2, side->operand) != NONE)
        return false;
    FOR_EACH_LINK (l, bundles->graph, index) {
        const Link *link = &bundles->graph->links.items[l];
        const Segment *other = segment_at(bundles->graph, link->other);
        if (!(link->flags & LINK_RIGID) && other->bundle == side->bundle &&
            other->offset == side->offset)
            return false;
    }
    return true;
}

/* The pressure up to which copies are kept for a side. Its class may run out before the file does.
 */
static uint32_t room_for(const Keeper *keeper, const Segment *side)
{
    const Bundles *bundles = keeper->bundles;
    const uint64_t *scarce = bundles->graph->residency->scarce;
    uint32_t lanes = keeper->lanes;
    if (mask_within(bundle_at(bundles, side->bundle)->allowed, scarce, bundles->words) &&
        keeper->scarce_lanes < lanes)
        lanes = keeper->scarce_lanes;
    return lanes - lanes / 8;
}

static bool has_room(const Keeper *keeper, Interval range, const Segment *side)
{
    const FileView *view = keeper->bundles->view;
    uint32_t room = room_for(keeper, side);
    if (view->survey->clobber_index[range.from / 2] != view->survey->clobber_index[range.to / 2])
        return false;
    for (Point point = range.from; point < range.to; point++)
        if (view->pressure[point] + side->lanes > room)
            return false;
    return true;
}

/* Whether the bundle wants the side's lane for another value anywhere in the ranges. */
static bool is_wanted(Keeper *keeper, const Segment *side, bool may_meet_itself)
{
    Bundles *bundles = keeper->bundles;
    Footprint kept = {0};
    Footprint own = {0};
    for (const Interval *range = keeper->ranges.items;
         range < keeper->ranges.items + keeper->ranges.count; range++)
        footprint_add(&kept, side->offset, side->lanes, range->from, range->to, bundles->scratch);
    for (uint32_t s = may_meet_itself ? bundle_at(bundles, side->bundle)->first : NONE; s != NONE;
         s = segment_at(bundles->graph, s)->next) {
        const Segment *other = segment_at(bundles->graph, s);
        if (other->value == side->value && other->offset == side->offset)
            footprint_add(&own, other->offset, other->lanes, other->from, other->to,
                          bundles->scratch);
    }
    const Footprint *whole = bundle_footprint(bundles, side->bundle);
    uint32_t cursor = 0;
    uint32_t own_cursor = 0;
    for (const Patch *patch = kept.items; patch < kept.items + kept.count; patch++)
        if (footprint_overlap(whole, patch, 0, &cursor) &
            ~footprint_overlap(&own, patch, 0, &own_cursor))
            return true;
    return false;
}

static void keep(Keeper *keeper, uint32_t index)
{
    Bundles *bundles = keeper->bundles;
    Segment side = *segment_at(bundles->graph, index);
    for (const Interval *range = keeper->ranges.items;
         range < keeper->ranges.items + keeper->ranges.count; range++) {
        uint32_t spare =
            segment_add(bundles->graph, side.value, range->from, range->to, SEGMENT_SPARE);
        bundle_include(bundles, side.bundle, spare, side.offset);
        footprint_add(&bundle_at(bundles, side.bundle)->footprint, side.offset, side.lanes,
                      range->from, range->to, bundles->scratch);
        for (Point point = range->from; point < range->to; point++)
            bundles->view->pressure[point] += side.lanes;
    }
}

static bool loop_has(const Flow *flow, uint32_t loop, uint32_t block)
{
    uint32_t inner = flow->loop_of[block];
    while (inner < loop)
        inner = flow->loops.items[inner].parent;
    return inner == loop;
}

static bool can_enter(const Bundles *bundles, uint32_t loop)
{
    const Function *function = bundles->view->function;
    const Flow *flow = &bundles->graph->liveness->flow;
    const Block *header = &function->blocks.items[flow->loops.items[loop].header];
    for (uint32_t nth = 0; nth < header->predecessor_count; nth++) {
        uint32_t edge = block_incoming(function, header, nth);
        if (bundles->view->gaps.edge_access[edge] == EDGE_FROZEN &&
            !loop_has(flow, loop, function->edges.items[edge].from))
            return false;
    }
    return true;
}

/* A value that a loop reads and does not define is live in all of it. */
static bool keep_round_loop(Keeper *keeper, uint32_t index)
{
    Bundles *bundles = keeper->bundles;
    const Liveness *liveness = bundles->graph->liveness;
    const Segment *side = segment_at(bundles->graph, index);
    uint32_t loop = liveness->flow.loop_of[block_of_point(liveness, side->from)];
    if (loop == NONE ||
        loop_has(&liveness->flow, loop,
                 liveness->steps[liveness->values[side->value].step].block) ||
        liveness->flow.loops.items[loop].entry_frequency >=
            step_frequency(liveness, side->from / 2) ||
        !can_enter(bundles, loop))
        return false;
    keeper->ranges.count = 0;
    for (uint32_t i = liveness->first_interval[side->value];
         i < liveness->first_interval[side->value + 1]; i++) {
        if (!loop_has(&liveness->flow, loop, block_of_point(liveness, liveness->intervals[i].from)))
            continue;
        if (!has_room(keeper, liveness->intervals[i], side))
            return false;
        vec_push(bundles->scratch, &keeper->ranges, liveness->intervals[i]);
    }
    if (is_wanted(keeper, side, true))
        return false;
    keep(keeper, index);
    return true;
}

static void keep_since(Keeper *keeper, uint32_t earlier, uint32_t index)
{
    Bundles *bundles = keeper->bundles;
    const Segment *side = segment_at(bundles->graph, index);
    Interval between = {side->value, segment_at(bundles->graph, earlier)->to, side->from};
    if (between.from >= between.to ||
        block_of_point(bundles->graph->liveness, between.from) !=
            block_of_point(bundles->graph->liveness, between.to) ||
        !has_room(keeper, between, side))
        return;
    keeper->ranges.count = 0;
    vec_push(bundles->scratch, &keeper->ranges, between);
    if (!is_wanted(keeper, side, false) &&
        !is_wanted(keeper, segment_at(bundles->graph, earlier), false) &&
        bundles_join(bundles, earlier, &(Link){.other = index}, (Refusals){0}))
        keep(keeper, index);
}

/* The last side of a value that needed a copy, and the last loop round which one was kept. */
typedef struct {
    uint32_t side, kept_side, kept_loop;
} Latest;

void bundles_keep_copies(Bundles *bundles)
{
    const Liveness *liveness = bundles->graph->liveness;
    Keeper keeper = {.bundles = bundles,
                     .scarce_lanes = mask_count(bundles->graph->residency->scarce, bundles->words),
                     .lanes = mask_count(bundles->view->free_of_charge, bundles->words) +
                              bundles->graph->residency->saved_lanes};

    Latest *latest = NULL;
    for (uint32_t s = 0, end = bundles->graph->segments.count; s < end; s++) {
        if (!needs_copy(bundles, s))
            continue;
        if (!latest)
            latest = arena_nones(bundles->scratch, Latest, liveness->value_count);
        Latest *own = &latest[segment_at(bundles->graph, s)->value];
        uint32_t loop =
            liveness->flow.loop_of[block_of_point(liveness, segment_at(bundles->graph, s)->from)];
        if (own->kept_side != NONE && own->kept_loop == loop &&
            segment_at(bundles->graph, own->kept_side)->bundle ==
                segment_at(bundles->graph, s)->bundle &&
            segment_at(bundles->graph, own->kept_side)->offset ==
                segment_at(bundles->graph, s)->offset)
            continue;
        if (keep_round_loop(&keeper, s)) {
            *own = (Latest){NONE, s, loop};
            continue;
        }
        if (own->side != NONE)
            keep_since(&keeper, own->side, s);
        own->side = s;
    }
}
