#include "alloc/ilp/strategy.h"

#include "alloc/ilp/hot_blocks.h"
#include "alloc/ilp/solving.h"
#include "alloc/ilp/windows.h"

#include <math.h>

enum {
    PERTURBATIONS = 6,
    FEW_PERTURBATIONS = 2,
    ROUGH_BOUND_SPEEDUP = 2, /* over a solution that is close enough to descend from */
    MOST_NAMED_CELLS = 6000  /* lanes times points at which some value is live */
};

/* Of the time that is left when the subproblem starts. */
static const double RELAXING_SHARE = 0.42, DESCENDING_SHARE = 0.5, HURRIED_DESCENDING_SHARE = 0.92,
                    BOUNDING_SHARE = 0.5, REFINING_SHARE = 0.4, WITHOUT_INPUTS_SHARE = 0.35,
                    WINDOW_BOUND_SHARE = 0.3, STOPGAP_SHARE = 0.25;

static const double ROWS_DESCENDED = 30000; /* in a second */
static const double TURN_SHARE = 0.1;       /* of all the time */
static const double REWARD = 4; /* the weight that goes to those who have closed the gap */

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

/* The most detailed relaxation that there is time for, where the pooled model is too large or too
 * slow. */
static void bound_loosely(IlpSearch *search, bool has_inputs, double share)
{
    const Instance *instance = search_instance(search, LANES_APART, INPUTS_GRANTED);
    Subproblem loose = subproblem_of_whole(search, instance, "inputs granted", share);
    loose.most_rows *= ROUGH_BOUND_SPEEDUP;
    loose.only_bounds = loose.only_relaxes = loose.too_large = true;
    if (has_inputs)
        run_for(&loose, share);
    loose.purpose = "coarse";
    loose.scope.coarse = true;
    for (size_t n = 0; n < sizeof COARSE_STEPS / sizeof *COARSE_STEPS && loose.too_large; n++) {
        loose.scope.most_steps = COARSE_STEPS[n];
        loose.scope.free_remats = COARSE_STEPS[n] == 1;
        run_for(&loose, share);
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

/* A descent that is cut short finds nothing, so a slow one gets nearly all the time. */
static void descend(Subproblem *pooled)
{
    double seconds = pooled->search->deadline - pooled->search->clock();
    double share =
        fmax(DESCENDING_SHARE, fmin(HURRIED_DESCENDING_SHARE,
                                    pooled->model.program.rows.count / (ROWS_DESCENDED * seconds)));
    subproblem_descend(pooled, search_deadline(pooled->search, share));
}

typedef enum {
    RAISING,
    DESCENDING,
    WINDOWS,
    WITHOUT_INPUTS,
    REFINING,
    EFFORT_COUNT
} EffortKind;

/* A way to narrow the gap, which gets time by its weight and by what it has gained. */
typedef struct {
    double weight; /* 0 if it has nothing to give */
    double seconds, gain;
} Effort;

static double gap_of(const IlpSearch *search)
{
    return fmin(search->cost, 1e30) - search->progress->bound;
}

static EffortKind next_effort(const IlpSearch *search, const Effort *efforts, double turn)
{
    double gains = gap_of(search);
    for (EffortKind kind = 0; kind < EFFORT_COUNT; kind++)
        gains += efforts[kind].gain;
    EffortKind best = EFFORT_COUNT;
    double least = INFINITY;
    for (EffortKind kind = 0; kind < EFFORT_COUNT; kind++) {
        const Effort *effort = &efforts[kind];
        double had =
            (effort->seconds + turn / 4) / (effort->weight + REWARD * effort->gain / gains);
        if (effort->weight > 0 && had < least) {
            best = kind;
            least = had;
        }
    }
    return best;
}

/* False if it has nothing more to give. */
static bool make_effort(Subproblem *pooled, EffortKind kind, double turn, bool *exhausted)
{
    IlpSearch *search = pooled->search;
    double deadline = fmin(search->clock() + turn, search->deadline);
    switch (kind) {
    case RAISING:
        subproblem_relax(pooled, deadline);
        if (pooled->relaxed)
            subproblem_branch(pooled, deadline);
        return !pooled->finished || (search->best && !pooled->solver.ascent);
    case DESCENDING:
        descend(pooled);
        return search->best;
    case WINDOWS:
        return windows_improve(search, deadline);
    case WITHOUT_INPUTS:
        allocate_without_inputs(search, false);
        return false;
    default:
        *exhausted = refine_in_turn(search, pooled->scope.instance);
        return false;
    }
}

static void narrow_gap(Subproblem *pooled, bool is_helped)
{
    IlpSearch *search = pooled->search;
    bool has_inputs = pooled->scope.instance->repeats_from_inputs;
    Effort efforts[EFFORT_COUNT] = {
        [RAISING] = {is_helped ? 100 : 1},
        [DESCENDING] = {pooled->solver.ascent ? 0.5
                        : has_inputs          ? 0.2
                                              : 0},
        [WINDOWS] = {0.3},
        [WITHOUT_INPUTS] = {has_inputs ? 0.1 : 0},
    };
    double turn = TURN_SHARE * (search->deadline - search->clock());
    bool exhausted = false;
    for (bool was_finished = false; !exhausted && !search_is_over(search);) {
        if (pooled->finished && !was_finished) {
            was_finished = true;
            efforts[RAISING].weight = fmin(efforts[RAISING].weight, 0.3);
            efforts[REFINING].weight = 0.3;
        }
        EffortKind kind = next_effort(search, efforts, turn);
        if (kind == EFFORT_COUNT)
            return;
        double start = search->clock();
        double gap = gap_of(search);
        if (!make_effort(pooled, kind, turn, &exhausted))
            efforts[kind].weight = 0;
        efforts[kind].seconds += search->clock() - start;
        efforts[kind].gain += gap - gap_of(search);
    }
}

static bool has_weak_bound(const IlpSearch *search)
{
    return search->progress->bound < search->cost / 2;
}

static void run_without_pooled(IlpSearch *search, const Instance *instance)
{
    if (!bound_by_hot_blocks(search, BOUNDING_SHARE) || has_weak_bound(search))
        bound_loosely(search, instance->repeats_from_inputs, BOUNDING_SHARE);
    allocate_without_inputs(search, true);
    while (windows_improve(search, search->deadline))
        continue;
}

void search_run(IlpSearch *search, bool is_helped)
{
    const Instance *instance = search_instance(search, LANES_APART, INPUTS_FOLLOWED);
    Subproblem pooled = subproblem_of_whole(search, instance, "pooled", 1);
    pooled.scope.arena = &search->of_pooled;
    pooled.perturbations = FEW_PERTURBATIONS;
    subproblem_open(&pooled);
    if (pooled.too_large) {
        run_without_pooled(search, instance);
    } else {
        subproblem_relax(&pooled, search_deadline(search, RELAXING_SHARE));
        if (pooled.solver.ascent) {
            /* Its bound can lie near 0 for long, and then leap. */
            if (has_weak_bound(search))
                bound_loosely(search, instance->repeats_from_inputs, STOPGAP_SHARE);
            descend(&pooled);
        }
        narrow_gap(&pooled, is_helped);
    }
    subproblem_close(&pooled);
}

void search_help(IlpSearch *search, uint32_t nth)
{
    const Instance *instance = search_instance(search, LANES_APART, INPUTS_FOLLOWED);
    if (nth == 0) {
        allocate_without_inputs(search, true);
    } else if (nth == 1) {
        refine_in_turn(search, instance);
    } else if (nth == 2) {
        bound_loosely(search, instance->repeats_from_inputs, BOUNDING_SHARE);
    }
    while (windows_improve(search, search->deadline))
        continue;
}
