/* Most values are born and die within a few steps of one block, and ask only for a register of
 * their classes. Such a loose value takes a lane in its turn without becoming a segment or a
 * bundle. It is adopted as one only if it finds no lane, or stands in the way of another. */
#include "alloc/colour/colouring.h"
#include "support/sort.h"

static const Interval *interval_of(const Colouring *colouring, ValueId v)
{
    return &colouring->liveness->intervals[colouring->liveness->first_interval[v]];
}

bool loose_admit(Colouring *colouring, ValueId v, const uint64_t *allowed)
{
    const Liveness *liveness = colouring->liveness;
    const FileView *view = colouring->view;
    const Interval *interval = interval_of(colouring, v);
    const uint32_t *clobber_index = view->survey->clobber_index;
    uint32_t block = block_of_point(liveness, interval->from);
    if (view->survey->has_demand[v] || liveness->values[v].operand == NONE ||
        liveness->first_interval[v + 1] - liveness->first_interval[v] > 1 ||
        interval->to - interval->from > SHORT_POINTS ||
        interval->to == block_end(liveness, block) ||
        clobber_index[(interval->from + 1) / 2] != clobber_index[interval->to / 2] ||
        (view->frameless && view->frameless[block]) || value_is_spilled(colouring, v) ||
        colouring->lessons->pins.state || !masks_meet(allowed, view->free_of_charge, view->words))
        return false;
    colouring->loose.items[colouring->loose.count++] =
        (Loose){allowed, v, interval->from, interval->to, NO_LANE, liveness->values[v].lane_count};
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

/* Only values of one lane are in the order of their turns as they are listed. */
void loose_sort(Colouring *colouring)
{
    Loose *listed = colouring->loose.items;
    uint32_t count = colouring->loose.count;
    uint32_t first_wide = 0;
    while (first_wide < count && listed[first_wide].lanes == 1)
        first_wide++;
    if (first_wide == count)
        return;
    uint64_t *order = arena_array(colouring->scratch, uint64_t, count);
    for (uint32_t n = 0; n < count; n++)
        order[n] = sort_entry(
            window_of(listed[n].from) << 8 | (uint32_t)(MAX_REGISTER_LANES - listed[n].lanes), n);
    sort_entries(order, count, colouring->scratch);
    colouring->loose.items = arena_array(colouring->scratch, Loose, count);
    for (uint32_t n = 0; n < count; n++)
        colouring->loose.items[n] = listed[(uint32_t)order[n]];
}

static bool take_lanes(Colouring *colouring, uint32_t index)
{
    Loose *loose = &colouring->loose.items[index];
    LaneId base =
        base_for_short_result(colouring, loose->from, loose->to, loose->lanes, loose->allowed);
    if (base == NO_LANE)
        return false;
    for (uint32_t lane = base;
         !lane_order_may_open(&colouring->order) && lane < (uint32_t)base + loose->lanes; lane++)
        if (bits_has(colouring->order.unopened, lane))
            return false;
    loose->lane = colouring->of_value[loose->value].loose_lane = base;
    occupancy_take(&colouring->occupancy, base, loose->lanes, loose->from, loose->to);
    for (uint32_t lane = base; lane < (uint32_t)base + loose->lanes; lane++)
        lane_order_open(&colouring->order, lane);
    if (colouring->first_tenant)
        loose_add_tenancy(colouring, index);
    return true;
}

uint32_t loose_place(Colouring *colouring, uint32_t rank, uint32_t window)
{
    while (colouring->next_loose < colouring->loose.count) {
        uint32_t index = colouring->next_loose;
        const Loose *loose = &colouring->loose.items[index];
        if (colouring->loose_lanes != loose->lanes) {
            colouring->loose_lanes = loose->lanes;
            colouring->loose_rank = colouring->rank(
                &(Bundle){.allowed = colouring->view->usable, .width = loose->lanes},
                colouring->view);
        }
        if (colouring->loose_rank + loose->from >= rank || window_of(loose->from) >= window)
            break;
        colouring->next_loose++;
        if (!take_lanes(colouring, index)) {
            uint32_t adopted = loose_adopt(colouring, index);
            return segment_at(colouring, adopted)->bundle;
        }
    }
    return NONE;
}
