/* What both greedy and linear-scan do. The checker runs on every allocation. */
#include "support/inspect.h"

static const char *const HEURISTICS[] = {"greedy", "linear-scan", NULL};

#define FOR_EACH_HEURISTIC(name) for (const char *const *name = HEURISTICS; *name; name++)

static void both_cost(const Function *function, double cost)
{
    FOR_EACH_HEURISTIC (name)
        expect_cost(*name, function, cost);
}

Test(ties, one_on_a_dying_value_is_free)
{
    both_cost(toy_function("%a:gpr = LOAD\n"
                           "%b:gpr = INC %a(tied-def 0)\n"
                           "STORE %b\n"),
              0);
}

Test(ties, one_on_a_live_value_costs_one_copy)
{
    both_cost(toy_function("%a:gpr = LOAD\n"
                           "%b:gpr = INC %a(tied-def 0)\n"
                           "STORE %a, %b\n"),
              0.2);
}

Test(ties, a_tied_use_and_a_fixed_one_read_their_value_from_one_register)
{
    both_cost(toy_function("%mask:vec = LOAD\n"
                           "$v3 = COPY %mask\n"
                           "%less:vec = AND %mask(tied-def 0), $v3\n"
                           "$v3 = COPY %less\n"
                           "USE $v3\n"),
              0);
}

Test(early_clobbers, a_source_and_a_result_wanted_in_one_register_cost_one_copy)
{
    both_cost(toy_function("liveins: $r0\n"
                           "%a:gpr = COPY $r0\n"
                           "early-clobber %b:gpr = NEG %a\n"
                           "$r0 = COPY %b\n"
                           "RET $r0\n"),
              0.2);
}

Test(tuples, a_repeated_lane_costs_one_copy)
{
    both_cost(toy_function("%a:vec = LOAD\n"
                           "%p:pair = REG_SEQUENCE %a, sub0, %a, sub1\n"
                           "STORE %p\n"),
              0.2);
}

Test(tuples, lanes_are_defined_in_place_at_their_stride)
{
    both_cost(function_on("aarch64", "callee-saved: none\n"
                                     "%a:zpr = LOAD\n"
                                     "%b:zpr = LOAD\n"
                                     "%p:zpr2strided = REG_SEQUENCE %a, zsub0, %b, zsub1\n"
                                     "STORE %p\n"),
              0);
}

Test(tuples, one_that_can_only_wrap_round_the_file_does)
{
    const Function *function = function_on("aarch64", "reserved: +$q1..$q30\n"
                                                      "%a:fpr128 = LOAD\n"
                                                      "%b:fpr128 = LOAD\n"
                                                      "%p:qq = REG_SEQUENCE %a, qsub0, %b, qsub1\n"
                                                      "STORE %p\n");
    FOR_EACH_HEURISTIC (name) {
        Trial trial = expect_cost(*name, function, 0);
        cr_assert(eq(str, (char *)register_of(&trial, "STORE", 0)->name, "q31_q0"));
    }
}

Test(tuples, an_undefined_lane_is_never_moved)
{
    both_cost(toy_function("liveins: $v1\n"
                           "undef %p.sub0:pair = COPY $v1\n"
                           "STORE %p\n"),
              0.2);
}

Test(priming, an_accumulator_stays_in_place_round_its_loop)
{
    both_cost(toy_function("bb.0:\n successors: bb.1\n primed %zero:acc = ZERO\n"
                           "bb.1:\n successors: bb.1, bb.2\n"
                           " %sum:acc = PHI %zero, bb.0, %next, bb.1\n"
                           " %a:vec = LOAD\n"
                           " primed %next:acc = GER primed %sum(tied-def 0), %a\n BR\n"
                           "bb.2:\n STORE primed %next\n"),
              0);
}

Test(spills, a_value_that_a_full_loop_ignores_is_stored_before_it_and_loaded_after)
{
    both_cost(toy_function("bb.0:\n successors: bb.1\n %idle:vec = LOAD\n"
                           "bb.1:\n successors: bb.1, bb.2\n"
                           " %a:acc, %b:acc = LOAD\n STORE %a, %b\n BR\n"
                           "bb.2:\n STORE %idle\n"),
              5);
}

Test(spills, the_value_with_the_furthest_next_use_goes)
{
    both_cost(toy_function("reserved: +$v2..$v7\n"
                           "%far:vec = LOAD\n"
                           "%near:vec = LOAD\n"
                           "%c:vec = LOAD\n"
                           "USE %near, %c\n"
                           "USE %near, %c\n"
                           "USE %far\n"),
              5);
}

Test(spills, only_as_many_lanes_of_a_tuple_go_as_must)
{
    both_cost(toy_function("reserved: +$v2..$v7\n"
                           "%p:pair = LOAD\n"
                           "%a:vec = LOAD\n"
                           "USE %a, %p.sub0\n"
                           "STORE %p\n"),
              5);
}

Test(spills, a_value_is_stored_once_however_often_it_is_loaded)
{
    both_cost(toy_function("%a:vec = LOAD\n"
                           "CALL clobber(call)\n"
                           "USE %a\n"
                           "CALL clobber(call)\n"
                           "USE %a\n"),
              9);
}

