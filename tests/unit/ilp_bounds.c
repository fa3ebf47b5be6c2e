/* Each relaxation by itself, on functions too large for exhaustive search. It is not told of any
 * allocation, so that a bound which is too high cannot pass as a proof. The variable RALAB_BOUNDS
 * sets how many functions are tried. */
#include "alloc/ilp/solving.h"
#include "alloc/registry.h"
#include "gen/generate.h"
#include "support/clock.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>

enum {
    USUAL_COUNT = 120
};

static const double SECONDS = 0.05;

typedef struct {
    const char *name;
    RepeatInputs inputs;
    bool coarse, thorough;
    uint32_t most_steps, windows;
    bool by_ascent;
    double least_frequency;
} Relaxation;

static const Relaxation RELAXATIONS[] = {
    {"pooled", INPUTS_FOLLOWED, .windows = 1},
    {"pooled, by ascent", INPUTS_FOLLOWED, .windows = 1, .by_ascent = true},
    {"thorough", INPUTS_FOLLOWED, .thorough = true, .windows = 1},
    {"inputs granted", INPUTS_GRANTED, .windows = 1},
    {"coarse", INPUTS_GRANTED, .coarse = true, .windows = 1},
    {"worst steps", INPUTS_GRANTED, .coarse = true, .most_steps = 2, .windows = 1},
    {"hot blocks", INPUTS_FOLLOWED, .windows = 1, .least_frequency = 1},
    {"windows", INPUTS_FOLLOWED, .windows = 3},
    {"coarse windows", INPUTS_FOLLOWED, .coarse = true, .windows = 2},
};

enum {
    RELAXATION_COUNT = sizeof RELAXATIONS / sizeof *RELAXATIONS
};

static double bound_of(const Function *function, const Relaxation *relaxation)
{
    Weights weights = weights_default();
    Prices prices = prices_make(function, &weights);
    SharedProgress progress = {0};
    IlpSearch search = {.function = function,
                        .weights = &weights,
                        .prices = &prices,
                        .settings = &(IlpSettings){0},
                        .progress = &progress,
                        .cost = INFINITY,
                        .clock = clock_thread_seconds};
    const Instance *instance = search_instance(&search, LANES_APART, relaxation->inputs);
    uint32_t steps = instance->liveness->step_count;
    double bound = 0;
    for (uint32_t w = 0; w < relaxation->windows && steps >= relaxation->windows; w++) {
        search.deadline = clock_thread_seconds() + SECONDS;
        Subproblem subproblem = subproblem_of_whole(&search, instance, relaxation->name, 1);
        subproblem.only_bounds = true;
        subproblem.scope.coarse = relaxation->coarse;
        subproblem.scope.thorough = relaxation->thorough;
        subproblem.scope.least_frequency = relaxation->least_frequency;
        subproblem.scope.most_steps = relaxation->most_steps;
        subproblem.scope.first_step = steps * w / relaxation->windows;
        subproblem.scope.end_step = steps * (w + 1) / relaxation->windows;
        subproblem.scope.callee_saved_share = 1.0 / relaxation->windows;
        subproblem.scope.free_remats = relaxation->windows > 1;
        subproblem_open(&subproblem);
        if (relaxation->by_ascent && !subproblem.too_large) {
            solver_close(&subproblem.solver);
            subproblem.solver = solver_open(&subproblem.model.program, BY_ASCENT);
        }
        subproblem_solve(&subproblem, search.deadline);
        subproblem_close(&subproblem);
        bound += subproblem.bound;
    }
    search_free(&search);
    return progress.infeasible ? INFINITY : bound;
}

static double best_cost(const Function *function)
{
    Allocator ilp;
    Diagnostic diagnostic;
    AllocatorOptions options = {.weights = weights_default(), .time_limit = SECONDS};
    cr_assert(builtin_allocator_find("ilp-cpu", test_arena(), &ilp, &diagnostic));
    Outcome outcome = allocator_run(&ilp, function, &options, test_arena(), test_scratch());
    cr_assert(eq(int, outcome.status, OUTCOME_ALLOCATED));
    return cost_of_allocation(function, &outcome.allocation, &options.weights, test_scratch()).cost;
}

static void hold_bounds_against_costs(Recipe recipe)
{
    const char *wanted = getenv("RALAB_BOUNDS");
    uint64_t count = wanted ? strtoul(wanted, NULL, 10) : USUAL_COUNT;
    recipe.knobs[KNOB_SIZE] = (KnobRange){8, 30};
    uint32_t positive[RELAXATION_COUNT] = {0};
    for (uint64_t seed = 1; seed <= count; seed++) {
        ArenaMark mark = arena_mark(test_arena());
        Generated made = generate_function(generate_target(seed, false, test_arena()), &recipe,
                                           seed, test_arena(), test_scratch());
        double cost = best_cost(&made.function);
        for (uint32_t r = 0; r < RELAXATION_COUNT; r++) {
            double bound = bound_of(&made.function, &RELAXATIONS[r]);
            cr_expect(bound <= cost + bound_tolerance(cost),
                      "%s: the %s bound is %g, and an allocation costs %g", made.function.name,
                      RELAXATIONS[r].name, bound, cost);
            positive[r] += bound > 0;
        }
        arena_rewind(test_arena(), mark);
    }
    for (uint32_t r = 0; r < RELAXATION_COUNT; r++)
        cr_expect(positive[r] > count / 20, "the %s bound is nearly always 0", RELAXATIONS[r].name);
}

Test(bounds, no_relaxation_is_above_a_legal_allocation)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe.knobs[KNOB_FORMS] = recipe.knobs[KNOB_MEMORY] = (KnobRange){0, 60};
    hold_bounds_against_costs(recipe);
}

Test(bounds, nor_where_most_instructions_can_be_repeated)
{
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe.knobs[KNOB_REMAT] = (KnobRange){50, 95};
    recipe.knobs[KNOB_TUPLES] = (KnobRange){20, 70};
    recipe.knobs[KNOB_UNDEFINED] = (KnobRange){0, 40};
    hold_bounds_against_costs(recipe);
}
