/* Blocks are swept hottest first. At a bottleneck that is over its capacity, the victim is the
 * range that relieves the most for its price, where relief is the frequency of the tight
 * bottlenecks that it spans. In straight code that is the furthest next use. A range may also go
 * out together with a whole loop that ignores its value, or with its whole region. */
#include "alloc/spill/spiller.h"
#include "support/sort.h"

#include <math.h>

typedef enum {
    EXTENT_RANGE,
    EXTENT_LOOP,
    EXTENT_REGION,
} Extent;

typedef struct {
    double worth, price;
    Extent extent;
} Offer;

enum {
    /* With more victims than this to find at one bottleneck, the candidates are sorted. */
    FEW_VICTIMS = 4
};

static const uint32_t HASH_FACTOR = 2654435761U;

const Parameter BUSY_RELIEF = NUMBER_PARAMETER(
    "busy-relief", 0.3, 0, 100,
    "in a loop that uses a value, the reloads that relieving one bottleneck is worth");

static void find_tight_bottlenecks(Spiller *spiller)
{
    const Flow *flow = &spiller->liveness->flow;
    memset(spiller->tight_in_loop, 0, flow->loops.count * sizeof *spiller->tight_in_loop);
    int32_t relief = 0;
    struct Tight sum = {0};
    for (uint32_t b = 0; b < spiller->bottlenecks.count; b++) {
        const Bottleneck *bottleneck = &spiller->bottlenecks.items[b];
        relief += spiller->relief[b];
        spiller->tight_before[b] = sum;
        if (bottleneck_excess(spiller, bottleneck) <= relief)
            continue;
        sum.count++;
        sum.frequency += bottleneck->frequency;

        uint32_t loop = flow->loop_of[block_of_point(spiller->liveness, bottleneck->point)];
        if (loop != NONE)
            spiller->tight_in_loop[loop] += bottleneck->frequency;
    }
    spiller->tight_before[spiller->bottlenecks.count] = sum;
    for (uint32_t l = 0; l < flow->loops.count; l++)
        if (flow->loops.items[l].parent != NONE)
            spiller->tight_in_loop[flow->loops.items[l].parent] += spiller->tight_in_loop[l];
}

/* The difference of two sums loses what is cold beside what is hot, so it serves only passages. */
static inline double relief_of(const Spiller *spiller, const SpillRange *range, uint32_t at)
{
    const struct Tight *first =
        &spiller->tight_before[range->is_passage ? range->first_bottleneck : at];
    const struct Tight *end = &spiller->tight_before[range->end_bottleneck];
    double as_here = (end->count - first->count) * spiller->bottlenecks.items[at].frequency;
    return range->is_passage ? greater(end->frequency - first->frequency, 1e-9 * as_here) : as_here;
}

static double relief_if_out(const Spiller *spiller, const SpillRange *range)
{
    return range->out || range->stuck ? 0 : relief_of(spiller, range, range->first_bottleneck);
}

static double relief_of_region(const Spiller *spiller, Region *region)
{
    if (region->measured_round == spiller->round)
        return region->benefit;
    region->measured_round = spiller->round;
    double benefit = 0;
    uint32_t hash = 0;
    for (uint32_t position = 0; position < region->count; position++) {
        double relief = relief_if_out(
            spiller, &spiller->ranges.items[region_member(spiller, region, position)]);
        benefit += relief;
        hash = (hash + (relief > 0)) * HASH_FACTOR;
    }
    region->tight_now = hash | 1U << 31;
    return region->benefit = benefit;
}

/* In a loop that uses the value, other victims may be far cheaper, so relief there has a limited
 * worth. Under a budget there is no such risk. */
static double pull_for(const Spiller *spiller, const SpillRange *range, double relief,
                       double budget)
{
    bool in_busy_loop =
        range->idle_loop == NONE &&
        spiller->liveness->flow.loop_of[block_of_point(spiller->liveness, range->from)] != NONE;
    return in_busy_loop && isinf(budget)
               ? parameter_value(spiller->view->configuration, &BUSY_RELIEF) *
                     spiller->values[range->value].reload * relief
               : INFINITY;
}

