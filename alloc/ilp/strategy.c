#include "alloc/ilp/strategy.h"

#include "alloc/ilp/few_repeats.h"
#include "alloc/ilp/hot_blocks.h"
#include "alloc/ilp/solving.h"
#include "alloc/ilp/windows.h"

#include <math.h>

enum {
    PERTURBATIONS = 6,
    FEW_PERTURBATIONS = 2,
    TURNS_FOR_WINDOWS = 4,  /* of the pooled model, if those gain nothing */
    MOST_NAMED_CELLS = 6000 /* lanes times points at which some value is live */
};

/* Of the time that is left when the subproblem starts. */
static const double RELAXING_SHARE = 0.65, FIRST_BRANCHING_SHARE = 0.25, BOUNDING_SHARE = 0.5,
                    REFINING_SHARE = 0.4, WITHOUT_INPUTS_SHARE = 0.35, WINDOWS_SHARE = 0.35,
                    WINDOW_BOUND_SHARE = 0.3, FEW_REPEATS_SHARE = 0.6;

static const double SLOW_SIZE = 0.4; /* of the most rows that there is time for */
static const double WIDE_GAP = 0.1;  /* of the cost */

static const uint32_t COARSE_STEPS[] = {0, 8, 1};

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

static void run_for(Subproblem *subproblem, double share_of_time)
{
    if (!search_is_over(subproblem->search))
        subproblem_run(subproblem, search_deadline(subproblem->search, share_of_time));
}

/* The most detailed relaxation that there is time for, where the pooled model is too large. */
static void bound_loosely(IlpSearch *search, bool has_inputs)
{
    const Instance *instance = search_instance(search, LANES_APART, INPUTS_GRANTED);
    Subproblem loose = subproblem_of_whole(search, instance, "inputs granted", BOUNDING_SHARE);
    loose.only_bounds = loose.only_relaxes = loose.too_large = true;
    if (has_inputs)
        run_for(&loose, BOUNDING_SHARE);
    loose.purpose = "coarse";
    loose.scope.coarse = true;
    for (size_t n = 0; n < sizeof COARSE_STEPS / sizeof *COARSE_STEPS && loose.too_large; n++) {
        loose.scope.most_steps = COARSE_STEPS[n];
        loose.scope.free_remats = COARSE_STEPS[n] == 1;
        run_for(&loose, BOUNDING_SHARE);
    }
    if (loose.too_large || loose.scope.most_steps)
        windows_bound(search, search_deadline(search, WINDOW_BOUND_SHARE));
}

/* Following inputs can make a model a hundred times larger, and its solutions hard to round. */
static void allocate_without_inputs(IlpSearch *search, bool may_be_coarse)
{
    if (search_is_over(search))
        return;
    double share = may_be_coarse ? BOUNDING_SHARE : WITHOUT_INPUTS_SHARE;
    Subproblem plain = subproblem_of_whole(
        search, search_instance(search, LANES_JOINED, INPUTS_FORBID), "no inputs", share);
    plain.proves = false;
    plain.perturbations = FEW_PERTURBATIONS;
    run_for(&plain, share);
    plain.scope.coarse = true;
    if (plain.too_large && may_be_coarse)
        run_for(&plain, share);
}

/* The penalty on repeats shrinks with the gap, so a large gain is worth another go. */
static void close_in_with_repeats(IlpSearch *search)
{
    for (double gap = INFINITY; search->cost - search->progress->bound < gap / 2;) {
        gap = search->cost - search->progress->bound;
        allocate_with_few_repeats(search, search_deadline(search, FEW_REPEATS_SHARE));
        if (search_is_over(search))
            return;
    }
}

/* False unless it finishes. */
static bool refine(IlpSearch *search, LaneGrouping grouping, const char *purpose, bool thorough,
                   FileMask named_files)
{
    if (search_is_over(search))
        return false;
    Subproblem refined = subproblem_of_whole(
        search, search_instance(search, grouping, INPUTS_FOLLOWED), purpose, REFINING_SHARE);
    refined.perturbations = named_files ? 0 : PERTURBATIONS;
    refined.scope.thorough = thorough;
    refined.scope.named_files = named_files;
    refined.proves = grouping == LANES_APART;
    run_for(&refined, REFINING_SHARE);
    return refined.finished;
}

