#include "alloc/ilp/hot_blocks.h"

#include "alloc/ilp/solving.h"
#include "constraints/edit.h"
#include "support/sort.h"

#include <math.h>

/* Of the best allocation's cost, that may lie in the blocks left out. */
static const double COLD_SHARES[] = {0.01, 0.05, 0.2, 0.5};
static const double MOST_HOT_STEPS = 0.75;

/* The frequency of the coldest edit that the share does not cover. What is no edit, as saving
 * registers is not, may be due to any block that runs. */
static double least_hot_frequency(IlpSearch *search, double share)
{
    const Allocation *best = search->best;
    ArenaMark mark = arena_mark(&search->scratch);
    uint64_t *order = arena_array(&search->scratch, uint64_t, best->edits.count);
    double cold = search->cost;
    for (uint32_t e = 0; e < best->edits.count; e++) {
        const Edit *edit = &best->edits.items[e];
        order[e] = sort_entry(key_ascending(place_frequency(search->function, edit->place)), e);
        cold -=
            edit->kind == EDIT_REMAT ? 0 : cost_of_edit(search->function, search->weights, edit);
    }
    sort_entries(order, best->edits.count, &search->scratch);
    double frequency = 0;
    for (uint32_t n = 0; n < best->edits.count && cold <= share * search->cost; n++) {
        const Edit *edit = &best->edits.items[(uint32_t)order[n]];
        frequency = place_frequency(search->function, edit->place);
        cold +=
            edit->kind == EDIT_REMAT ? 0 : cost_of_edit(search->function, search->weights, edit);
    }
    arena_rewind(&search->scratch, mark);
    return fmax(frequency, nextafter(0, 1));
}

static uint32_t count_steps(const Scope *scope)
{
    uint32_t count = 0;
    for (uint32_t step = 0; step < scope->end_step; step++)
        count += scope_has_step(scope, step);
    return count;
}

bool bound_by_hot_blocks(IlpSearch *search, double share_of_time)
{
    const Instance *instance = search_instance(search, LANES_APART, INPUTS_FOLLOWED);
    uint32_t most_steps = (uint32_t)(MOST_HOT_STEPS * instance->liveness->step_count);
    for (size_t n = 0;
         n < sizeof COLD_SHARES / sizeof *COLD_SHARES && search->best && !search_is_over(search);
         n++) {
        Subproblem hot = subproblem_of_whole(search, instance, "hot blocks", share_of_time / 2);
        hot.scope.least_frequency = least_hot_frequency(search, COLD_SHARES[n]);
        hot.only_bounds = hot.only_relaxes = true;
        if (count_steps(&hot.scope) > most_steps)
            continue;
        most_steps = (uint32_t)(MOST_HOT_STEPS * count_steps(&hot.scope));
        subproblem_run(&hot, search_deadline(search, share_of_time));
        if (!hot.too_large)
            return true;
    }
    return false;
}