/* Finds the cut that has the region out at its tight bottlenecks. */
static void appraise_region(Spiller *spiller, Region *region, double budget)
{
    region->round = spiller->round;
    /* Under a budget the cut depends only on which ranges are tight, which seldom changes. */
    if (!isinf(budget) && region->tight_when_priced == region->tight_now)
        return;
    region->tight_when_priced = 0;
    region->benefit = 0;
    min_cut_reset(&spiller->cut, region->count);
    bool any_out = false;
    for (uint32_t position = 0; position < region->count; position++) {
        const SpillRange *range = &spiller->ranges.items[region_member(spiller, region, position)];
        double relief = relief_if_out(spiller, range);
        any_out |= range->out;
        if (relief > 0 || range->out)
            min_cut_pull_to_source(&spiller->cut, position,
                                   range->out ? INFINITY
                                              : pull_for(spiller, range, relief, budget));
    }
    region_finish_cut(spiller, region);
    double now = any_out ? region_reloads(spiller, region) : 0;
    double reloads = min_cut_solve(&spiller->cut, now + budget) - now;
    region->least_price = reloads;
    region->price = INFINITY;
    if (!(reloads < budget))
        return;
    for (uint32_t position = 0; position < region->count; position++) {
        SpillRange *range = &spiller->ranges.items[region_member(spiller, region, position)];
        double relief = relief_if_out(spiller, range);
        range->goes_with_region = min_cut_on_source_side(&spiller->cut, position);
        if (range->goes_with_region)
            region->benefit += relief;
        else if (relief > 0)
            reloads -= pull_for(spiller, range, relief, budget);
    }
    region->least_price = reloads;
    region->price = greater(reloads, 0) + region_new_stores(spiller, region);
    region->tight_when_priced = isinf(budget) ? 0 : region->tight_now;
}

static inline void consider(Offer *best, double relief, double price, double budget, Extent extent)
{
    double worth = relief / (price + 1e-9 * relief);
    if (price < budget && worth > best->worth)
        *best = (Offer){worth, price, extent};
}

/* A value that a loop ignores leaves for all of it, or it would be reloaded each time round. */
static Offer offer_by_distance(const Spiller *spiller, const SpillRange *range, uint32_t at)
{
    double distance = range->to - spiller->bottlenecks.items[at].point;
    return (Offer){1 + distance + spiller->next_use[range - spiller->ranges.items], 0,
                   range->idle_loop == NONE ? EXTENT_RANGE : EXTENT_LOOP};
}

/* No time is spent on an offer that cannot be worth more than `rival`. */
static inline Offer best_offer(Spiller *spiller, const SpillRange *range, uint32_t at,
                               int32_t excess, double budget, double rival)
{
    if (spiller->goes_by_distance)
        return offer_by_distance(spiller, range, at);
    const SpillValue *value = &spiller->values[range->value];
    double frequency = range->is_passage
                           ? bounded(step_frequency(spiller->liveness, range->from / 2))
                           : spiller->bottlenecks.items[at].frequency;
    double store =
        value->out_count ? 0 : lesser(value->store_at_definition, value->store * frequency);
    double lanes = range->lanes < excess ? range->lanes : excess;
    double relief = lanes * relief_of(spiller, range, at);
    Offer best = {0, INFINITY, EXTENT_RANGE};
    if (range->first_in == NONE && range->first_out == NONE) {
        consider(&best, relief, range->reload + store, budget, EXTENT_RANGE);
        return best;
    }
    consider(&best, relief,
             greater(range_marginal_price(spiller, range), 1e-3 * value->reload * frequency) +
                 store,
             budget, EXTENT_RANGE);
    if (range->idle_loop != NONE) {
        double entries = spiller->liveness->flow.loops.items[range->idle_loop].entry_frequency;
        consider(&best, lanes * spiller->tight_in_loop[range->idle_loop],
                 value->reload * entries + lesser(store, value->store * entries), budget,
                 EXTENT_LOOP);
    }
    if (range->region == NONE)
        return best;
    Region *region = &spiller->regions.items[range->region];
    double least = greater(region->least_price, range->reload);
    if (least >= budget)
        return best;
    if (region->round != spiller->round &&
        lanes * relief_of_region(spiller, region) <= greater(rival, best.worth) * (least + store))
        return best;
    if (region->round != spiller->round)
        appraise_region(spiller, region, budget);
    if (range->goes_with_region)
        consider(&best, lanes * region->benefit, region->price, budget, EXTENT_REGION);
    return best;
}

