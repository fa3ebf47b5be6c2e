#include "alloc/spill/spiller.h"
#include "support/sort.h"

#include <math.h>

typedef struct {
    Spiller *spiller;
    int32_t *room; /* by bottleneck: lanes to spare */
} Refill;

static bool fits(const Refill *refill, const SpillRange *range)
{
    for (uint32_t b = range->first_bottleneck; b < range->end_bottleneck; b++)
        if (refill->room[b] < range->lanes)
            return false;
    return true;
}

static void count_room(Refill *refill, const SpillRange *range)
{
    int32_t change = range->out ? range->lanes : -range->lanes;
    for (uint32_t b = range->first_bottleneck; b < range->end_bottleneck; b++)
        refill->room[b] += change;
}

static void bring_in(Refill *refill, uint32_t index)
{
    spiller_set_out(refill->spiller, index, false);
    count_room(refill, &refill->spiller->ranges.items[index]);
}

static bool could_improve(const Refill *refill, const Region *region)
{
    for (uint32_t position = 0; !region->patched && position < region->count; position++) {
        const SpillRange *range =
            &refill->spiller->ranges.items[region_member(refill->spiller, region, position)];
        if (range->out && range->was_tight && !range->stuck && fits(refill, range))
            return true;
    }
    return region->patched;
}

/* Two ranges of a region can span one bottleneck, so each takes its room as it is tried. */
static void recut_region(Refill *refill, Region *region)
{
    if (!could_improve(refill, region))
        return;
    region->patched = false;
    Spiller *spiller = refill->spiller;
    const SpillRange *ranges = spiller->ranges.items;
    for (uint32_t position = 0; position < region->count; position++) {
        uint32_t index = region_member(spiller, region, position);
        if (ranges[index].out && !ranges[index].stuck && fits(refill, &ranges[index]))
            bring_in(refill, index);
    }
    bool any_out = false;
    for (uint32_t position = 0; position < region->count; position++)
        any_out |= ranges[region_member(spiller, region, position)].out;
    if (!any_out)
        return;
    min_cut_reset(&spiller->cut, region->count);
    for (uint32_t position = 0; position < region->count; position++)
        if (ranges[region_member(spiller, region, position)].out)
            min_cut_pull_to_source(&spiller->cut, position, INFINITY);
    region_finish_cut(spiller, region);
    min_cut_solve(&spiller->cut, INFINITY);
    spiller->changes.count = 0;
    for (uint32_t position = 0; position < region->count; position++)
        if (min_cut_on_source_side(&spiller->cut, position))
            spiller_set_out(spiller, region_member(spiller, region, position), true);
    for (uint32_t position = 0; position < region->count; position++)
        if (ranges[region_member(spiller, region, position)].out)
            spiller_take_out(spiller, region_member(spiller, region, position));
    for (uint32_t c = 0; c < spiller->changes.count; c++)
        count_room(refill, &ranges[spiller->changes.items[c]]);
}

static void measure_room(Refill *refill)
{
    const Spiller *spiller = refill->spiller;
    refill->room = arena_array(spiller->scratch, int32_t, spiller->bottlenecks.count);
    int32_t relief = 0;
    for (uint32_t b = 0; b < spiller->bottlenecks.count; b++) {
        relief += spiller->relief[b];
        refill->room[b] = relief - bottleneck_excess(spiller, &spiller->bottlenecks.items[b]);
    }
}

void spiller_refill(Spiller *spiller)
{
    const SpillRange *ranges = spiller->ranges.items;
    Refill refill = {spiller, NULL};
    measure_room(&refill);
    bool *listed = arena_zeros(spiller->scratch, bool, spiller->regions.count);
    spiller->ranking.count = 0;
    for (uint32_t s = 0; s < spiller->ranges.count; s++) {
        uint32_t region = ranges[s].region;
        if (!ranges[s].out || ranges[s].stuck || (region != NONE && listed[region]))
            continue;
        double price = ranges[s].reload;
        if (region != NONE) {
            listed[region] = true;
            price = region_reloads(spiller, &spiller->regions.items[region]);
        }
        vec_push(spiller->scratch, &spiller->ranking, sort_entry(key_descending(price), s));
    }
    sort_entries(spiller->ranking.items, spiller->ranking.count, spiller->scratch);
    for (uint32_t r = 0; r < spiller->ranking.count; r++) {
        uint32_t s = (uint32_t)spiller->ranking.items[r];
        if (ranges[s].region != NONE)
            recut_region(&refill, &spiller->regions.items[ranges[s].region]);
        else if (fits(&refill, &ranges[s]))
            bring_in(&refill, s);
    }
}
