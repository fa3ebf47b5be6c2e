/* A value that was spilled only because its class ran out can wait in a lane outside that class,
 * for the price of moves. The lane stands in for its stack slot, so it is held throughout. */
#include "alloc/colour/colouring.h"
#include "support/sort.h"

static bool can_be_parked(const Colouring *colouring, ValueId v)
{
    const Value *value = &colouring->liveness->values[v];
    const Bank *bank = colouring->bank;
    uint32_t gap = gap_after(&bank->gaps, value->step);
    if (value->primed || gap == NONE || bank_remat_price(bank, v) >= 0 ||
        liveness_interval_at(colouring->liveness, v, read_point(gap)) == NONE)
        return false;
    /* The copy is made from the register in which the value starts. */
    for (uint32_t s = colouring->of_value[v].first; s < colouring->of_value[v].end; s++)
        if (segment_at(colouring, s)->from / 2 == value->step)
            return segment_at(colouring, s)->lane != NO_LANE;
    return false;
}

static Segment shadow_of(const Colouring *colouring, Interval interval)
{
    const Value *value = &colouring->liveness->values[interval.value];
    if (interval.from / 2 == value->step)
        interval.from = read_point(gap_after(&colouring->bank->gaps, value->step));
    return (Segment){.value = interval.value,
                     .from = interval.from,
                     .to = interval.to,
                     .operand = NONE,
                     .lanes = value->lane_count};
}

static LaneId find_parking(Colouring *colouring, ValueId v, bool may_open)
{
    const Liveness *liveness = colouring->liveness;
    uint64_t lanes[MASK_WORDS];
    mask_copy(lanes, colouring->bank->usable, colouring->words);
    mask_and_not(lanes, colouring->residency->scarce, colouring->words);
    for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
        Segment shadow = shadow_of(colouring, liveness->intervals[i]);
        uint64_t allowed[MASK_WORDS];
        segment_allowed(colouring, &shadow, shadow.from, shadow.to, allowed);
        if (!may_open)
            mask_without_unopened(colouring, &shadow, 0, allowed);
        mask_and(lanes, allowed, colouring->words);
        FOR_EACH_LANE(lane, lanes, colouring->words)
        if (!occupancy_is_free(&colouring->occupancy, lane, shadow.lanes, shadow.from, shadow.to))
            bits_remove(lanes, lane);
        if (mask_is_empty(lanes, colouring->words))
            return NO_LANE;
    }
    FOR_EACH_LANE(lane, lanes, colouring->words)
    if (!bits_has(colouring->unopened, lane))
        return (LaneId)lane;
    return (LaneId)mask_next(lanes, colouring->words, 0);
}

/* What moves would save over the reloads within blocks, for each native register. */
static double saving_of(const Colouring *colouring, ValueId v)
{
    const Bank *bank = colouring->bank;
    const Residency *residency = colouring->residency;
    double reloads = 0;
    for (uint32_t r = residency->first_range[v]; r < residency->first_range[v + 1]; r++) {
        Point from = residency->ranges[r].from;
        if (from % 2 == 0 &&
            from != block_start(colouring->liveness, block_of_point(colouring->liveness, from)))
            reloads += step_frequency(colouring->liveness, from / 2);
    }
    return reloads * greater(price_of_reload(bank->weights, bank->file) -
                                 price_of_move(bank->weights, bank->file),
                             0);
}

static void park(Colouring *colouring, ValueId v)
{
    const Liveness *liveness = colouring->liveness;
    LaneId lane = find_parking(colouring, v, saving_of(colouring, v) > colouring->bank->save_price);
    for (uint32_t i = liveness->first_interval[v];
         lane != NO_LANE && i < liveness->first_interval[v + 1]; i++) {
        Segment shadow = shadow_of(colouring, liveness->intervals[i]);
        segment_take_lane(colouring,
                          segment_add(colouring, v, shadow.from, shadow.to, SEGMENT_SPARE), lane);
    }
}

void colouring_park_spilled(Colouring *colouring)
{
    const IndexVec *values = &colouring->bank->work->values;
    if (!colouring->residency->spilled ||
        mask_is_empty(colouring->residency->scarce, colouring->words))
        return;
    uint64_t *order = arena_array(colouring->scratch, uint64_t, values->count);
    uint32_t count = 0;
    for (uint32_t n = 0; n < values->count; n++)
        if (colouring->residency->spilled[values->items[n]] &&
            can_be_parked(colouring, values->items[n]))
            order[count++] = sort_entry(key_descending(saving_of(colouring, values->items[n])),
                                        values->items[n]);
    sort_entries(order, count, colouring->scratch);
    for (uint32_t n = 0; n < count; n++)
        park(colouring, (uint32_t)order[n]);
}
