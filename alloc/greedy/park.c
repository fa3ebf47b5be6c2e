#include "alloc/greedy/park.h"

#include "alloc/greedy/choose.h"
#include "support/sort.h"

static bool starts_in_lane(const LaneMatrix *matrix, ValueId v)
{
    for (uint32_t s = matrix->graph->of_value[v].first; s < matrix->graph->of_value[v].end; s++)
        if (segment_at(matrix->graph, s)->from / 2 == matrix->graph->liveness->values[v].step)
            return segment_at(matrix->graph, s)->lane != NO_LANE;
    return false;
}

/* Such a merge is parked by the edges that lead to it. */
static bool arrives_by_free_edges(const LaneMatrix *matrix, ValueId v)
{
    const Liveness *liveness = matrix->graph->liveness;
    uint32_t block = liveness->steps[liveness->values[v].step].block;
    if (liveness->values[v].operand != NONE)
        return false;
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[block].predecessor_count; nth++)
        if (matrix->view->gaps.edge_access[inflow_of(liveness, v, block, nth).edge] == EDGE_FROZEN)
            return false;
    return true;
}

static bool can_be_parked(const LaneMatrix *matrix, ValueId v)
{
    const Value *value = &matrix->graph->liveness->values[v];
    const FileView *view = matrix->view;
    if (!matrix->graph->residency->spilled[v] || value->primed || view_remat_price(view, v) >= 0)
        return false;
    if (!starts_in_lane(matrix, v))
        return arrives_by_free_edges(matrix, v);
    uint32_t gap = gap_after(&view->gaps, value->step);
    return gap != NONE && liveness_interval_at(matrix->graph->liveness, v, read_point(gap)) != NONE;
}

static Segment shadow_of(const LaneMatrix *matrix, Interval interval)
{
    const Value *value = &matrix->graph->liveness->values[interval.value];
    if (interval.from / 2 == value->step && starts_in_lane(matrix, interval.value))
        interval.from = read_point(gap_after(&matrix->view->gaps, value->step));
    return (Segment){.value = interval.value,
                     .from = interval.from,
                     .to = interval.to,
                     .operand = NONE,
                     .lanes = value->lane_count};
}

static LaneId find_parking(LaneMatrix *matrix, ValueId v, bool may_open, LaneId wanted)
{
    const Liveness *liveness = matrix->graph->liveness;
    uint64_t lanes[MASK_WORDS];
    mask_copy(lanes, matrix->view->usable, matrix->words);
    mask_and_not(lanes, matrix->graph->residency->scarce, matrix->words);
    for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
        Segment shadow = shadow_of(matrix, liveness->intervals[i]);
        uint64_t allowed[MASK_WORDS];
        segment_allowed(matrix->graph, &shadow, shadow.from, shadow.to, allowed);
        if (!may_open)
            mask_without_unopened(matrix, &shadow, 0, allowed);
        mask_and(lanes, allowed, matrix->words);
        FOR_EACH_LANE (lane, lanes, matrix->words)
            if (!occupancy_is_free(&matrix->occupancy, lane, shadow.lanes, shadow.from, shadow.to))
                bits_remove(lanes, lane);
        if (mask_is_empty(lanes, matrix->words))
            return NO_LANE;
    }
    if (wanted != NO_LANE && bits_has(lanes, wanted))
        return wanted;
    FOR_EACH_LANE (lane, lanes, matrix->words)
        if (!bits_has(matrix->order.unopened, lane))
            return (LaneId)lane;
    return (LaneId)mask_next(lanes, matrix->words, 0);
}

/* What moves would save over the reloads within blocks, for each native register. */
static double saving_of(const LaneMatrix *matrix, ValueId v)
{
    const FileView *view = matrix->view;
    const Residency *residency = matrix->graph->residency;
    double reloads = 0;
    for (uint32_t r = residency->first_range[v]; r < residency->first_range[v + 1]; r++) {
        Point from = residency->ranges[r].from;
        if (from % 2 == 0 && from != block_start(matrix->graph->liveness,
                                                 block_of_point(matrix->graph->liveness, from)))
            reloads += step_frequency(matrix->graph->liveness, from / 2);
    }
    return reloads * greater(view->price->reload - view->price->move, 0);
}

static LaneId park(LaneMatrix *matrix, ValueId v, LaneId wanted)
{
    const Liveness *liveness = matrix->graph->liveness;
    LaneId lane = find_parking(matrix, v, saving_of(matrix, v) > matrix->view->save_price, wanted);
    for (uint32_t i = liveness->first_interval[v];
         lane != NO_LANE && i < liveness->first_interval[v + 1]; i++) {
        Segment shadow = shadow_of(matrix, liveness->intervals[i]);
        segment_take_lane(
            matrix, segment_add(matrix->graph, v, shadow.from, shadow.to, SEGMENT_SPARE), lane);
    }
    return lane;
}

/* The arguments of a merge would have shared its slot, and so they share its lane if they can. */
static void park_with_arguments(LaneMatrix *matrix, ValueId first, bool *waiting)
{
    const Liveness *liveness = matrix->graph->liveness;
    IndexVec *merges = &matrix->bundles->work;
    waiting[first] = false;
    LaneId lane = park(matrix, first, NO_LANE);
    merges->count = 0;
    if (lane != NO_LANE && liveness->values[first].operand == NONE)
        vec_push(matrix->scratch, merges, first);
    while (merges->count) {
        const Value *merge = &liveness->values[merges->items[--merges->count]];
        const Block *block = &liveness->function->blocks.items[liveness->steps[merge->step].block];
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            ValueId v = liveness->arguments[merge->first_argument + nth];
            if (v == NONE || !waiting[v])
                continue;
            waiting[v] = false;
            if (park(matrix, v, lane) != NO_LANE && liveness->values[v].operand == NONE)
                vec_push(matrix->scratch, merges, v);
        }
    }
}

void park_spilled(LaneMatrix *matrix)
{
    const IndexVec *values = &matrix->view->work->values;
    if (!matrix->graph->residency->spilled ||
        mask_is_empty(matrix->graph->residency->scarce, matrix->words))
        return;
    uint64_t *order = arena_array(matrix->scratch, uint64_t, values->count);
    bool *waiting = arena_array(matrix->scratch, bool, matrix->graph->liveness->value_count);
    uint32_t count = 0;
    for (const ValueId *v = values->items; v < values->items + values->count; v++) {
        waiting[*v] = can_be_parked(matrix, *v);
        double saving = waiting[*v] ? saving_of(matrix, *v) : 0;
        /* A merge that is never reloaded costs nothing in its slot. */
        if (waiting[*v] && (saving > 0 || starts_in_lane(matrix, *v)))
            order[count++] = sort_entry(key_descending(saving), *v);
    }
    sort_entries(order, count, matrix->scratch);
    for (uint32_t n = 0; n < count; n++)
        if (waiting[(uint32_t)order[n]])
            park_with_arguments(matrix, (uint32_t)order[n], waiting);
}
