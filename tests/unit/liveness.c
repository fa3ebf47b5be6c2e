#include "support/inspect.h"

static Liveness liveness_of(const char *body)
{
    return liveness_build(toy_function(body), LANES_JOINED, test_arena());
}

static const ValueId *values_of(const Liveness *liveness, const char *opcode, uint32_t nth)
{
    return operand_values(liveness, operand_of(liveness->function, opcode, nth));
}

static const Value *value_of(const Liveness *liveness, const char *opcode)
{
    return &liveness->values[values_of(liveness, opcode, 0)[0]];
}

static uint32_t merge_count(const Liveness *liveness)
{
    return liveness->value_count - liveness->first_merge[0];
}

static bool is_live_into(const Liveness *liveness, const char *opcode, uint32_t block)
{
    return liveness_interval_at(liveness, values_of(liveness, opcode, 0)[0],
                                block_start(liveness, block)) != NONE;
}

Test(renamings, a_copy_is_no_step_and_makes_no_value)
{
    Liveness liveness = liveness_of("%a:gpr = LOAD\n"
                                    "%b:gpr = COPY %a\n"
                                    "$r0 = COPY %b\n"
                                    "STORE $r0\n");
    cr_assert(eq(u32, liveness.value_count, 1));
    cr_assert(eq(u32, liveness.step_count, 4), "the entry, LOAD, STORE and the exit");
    cr_assert(eq(u32, liveness.intervals[0].from, write_point(1)));
    cr_assert(eq(u32, liveness.intervals[0].to, read_point(2) + 1));
}

Test(renamings, nested_tuples_dissolve_into_their_lanes)
{
    const Function *function =
        function_on("ppc64le", "%a:vsrc = A\n"
                               "%b:vsrc = B\n"
                               "%p:vsrprc = REG_SEQUENCE %a, sub_vsx0, %b, sub_vsx1\n"
                               "%q:vsrprc = INSERT_SUBREG %p, %b, sub_vsx0\n"
                               "%u:uaccrc = REG_SEQUENCE %p, sub_pair0, %q, sub_pair1\n"
                               "STORE %u\n");
    Liveness liveness = liveness_build(function, LANES_JOINED, test_arena());
    cr_assert(eq(u32, liveness.value_count, 2));
    const ValueId expected[] = {0, 1, 1, 1};
    cr_assert(zero(memcmp(values_of(&liveness, "STORE", 0), expected, sizeof expected)));
}

Test(undefined, a_lane_that_nothing_supplies_has_no_value)
{
    Liveness liveness = liveness_of("undef %p.sub1:pair = LOAD\n"
                                    "STORE %p\n");
    cr_assert(eq(u32, values_of(&liveness, "STORE", 0)[0], NONE));
    cr_assert(eq(u32, values_of(&liveness, "STORE", 0)[1], 0));
}

Test(undefined, a_use_that_ignores_its_contents_keeps_nothing_alive)
{
    Liveness liveness = liveness_of("%a:gpr = LOAD\n"
                                    "XOR undef %a\n");
    cr_assert(eq(u32, values_of(&liveness, "XOR", 0)[0], NONE));
    cr_assert(eq(u32, liveness.intervals[0].to, write_point(1) + 1));
}

Test(merges, a_redefinition_in_one_arm_merges_only_the_lane_that_it_writes)
{
    Liveness liveness = liveness_of("bb.0:\n successors: bb.1, bb.2\n"
                                    " %p:pair = LOAD\n BR\n"
                                    "bb.1:\n successors: bb.2\n"
                                    " %p.sub1 = INSERT\n"
                                    "bb.2:\n STORE %p\n");
    const ValueId *loaded = values_of(&liveness, "LOAD", 0);
    const ValueId *stored = values_of(&liveness, "STORE", 0);
    cr_assert(eq(u32, merge_count(&liveness), 1));
    cr_assert(eq(u32, stored[0], loaded[0]));
    const ValueId *arguments = liveness.arguments + liveness.values[stored[1]].first_argument;
    cr_assert(eq(u32, arguments[0], loaded[1]));
    cr_assert(eq(u32, arguments[1], values_of(&liveness, "INSERT", 0)[0]));
}

Test(merges, a_phi_that_only_carries_one_value_round_a_loop_is_that_value)
{
    Liveness liveness = liveness_of("bb.0:\n successors: bb.1\n %a:gpr = LOAD\n"
                                    "bb.1:\n successors: bb.1, bb.2\n"
                                    " %b:gpr = PHI %a, bb.0, %c, bb.1\n"
                                    " %c:gpr = COPY %b\n BR\n"
                                    "bb.2:\n STORE %c\n");
    cr_assert(eq(u32, liveness.value_count, 1));
}

