#include "alloc/ilp/strategy.h"

#include "alloc/ilp/subproblem.h"
#include "alloc/ilp/windows.h"

#include <math.h>

enum {
    PERTURBATIONS = 12,
    MOST_NAMED_CELLS = 6000 /* lanes times points at which some value is live */
};

/* Of the time that is left when the subproblem starts. */
static const double WHOLE_SHARE = 0.7, LARGE_SHARE = 0.6, COARSE_SHARE = 0.5, REFINING_SHARE = 0.5,
                    WINDOW_BOUND_SHARE = 0.2;

/* GLPK surely solves so many rows in one second. */
static const double EASY_ROWS = 7000;

static const uint32_t COARSE_STEPS[] = {1, 8, 0};

/* Those whose model, with every lane named, is small enough to solve. */
static FileMask files_to_name(const Instance *instance)
{
    const Liveness *liveness = instance->liveness;
    uint64_t cells[MAX_FILES] = {0};
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++) {
        const Interval *interval = &liveness->intervals[i];
        const Value *value = &liveness->values[interval->value];
        cells[value->file] += (uint64_t)(interval->to - interval->from) * value->lane_count *
                              instance->target->files[value->file].lane_count;
    }
    FileMask files = 0;
    for (uint32_t f = 0; f < MAX_FILES; f++)
        files |= (FileMask)((cells[f] && cells[f] <= MOST_NAMED_CELLS) << f);
    return files;
}

static void switch_instance(IlpSearch *search, InstancePurpose purpose)
{
    arena_reset(&search->lasting);
    search->instance = instance_build(search->function, purpose, &search->lasting);
}

/* Counts ever more steps. False if it does not get to all of them. */
static bool bound_coarsely(IlpSearch *search)
{
    switch_instance(search, INSTANCE_FOR_COARSE_BOUND);
    Subproblem start = subproblem_of_whole(search, "coarse", COARSE_SHARE);
    start.scope.coarse = start.only_bounds = start.only_relaxes = true;
    bool relaxed = true;
    for (size_t n = 0;
         n < sizeof COARSE_STEPS / sizeof *COARSE_STEPS && relaxed && !search_is_over(search);
         n++) {
        Subproblem coarse = start;
        coarse.scope.most_steps = COARSE_STEPS[n];
        coarse.scope.free_remats = n == 0;
        subproblem_run(search, &coarse);
        relaxed = coarse.relaxed;
    }
    switch_instance(search, INSTANCE_FOR_BOUND);
    return relaxed;
}

/* False if the model was too large, or time ran out. */
static bool solve_pooled(IlpSearch *search)
{
    Subproblem pooled = subproblem_of_whole(search, "pooled", WHOLE_SHARE);
    pooled.most_rows = subproblem_rows_in_time(search, EASY_ROWS);
    pooled.perturbations = search->function->clobbers.count ? 0 : PERTURBATIONS;
    subproblem_run(search, &pooled);
    if (!pooled.too_large)
        return pooled.finished;
    if (!bound_coarsely(search) || search_is_over(search))
        return false;
    pooled = subproblem_of_whole(search, "pooled", LARGE_SHARE);
    subproblem_run(search, &pooled);
    return pooled.finished;
}

static void solve_whole(IlpSearch *search, const char *purpose, bool thorough, FileMask named_files)
{
    if (search_is_over(search))
        return;
    Subproblem subproblem = subproblem_of_whole(search, purpose, REFINING_SHARE);
    subproblem.perturbations = named_files ? 0 : PERTURBATIONS;
    subproblem.scope.thorough = thorough;
    subproblem.scope.named_files = named_files;
    subproblem.proves = !search->instance.keeps_values_whole;
    subproblem_run(search, &subproblem);
}

void search_run(IlpSearch *search)
{
    switch_instance(search, INSTANCE_FOR_BOUND);
    bool finished = solve_pooled(search);
    bool has_calls = search->function->clobbers.count;
    if (finished && has_calls)
        solve_whole(search, "thorough", true, 0);
    FileMask named_files = finished ? files_to_name(&search->instance) : 0;
    if (named_files)
        solve_whole(search, "named", false, named_files);
    if (!finished)
        windows_bound(search, WINDOW_BOUND_SHARE);
    if (search_is_over(search))
        return;
    switch_instance(search, INSTANCE_FOR_ROUNDING);
    if (finished || !search->best)
        solve_whole(search, "whole values", has_calls, 0);
    if (search->best)
        windows_improve(search);
}
