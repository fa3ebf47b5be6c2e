/* What the single pass decides without looking back. The checker runs on every allocation. */
#include "support/inspect.h"

static const char SCAN[] = "linear-scan";

static uint32_t edits_of_kind(const Trial *trial, EditKind kind)
{
    uint32_t count = 0;
    for (uint32_t e = 0; e < trial->outcome.allocation.edits.count; e++)
        count += trial->outcome.allocation.edits.items[e].kind == kind;
    return count;
}

Test(second_chance, an_evicted_value_comes_back_in_whichever_register_is_vacant)
{
    Trial trial = expect_cost(SCAN,
                              toy_function("reserved: +$v2..$v7\n"
                                           "%a:vec = FIRST\n"
                                           "%b:vec = LOAD\n"
                                           "%c:vec = LOAD\n"
                                           "USE %b, %c\n"
                                           "AGAIN %a, %c\n"),
                              5);
    cr_assert(eq(str, (char *)register_of(&trial, "FIRST", 0)->name, "v0"));
    cr_assert(eq(str, (char *)register_of(&trial, "AGAIN", 0)->name, "v1"));
}

Test(hints, a_temporary_keeps_out_of_a_register_that_an_argument_will_want)
{
    expect_cost(SCAN,
                toy_function("%early:vec = LOAD\n"
                             "%argument:vec = LOAD\n"
                             "USE %early\n"
                             "$v0 = COPY %argument\n"
                             "RET $v0\n"),
                0);
}

Test(hints, the_rest_of_a_tuple_is_kept_for_its_later_members)
{
    expect_cost(SCAN,
                toy_function("%a:vec = LOAD\n"
                             "%other:vec = LOAD\n"
                             "%b:vec = LOAD\n"
                             "%p:pair = REG_SEQUENCE %a, sub0, %b, sub1\n"
                             "STORE %p, %other\n"),
                0);
}

Test(hints, accumulators_that_start_from_one_constant_still_stay_in_place)
{
    Trial trial = allocate_function(
        SCAN, toy_function("bb.0:\n successors: bb.1\n %zero:vec = remat-cheap ZERO\n"
                           " %start:pair = REG_SEQUENCE %zero, sub0, %zero, sub1\n"
                           "bb.1:\n successors: bb.1, bb.2\n"
                           " %sum:pair = PHI %start, bb.0, %next, bb.1\n"
                           " %next:pair = ADD %sum\n BR\n"
                           "bb.2:\n STORE %next\n"));
    cr_assert(eq(u32, edits_of_kind(&trial, EDIT_MOVE), 0));
}

Test(calls, a_value_is_saved_round_a_rare_call_rather_than_given_a_callee_saved_register)
{
    Trial trial = allocate_function(
        SCAN, toy_function("bb.0:\n successors: bb.1(frequency 0.01), bb.2(frequency 0.99)\n"
                           " %a:gpr = LOAD\n BR\n"
                           "bb.1:\n frequency: 0.01\n successors: bb.2\n CALL clobber(call)\n"
                           "bb.2:\n frequency: 1\n USE %a\n"));
    cr_assert(eq(u32, trial.score.callee_saved, 0));
    cr_assert(epsilon_eq(dbl, trial.score.cost, 0.05, 1e-9));
}

Test(calls, an_argument_moves_to_a_callee_saved_register_before_a_loop_that_calls)
{
    expect_cost(SCAN,
                toy_function("bb.0:\n successors: bb.1\n liveins: $r0\n %a:gpr = COPY $r0\n"
                             "bb.1:\n successors: bb.1, bb.2\n"
                             " USE %a\n CALL clobber(call)\n BR\n"
                             "bb.2:\n RET\n"),
                5 + 0.2);
}

Test(calls, a_value_takes_a_register_that_all_the_calls_it_crosses_keep)
{
    expect_cost(SCAN,
                toy_function("clobber light: keeps all, -$v0\n"
                             "clobber heavy: keeps all, -$v0..$v5\n"
                             "%a:vec = LOAD\n"
                             "CALL clobber(light)\n"
                             "CALL clobber(heavy)\n"
                             "USE %a\n"),
                0);
}

Test(loops, a_value_in_memory_that_a_loop_reads_is_reloaded_before_it)
{
    expect_cost(SCAN,
                toy_function("bb.0:\n successors: bb.1\n %a:vec = LOAD\n CALL clobber(call)\n"
                             "bb.1:\n successors: bb.1, bb.2\n USE %a\n BR\n"
                             "bb.2:\n RET\n"),
                5);
}

/* The exit in the header still finds the value in its register, which the back edge would reload.
 */
Test(loops, a_value_that_is_evicted_late_in_a_loop_leaves_before_the_loop)
{
    expect_cost(SCAN,
                toy_function("bb.0:\n successors: bb.1\n %idle:vec = LOAD\n"
                             "bb.1:\n frequency: 8\n"
                             " successors: bb.2(frequency 7), bb.3(frequency 1)\n BR\n"
                             "bb.2:\n frequency: 7\n successors: bb.1\n"
                             " %a:acc, %b:acc = LOAD\n STORE %a, %b\n"
                             "bb.3:\n frequency: 1\n STORE %idle\n"),
                5);
}

Test(joins, the_move_that_reconciles_two_arms_falls_on_the_colder)
{
    expect_cost(SCAN,
                toy_function("bb.0:\n successors: bb.1(frequency 0.1), bb.2(frequency 0.9)\n BR\n"
                             "bb.1:\n frequency: 0.1\n successors: bb.3\n"
                             " $v3 = GET\n %a:vec = COPY $v3\n"
                             "bb.2:\n frequency: 0.9\n successors: bb.3\n"
                             " $v5 = GET\n %b:vec = COPY $v5\n"
                             "bb.3:\n frequency: 1\n %c:vec = PHI %a, bb.1, %b, bb.2\n USE %c\n"),
                0.1 * 0.2);
}

/* Left to itself the scan evicts the constant, which is cheaper. */
Test(advice, after_a_spiller_the_value_that_it_chose_leaves)
{
    const Function *function = toy_function("reserved: +$v2..$v7\n"
                                            "%far:vec = LOAD\n"
                                            "%zero:vec = remat-cheap ZERO\n"
                                            "USE %zero\n"
                                            "%b:vec = LOAD\n"
                                            "USE %b\n"
                                            "USE %zero\n"
                                            "USE %far\n");
    expect_cost(SCAN, function, 0.2);
    expect_cost("linear-scan:spill=furthest-use", function, 5);
}