static void take_out_loop(Spiller *spiller, uint32_t start)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    uint32_t first = spiller->changes.count;
    spiller_set_out(spiller, start, true);
    for (uint32_t next = first; next < spiller->changes.count; next++)
        for (uint32_t a = ranges[spiller->changes.items[next]].first_out; a != NONE;
             a = arcs[a].next_out) {
            const SpillRange *after = &ranges[arcs[a].to];
            if (after->idle_loop == ranges[start].idle_loop &&
                after->value == ranges[start].value && !after->stuck)
                spiller_set_out(spiller, arcs[a].to, true);
        }
}

static void take_out_region(Spiller *spiller, const Region *region)
{
    for (uint32_t position = 0; position < region->count; position++)
        if (spiller->ranges.items[region_member(spiller, region, position)].goes_with_region)
            spiller_set_out(spiller, region_member(spiller, region, position), true);
}

static double accept(Spiller *spiller, uint32_t index, Offer offer)
{
    uint32_t first = spiller->changes.count;
    spiller->reloads_added = 0;
    if (offer.extent == EXTENT_LOOP)
        take_out_loop(spiller, index);
    else if (offer.extent == EXTENT_REGION)
        take_out_region(spiller, &spiller->regions.items[spiller->ranges.items[index].region]);
    spiller_set_out(spiller, index, true);
    for (uint32_t next = first, end = spiller->changes.count; next < end; next++)
        spiller_take_out(spiller, spiller->changes.items[next]);
    for (uint32_t next = first; next < spiller->changes.count; next++) {
        SpillRange *range = &spiller->ranges.items[spiller->changes.items[next]];
        range->was_tight = relief_of(spiller, range, range->first_bottleneck) > 0;
    }
    if (offer.extent != EXTENT_REGION && spiller->ranges.items[index].region != NONE)
        spiller->regions.items[spiller->ranges.items[index].region].patched = true;
    return greater(offer.price, spiller->reloads_added);
}

typedef struct {
    Spiller *spiller;
    uint32_t at;    /* the bottleneck in hand */
    int32_t relief; /* lanes out there */
    double budget;
} Sweep;

static int32_t excess_now(const Sweep *sweep)
{
    return bottleneck_excess(sweep->spiller, &sweep->spiller->bottlenecks.items[sweep->at]) -
           sweep->relief;
}

static void evict(Sweep *sweep, uint32_t index, Offer offer)
{
    Spiller *spiller = sweep->spiller;
    uint32_t first = spiller->changes.count;
    sweep->budget -= accept(spiller, index, offer);
    for (uint32_t c = first; c < spiller->changes.count; c++) {
        const SpillRange *changed = &spiller->ranges.items[spiller->changes.items[c]];
        if (changed->first_bottleneck <= sweep->at && sweep->at < changed->end_bottleneck)
            sweep->relief += changed->lanes;
    }
}

static void drop_finished(Spiller *spiller, uint32_t at)
{
    uint32_t kept = 0;
    for (uint32_t a = 0; a < spiller->active.count; a++) {
        const SpillRange *range = &spiller->ranges.items[spiller->active.items[a]];
        spiller->active.items[kept] = spiller->active.items[a];
        kept += range->end_bottleneck > at && !range->out;
    }
    spiller->active.count = kept;
}

