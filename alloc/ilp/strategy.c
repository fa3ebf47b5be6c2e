#include "alloc/ilp/strategy.h"

#include "alloc/ilp/subproblem.h"
#include "alloc/ilp/windows.h"

#include <math.h>

enum {
    PERTURBATIONS = 12,
    FEW_PERTURBATIONS = 2,
    MOST_NAMED_CELLS = 6000 /* lanes times points at which some value is live */
};

/* Of the time that is left when the subproblem starts. */
static const double WHOLE_SHARE = 0.7, LARGE_SHARE = 0.6, COARSE_SHARE = 0.5, REFINING_SHARE = 0.5,
                    WITHOUT_INPUTS_SHARE = 0.3, WINDOW_BOUND_SHARE = 0.2;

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

static void switch_instance(IlpSearch *search, LaneGrouping grouping, RepeatInputs inputs)
{
    arena_reset(&search->lasting);
    search->instance =
        instance_build(search->function, search->prices, grouping, inputs, &search->lasting);
}

/* Counts ever more steps. False if it does not get to all of them. */
static bool bound_coarsely(IlpSearch *search)
{
    switch_instance(search, LANES_APART, INPUTS_GRANTED);
    Subproblem start = subproblem_of_whole(search, "coarse", COARSE_SHARE);
    start.scope.coarse = start.only_bounds = start.only_relaxes = true;
    start.starts_generously = false;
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
    return relaxed;
}

static Subproblem solve(IlpSearch *search, Subproblem subproblem)
{
    if (!search_is_over(search))
        subproblem_run(search, &subproblem);
    return subproblem;
}

static Subproblem refined(IlpSearch *search, const char *purpose, bool thorough,
                          FileMask named_files)
{
    Subproblem subproblem = subproblem_of_whole(search, purpose, REFINING_SHARE);
    subproblem.perturbations = named_files ? 0 : PERTURBATIONS;
    subproblem.scope.thorough = thorough;
    subproblem.scope.named_files = named_files;
    subproblem.proves = !search->instance.keeps_values_whole;
    return subproblem;
}

/* Following inputs can make a model a hundred times larger. This one and the next do without. */
static Subproblem bound_with_inputs_granted(IlpSearch *search)
{
    switch_instance(search, LANES_APART, INPUTS_GRANTED);
    Subproblem granted = subproblem_of_whole(search, "inputs granted", WITHOUT_INPUTS_SHARE);
    granted.only_bounds = true;
    return solve(search, granted);
}

static void allocate_without_inputs(IlpSearch *search)
{
    switch_instance(search, LANES_JOINED, INPUTS_FORBID);
    Subproblem forbidden = subproblem_of_whole(search, "no inputs", WITHOUT_INPUTS_SHARE);
    forbidden.proves = false;
    forbidden.perturbations = FEW_PERTURBATIONS;
    solve(search, forbidden);
}

/* Where it is large or slow, smaller models go first, and tell whether it is worth starting. */
static Subproblem solve_pooled(IlpSearch *search)
{
    switch_instance(search, LANES_APART, INPUTS_FOLLOWED);
    bool has_inputs = search->instance.repeats_from_inputs;
    Subproblem pooled = subproblem_of_whole(search, "pooled", WHOLE_SHARE);
    pooled.most_rows = subproblem_rows_in_time(search, EASY_ROWS);
    pooled.perturbations = search->function->clobbers.count ? 0 : PERTURBATIONS;
    subproblem_run(search, &pooled);
    if (search_is_over(search) || (!pooled.too_large && !has_inputs))
        return pooled;
    bool hopeful = !pooled.too_large || bound_coarsely(search);
    Subproblem granted = {0};
    if (hopeful && has_inputs && !pooled.relaxed)
        granted = bound_with_inputs_granted(search);
    if (has_inputs && (pooled.relaxed || granted.relaxed))
        allocate_without_inputs(search);
    switch_instance(search, LANES_APART, INPUTS_FOLLOWED);
    if (!pooled.too_large || !hopeful)
        return pooled;
    pooled = subproblem_of_whole(search, "pooled", LARGE_SHARE);
    if (has_inputs)
        pooled.most_rows = (uint32_t)fmin(
            pooled.most_rows,
            subproblem_rows_in_time(search, granted.rows_in_a_second * sqrt(LARGE_SHARE)));
    pooled = solve(search, pooled);
    pooled.relaxed |= granted.relaxed;
    return pooled;
}

/* Goes on with the whole function's model, or tries to round other solutions of it. */
static void use_the_rest(IlpSearch *search, bool thorough)
{
    if (search_is_over(search))
        return;
    switch_instance(search, LANES_APART, INPUTS_FOLLOWED);
    Subproblem last = subproblem_of_whole(search, "last", 1);
    last.scope.thorough = thorough;
    last.perturbations = UINT32_MAX;
    solve(search, last);
}

void search_run(IlpSearch *search)
{
    Subproblem pooled = solve_pooled(search);
    bool has_calls = search->function->clobbers.count;
    bool thorough = pooled.finished && has_calls &&
                    solve(search, refined(search, "thorough", true, 0)).finished;
    FileMask named_files = pooled.finished ? files_to_name(&search->instance) : 0;
    bool exhausted = named_files &&
                     solve(search, refined(search, "named", false, named_files)).finished &&
                     named_files == search->instance.liveness->files;
    if (!pooled.relaxed)
        windows_bound(search, WINDOW_BOUND_SHARE);
    if (search_is_over(search))
        return;
    switch_instance(search, LANES_JOINED, INPUTS_FOLLOWED);
    if (pooled.finished || !search->best)
        solve(search, refined(search, "whole values", has_calls, 0));
    for (double before = INFINITY; search->cost < before;) {
        before = search->cost;
        windows_improve(search);
    }
    if (!exhausted)
        use_the_rest(search, thorough);
}
