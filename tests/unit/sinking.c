/* Definitions that are put off until their result can go straight to where it is wanted. */
#include "support/inspect.h"

static const Function *counting_loop(const char *increment, const char *after)
{
    return toy_function(arena_printf(test_arena(),
                                     "bb.0:\n successors: bb.1\n %%zero:gpr = LOAD\n"
                                     "bb.1:\n successors: bb.1, bb.2\n"
                                     " %%i:gpr = PHI %%zero, bb.0, %%next, bb.1\n"
                                     " %%next:gpr = %s %%i\n %s\n BR %%next\n"
                                     "bb.2:\n RET\n",
                                     increment, after));
}

Test(sinking, an_increment_waits_for_the_last_use_of_the_counter)
{
    const Function *function = counting_loop("remat-cheap ADD", "STORE %i");
    Trial sunk = allocate_function("greedy", function);
    Trial plain = allocate_function("greedy:no-sink", function);
    cr_assert(eq(u32, sunk.score.copies, 0));
    cr_assert(lt(dbl, sunk.score.cost, plain.score.cost));
}

Test(sinking, an_instruction_that_may_not_be_repeated_stays)
{
    cr_assert(
        eq(u32, allocate_function("greedy", counting_loop("ADD", "STORE %i")).score.copies, 1));
}

Test(sinking, a_result_that_is_needed_beside_its_input_stays)
{
    const Function *function = counting_loop("remat-cheap ADD", "STORE %i, %next");
    expect_cost("greedy", function, allocate_function("greedy:no-sink", function).score.cost);
    cr_assert(gt(dbl, allocate_function("greedy", function).score.cost, 0));
}

Test(sinking, an_increment_that_is_copied_back_waits_too)
{
    const Function *function = toy_function("bb.0:\n successors: bb.1\n %p:gpr = LOAD\n"
                                            "bb.1:\n successors: bb.1, bb.2\n"
                                            " %next:gpr = remat-cheap ADD %p\n STORE %p\n"
                                            " TEST %next\n %p = COPY %next\n BR\n"
                                            "bb.2:\n RET\n");
    expect_cost("greedy", function, 0);
    cr_assert(eq(u32, allocate_function("greedy:no-sink", function).score.copies, 1));
}

/* All sums are made, each from a constant and the seed, before the first is stored. */
static const Function *sums_then_stores(uint32_t count)
{
    const char *constants = "%seed:gpr = LOAD\n";
    const char *sums = "";
    const char *stores = "";
    for (uint32_t n = 0; n < count; n++) {
        constants = arena_printf(test_arena(), "%s%%c%u:gpr = remat-load CONSTANT\n", constants, n);
        sums = arena_printf(test_arena(), "%1$s%%s%2$u:gpr = remat-dear ADD %%c%2$u, %%seed\n",
                            sums, n);
        stores = arena_printf(test_arena(), "%sSTORE %%s%u\n", stores, n);
    }
    return toy_function(
        arena_printf(test_arena(), "%s%s%%seed = LOAD\n%sSTORE %%seed\n", constants, sums, stores));
}

Test(sinking, chains_that_crowd_a_block_run_one_after_another)
{
    const Function *function = sums_then_stores(30);
    Score score = allocate_function("greedy", function).score;
    cr_assert(epsilon_eq(dbl, score.cost, 0, 1e-9));
    cr_assert(gt(dbl, allocate_function("greedy:no-on-demand", function).score.cost, 50));
}

Test(sinking, a_block_with_room_keeps_its_order)
{
    cr_assert(eq(u32, allocate_function("greedy", sums_then_stores(2)).score.remats, 0));
}
