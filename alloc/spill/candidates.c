/* Ranges are made only for values that could relieve a bottleneck, and for those that merges
 * connect to them, which may follow them out at no cost. */
#include "alloc/spill/spiller.h"
#include "support/sets.h"

static bool could_relieve(const Liveness *liveness, ValueId v, const uint32_t *crowded_before)
{
    for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
        Interval inner = interval_interior(liveness->intervals[i]);
        if (inner.from < inner.to &&
            (!crowded_before || crowded_before[inner.to] != crowded_before[inner.from]))
            return true;
    }
    return false;
}

IndexVec spiller_candidates(const Spiller *spiller, const uint32_t *crowded_before)
{
    const Liveness *liveness = spiller->liveness;
    const IndexVec *values = &spiller->view->work->values;
    const ValueId *end = values->items + values->count;
    ValueId *leader = arena_array(spiller->scratch, ValueId, liveness->value_count);
    bool *wanted = arena_array(spiller->scratch, bool, liveness->value_count);
    for (const ValueId *v = values->items; v < end; v++) {
        leader[*v] = *v;
        wanted[*v] = could_relieve(liveness, *v, crowded_before);
    }
    for (const ValueId *v = end; v-- > values->items && *v >= liveness->first_merge[0];) {
        const Value *merge = &liveness->values[*v];
        const Block *block = &liveness->function->blocks.items[liveness->steps[merge->step].block];
        ValueId own = set_of(leader, *v);
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            ValueId argument = liveness->arguments[merge->first_argument + nth];
            if (argument == NONE)
                continue;
            argument = set_of(leader, argument);
            wanted[own] |= wanted[argument];
            leader[argument] = own;
        }
    }
    IndexVec candidates = {arena_array(spiller->scratch, ValueId, values->count), 0, values->count};
    for (const ValueId *v = values->items; v < end; v++) {
        candidates.items[candidates.count] = *v;
        candidates.count += wanted[set_of(leader, *v)];
    }
    return candidates;
}
