#include "alloc/graph_colouring/thinning.h"

#include "support/sort.h"

const Parameter THIN_ABOVE = INTEGER_PARAMETER(
    "thin-above", 10000000, 0, 1e9,
    "about how many edges the graph may have before the cheapest values are spilled without it");

enum {
    /* The pressure is counted only at the multiples of this many points. */
    STRIDE = 64
};

/* As sort entries, the dearest for their length first. */
static const uint64_t *by_worth(const Webs *webs)
{
    uint64_t *order = arena_array(webs->arena, uint64_t, webs->all.count);
    for (uint32_t web = 0; web < webs->all.count; web++) {
        double size = 1;
        FOR_EACH_RANGE (r, webs, web)
            size += (double)webs->all.items[web].lanes *
                    (webs->ranges.items[r].to - webs->ranges.items[r].from);
        order[web] = sort_entry(key_descending(webs->all.items[web].spill_price / size), web);
    }
    sort_entries(order, webs->all.count, webs->arena);
    return order;
}

static uint32_t first_sample(Point point)
{
    return (point + STRIDE - 1) / STRIDE;
}

static bool fits(const Webs *webs, uint32_t web, const uint32_t *pressure, uint32_t limit)
{
    FOR_EACH_RANGE (r, webs, web)
        for (uint32_t s = first_sample(webs->ranges.items[r].from);
             s < first_sample(webs->ranges.items[r].to); s++)
            if (pressure[s] + webs->all.items[web].lanes > limit)
                return false;
    return true;
}

const bool *webs_to_thin_out(const Webs *webs)
{
    const FileView *view = webs->view;
    uint32_t limit = parameter_integer(view->configuration, &THIN_ABOVE) / (webs->all.count + 1);
    uint32_t lanes = mask_count(view->usable, view->words);
    limit = limit > lanes ? limit : lanes;
    if (view->peak_pressure <= limit)
        return NULL;
    const uint64_t *order = by_worth(webs);
    uint32_t *pressure =
        arena_zeros(webs->arena, uint32_t, first_sample(read_point(view->liveness->step_count)));
    bool *goes = arena_zeros(webs->arena, bool, webs->all.count);
    bool any = false;
    for (uint32_t n = 0; n < webs->all.count; n++) {
        uint32_t web = (uint32_t)order[n];
        goes[web] = !webs->all.items[web].is_minimal && !fits(webs, web, pressure, limit);
        any |= goes[web];
        if (goes[web])
            continue;
        FOR_EACH_RANGE (r, webs, web)
            for (uint32_t s = first_sample(webs->ranges.items[r].from);
                 s < first_sample(webs->ranges.items[r].to); s++)
                pressure[s] += webs->all.items[web].lanes;
    }
    return any ? goes : NULL;
}