/* True if a model with every lane named has been solved, so that nothing is left to try. */
static bool refine_in_turn(IlpSearch *search, const Instance *instance)
{
    bool has_calls = search->function->clobbers.count;
    if (has_calls)
        refine(search, LANES_APART, "thorough", true, 0);
    FileMask files = files_to_name(instance);
    bool exhausted = files && refine(search, LANES_APART, "named", false, files) &&
                     files == instance->liveness->files;
    if (!search->best ||
        search_instance(search, LANES_JOINED, INPUTS_FOLLOWED)->liveness->value_count <
            instance->liveness->value_count)
        refine(search, LANES_JOINED, "whole values", false, 0);
    return exhausted;
}

/* Branching goes on for a while, unless the gap is more likely to close from above. */
static void start_pooled(Subproblem *pooled, bool is_helped)
{
    IlpSearch *search = pooled->search;
    double relaxing = search_deadline(search, is_helped ? 1 : RELAXING_SHARE);
    pooled->only_relaxes = true;
    subproblem_solve(pooled, relaxing, relaxing);
    pooled->only_relaxes = false;
    bool is_wide = pooled->scope.instance->repeats_from_inputs &&
                   search->cost - pooled->bound >= WIDE_GAP * (1 + search->cost);
    double branching = search_deadline(search, is_helped ? 1 : FIRST_BRANCHING_SHARE);
    if (is_helped || (pooled->relaxed && !is_wide))
        subproblem_solve(pooled, branching, branching);
}

void search_run(IlpSearch *search, bool is_helped)
{
    const Instance *instance = search_instance(search, LANES_APART, INPUTS_FOLLOWED);
    Subproblem pooled = subproblem_of_whole(search, instance, "pooled", 1);
    pooled.scope.arena = &search->of_pooled;
    pooled.perturbations = FEW_PERTURBATIONS;
    subproblem_open(&pooled);
    bool is_slow =
        pooled.too_large || pooled.model.program.rows.count > SLOW_SIZE * pooled.most_rows;
    bool is_bounded = is_slow && bound_by_hot_blocks(search, BOUNDING_SHARE);
    if (!is_bounded || is_helped)
        start_pooled(&pooled, is_helped);
    if (pooled.too_large) {
        if (!is_bounded || search->progress->bound < search->cost / 2)
            bound_loosely(search, instance->repeats_from_inputs);
        allocate_without_inputs(search, true);
    } else if (instance->repeats_from_inputs) {
        allocate_without_inputs(search, false);
        close_in_with_repeats(search);
    }
    double windows_share = pooled.too_large ? 1 : WINDOWS_SHARE;
    windows_improve(search, search_deadline(search, windows_share));
    bool exhausted = pooled.finished && !search_is_over(search) && refine_in_turn(search, instance);
    pooled.perturbations = PERTURBATIONS;
    for (uint32_t turn = 0; !exhausted && !search_is_over(search) && (search->best || !turn);
         turn++) {
        double cost = search->cost;
        subproblem_solve(&pooled, search->deadline, search->deadline);
        if (search->cost < cost || pooled.too_large || turn % TURNS_FOR_WINDOWS == 0)
            windows_improve(search, search_deadline(search, windows_share));
    }
    subproblem_close(&pooled);
}

void search_help(IlpSearch *search, uint32_t nth)
{
    const Instance *instance = search_instance(search, LANES_APART, INPUTS_FOLLOWED);
    if (nth == 0) {
        allocate_without_inputs(search, true);
        if (instance->repeats_from_inputs)
            close_in_with_repeats(search);
    } else if (nth == 1) {
        refine_in_turn(search, instance);
    } else if (nth == 2) {
        bound_loosely(search, instance->repeats_from_inputs);
    }
    while (windows_improve(search, search->deadline))
        continue;
}
