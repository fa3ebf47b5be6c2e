/* A value that was spilled only because its class ran out can wait in a lane outside that class,
 * for the price of moves. The lane stands in for its stack slot, so it is held throughout. */
#include "alloc/colour/colouring.h"
#include "support/sort.h"

static bool starts_in_lane(const Colouring *colouring, ValueId v)
{
    for (uint32_t s = colouring->of_value[v].first; s < colouring->of_value[v].end; s++)
        if (segment_at(colouring, s)->from / 2 == colouring->liveness->values[v].step)
            return segment_at(colouring, s)->lane != NO_LANE;
    return false;
}

/* Such a merge is parked by the edges that lead to it. */
static bool arrives_by_free_edges(const Colouring *colouring, ValueId v)
{
    const Liveness *liveness = colouring->liveness;
    uint32_t block = liveness->steps[liveness->values[v].step].block;
    if (liveness->values[v].operand != NONE)
        return false;
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[block].predecessor_count; nth++)
        if (colouring->view->gaps.edge_access[inflow_of(liveness, v, block, nth).edge] ==
            EDGE_FROZEN)
            return false;
    return true;
}

static bool can_be_parked(const Colouring *colouring, ValueId v)
{
    const Value *value = &colouring->liveness->values[v];
    const FileView *view = colouring->view;
    if (!colouring->residency->spilled[v] || value->primed || view_remat_price(view, v) >= 0)
        return false;
    if (!starts_in_lane(colouring, v))
        return arrives_by_free_edges(colouring, v);
    uint32_t gap = gap_after(&view->gaps, value->step);
    return gap != NONE && liveness_interval_at(colouring->liveness, v, read_point(gap)) != NONE;
}

static Segment shadow_of(const Colouring *colouring, Interval interval)
{
    const Value *value = &colouring->liveness->values[interval.value];
    if (interval.from / 2 == value->step && starts_in_lane(colouring, interval.value))
        interval.from = read_point(gap_after(&colouring->view->gaps, value->step));
    return (Segment){.value = interval.value,
                     .from = interval.from,
                     .to = interval.to,
                     .operand = NONE,
                     .lanes = value->lane_count};
}

static LaneId find_parking(Colouring *colouring, ValueId v, bool may_open, LaneId wanted)
{
    const Liveness *liveness = colouring->liveness;
    uint64_t lanes[MASK_WORDS];
    mask_copy(lanes, colouring->view->usable, colouring->words);
    mask_and_not(lanes, colouring->residency->scarce, colouring->words);
    for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
        Segment shadow = shadow_of(colouring, liveness->intervals[i]);
        uint64_t allowed[MASK_WORDS];
        segment_allowed(colouring, &shadow, shadow.from, shadow.to, allowed);
        if (!may_open)
            mask_without_unopened(colouring, &shadow, 0, allowed);
        mask_and(lanes, allowed, colouring->words);
        FOR_EACH_LANE (lane, lanes, colouring->words)
            if (!occupancy_is_free(&colouring->occupancy, lane, shadow.lanes, shadow.from,
                                   shadow.to))
                bits_remove(lanes, lane);
        if (mask_is_empty(lanes, colouring->words))
            return NO_LANE;
    }
    if (wanted != NO_LANE && bits_has(lanes, wanted))
        return wanted;
    FOR_EACH_LANE (lane, lanes, colouring->words)
        if (!bits_has(colouring->order.unopened, lane))
            return (LaneId)lane;
    return (LaneId)mask_next(lanes, colouring->words, 0);
}

/* What moves would save over the reloads within blocks, for each native register. */
static double saving_of(const Colouring *colouring, ValueId v)
{
    const FileView *view = colouring->view;
    const Residency *residency = colouring->residency;
    double reloads = 0;
    for (uint32_t r = residency->first_range[v]; r < residency->first_range[v + 1]; r++) {
        Point from = residency->ranges[r].from;
        if (from % 2 == 0 &&
            from != block_start(colouring->liveness, block_of_point(colouring->liveness, from)))
            reloads += step_frequency(colouring->liveness, from / 2);
    }
    return reloads * greater(view->price->reload - view->price->move, 0);
}

static LaneId park(Colouring *colouring, ValueId v, LaneId wanted)
{
    const Liveness *liveness = colouring->liveness;
    LaneId lane =
        find_parking(colouring, v, saving_of(colouring, v) > colouring->view->save_price, wanted);
    for (uint32_t i = liveness->first_interval[v];
         lane != NO_LANE && i < liveness->first_interval[v + 1]; i++) {
        Segment shadow = shadow_of(colouring, liveness->intervals[i]);
        segment_take_lane(colouring,
                          segment_add(colouring, v, shadow.from, shadow.to, SEGMENT_SPARE), lane);
    }
    return lane;
}

/* The arguments of a merge would have shared its slot, and so they share its lane if they can. */
static void park_with_arguments(Colouring *colouring, ValueId first, bool *waiting)
{
    const Liveness *liveness = colouring->liveness;
    IndexVec *merges = &colouring->work;
    waiting[first] = false;
    LaneId lane = park(colouring, first, NO_LANE);
    merges->count = 0;
    if (lane != NO_LANE && liveness->values[first].operand == NONE)
        vec_push(colouring->scratch, merges, first);
    while (merges->count) {
        const Value *merge = &liveness->values[merges->items[--merges->count]];
        const Block *block = &liveness->function->blocks.items[liveness->steps[merge->step].block];
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            ValueId v = liveness->arguments[merge->first_argument + nth];
            if (v == NONE || !waiting[v])
                continue;
            waiting[v] = false;
            if (park(colouring, v, lane) != NO_LANE && liveness->values[v].operand == NONE)
                vec_push(colouring->scratch, merges, v);
        }
    }
}

void colouring_park_spilled(Colouring *colouring)
{
    const IndexVec *values = &colouring->view->work->values;
    if (!colouring->residency->spilled ||
        mask_is_empty(colouring->residency->scarce, colouring->words))
        return;
    uint64_t *order = arena_array(colouring->scratch, uint64_t, values->count);
    bool *waiting = arena_array(colouring->scratch, bool, colouring->liveness->value_count);
    uint32_t count = 0;
    for (const ValueId *v = values->items; v < values->items + values->count; v++) {
        waiting[*v] = can_be_parked(colouring, *v);
        double saving = waiting[*v] ? saving_of(colouring, *v) : 0;
        /* A merge that is never reloaded costs nothing in its slot. */
        if (waiting[*v] && (saving > 0 || starts_in_lane(colouring, *v)))
            order[count++] = sort_entry(key_descending(saving), *v);
    }
    sort_entries(order, count, colouring->scratch);
    for (uint32_t n = 0; n < count; n++)
        if (waiting[(uint32_t)order[n]])
            park_with_arguments(colouring, (uint32_t)order[n], waiting);
}
