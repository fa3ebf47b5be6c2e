/* A few steps often force most of a function's callee-saved registers and spills. With only those
 * counted, only the values that pass them need to be modelled. */
#include "alloc/ilp/pools.h"

#include "support/sort.h"

#include <math.h>

/* A step in a hot loop forces little more than one outside, since spills move out of the loop. */
static const double HEAT_DISCOUNT = 8;

static double severity(const Pools *pools, uint32_t step, FileId file)
{
    const Liveness *liveness = pools->scope->survey->liveness;
    const StepLoad *load = pools_load(pools, step);
    if (!(load->strain[file] & ~STRAIN_ONE_REFUGE) || !scope_runs_step(pools->scope, step))
        return 0;
    double excess =
        load->live[file] - (load->strain[file] & STRAIN_CALL ? 0 : pools->free_lanes[file]);
    double frequency = liveness->function->blocks.items[liveness->steps[step].block].frequency;
    return excess * (fmin(frequency, 1) + log1p(frequency) / HEAT_DISCOUNT);
}

void pools_keep_worst_steps(Pools *pools, FileId file)
{
    const Scope *scope = pools->scope;
    const Liveness *liveness = scope->survey->liveness;
    uint32_t count = scope->end_step - scope->first_step;
    uint64_t *order = arena_array(scope->arena, uint64_t, count);
    for (uint32_t s = 0; s < count; s++)
        order[s] = sort_entry(key_descending(severity(pools, scope->first_step + s, file)), s);
    sort_entries(order, count, scope->arena);
    bool *has_one = arena_zeros(scope->arena, bool, liveness->function->blocks.count);
    uint32_t kept = 0;
    for (uint32_t n = 0; n < count; n++) {
        bool *block = &has_one[liveness->steps[scope->first_step + (uint32_t)order[n]].block];
        if (*block || kept == scope->most_strained)
            pools->loads[(uint32_t)order[n]].strain[file] = 0;
        else
            kept += *block = true;
    }
}
