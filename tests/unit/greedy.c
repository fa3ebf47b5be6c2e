/* What greedy adds to linear-scan, and that each of its steps can be switched off. */
#include "gen/generate.h"
#include "support/inspect.h"

#include <math.h>

/* A value of class `cls` lives across a call that runs once in ten times. */
static const Function *across_a_cold_call(const char *cls)
{
    return toy_function(arena_printf(test_arena(),
                                     "bb.0:\n successors: bb.1(frequency 0.1), bb.2\n"
                                     " %%a:%s = needs-frame LOAD\n BR\n"
                                     "bb.1:\n frequency: 0.1\n successors: bb.2\n"
                                     " CALL clobber(call)\n"
                                     "bb.2:\n frequency: 1\n USE %%a\n",
                                     cls));
}

Test(spills, the_store_and_the_load_go_beside_a_cold_call)
{
    expect_cost("greedy", across_a_cold_call("vec"), 0.5);
}

Test(spills, a_value_that_a_loop_computes_is_stored_after_the_loop)
{
    expect_cost("greedy",
                toy_function("bb.0:\n successors: bb.1\n %sum:vec = LOAD\n"
                             "bb.1:\n successors: bb.1, bb.2\n %sum = ADD %sum\n BR\n"
                             "bb.2:\n CALL clobber(call)\n USE %sum\n"),
                5);
}

Test(spills, a_value_that_a_loop_reads_is_loaded_before_the_loop)
{
    expect_cost("greedy",
                toy_function("bb.0:\n successors: bb.1\n %a:vec = LOAD\n CALL clobber(call)\n"
                             "bb.1:\n successors: bb.1, bb.2\n USE %a\n BR\n"
                             "bb.2:\n RET\n"),
                5);
}

Test(callee_saved, none_is_opened_for_a_cold_call)
{
    expect_cost("greedy", across_a_cold_call("gpr"), 0.5);
    expect_cost("greedy:no-callee-saved", across_a_cold_call("gpr"), 5);
}

Test(callee_saved, one_is_opened_for_a_call_in_a_loop)
{
    Trial trial = expect_cost("greedy",
                              toy_function("bb.0:\n successors: bb.1\n %a:gpr = LOAD\n"
                                           "bb.1:\n successors: bb.1, bb.2\n"
                                           " CALL clobber(call)\n USE %a\n BR\n"
                                           "bb.2:\n RET\n"),
                              5);
    cr_assert(eq(u32, trial.score.callee_saved, 1));
}

Test(callee_saved, one_that_a_call_destroys_is_used_before_a_value_is_spilled)
{
    const Function *function = toy_function("callee-saved: +$r0\n"
                                            "bb.0:\n successors: bb.1(frequency 0.1), bb.2\n"
                                            " CALL clobber(call)\n BR\n"
                                            "bb.1:\n frequency: 0.1\n successors: bb.2\n"
                                            " %a:first = LOAD\n %b:first = LOAD\n USE %b\n USE %a\n"
                                            "bb.2:\n RET\n");
    cr_assert(eq(u32, allocate_function("greedy", function).score.copies, 0));
    cr_assert(eq(u32, allocate_function("greedy", function).score.spills, 0));
}

/* Spilling costs 2.5. A last call after which no edit fits is a tail call; any other never returns.
 */
static const Function *ending_in_a_call(const char *no_edit)
{
    return toy_function(
        arena_printf(test_arena(),
                     "bb.0:\n successors: bb.1(frequency 0.5), bb.2\n"
                     " %%a:gpr = needs-frame LOAD\n BR\n"
                     "bb.1:\n frequency: 0.5\n successors: bb.2\n"
                     " CALL clobber(call)\n"
                     "bb.2:\n frequency: 1\n no-edit-at-end: %s\n USE %%a\n CALL clobber(call)\n",
                     no_edit));
}

Test(callee_saved, a_function_that_never_returns_pays_no_restore)
{
    cr_assert(eq(u32, allocate_function("greedy", ending_in_a_call("all")).score.callee_saved, 0));
    cr_assert(eq(u32, allocate_function("greedy", ending_in_a_call("none")).score.callee_saved, 1));
}