Test(merges, one_that_nothing_reads_does_not_keep_its_arguments_alive)
{
    Liveness liveness = liveness_of("bb.0:\n successors: bb.1\n %a:gpr = LOAD\n"
                                    "bb.1:\n successors: bb.1, bb.2\n"
                                    " %b:gpr = PHI %a, bb.0, %c, bb.1\n"
                                    " %c:gpr = AGAIN\n BR\n"
                                    "bb.2:\n RET\n");
    cr_assert(eq(u32, merge_count(&liveness), 0));
    cr_assert(eq(u32, liveness_interval_at(&liveness, 0, block_end(&liveness, 0) - 1), NONE));
}

Test(intervals, a_value_read_in_a_loop_lives_through_all_of_it_and_no_further)
{
    Liveness liveness = liveness_of("bb.0:\n successors: bb.1\n %a:gpr = LOAD\n"
                                    "bb.1:\n successors: bb.2\n USE %a\n"
                                    "bb.2:\n successors: bb.1, bb.3\n BR\n"
                                    "bb.3:\n RET\n");
    cr_assert(is_live_into(&liveness, "LOAD", 2));
    cr_assert(not(is_live_into(&liveness, "LOAD", 3)));
}

Test(intervals, liveness_follows_an_irreducible_cycle_from_both_entries)
{
    Liveness liveness = liveness_of("bb.0:\n successors: bb.1, bb.2\n %a:gpr = LOAD\n BR\n"
                                    "bb.1:\n successors: bb.2\n USE %a\n"
                                    "bb.2:\n successors: bb.1, bb.3\n BR\n"
                                    "bb.3:\n RET\n");
    cr_assert(is_live_into(&liveness, "LOAD", 1) && is_live_into(&liveness, "LOAD", 2));
    cr_assert(not(is_live_into(&liveness, "LOAD", 3)));
}

Test(widths, a_value_is_as_wide_as_its_widest_use)
{
    Liveness liveness = liveness_of("%a:gpr = NARROW\n"
                                    "%b:gpr = WIDE\n"
                                    "USE %a.low, %b.low, %b\n");
    cr_assert(eq(u8, value_of(&liveness, "NARROW")->width, 4));
    cr_assert(eq(u8, value_of(&liveness, "WIDE")->width, 8));
}

Test(runs, lanes_that_always_travel_together_are_one_value)
{
    const Function *function = toy_function("%p:pair = LOAD\n"
                                            "STORE %p\n");
    cr_assert(eq(u32, liveness_build(function, LANES_JOINED, test_arena()).value_count, 1));
    cr_assert(eq(u32, liveness_build(function, LANES_APART, test_arena()).value_count, 2));
}

Test(runs, one_use_of_a_part_cuts_a_run_there_alone)
{
    const Function *function = function_on("ppc64le", "%u:uaccrc = LOAD\n"
                                                      "STORE %u\n"
                                                      "USE %u.sub_pair1\n");
    Liveness liveness = liveness_build(function, LANES_JOINED, test_arena());
    cr_assert(eq(u32, liveness.value_count, 2));
    cr_assert(liveness.values[0].lane_count == 2 && liveness.values[1].lane_count == 2);
}

Test(runs, a_cut_passes_through_a_merge_to_its_arguments)
{
    Liveness liveness = liveness_of("bb.0:\n successors: bb.1\n %p:pair = LOAD\n"
                                    "bb.1:\n successors: bb.1, bb.2\n"
                                    " %p = ADD %p\n USE %p.sub0\n BR\n"
                                    "bb.2:\n RET\n");
    cr_assert(eq(u8, value_of(&liveness, "LOAD")->lane_count, 1));
    cr_assert(eq(u32, merge_count(&liveness), 2));
}

Test(runs, a_primed_register_is_one_value_even_with_lanes_apart)
{
    const Function *function = toy_function("primed %u:acc = ZERO\n"
                                            "%v:acc = conversion UNPRIME primed %u(tied-def 0)\n"
                                            "STORE %v\n");
    Liveness liveness = liveness_build(function, LANES_APART, test_arena());
    cr_assert(value_of(&liveness, "ZERO")->primed);
    cr_assert(eq(u8, value_of(&liveness, "ZERO")->lane_count, 4));
    cr_assert(eq(u8, value_of(&liveness, "UNPRIME")->lane_count, 1));
}
