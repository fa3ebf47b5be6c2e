/* The ILP against exhaustive search, on random tiny functions and targets. The variable
 * RALAB_EXHAUSTIVE sets how many functions each test tries. */
#include "alloc/registry.h"
#include "constraints/prologue.h"
#include "gen/generate.h"
#include "ir/text.h"
#include "support/exhaustive.h"
#include "support/random.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>

enum {
    USUAL_COUNT = 400
};

static const double CLOSE = 1e-5;

typedef struct {
    uint32_t compared, proven, reached;
    uint32_t sharp; /* the bound is above 0, and any higher one would have been caught */
} SearchTally;

static void compare_one(const Function *function, const Weights *weights, bool exact,
                        SearchTally *tally)
{
    double least;
    if (!exhaustive_cost(function, weights, test_arena(), &least))
        return;
    Allocator ilp;
    Diagnostic diagnostic;
    cr_assert(builtin_allocator_find("ilp-cpu", test_arena(), &ilp, &diagnostic));
    Outcome outcome =
        allocator_run(&ilp, function, &(AllocatorOptions){.weights = *weights, .time_limit = 0.1},
                      test_arena(), test_scratch());
    cr_assert(outcome.status == OUTCOME_ALLOCATED, "%s has no allocation", function->name);
    cr_assert(zero(
        u32, check_allocation(function, &outcome.allocation, test_arena(), test_scratch()).count));
    double cost = cost_of_allocation(function, &outcome.allocation, weights, test_scratch()).cost;
    double slack = CLOSE * (1 + cost);
    bool sound = outcome.lower_bound <= fmin(least, cost) + slack;
    if (!sound)
        text_print_function(stderr, function, &outcome.allocation);
    cr_assert(sound, "%s: the bound is %g, the cost %g, and search finds %g", function->name,
              outcome.lower_bound, cost, least);
    cr_assert(outcome.optimal == (cost - outcome.lower_bound <= slack), "%s", function->name);
    if (exact && function->target->files[0].lanes_per_native == 1)
        cr_assert(least <= cost + slack, "%s: search finds %g, and misses %g", function->name,
                  least, cost);
    tally->compared++;
    tally->sharp += outcome.lower_bound > slack && least <= outcome.lower_bound + slack;
    tally->proven += outcome.optimal;
    tally->reached += cost <= least + slack;
}

static Weights random_weights(uint64_t seed)
{
    Random random = {seed};
    double prices[5];
    for (int p = 0; p < 5; p++)
        prices[p] = 0.25 * random_below(&random, 12);
    return (Weights){prices[0], prices[1], prices[2], prices[3], prices[4]};
}

typedef struct {
    const char *name;
    Recipe recipe;
    bool exact; /* the search misses nothing in such functions */
    bool weighs_at_random;
    bool (*suits)(const Function *function); /* NULL if all do */
    uint32_t rarity;                         /* so many times fewer are tried */
} TinyKind;

static void compare_many(TinyKind kind)
{
    const char *wanted = getenv("RALAB_EXHAUSTIVE");
    uint32_t count = (wanted ? (uint32_t)strtoul(wanted, NULL, 10) : USUAL_COUNT) / kind.rarity;
    SearchTally tally = {0};
    for (uint64_t seed = 1; tally.compared < count; seed++) {
        ArenaMark mark = arena_mark(test_arena());
        Generated made = generate_function(generate_target(seed, true, test_arena()), &kind.recipe,
                                           seed, test_arena(), test_scratch());
        Weights weights = kind.weighs_at_random ? random_weights(seed) : weights_default();
        if (!kind.suits || kind.suits(&made.function))
            compare_one(&made.function, &weights, kind.exact, &tally);
        arena_rewind(test_arena(), mark);
    }
    printf("%s: %u functions, %u at the least cost, %u proven, %u of them above 0 and met by the "
           "search\n",
           kind.name, tally.compared, tally.reached, tally.proven, tally.sharp);
    cr_assert(tally.proven >= 0.5 * count);
    cr_assert(tally.sharp >= 0.1 * count,
              "the search is too poor to catch a bound that is too high");
}

static Recipe one_plain_block(void)
{
    Recipe recipe = recipe_for(SHAPE_TINY);
    recipe_set(&recipe, KNOB_BRANCHES, 0);
    recipe_set(&recipe, KNOB_CALLS, 0);
    recipe_set(&recipe, KNOB_REMAT, 0);
    recipe_set(&recipe, KNOB_PRIMING, 0);
    recipe_set(&recipe, KNOB_MEMORY, 0);
    return recipe;
}

