#include "alloc/spill/spiller.h"
#include "support/sets.h"

#include <math.h>

/* Frequencies that should add up exactly are rounded. */
static const double SLACK = 1.0005;

enum {
    /* Weighing a join with more edges than this, once for each of them, would take quadratic time.
     */
    MOST_ARCS = 24
};

/* A region's root is its first range, so every range comes after its parent. */
void spiller_find_regions(Spiller *spiller)
{
    SpillRange *ranges = spiller->ranges.items;
    SpillArc *end = spiller->arcs.items + spiller->arcs.count;
    uint32_t count = spiller->ranges.count;
    uint32_t *parent = spiller->region_members = arena_array(spiller->scratch, uint32_t, count);
    for (uint32_t s = 0; s < count; s++)
        parent[s] = s;
    for (const SpillArc *arc = spiller->arcs.items; arc < end; arc++) {
        uint32_t a = set_of(parent, arc->from);
        uint32_t b = set_of(parent, arc->to);
        parent[a > b ? a : b] = a > b ? b : a;
    }
    for (uint32_t s = 0; s < count; s++) {
        SpillRange *range = &ranges[s];
        if ((range->first_in & range->first_out) == NONE)
            continue;
        if (parent[s] == s) {
            range->region = spiller->regions.count;
            vec_push(spiller->scratch, &spiller->regions, {0});
        }
        range->region = ranges[parent[s]].region;
        range->position = spiller->regions.items[range->region].count++;
    }
    for (uint32_t r = 1; r < spiller->regions.count; r++)
        spiller->regions.items[r].first =
            spiller->regions.items[r - 1].first + spiller->regions.items[r - 1].count;
    for (uint32_t s = 0; s < count; s++)
        if (ranges[s].region != NONE)
            spiller->region_members[spiller->regions.items[ranges[s].region].first +
                                    ranges[s].position] = s;
    for (SpillArc *arc = spiller->arcs.items; arc < end; arc++)
        arc->to_position = ranges[arc->to].position;
}

double range_marginal_price(const Spiller *spiller, const SpillRange *range)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    double price = range->reload;
    for (uint32_t a = range->first_out; a != NONE; a = arcs[a].next_out)
        if (&ranges[arcs[a].to] != range)
            price += ranges[arcs[a].to].out
                         ? -arcs[a].store
                         : spiller->values[range->value].reload * arcs[a].frequency;
    for (uint32_t a = range->first_in; a != NONE; a = arcs[a].next_in) {
        const SpillRange *before = &ranges[arcs[a].from];
        if (before != range)
            price += before->out ? -spiller->values[before->value].reload * arcs[a].frequency
                                 : arcs[a].store;
    }
    return price;
}

void spiller_set_out(Spiller *spiller, uint32_t index, bool out)
{
    SpillRange *range = &spiller->ranges.items[index];
    if (range->out == out)
        return;
    int32_t lanes = out ? range->lanes : -range->lanes;
    range->out = out;
    spiller->values[range->value].out_count += out ? 1 : UINT32_MAX;
    spiller_add_relief(spiller, range, lanes);
    if (out) {
        vec_push(spiller->scratch, &spiller->changes, index);
        spiller->reloads_added += range_marginal_price(spiller, range);
    }
    if (range->first_reliance != NONE)
        spiller_reprice_reliant(spiller, range);
    if (range->region != NONE)
        region_forget_prices(&spiller->regions.items[range->region]);
}

static bool is_free_to_go(const Spiller *spiller, const SpillRange *range)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    double saved = 0;
    double added = range->reload;
    for (uint32_t a = range->first_in, count = 0; a != NONE; a = arcs[a].next_in) {
        if (++count > MOST_ARCS)
            return false;
        if (ranges[arcs[a].from].out)
            saved += arcs[a].reload;
        else
            added += arcs[a].store;
    }
    for (uint32_t a = range->first_out; a != NONE; a = arcs[a].next_out) {
        const SpillRange *next = &ranges[arcs[a].to];
        if (!next->out && next != range)
            added += arcs[a].reload;
    }
    return added <= saved * SLACK;
}

void spiller_take_out(Spiller *spiller, uint32_t index)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    spiller_set_out(spiller, index, true);
    vec_push(spiller->scratch, &spiller->pending, index);
    while (spiller->pending.count) {
        const SpillRange *range = &ranges[spiller->pending.items[--spiller->pending.count]];
        for (uint32_t a = range->first_out; a != NONE; a = arcs[a].next_out) {
            const SpillRange *next = &ranges[arcs[a].to];
            if (next->out || next->stuck ||
                !(isinf(arcs[a].reload) || is_free_to_go(spiller, next)))
                continue;
            spiller_set_out(spiller, arcs[a].to, true);
            vec_push(spiller->scratch, &spiller->pending, arcs[a].to);
        }
    }
}

double region_reloads(const Spiller *spiller, const Region *region)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    double price = 0;
    for (uint32_t position = 0; position < region->count; position++) {
        const SpillRange *range = &ranges[region_member(spiller, region, position)];
        if (!range->out)
            continue;
        price += range->reload;
        for (uint32_t a = range->first_out; a != NONE; a = arcs[a].next_out)
            price += ranges[arcs[a].to].out ? 0 : arcs[a].reload;
        for (uint32_t a = range->first_in; a != NONE; a = arcs[a].next_in)
            price += ranges[arcs[a].from].out ? 0 : arcs[a].store;
    }
    return price;
}

void region_finish_cut(Spiller *spiller, const Region *region)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    MinCut *cut = &spiller->cut;
    for (uint32_t position = 0; position < region->count; position++) {
        const SpillRange *range = &ranges[region_member(spiller, region, position)];
        double price = range->stuck && !range->out ? INFINITY : range->reload;
        /* A result that goes out only to spare a merge its store has to be stored itself. */
        if (range->after_operand && range->first_out != NONE && arcs[range->first_out].store > 0 &&
            !spiller->values[range->value].out_count && cut->nodes.items[position].excess <= 0)
            price += spiller->values[range->value].store_at_definition;
        if (price > 0)
            min_cut_pull_to_sink(cut, position, price);
        for (uint32_t a = range->first_out; a != NONE; a = arcs[a].next_out)
            min_cut_connect(cut, position, arcs[a].to_position, arcs[a].reload, arcs[a].store);
    }
}

double region_new_stores(Spiller *spiller, const Region *region)
{
    const SpillRange *ranges = spiller->ranges.items;
    const SpillArc *arcs = spiller->arcs.items;
    double price = 0;
    for (uint32_t position = 0; position < region->count; position++) {
        const SpillRange *range = &ranges[region_member(spiller, region, position)];
        SpillValue *value = &spiller->values[range->value];
        if (value->out_count || !min_cut_on_source_side(&spiller->cut, position))
            continue;
        double frequency =
            range->after_operand ? step_frequency(spiller->liveness, range->from / 2) : 0;
        for (uint32_t a = range->first_in; a != NONE; a = arcs[a].next_in)
            if (!arcs[a].store &&
                !min_cut_on_source_side(&spiller->cut, ranges[arcs[a].from].position))
                frequency += arcs[a].frequency;
        float before = (float)lesser(value->leaving, value->store_at_definition);
        value->leaving += (float)(frequency * value->store);
        price += (float)lesser(value->leaving, value->store_at_definition) - before;
    }
    for (uint32_t position = 0; position < region->count; position++)
        spiller->values[ranges[region_member(spiller, region, position)].value].leaving = 0;
    return price;
}
