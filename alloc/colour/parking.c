/* A value that was spilled only because its class ran out can wait in a lane outside that class,
 * for the price of moves. The lane stands in for its stack slot, so it is held throughout. */
#include "alloc/colour/colouring.h"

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

static LaneId find_parking(Colouring *colouring, ValueId v)
{
    const Liveness *liveness = colouring->liveness;
    uint64_t lanes[MASK_WORDS];
    mask_copy(lanes, colouring->bank->usable, colouring->words);
    mask_and_not(lanes, colouring->residency->scarce, colouring->words);
    for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
        Segment shadow = shadow_of(colouring, liveness->intervals[i]);
        uint64_t allowed[MASK_WORDS];
        segment_allowed(colouring, &shadow, shadow.from, shadow.to, allowed);
        mask_without_unopened(colouring, &shadow, 0, allowed);
        mask_and(lanes, allowed, colouring->words);
        FOR_EACH_LANE(lane, lanes, colouring->words)
        if (!occupancy_is_free(&colouring->occupancy, lane, shadow.lanes, shadow.from, shadow.to))
            bits_remove(lanes, lane);
        if (mask_is_empty(lanes, colouring->words))
            return NO_LANE;
    }
    return (LaneId)mask_next(lanes, colouring->words, 0);
}

void colouring_park_spilled(Colouring *colouring)
{
    const Liveness *liveness = colouring->liveness;
    const IndexVec *values = &colouring->bank->work->values;
    if (!colouring->residency->spilled ||
        mask_is_empty(colouring->residency->scarce, colouring->words))
        return;
    for (uint32_t n = 0; n < values->count; n++) {
        ValueId v = values->items[n];
        LaneId lane = colouring->residency->spilled[v] && can_be_parked(colouring, v)
                          ? find_parking(colouring, v)
                          : NO_LANE;
        for (uint32_t i = liveness->first_interval[v];
             lane != NO_LANE && i < liveness->first_interval[v + 1]; i++) {
            Segment shadow = shadow_of(colouring, liveness->intervals[i]);
            segment_take_lane(
                colouring, segment_add(colouring, v, shadow.from, shadow.to, SEGMENT_SPARE), lane);
        }
    }
}
