/* Shapes of real code on which a careless allocation costs many times the best. */
#include "support/inspect.h"

/* Every handler updates two variables and may jump to any handler. */
static const Function *threaded_interpreter(uint32_t handlers, const char *work)
{
    const char *jump = " successors: bb.1(no-edit)";
    for (uint32_t h = 2; h <= handlers; h++)
        jump = arena_printf(test_arena(), "%s, bb.%u(no-edit)", jump, h);
    const char *text =
        arena_printf(test_arena(), "bb.0:\n%s\n %%pc:gpr = LOAD\n %%sum:gpr = LOAD\n JUMP\n", jump);
    for (uint32_t h = 1; h <= handlers; h++)
        text = arena_printf(test_arena(),
                            "%sbb.%u:\n frequency: 1\n%s\n %s\n %%sum = ADD %%sum, %%pc\n"
                            " %%pc = NEXT %%pc\n JUMP %%pc\n",
                            text, h, jump, h == 1 ? work : "NOP");
    return toy_function(text);
}

Test(cliffs, a_threaded_interpreter_keeps_each_variable_in_one_register)
{
    const char *const allocators[] = {"greedy", "linear-scan", "graph-colouring", "ssa"};
    for (uint32_t a = 0; a < sizeof allocators / sizeof *allocators; a++)
        expect_cost(allocators[a], threaded_interpreter(30, "NOP"), 0);
}

Test(cliffs, only_the_handler_that_calls_pays_for_it)
{
    Trial trial = allocate_function("greedy", threaded_interpreter(30, "CALL clobber(call)"));
    cr_assert(le(u32, trial.score.copies + trial.score.spills + trial.score.reloads, 4));
}

/* Each case of a switch in a loop reads a value that was derived from %base before the loop. */
static const Function *hoisted_out_of_switch(uint32_t cases, double each_runs, const char *in_loop)
{
    const char *entry = "bb.0:\n successors: bb.1\n %base:gpr = LOAD\n";
    const char *successors = "bb.2";
    const char *bodies = "";
    for (uint32_t c = 3; c < cases + 3; c++) {
        entry = arena_printf(test_arena(), "%s %%v%u:gpr = remat-cheap ADD %%base\n", entry, c);
        successors = arena_printf(test_arena(), "%s, bb.%u", successors, c);
        bodies =
            arena_printf(test_arena(), "%sbb.%u:\n frequency: %g\n successors: bb.1\n USE %%v%u\n",
                         bodies, c, each_runs, c);
    }
    return toy_function(arena_printf(test_arena(),
                                     "%sbb.1:\n frequency: 32\n successors: %s\n %s\n BR\n"
                                     "bb.2:\n frequency: 1\n RET\n%s",
                                     entry, successors, in_loop, bodies));
}

Test(cliffs, values_hoisted_out_of_a_switch_are_computed_in_their_cases)
{
    const Function *function = hoisted_out_of_switch(40, 0.8, "NOP");
    Score score = allocate_function("greedy", function).score;
    cr_assert(eq(u32, score.spills + score.reloads, 0));
    cr_assert(eq(u32, score.remats, 40));
    cr_assert(gt(u32, allocate_function("greedy:no-unhoist", function).score.reloads, 20));
}

Test(cliffs, a_base_that_changes_is_not_read_again)
{
    const Function *function = hoisted_out_of_switch(40, 0.8, "%base = NEXT %base");
    cr_assert(eq(u32, allocate_function("greedy", function).score.remats, 0));
}
