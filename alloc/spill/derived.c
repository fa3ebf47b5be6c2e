/* A derived value is one whose definition can be repeated from inputs that outlive it, as an
 * address at an offset from a base can. It is cheap to take out, unless an input is out at its use
 * too. One input may be repeated first in the same register, and so on along a short chain. */
#include "alloc/spill/spiller.h"
#include "analysis/remat.h"
#include "analysis/step_operands.h"

/* Reloads on edges rely on the inputs too, and have no reliances of their own. */
static const float BOTH_OUT_WEIGHT = 1.5F;

static bool outlives(const Liveness *liveness, ValueId input, ValueId v)
{
    for (uint32_t own = liveness->first_interval[v + 1]; own-- > liveness->first_interval[v];)
        if (liveness_interval_at(liveness, input, liveness->intervals[own].to - 1) == NONE)
            return false;
    return true;
}

/* An input that is cheap to take out itself cannot be relied on. */
static bool is_root(const Spiller *spiller, ValueId input, ValueId v)
{
    return spiller->liveness->values[input].file == spiller->view->id &&
           !spiller->values[input].is_derived && outlives(spiller->liveness, input, v);
}

bool value_find_chain(const Spiller *spiller, ValueId v, Chain *chain)
{
    const Liveness *liveness = spiller->liveness;
    if (spiller->view->no_remat || value_rematerializable(liveness, v) != REMAT_WITH_INPUTS)
        return false;
    *chain = (Chain){0};
    for (ValueId link = v; chain->length < LONGEST_CHAIN;) {
        uint32_t step = liveness->values[link].step;
        chain->links[chain->length++] = link;
        chain->price += price_remat(spiller->view->prices, step_instruction(liveness, step));
        ValueId missing = NONE;
        for_each_input (input, liveness, step) {
            if (input.value == missing || is_root(spiller, input.value, v))
                continue;
            if (missing != NONE || !value_chains_into(liveness, input.value, link))
                return false;
            missing = input.value;
        }
        if (missing == NONE)
            return chain->length == 1 ||
                   chain->price <
                       price_reload(spiller->view->price, liveness->values[v].lane_count);
        link = missing;
    }
    return false;
}

/* NONE if the value has to be in its register there. */
static uint32_t range_at(const Spiller *spiller, ValueId v, Point point)
{
    const SpillRange *ranges = spiller->ranges.items;
    uint32_t low = spiller->values[v].first_range;
    uint32_t count = spiller->values[v].end_range - low;
    for (; count > 1; count -= count / 2)
        low += ranges[low + count / 2].from <= point ? count / 2 : 0;
    return count && ranges[low].from <= point && point < ranges[low].to ? low : NONE;
}

static void add_reliance(Spiller *spiller, uint32_t range, uint32_t other, float price)
{
    uint32_t *first = &spiller->ranges.items[range].first_reliance;
    vec_push(spiller->scratch, &spiller->reliances, {other, *first, price});
    *first = spiller->reliances.count - 1;
}

/* How often the value is needed where the range ends, by a use or by merges. */
static float needs_at_end(const Spiller *spiller, const SpillRange *range)
{
    const SpillArc *arcs = spiller->arcs.items;
    float frequency = range->reload / spiller->values[range->value].reload;
    for (uint32_t a = range->first_out; a != NONE; a = arcs[a].next_out)
        if (spiller->ranges.items[arcs[a].to].value != range->value)
            frequency += arcs[a].frequency;
    return frequency;
}

/* The price of leaving a loop that ignores a value takes no account of reliances. */
static void make_loop_busy(Spiller *spiller, ValueId v, uint32_t loop)
{
    for (uint32_t r = spiller->values[v].first_range;
         loop != NONE && r < spiller->values[v].end_range; r++)
        if (spiller->ranges.items[r].idle_loop == loop)
            spiller->ranges.items[r].idle_loop = NONE;
}

static void rely_on_roots(Spiller *spiller, const Chain *chain, uint32_t own, float price)
{
    const Liveness *liveness = spiller->liveness;
    for (uint32_t n = 0; n < chain->length; n++) {
        for_each_input (input, liveness, liveness->values[chain->links[n]].step) {
            uint32_t other =
                n + 1 < chain->length && input.value == chain->links[n + 1]
                    ? NONE
                    : range_at(spiller, input.value, spiller->ranges.items[own].to - 1);
            if (other == NONE)
                continue;
            make_loop_busy(spiller, input.value, spiller->ranges.items[other].idle_loop);
            add_reliance(spiller, own, other, price);
            add_reliance(spiller, other, own, price);
        }
    }
}

void spiller_link_to_roots(Spiller *spiller, const Chain *chain)
{
    ValueId v = chain->links[0];
    const SpillValue *value = &spiller->values[v];
    float loss =
        (float)price_reload(spiller->view->price, spiller->liveness->values[v].lane_count) -
        value->reload;
    for (uint32_t own = value->first_range; own < value->end_range; own++) {
        float price = BOTH_OUT_WEIGHT * loss * needs_at_end(spiller, &spiller->ranges.items[own]);
        if (price > 0 && !spiller->ranges.items[own].stuck)
            rely_on_roots(spiller, chain, own, price);
    }
}

void spiller_reprice_reliant(Spiller *spiller, const SpillRange *range)
{
    const Reliance *reliances = spiller->reliances.items;
    for (uint32_t r = range->first_reliance; r != NONE; r = reliances[r].next) {
        SpillRange *other = &spiller->ranges.items[reliances[r].other];
        other->reload = (float)greater(
            other->reload + (range->out ? reliances[r].price : -reliances[r].price), 0);
        if (other->region == NONE)
            continue;
        region_forget_prices(&spiller->regions.items[other->region]);
        /* Its cut of this round would take the range out at the old price. */
        spiller->regions.items[other->region].round = 0;
    }
}
