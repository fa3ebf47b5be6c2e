/* Most values are born and die within a few steps of one block, and ask only for a register of
 * their classes. Such a loose value takes a lane in its turn without becoming a segment or a
 * bundle. It is adopted as one only if it finds no lane, or stands in the way of another. */
#include "alloc/colour/colouring.h"

static const Interval *interval_of(const Colouring *colouring, ValueId v)
{
    return &colouring->liveness->intervals[colouring->liveness->first_interval[v]];
}

bool loose_admit(Colouring *colouring, ValueId v, const uint64_t *allowed)
{
    const Liveness *liveness = colouring->liveness;
    const Bank *bank = colouring->bank;
    const Interval *interval = interval_of(colouring, v);
    const uint32_t *clobber_index = bank->survey->clobber_index;
    uint32_t block = block_of_point(liveness, interval->from);
    if (bank->survey->has_demand[v] || liveness->values[v].operand == NONE ||
        liveness->first_interval[v + 1] - liveness->first_interval[v] > 1 ||
        liveness->values[v].lane_count > 1 || interval->to - interval->from > SHORT_POINTS ||
        interval->to == block_end(liveness, block) ||
        clobber_index[(interval->from + 1) / 2] != clobber_index[interval->to / 2] ||
        (bank->frameless && bank->frameless[block]) || value_is_spilled(colouring, v) ||
        colouring->lessons->pins.state || !masks_meet(allowed, bank->free_of_charge, bank->words))
        return false;
    colouring->loose.items[colouring->loose.count++] =
        (Loose){allowed, v, interval->from, interval->to, NO_LANE};
    return true;
}

uint32_t loose_adopt(Colouring *colouring, uint32_t index)
{
    Loose *loose = &colouring->loose.items[index];
    ValueSegments *own = &colouring->of_value[loose->value];
    if (own->first < own->end)
        return own->first;
    uint32_t adopted =
        segment_add(colouring, loose->value, loose->from, loose->to, SEGMENT_DEFINES);
    Segment *segment = segment_at(colouring, adopted);
    segment->first_use = colouring->liveness->first_use[loose->value];
    segment->end_use = colouring->liveness->first_use[loose->value + 1];
    segment->lane = segment->listed_lane = loose->lane;
    *own = (ValueSegments){adopted, adopted + 1, NO_LANE, .linked = true};
    uint32_t bundle = bundle_add(colouring, BUNDLE_WHOLE);
    bundle_include(colouring, bundle, adopted, 0);
    bundle_at(colouring, bundle)->base = loose->lane;
    loose->lane = NO_LANE;
    return adopted;
}

uint32_t loose_place(Colouring *colouring, Point before)
{
    while (colouring->next_loose < colouring->loose.count) {
        uint32_t index = colouring->next_loose;
        Loose *loose = &colouring->loose.items[index];
        if (loose->from >= before)
            break;
        colouring->next_loose++;
        LaneId lane = lane_for_short_result(colouring, loose->from, loose->to, loose->allowed);
        if (lane == NO_LANE ||
            (bits_has(colouring->unopened, lane) && !colouring_may_open(colouring))) {
            uint32_t adopted = loose_adopt(colouring, index);
            return segment_at(colouring, adopted)->bundle;
        }
        loose->lane = colouring->of_value[loose->value].loose_lane = lane;
        occupancy_take(&colouring->occupancy, lane, 1, loose->from, loose->to);
        colouring_open_lane(colouring, lane);
        if (colouring->first_tenant)
            loose_add_tenancy(colouring, index);
    }
    return NONE;
}