static bool evict_best(Sweep *sweep)
{
    Spiller *spiller = sweep->spiller;
    Offer best = {0, INFINITY, EXTENT_RANGE};
    uint32_t victim = NONE;
    int32_t excess = excess_now(sweep);
    for (uint32_t a = 0; a < spiller->active.count; a++) {
        const SpillRange *range = &spiller->ranges.items[spiller->active.items[a]];
        Offer offer = best_offer(spiller, range, sweep->at, excess, sweep->budget, best.worth);
        if (offer.worth > best.worth) {
            best = offer;
            victim = spiller->active.items[a];
        }
    }
    if (victim != NONE)
        evict(sweep, victim, best);
    return victim != NONE;
}

static void evict_many(Sweep *sweep)
{
    Spiller *spiller = sweep->spiller;
    uint32_t count = spiller->active.count;
    vec_reserve(spiller->scratch, &spiller->ranking, count);
    uint64_t *ranking = spiller->ranking.items;
    for (uint32_t a = 0; a < count; a++) {
        uint32_t index = spiller->active.items[a];
        Offer offer = best_offer(spiller, &spiller->ranges.items[index], sweep->at,
                                 excess_now(sweep), sweep->budget, 0);
        ranking[a] = sort_entry(key_descending(offer.worth), index);
    }
    sort_entries(ranking, count, spiller->scratch);
    for (uint32_t r = 0; r < count && excess_now(sweep) > 0; r++) {
        const SpillRange *range = &spiller->ranges.items[(uint32_t)ranking[r]];
        if (range->lanes > excess_now(sweep))
            return;
        Offer offer = best_offer(spiller, range, sweep->at, excess_now(sweep), sweep->budget, 0);
        if (!range->out && offer.worth > 0)
            evict(sweep, (uint32_t)ranking[r], offer);
    }
}

static bool relieve_bottleneck(Sweep *sweep)
{
    Spiller *spiller = sweep->spiller;
    drop_finished(spiller, sweep->at);
    if (excess_now(sweep) > FEW_VICTIMS * spiller->view->file->lanes_per_native)
        evict_many(sweep);
    while (excess_now(sweep) > 0) {
        drop_finished(spiller, sweep->at);
        if (!evict_best(sweep))
            return false;
    }
    return true;
}

/* Without a budget, what cannot be relieved is left for the colouring to sort out. */
static bool sweep_block(Sweep *sweep, uint32_t first)
{
    Spiller *spiller = sweep->spiller;
    const Bottleneck *bottlenecks = spiller->bottlenecks.items;
    if (spiller->tight_before[bottlenecks[first].idle].count == spiller->tight_before[first].count)
        return true;
    uint32_t next_start = spiller->first_starting[first];
    spiller->active.count = 0;
    sweep->relief = 0;
    for (uint32_t at = first; bottlenecks[at].excess > 0; at++) {
        sweep->at = at;
        sweep->relief += spiller->relief[at];
        if (excess_now(sweep) <= 0)
            continue;
        for (; next_start < spiller->first_starting[at + 1]; next_start++)
            vec_push(spiller->scratch, &spiller->active, spiller->by_start[next_start]);
        if (!relieve_bottleneck(sweep) && !isinf(sweep->budget))
            return false;
    }
    return true;
}

double spiller_relieve(Spiller *spiller, double budget)
{
    Sweep sweep = {.spiller = spiller, .budget = budget};
    spiller->round++;

    find_tight_bottlenecks(spiller);
    if (spiller->tight_before[spiller->bottlenecks.count].count == 0)
        return 0;
    for (uint32_t b = 0; b < spiller->blocks.count; b++)
        if (!sweep_block(&sweep, spiller->blocks.items[b]))
            return INFINITY;
    return isinf(budget) ? 0 : budget - sweep.budget;
}
