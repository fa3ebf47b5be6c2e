/* Estimates of frequencies. */
#include "analysis/estimate.h"
#include "support/inspect.h"

static Function estimated(const char *body, Estimate estimate)
{
    Function function = *toy_function(body);
    frequencies_estimate(&function, estimate, NULL, test_scratch());
    return function;
}

/* The loop, block 2, is entered at the frequency `entered`. */
static const char *guarded_loop(double entered)
{
    return arena_printf(test_arena(),
                        "bb.0:\n successors: bb.1, bb.3(frequency %.9f)\n BR\n"
                        "bb.1:\n frequency: %.9f\n successors: bb.2\n NOP\n"
                        "bb.2:\n frequency: %.9f\n successors: bb.2(frequency %.9f), "
                        "bb.3(frequency %.9f)\n BR\n"
                        "bb.3:\n frequency: 1\n RET\n",
                        1 - entered, entered, 32 * entered, 31 * entered, entered);
}

Test(estimate, a_loop_behind_a_guess_is_hotter_than_the_entry)
{
    Function function = estimated(guarded_loop(0.015), ESTIMATE_HEDGED);
    cr_assert(ge(dbl, function.blocks.items[2].frequency, 8));
    cr_assert(epsilon_eq(dbl, function.blocks.items[3].frequency, 1, 0.1));
}

static double share_of_first_way(const char *odds, BranchTrait trait)
{
    Function function = *toy_function(
        arena_printf(test_arena(),
                     "bb.0:\n successors: bb.1, bb.2\n BR\n bb.1:\n frequency: %s\n RET\n"
                     "bb.2:\n frequency: 0.5\n RET\n",
                     odds));
    BranchClues clues[3] = {{.are_known = true}};
    clues_add(clues, trait, 1);
    frequencies_estimate(&function, ESTIMATE_HEDGED, clues, test_scratch());
    return function.blocks.items[1].frequency / function.blocks.items[2].frequency;
}

Test(estimate, clues_tip_an_even_branch_but_not_one_with_evidence)
{
    cr_assert(gt(dbl, share_of_first_way("0.5", TRAIT_USES_COMPARED), 1.3));
    cr_assert(lt(dbl, share_of_first_way("0.5", TRAIT_CALLS_OUTSIDE), 0.7));
    cr_assert(eq(dbl, share_of_first_way("0.0001", TRAIT_USES_COMPARED),
                 share_of_first_way("0.0001", TRAIT_CALLS_OUTSIDE)));
}

Test(estimate, a_loop_behind_evidence_stays_cold)
{
    Function function = estimated(guarded_loop(0.0005), ESTIMATE_HEDGED);
    cr_assert(lt(dbl, function.blocks.items[2].frequency, 0.1));
}

Test(estimate, what_leaves_a_loop_is_what_entered_it)
{
    Function function = estimated(guarded_loop(0.5), ESTIMATE_HEDGED);
    const Edge *exit = &function.edges.items[function.blocks.items[2].first_successor + 1];
    cr_assert(epsilon_eq(dbl, exit->frequency, function.blocks.items[1].frequency, 1e-9));
}

Test(estimate, the_blocks_of_an_irreducible_cycle_run_many_times)
{
    Function function = estimated(
        "bb.0:\n successors: bb.1(frequency 0.5), bb.2(frequency 0.5)\n BR\n"
        "bb.1:\n frequency: 16\n successors: bb.2(frequency 15.5), bb.3(frequency 0.5)\n BR\n"
        "bb.2:\n frequency: 16\n successors: bb.1(frequency 15.5), bb.3(frequency 0.5)\n BR\n"
        "bb.3:\n frequency: 1\n RET\n",
        ESTIMATE_HEDGED);
    cr_assert(gt(dbl, function.blocks.items[1].frequency, 1));
    cr_assert(gt(dbl, function.blocks.items[2].frequency, 1));
}

Test(estimate, for_size_a_loop_only_breaks_ties)
{
    Function function = estimated(guarded_loop(0.5), ESTIMATE_FLAT);
    cr_assert(gt(dbl, function.blocks.items[2].frequency, function.blocks.items[1].frequency));
    cr_assert(lt(dbl, function.blocks.items[2].frequency, 1.01));
}

Test(estimate, a_damped_loop_counts_for_a_few_blocks)
{
    Function function = estimated(guarded_loop(0.5), ESTIMATE_DAMPED);
    cr_assert(epsilon_eq(dbl, function.blocks.items[0].frequency, 1, 1e-9));
    cr_assert(gt(dbl, function.blocks.items[2].frequency, 1.3));
    cr_assert(lt(dbl, function.blocks.items[2].frequency, 4));
}
