#include "explain/vector_length.h"
#include "support/text.h"

static uint32_t changes(TieRule rule, const char *body)
{
    const Function *function = function_of_text(
        arena_printf(test_arena(), "ralab 1\ntarget riscv64\nfunction f {\n%s}\n", body));
    Liveness liveness = liveness_build(function, LANES_APART, test_arena());
    return vector_lengths_shorten(&liveness, rule, test_arena()).changes;
}

Test(vector_length, demand_passes_a_tie_only_if_the_rule_lets_it)
{
    const char *body = "%vl:gpr = LOAD\n%a:vr = vid.ta\n%b:vr = vmadd.ta %a(tied-def 0)\n"
                       "vse.ta %b, %vl\n";
    cr_assert(eq(u32, changes(TIES_BLOCK_DEMAND, body), 2));
    cr_assert(eq(u32, changes(TIES_PASS_DEMAND, body), 1));
}

Test(vector_length, an_undefined_passthru_demands_nothing)
{
    cr_assert(eq(u32,
                 changes(TIES_BLOCK_DEMAND, "%vl:gpr = LOAD\n%a:vr = vid.ta\n"
                                            "%b:vr = vadd.ta undef %a(tied-def 0), %a\n"
                                            "vse.ta %b, %vl\n"),
                 1));
}

Test(vector_length, an_agnostic_tail_that_escapes_still_demands_its_passthru)
{
    cr_assert(eq(u32,
                 changes(TIES_PASS_DEMAND, "%vl:gpr = LOAD\n%a:vr = vid.ta\n"
                                           "%b:vr = vadd.ta %a(tied-def 0), %vl\nRET %b\n"),
                 2));
}

Test(vector_length, two_unrelated_lengths_demand_everything)
{
    cr_assert(eq(u32,
                 changes(TIES_PASS_DEMAND, "%vl1:gpr, %vl2:gpr = LOAD\n%a:vr = vid.ta\n"
                                           "vse.ta %a, %vl1\nvse.ta %a, %vl2\n"),
                 3));
}

Test(vector_length, a_length_that_is_not_yet_known_cannot_be_used)
{
    cr_assert(
        eq(u32, changes(TIES_PASS_DEMAND, "%a:vr = vid.ta\n%vl:gpr = LOAD\nvse.ta %a, %vl\n"), 2));
}

Test(vector_length, demand_flows_round_a_loop)
{
    const char *body = "bb.0:\nsuccessors: bb.1\n%vl:gpr = LOAD\n%a:vr = vid.ta\nvse.ta %a, %vl\n"
                       "bb.1:\nsuccessors: bb.1, bb.2\n"
                       "%sum:vr = PHI %a, bb.0, %next, bb.1\n"
                       "%next:vr = vmacc.ta %sum(tied-def 0)\nBNE bb.1\n"
                       "bb.2:\nvse.ta %next, %vl\n";
    cr_assert(eq(u32, changes(TIES_BLOCK_DEMAND, body), 4));
    cr_assert(eq(u32, changes(TIES_PASS_DEMAND, body), 2));
}
