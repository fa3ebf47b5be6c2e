#include "alloc/spill/spiller.h"

#include <math.h>

/* Frequencies that should add up exactly are rounded. */
static const double SLACK = 1.0005;

enum {
    /* Weighing a join with more edges than this, once for each of them, would take quadratic time.
     */
    MOST_ARCS = 24
};

double stretch_marginal_price(const Spiller *spiller, const Stretch *stretch)
{
    const Stretch *stretches = spiller->stretches.items;
    const Arc *arcs = spiller->arcs.items;
    double price = stretch->reload;
    for (uint32_t a = stretch->first_out; a != NONE; a = arcs[a].next_out)
        if (&stretches[arcs[a].to] != stretch)
            price += stretches[arcs[a].to].out
                         ? -arcs[a].store
                         : spiller->values[stretch->value].reload * arcs[a].frequency;
    for (uint32_t a = stretch->first_in; a != NONE; a = arcs[a].next_in) {
        const Stretch *before = &stretches[arcs[a].from];
        if (before != stretch)
            price += before->out ? -spiller->values[before->value].reload * arcs[a].frequency
                                 : arcs[a].store;
    }
    return price;
}

void spiller_set_out(Spiller *spiller, uint32_t index, bool out)
{
    Stretch *stretch = &spiller->stretches.items[index];
    if (stretch->out == out)
        return;
    int32_t lanes = out ? stretch->lanes : -stretch->lanes;
    stretch->out = out;
    spiller->values[stretch->value].out_count += out ? 1 : UINT32_MAX;
    spiller_add_relief(spiller, stretch, lanes);
    if (out) {
        vec_push(spiller->scratch, &spiller->changes, index);
        spiller->reloads_added += stretch_marginal_price(spiller, stretch);
    }
    if (stretch->region != NONE)
        region_forget_prices(&spiller->regions.items[stretch->region]);
}

static bool is_free_to_go(const Spiller *spiller, const Stretch *stretch)
{
    const Stretch *stretches = spiller->stretches.items;
    const Arc *arcs = spiller->arcs.items;
    double saved = 0;
    double added = stretch->reload;
    for (uint32_t a = stretch->first_in, count = 0; a != NONE; a = arcs[a].next_in) {
        if (++count > MOST_ARCS)
            return false;
        if (stretches[arcs[a].from].out)
            saved += arcs[a].reload;
        else
            added += arcs[a].store;
    }
    for (uint32_t a = stretch->first_out; a != NONE; a = arcs[a].next_out) {
        const Stretch *next = &stretches[arcs[a].to];
        if (!next->out && next != stretch)
            added += arcs[a].reload;
    }
    return added <= saved * SLACK;
}

void spiller_take_out(Spiller *spiller, uint32_t index)
{
    const Stretch *stretches = spiller->stretches.items;
    const Arc *arcs = spiller->arcs.items;
    spiller_set_out(spiller, index, true);
    vec_push(spiller->scratch, &spiller->pending, index);
    while (spiller->pending.count) {
        const Stretch *stretch = &stretches[spiller->pending.items[--spiller->pending.count]];
        for (uint32_t a = stretch->first_out; a != NONE; a = arcs[a].next_out) {
            const Stretch *next = &stretches[arcs[a].to];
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
    const Stretch *stretches = spiller->stretches.items;
    const Arc *arcs = spiller->arcs.items;
    double price = 0;
    for (uint32_t position = 0; position < region->count; position++) {
        const Stretch *stretch = &stretches[region_member(spiller, region, position)];
        if (!stretch->out)
            continue;
        price += stretch->reload;
        for (uint32_t a = stretch->first_out; a != NONE; a = arcs[a].next_out)
            price += stretches[arcs[a].to].out ? 0 : arcs[a].reload;
        for (uint32_t a = stretch->first_in; a != NONE; a = arcs[a].next_in)
            price += stretches[arcs[a].from].out ? 0 : arcs[a].store;
    }
    return price;
}

void region_finish_cut(Spiller *spiller, const Region *region)
{
    const Stretch *stretches = spiller->stretches.items;
    const Arc *arcs = spiller->arcs.items;
    MinCut *cut = &spiller->cut;
    for (uint32_t position = 0; position < region->count; position++) {
        const Stretch *stretch = &stretches[region_member(spiller, region, position)];
        double price = stretch->stuck && !stretch->out ? INFINITY : stretch->reload;
        /* A result that goes out only to spare a merge its store has to be stored itself. */
        if (stretch->after_operand && stretch->first_out != NONE &&
            arcs[stretch->first_out].store > 0 && !spiller->values[stretch->value].out_count &&
            cut->nodes.items[position].excess <= 0)
            price += spiller->values[stretch->value].store_at_definition;
        if (price > 0)
            min_cut_pull_to_sink(cut, position, price);
        for (uint32_t a = stretch->first_out; a != NONE; a = arcs[a].next_out)
            min_cut_connect(cut, position, arcs[a].to_position, arcs[a].reload, arcs[a].store);
    }
}

double region_new_stores(Spiller *spiller, const Region *region)
{
    const Stretch *stretches = spiller->stretches.items;
    const Arc *arcs = spiller->arcs.items;
    double price = 0;
    for (uint32_t position = 0; position < region->count; position++) {
        const Stretch *stretch = &stretches[region_member(spiller, region, position)];
        SpillValue *value = &spiller->values[stretch->value];
        if (value->out_count || !min_cut_on_source_side(&spiller->cut, position))
            continue;
        double frequency =
            stretch->after_operand ? step_frequency(spiller->liveness, stretch->from / 2) : 0;
        for (uint32_t a = stretch->first_in; a != NONE; a = arcs[a].next_in)
            if (!arcs[a].store &&
                !min_cut_on_source_side(&spiller->cut, stretches[arcs[a].from].position))
                frequency += arcs[a].frequency;
        float before = (float)lesser(value->leaving, value->store_at_definition);
        value->leaving += (float)(frequency * value->store);
        price += (float)lesser(value->leaving, value->store_at_definition) - before;
    }
    for (uint32_t position = 0; position < region->count; position++)
        spiller->values[stretches[region_member(spiller, region, position)].value].leaving = 0;
    return price;
}
