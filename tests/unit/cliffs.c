/* Shapes of real code on which a careless allocation costs many times the best. */
#include "support/inspect.h"
#include "support/random.h"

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

Test(cliffs, a_base_that_changes_is_kept_as_it_was)
{
    const Function *function = hoisted_out_of_switch(40, 0.8, "%base = NEXT %base");
    Score score = allocate_function("greedy", function).score;
    cr_assert(eq(u32, score.remats, 40));
    cr_assert(eq(u32, score.copies, 1));
}

Test(cliffs, hoisted_values_may_be_defined_below_their_uses)
{
    const char *uses = "";
    const char *definitions = "";
    for (uint32_t v = 0; v < 40; v++) {
        uses = arena_printf(test_arena(), "%s USE %%v%u:gpr\n", uses, v);
        definitions =
            arena_printf(test_arena(), "%s %%v%u = remat-cheap ADD %%base\n", definitions, v);
    }
    const Function *function = toy_function(
        arena_printf(test_arena(),
                     "bb.0:\n successors: bb.2\n %%base:gpr = LOAD\nbb.1:\n frequency: 1\n%s RET\n"
                     "bb.2:\n frequency: 1\n successors: bb.1\n%s",
                     uses, definitions));
    Score score = allocate_function("greedy", function).score;
    cr_assert(eq(u32, score.remats, 40));
    cr_assert(eq(u32, score.reloads, 0));
}

Test(cliffs, hoisted_values_stay_where_there_is_room)
{
    cr_assert(
        eq(u32, allocate_function("greedy", hoisted_out_of_switch(3, 0.8, "NOP")).score.remats, 0));
}

/* Rounds of 64-bit additions and rotations, on words that fill all but two of the registers. */
static const Function *full_file_of_pairs(void)
{
    const uint32_t words = 12;
    const uint32_t rounds = 150;
    const char *text =
        arena_printf(test_arena(), " reserved: none, +$vgpr%u..$vgpr255\nbb.0:\n", 2 * words + 2);
    for (uint32_t w = 0; w < words; w++)
        text = arena_printf(test_arena(), "%s %%l%u:vgpr_32 = LOAD\n %%h%u:vgpr_32 = LOAD\n", text,
                            w, w);
    Random random = {1};
    for (uint32_t r = 0; r < rounds; r++) {
        uint32_t a = random_below(&random, words);
        uint32_t b = (a + 1 + random_below(&random, words - 1)) % words;
        text = arena_printf(test_arena(),
                            "%1$s undef %%p%2$u.sub0:vreg_64 = XOR %%l%3$u, %%l%4$u\n"
                            " %%p%2$u.sub1 = XOR %%h%3$u, %%h%4$u\n"
                            " %%q%2$u:vreg_64 = SHIFT %%p%2$u\n"
                            " %%l%3$u = COPY %%q%2$u.sub0\n"
                            " %%h%3$u = OR %%p%2$u.sub0, %%q%2$u.sub1\n"
                            " %%l%4$u = ADD %%l%4$u, %%l%3$u\n %%h%4$u = ADD %%h%4$u, %%h%3$u\n",
                            text, r, a, b);
    }
    for (uint32_t w = 0; w < words; w++)
        text = arena_printf(test_arena(), "%s STORE %%l%u, %%h%u\n", text, w, w);
    return function_on("gfx900", text);
}

Test(cliffs, a_file_full_of_pairs_needs_no_moves)
{
    const Function *function = full_file_of_pairs();
    Trial trial = allocate_function("greedy", function);
    cr_assert(
        lt(u32, trial.score.copies, allocate_function("greedy:no-rival", function).score.copies));
    cr_assert(eq(u32, trial.score.copies, 0));
    cr_assert(ne(ptr, strstr(trial.outcome.message, "assign=scan"), NULL));
}