Test(spills, a_reload_goes_straight_into_the_register_that_is_demanded)
{
    both_cost(toy_function("%a:vec = LOAD\n"
                           "CALL clobber(call)\n"
                           "$v3 = COPY %a\n"
                           "RET $v3\n"),
              5);
}

Test(spills, values_of_different_widths_survive_in_their_slots)
{
    const Function *function = toy_function("reserved: +$r1..$r6\n"
                                            "bb.0:\n successors: bb.1, bb.2\n"
                                            " %a:gpr = LOAD\n CALL clobber(call)\n USE %a\n BR\n"
                                            "bb.1:\n successors: bb.2\n"
                                            " %b:word = LOAD\n CALL clobber(call)\n"
                                            "bb.2:\n"
                                            " %c:word = PHI %a.low, bb.0, %b, bb.1\n"
                                            " CALL clobber(call)\n USE %c\n");
    FOR_EACH_HEURISTIC (name) {
        Trial trial = allocate_function(*name, function);
        cr_assert(ge(u32, trial.outcome.allocation.slot_count, 2), "%s", *name);
    }
}

Test(remat, a_constant_is_repeated_after_a_call_and_its_original_erased)
{
    both_cost(toy_function("%zero:vec = remat-cheap ZERO\n"
                           "CALL clobber(call)\n"
                           "USE %zero\n"),
              0);
}

Test(remat, under_pressure_the_constant_goes_though_its_use_is_nearer)
{
    both_cost(toy_function("reserved: +$v2..$v7\n"
                           "%a:vec = LOAD\n"
                           "%zero:vec = remat-cheap ZERO\n"
                           "USE %zero\n"
                           "%b:vec = LOAD\n"
                           "USE %b\n"
                           "USE %zero\n"
                           "USE %a\n"),
              0.2);
}

Test(calls, a_register_that_keeps_only_its_low_part_holds_only_a_narrow_value)
{
    const Function *function = toy_function("%narrow:word = NARROW\n"
                                            "%wide:gpr = WIDE\n"
                                            "CALL clobber(call)\n"
                                            "USE %narrow, %wide\n"
                                            "CALL clobber(call)\n"
                                            "USE %narrow, %wide\n");
    FOR_EACH_HEURISTIC (name) {
        Trial trial = allocate_function(*name, function);
        cr_assert(eq(u32, trial.score.spills, 0), "%s", *name);
        cr_assert(eq(str, (char *)register_of(&trial, "NARROW", 0)->name, "w6"));
    }
}

/* The clobber keeps r5 as AArch64's keeps lr, but the call itself writes it. */
Test(calls, the_return_address_register_does_not_count_as_surviving)
{
    both_cost(toy_function("%a:gpr = LOAD\n"
                           "$r5 = CALL clobber(call)\n"
                           "USE %a\n"),
              5);
}

Test(merges, values_that_swap_each_round_take_three_moves_on_the_back_edge)
{
    both_cost(toy_function("bb.0:\n successors: bb.1\n %x:gpr, %y:gpr = LOAD\n"
                           "bb.1:\n successors: bb.1, bb.2\n"
                           " %a:gpr = PHI %x, bb.0, %b, bb.1\n"
                           " %b:gpr = PHI %y, bb.0, %a, bb.1\n"
                           " USE %a, %b\n BR\n"
                           "bb.2:\n RET\n"),
              3 * 0.2 * 7);
}

Test(merges, over_an_edge_that_takes_no_edit_the_copy_goes_before_the_branch)
{
    both_cost(toy_function("bb.0:\n successors: bb.1, bb.2(no-edit)\n %a:gpr = LOAD\n BR\n"
                           "bb.1:\n successors: bb.2\n %b:gpr = LOAD\n"
                           "bb.2:\n %c:gpr = PHI %a, bb.0, %b, bb.1\n STORE %a, %c\n"),
              0.2);
}

Test(runs, a_value_is_defined_where_a_later_step_wants_it_if_no_edit_may_come_between)
{
    both_cost(toy_function("%a:vec = LOAD\n"
                           "%b:vec = no-edit LOAD\n"
                           "%p:pair = no-edit REG_SEQUENCE %b, sub0, %a, sub1\n"
                           "$v3 = no-edit COPY %a\n"
                           "no-edit STORE %p, $v3\n"),
              0);
}

static void expect_infeasible(const char *body, const char *reason)
{
    FOR_EACH_HEURISTIC (name) {
        Outcome outcome = attempt_function(*name, toy_function(body)).outcome;
        cr_assert(eq(int, outcome.status, OUTCOME_INFEASIBLE));
        cr_assert(strstr(outcome.message, reason) != NULL, "%s", outcome.message);
    }
}

Test(infeasible, the_verdict_names_the_instruction_and_its_demands)
{
    expect_infeasible("%a:first = LOAD\n"
                      "%b:first = LOAD\n"
                      "early-clobber %c:first = CROWDED %a, %b\n",
                      "CROWDED (instruction 2): early-clobber result in first, use in first");
}

Test(infeasible, the_verdict_names_a_call_that_a_value_cannot_get_round)
{
    expect_infeasible("%a:vec = LOAD\n"
                      "no-edit CALL clobber(call)\n"
                      "USE %a\n",
                      "CALL (instruction 1)");
}