Test(spills, one_constant_is_made_once_for_the_slots_of_several_merges)
{
    const Function *function =
        toy_function("bb.0:\n successors: bb.1\n %zero:vec = remat-cheap LI\n"
                     " CALL clobber(call)\n"
                     "bb.1:\n successors: bb.1, bb.2\n"
                     " %a:vec = PHI %zero, bb.0, %x, bb.1\n"
                     " %b:vec = PHI %zero, bb.0, %y, bb.1\n"
                     " CALL clobber(call)\n"
                     " %x:vec = ADD %a\n %y:vec = ADD %b\n BR\n"
                     "bb.2:\n RET\n");
    cr_assert(eq(u32, allocate_function("greedy", function).score.remats, 1));
}

Test(shrink_wrap, an_early_exit_touches_no_callee_saved_register)
{
    const Function *function = toy_function("bb.0:\n successors: bb.1, bb.3\n"
                                            " %a:gpr = LOAD\n BR %a\n"
                                            "bb.1:\n successors: bb.2\n"
                                            "bb.2:\n successors: bb.2, bb.3\n"
                                            " needs-frame CALL clobber(call)\n USE %a\n LOOP\n"
                                            "bb.3:\n RET\n");
    Trial wrapped = allocate_function("greedy", function);
    cr_assert(not(lane_set_has(&function->callee_saved, register_of(&wrapped, "BR", 0)->lanes[0])));
    cr_assert(eq(str, (char *)register_of(&wrapped, "USE", 0)->name, "r5"));
    Trial plain = allocate_function("greedy:no-shrink-wrap", function);
    cr_assert(eq(str, (char *)register_of(&plain, "BR", 0)->name, "r5"));
}

Test(copies, a_lane_that_a_loop_repeats_is_copied_once_before_it)
{
    const Function *function = toy_function("bb.0:\n successors: bb.1\n %a:vec = LOAD\n"
                                            "bb.1:\n successors: bb.1, bb.2\n"
                                            " %p:pair = REG_SEQUENCE %a, sub0, %a, sub1\n"
                                            " STORE %p\n BR\n"
                                            "bb.2:\n RET\n");
    expect_cost("greedy", function, 0.2);
    expect_cost("greedy:no-keep-copies", function, 8 * 0.2);
}

Test(copies, a_merge_shares_with_its_back_edge_and_copies_on_entry)
{
    expect_cost("greedy",
                toy_function("bb.0:\n successors: bb.1\n %zero:gpr = LOAD\n"
                             "bb.1:\n successors: bb.1, bb.2\n"
                             " %i:gpr = PHI %zero, bb.0, %next, bb.1\n"
                             " %next:gpr = ADD %i, %zero\n BR\n"
                             "bb.2:\n RET\n"),
                0.2);
}

Test(copies, a_delay_line_shifts_without_a_cycle)
{
    expect_cost("greedy",
                toy_function("bb.0:\n successors: bb.1\n %x:gpr, %y:gpr = LOAD\n"
                             "bb.1:\n successors: bb.1, bb.2\n"
                             " %older:gpr = PHI %x, bb.0, %old, bb.1\n"
                             " %old:gpr = PHI %y, bb.0, %new, bb.1\n"
                             " %new:gpr = ADD %older, %old\n BR\n"
                             "bb.2:\n RET\n"),
                2 * 0.2 * 7);
}

Test(callee_saved, strided_pairs_open_two_rather_than_move_in_a_loop)
{
    const Function *function = function_in_file("corpus/aarch64/sme2.ra", "transposed_dot_x2");
    cr_assert(eq(u32, allocate_function("greedy", function).score.copies, 0));
}

/* Like the body of a waterfall loop, bb.1 takes no edit, and nor do its edges. */
static const Function *frozen_block(const char *inside)
{
    return toy_function(arena_printf(test_arena(),
                                     "bb.0:\n successors: bb.1(no-edit)\n"
                                     " %%idle:vec = LOAD\n %%a:vec = LOAD\n %%b:vec = LOAD\n"
                                     "bb.1:\n successors: bb.2(no-edit)\n no-edit-at-end: all\n%s"
                                     "bb.2:\n USE %%idle\n",
                                     inside));
}

Test(frozen, a_tuple_is_read_where_its_lanes_are)
{
    const Function *function = frozen_block(" %p:pair = no-edit REG_SEQUENCE %a, sub0, %b, sub1\n"
                                            " no-edit STORE %p\n");
    expect_cost("greedy", function, 0);
    expect_cost("linear-scan", function, 0);
}

Test(frozen, a_value_that_only_passes_a_fixed_operand_keeps_its_register)
{
    const Function *function = frozen_block(" $v3 = no-edit COPY %a\n no-edit STORE $v3, %b\n");
    cr_assert(eq(u32, allocate_function("greedy", function).score.spills, 0));
    cr_assert(eq(u32, allocate_function("linear-scan", function).score.spills, 0));
}