Test(exhaustive, tuples_and_ties_in_one_block)
{
    Recipe recipe = one_plain_block();
    recipe.knobs[KNOB_TUPLES] = (KnobRange){20, 70};
    recipe.knobs[KNOB_TIES] = (KnobRange){20, 60};
    compare_many((TinyKind){"one block", recipe, .exact = true, .rarity = 1});
}

Test(exhaustive, branches_loops_calls_and_repeats)
{
    Recipe recipe = recipe_for(SHAPE_TINY);
    recipe.knobs[KNOB_BRANCHES] = (KnobRange){15, 50};
    compare_many((TinyKind){"all features", recipe, .rarity = 1});
}

Test(exhaustive, the_bound_holds_for_any_weights)
{
    compare_many((TinyKind){"random weights", recipe_for(SHAPE_TINY), .weighs_at_random = true,
                            .rarity = 1});
}

static bool can_sink_its_prologue(const Function *function)
{
    Flow flow = flow_build(function, test_arena());
    const Prologue *prologues = prologues_find(function, &flow, test_arena());
    uint32_t needed = frame_block_of_input(function, &flow);
    for (uint32_t r = 0; r < flow.reachable_count; r++)
        if (prologues[needed == NONE ? flow.order[r] : needed].block)
            return function->callee_saved.words[0];
    return false;
}

Test(exhaustive, callee_saved_registers_are_paid_for_where_the_prologue_is)
{
    Recipe recipe = recipe_for(SHAPE_TINY);
    recipe.knobs[KNOB_BRANCHES] = (KnobRange){25, 50};
    compare_many((TinyKind){"sunk prologue", recipe, .suits = can_sink_its_prologue, .rarity = 2});
}

static bool reads_a_primed_register(const Function *function)
{
    for (uint32_t o = 0; o < function->operands.count; o++)
        if ((function->operands.items[o].flags & (OPERAND_PRIMED | OPERAND_DEF)) == OPERAND_PRIMED)
            return true;
    return false;
}

Test(exhaustive, primed_registers)
{
    Recipe recipe = recipe_for(SHAPE_TINY);
    recipe_set(&recipe, KNOB_TUPLES, 70);
    recipe_set(&recipe, KNOB_PRIMING, 80);
    compare_many((TinyKind){"priming", recipe, .suits = reads_a_primed_register, .rarity = 2});
}

static bool has_a_choice(const Function *function)
{
    for (uint32_t index = 0; index < function->instructions.count; index++)
        if (instruction_has_choice(function, &function->instructions.items[index]))
            return true;
    return false;
}

Test(exhaustive, forms_in_one_block)
{
    Recipe recipe = one_plain_block();
    recipe.knobs[KNOB_TIES] = (KnobRange){20, 70};
    recipe.knobs[KNOB_FORMS] = (KnobRange){40, 90};
    compare_many((TinyKind){"forms", recipe, .exact = true, .suits = has_a_choice, .rarity = 2});
}

Test(exhaustive, forms_and_operands_in_memory_with_all_else)
{
    Recipe recipe = recipe_for(SHAPE_TINY);
    recipe.knobs[KNOB_FORMS] = (KnobRange){20, 80};
    recipe.knobs[KNOB_MEMORY] = (KnobRange){20, 80};
    recipe_set(&recipe, KNOB_FOR_SIZE, 40);
    compare_many((TinyKind){"forms and memory", recipe, .suits = has_a_choice, .rarity = 1});
}

static bool repeats_a_tuple(const Function *function)
{
    for (uint32_t index = 0; index < function->instructions.count; index++) {
        const Instruction *instruction = &function->instructions.items[index];
        for (uint32_t n = 0;
             instruction->flags & INSTRUCTION_REMAT && n < instruction->operand_count; n++)
            if (instruction->operand_count > 1 &&
                instruction_operands(function, instruction)[n].lane_count > 1)
                return true;
    }
    return false;
}

Test(exhaustive, repeats_that_read_or_write_tuples)
{
    Recipe recipe = recipe_for(SHAPE_TINY);
    recipe.knobs[KNOB_TUPLES] = (KnobRange){30, 70};
    recipe.knobs[KNOB_REMAT] = (KnobRange){40, 90};
    compare_many((TinyKind){"repeated tuples", recipe, .suits = repeats_a_tuple, .rarity = 2});
}
