#include "alloc/graph_colouring/spill_everywhere.h"

#include "alloc/exact/run.h"

typedef VEC(Interval) Intervals;

/* Operands with no gap between them share a range. */
static void add_range(Intervals *ranges, Interval range, Arena *arena)
{
    if (ranges->count) {
        Interval *last = &ranges->items[ranges->count - 1];
        if (last->value == range.value && last->to > range.from) {
            last->to = range.to > last->to ? range.to : last->to;
            return;
        }
    }
    vec_push(arena, ranges, range);
}

static void keep_operands(const FileView *view, Interval whole, Intervals *ranges)
{
    const Liveness *liveness = view->liveness;
    ValueId v = whole.value;
    if (whole.from % 2)
        add_range(ranges,
                  (Interval){v, whole.from, held_until(&view->gaps, whole.from / 2, whole.to)},
                  view->scratch);
    for (uint32_t u = first_use_at_or_after(liveness, v, whole.from);
         u < liveness->first_use[v + 1] && read_point(liveness->uses[u].step) < whole.to; u++) {
        Point point = read_point(liveness->uses[u].step);
        /* So many operands would form a huge clique, and are left to legalize. */
        if (step_instruction(liveness, point / 2)->operand_count <= MAX_FILE_LANES)
            add_range(ranges, (Interval){v, claim_start(view, v, point), point + 1}, view->scratch);
    }
}

static bool loses_a_web(const Webs *webs, const bool *goes, ValueId value)
{
    for (uint32_t r = webs->first_range[value]; r < webs->first_range[value + 1]; r++)
        if (goes[webs->ranges.items[r].node])
            return true;
    return false;
}

Residency spill_everywhere(const Webs *webs, const bool *goes)
{
    const FileView *view = webs->view;
    uint32_t count = view->liveness->value_count;
    bool *spilled = arena_array(view->scratch, bool, count);
    uint32_t *first = arena_zeros(view->scratch, uint32_t, count + 1);
    Intervals ranges = {0};
    for (ValueId v = 0; v < count; v++) {
        spilled[v] = residency_spills(webs->residency, v) || loses_a_web(webs, goes, v);
        for (uint32_t r = webs->first_range[v]; spilled[v] && r < webs->first_range[v + 1]; r++) {
            const LiveRange *range = &webs->ranges.items[r];
            if (goes[range->node])
                keep_operands(view, range_interval(webs, range), &ranges);
            else
                add_range(&ranges, range_interval(webs, range), view->scratch);
        }
        first[v + 1] = ranges.count;
    }
    Residency residency = *webs->residency;
    residency.spilled = spilled;
    residency.first_range = first;
    residency.ranges = ranges.items;
    return residency;
}