/* One value more than vrrc has registers. The other half of the file is idle. */
static const Function *crowded_class(void)
{
    const char *loads = "callee-saved: none\n";
    const char *stores = "";
    for (uint32_t n = 0; n < 33; n++) {
        loads = arena_printf(test_arena(), "%s%%%u:vrrc = LOAD\n", loads, n);
        stores = arena_printf(test_arena(), "%sSTORE %%%u\n", stores, n);
    }
    return function_on("ppc64le", arena_printf(test_arena(), "%s%s", loads, stores));
}

Test(spills, a_value_that_its_class_has_no_room_for_waits_in_another_register)
{
    expect_cost("greedy", crowded_class(), 2 * 0.2);
    expect_cost("greedy:no-park", crowded_class(), 5);
}

/* Two more sums than vrrc has registers go round a loop. */
Test(spills, so_does_a_value_that_a_loop_carries)
{
    const char *entry = "callee-saved: none\nbb.0:\n successors: bb.1\n";
    const char *merges = "bb.1:\n successors: bb.1, bb.2\n";
    const char *sums = "";
    for (uint32_t n = 0; n < 34; n++) {
        entry = arena_printf(test_arena(), "%s%%first%u:vrrc = LOAD\n", entry, n);
        merges =
            arena_printf(test_arena(), "%s%%sum%u:vrrc = PHI %%first%u, bb.0, %%next%u, bb.1\n",
                         merges, n, n, n);
        sums = arena_printf(test_arena(), "%s%%next%u:vrrc = ADD %%sum%u\n", sums, n, n);
    }
    const Function *function = function_on(
        "ppc64le", arena_printf(test_arena(), "%s%s%sBR\nbb.2:\n RET\n", entry, merges, sums));
    Score score = allocate_function("greedy", function).score;
    cr_assert(eq(u32, score.spills + score.reloads, 0));
}

static const Function *late_use_of_a_counter(void)
{
    return toy_function("bb.0:\n successors: bb.1\n %zero:gpr = LOAD\n"
                        "bb.1:\n successors: bb.1, bb.2\n %i:gpr = PHI %zero, bb.0, %next, bb.1\n"
                        " %next:gpr = remat-cheap ADD %i\n STORE %i\n BR %next\n"
                        "bb.2:\n RET\n");
}

/* Random functions have the pressure, and the kernels have the early exits and the loops. */
static Module mixed_sample(void)
{
    Module sample = module_of_file("corpus/aarch64/scalar.ra");
    const Target *target = sample.items[0].function.target;
    Module kernels = module_of_file("corpus/aarch64/sve.ra");
    for (uint32_t f = 0; f < kernels.count; f++)
        vec_push(test_arena(), &sample, kernels.items[f]);
    vec_push(test_arena(), &sample, {.function = *crowded_class()});
    vec_push(test_arena(), &sample, {.function = *late_use_of_a_counter()});
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    for (uint32_t seed = 0; seed < 150; seed++) {
        Generated made = generate_function(target, &recipe, seed, test_arena(), test_scratch());
        vec_push(test_arena(), &sample, {.function = made.function});
    }
    return sample;
}

/* Logarithms keep one deep loop from deciding the sum. */
static double cost_of_sample(const char *allocator, Module sample)
{
    double cost = 0;
    for (uint32_t f = 0; f < sample.count; f++)
        cost += log1p(allocate_function(allocator, &sample.items[f].function).score.cost);
    return cost;
}

Test(switches, each_changes_the_allocation_and_leaves_it_legal)
{
    Module sample = mixed_sample();
    double usual = cost_of_sample("greedy", sample);
    const char *all_off = "greedy";
    const char *const steps[] = {"coalesce",     "keep-copies", "remat", "spill-cut",
                                 "callee-saved", "shrink-wrap", "evict", "recolour",
                                 "sink",         "passages",    "park"};
    for (uint32_t s = 0; s < sizeof steps / sizeof *steps; s++) {
        const char *step = steps[s];
        const char *one_off = arena_printf(test_arena(), "greedy:no-%s", step);
        cr_expect(cost_of_sample(one_off, sample) != usual, "%s changes nothing", one_off);
        all_off = arena_printf(test_arena(), "%s:no-%s", all_off, step);
    }
    cr_assert(gt(dbl, cost_of_sample(all_off, sample), usual));
}
