/* What is left of the intervals without the ranges that are out. */
#include "alloc/spill/spiller.h"

Residency spiller_residency(const Spiller *spiller)
{
    const Liveness *liveness = spiller->liveness;
    bool *spilled = arena_array(spiller->view->scratch, bool, liveness->value_count);
    uint32_t *first_range =
        arena_array(spiller->view->scratch, uint32_t, liveness->value_count + 1);
    VEC(Interval) ranges = {0};
    for (ValueId v = 0; v < liveness->value_count; v++) {
        first_range[v] = ranges.count;
        spilled[v] = spiller->values[v].out_count;
        if (!spilled[v])
            continue;
        const SpillRange *range = spiller->ranges.items + spiller->values[v].first_range;
        const SpillRange *end = spiller->ranges.items + spiller->values[v].end_range;
        for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
            Interval rest = liveness->intervals[i];
            for (; range < end && range->to <= rest.to; range++) {
                if (!range->out)
                    continue;
                if (range->from > rest.from)
                    vec_push(spiller->view->scratch, &ranges, {v, rest.from, range->from});
                rest.from = range->to - range->spans_use;
            }
            if (rest.from < rest.to)
                vec_push(spiller->view->scratch, &ranges, rest);
        }
    }
    first_range[liveness->value_count] = ranges.count;
    return (Residency){.spilled = spilled, .first_range = first_range, .ranges = ranges.items};
}
