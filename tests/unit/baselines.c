/* graph-colouring and ssa. The checker runs on every allocation. */
#include "gen/generate.h"
#include "support/inspect.h"

static void both_cost(const char *body, double cost)
{
    expect_cost("graph-colouring", toy_function(body), cost);
    expect_cost("ssa", toy_function(body), cost);
}

Test(baselines, values_are_made_where_a_fixed_operand_wants_them)
{
    both_cost("%a:gpr = LOAD\n%b:gpr = LOAD\n$r1 = COPY %a\n$r0 = COPY %b\nRET $r0, $r1\n", 0);
}

Test(baselines, a_loop_keeps_its_variable_in_one_register)
{
    both_cost("bb.0:\n  successors: bb.1\n  %start:gpr = LOAD\n"
              "bb.1:\n  successors: bb.1, bb.2\n  %i:gpr = PHI %start, bb.0, %next, bb.1\n"
              "  %t:gpr = LOAD %i\n  %next:gpr = ADD %i, %t\n  BRANCH\n"
              "bb.2:\n  RET %next\n",
              0);
}

Test(baselines, tuples_that_share_a_value_have_room_for_one_copy_of_it)
{
    both_cost("%y:vec = LOAD\n%a:vec = LOAD\n%b:vec = LOAD\n%c:vec = LOAD\n"
              "%p:pair = REG_SEQUENCE %a, sub0, %y, sub1\nUSE %p\n"
              "%q:pair = REG_SEQUENCE %b, sub0, %y, sub1\nUSE %q\n"
              "USE %a, %b, %c, %y\n",
              0.2);
}

/* Two registers, and a loop that needs both. */
static const char COLD[] = "reserved: +$r2..$r6\n"
                           "bb.0:\n  successors: bb.1\n  %cold:gpr = LOAD\n  %hot:gpr = LOAD\n"
                           "bb.1:\n  successors: bb.1, bb.2\n"
                           "  %t:gpr = LOAD\n  USE %t, %hot\n  BRANCH\n"
                           "bb.2:\n  USE %cold\n  CALL clobber(call)\n  RET\n";

Test(graph_colouring, it_spills_the_node_that_is_cheapest_for_its_degree)
{
    expect_cost("graph-colouring", toy_function(COLD), 5);
}

Test(graph_colouring, it_spills_everywhere_while_ssa_spills_only_where_the_pressure_is)
{
    const Function *function = toy_function("reserved: +$r2..$r6\n"
                                            "bb.0:\n  successors: bb.1\n  %a:gpr = LOAD\n"
                                            "  %b:gpr, %c:gpr = LOAD\n  USE %b, %c\n"
                                            "bb.1:\n  successors: bb.1, bb.2\n  USE %a\n  BRANCH\n"
                                            "bb.2:\n  RET\n");
    expect_cost("ssa", function, 1 + 4);
    expect_cost("graph-colouring:spill=min-cut", function, 1 + 4);
    expect_cost("graph-colouring", function, 1 + 8 * 4);
}

Test(graph_colouring, a_callee_saved_register_is_taken_only_if_it_pays)
{
    const char *body = "bb.0:\n  successors: bb.1, bb.2\n  %%a:gpr = LOAD\n  BRANCH\n"
                       "bb.1:\n  frequency: %s\n  successors: bb.2\n"
                       "  needs-frame CALL clobber(call)\n  USE %%a\n"
                       "bb.2:\n  frequency: 1\n  needs-frame RET\n";
    Trial rare =
        allocate_function("graph-colouring", toy_function(arena_printf(test_arena(), body, "0.1")));
    Trial often =
        allocate_function("graph-colouring", toy_function(arena_printf(test_arena(), body, "1")));
    cr_expect(eq(u32, rare.score.callee_saved, 0));
    cr_expect(eq(u32, often.score.callee_saved, 1));
}

Test(ssa, a_function_whose_pressure_just_fits_needs_no_spill)
{
    /* Each value overlaps the next two, so all three registers are always taken. */
    const char *body = "reserved: +$r3..$r6\n%v0:gpr = LOAD\n%v1:gpr = LOAD\n%v2:gpr = LOAD\n";
    for (int n = 3; n < 40; n++)
        body = arena_printf(test_arena(), "%s%%v%d:gpr = OP %%v%d\n", body, n, n - 3);
    body = arena_printf(test_arena(), "%sRET %%v37, %%v38, %%v39\n", body);
    expect_cost("ssa:spill=none", toy_function(body), 0);
}

Test(baselines, a_merge_that_no_colouring_can_join_costs_one_move)
{
    both_cost("reserved: +$r2..$r6\n"
              "bb.0:\n  successors: bb.1, bb.2\n  %x:gpr = X\n  BRANCH\n"
              "bb.1:\n  successors: bb.3\n  %a:gpr = A\n  USE %x\n"
              "bb.2:\n  successors: bb.3\n  %y:gpr = Y\n  USE %x\n  %b:gpr = B\n  USE %y\n"
              "bb.3:\n  %m:gpr = PHI %a, bb.1, %b, bb.2\n  RET %m\n",
              0.5 * 0.2);
}

Test(baselines, every_spiller_and_coalescer_serves_both_assigners)
{
    static const char *const ASSIGNERS[] = {"simplify-select", "simplify-select:thin-above=0",
                                            "dominance-order"};
    static const char *const SPILLERS[] = {"min-cut", "furthest-use", "none"};
    static const char *const COALESCERS[] = {"conservative", "dearest-link", "none"};
    Recipe recipe = recipe_for(SHAPE_RANDOM);
    recipe_set(&recipe, KNOB_INFEASIBLE, 5);
    Arena *arena = test_arena();
    for (uint64_t seed = 0; seed < 27 * 80; seed++) {
        ArenaMark mark = arena_mark(arena);
        const char *name =
            arena_printf(arena, "ssa:assign=%s:spill=%s:coalesce=%s", ASSIGNERS[seed % 3],
                         SPILLERS[seed / 3 % 3], COALESCERS[seed / 9 % 3]);
        Generated made = generate_function(generate_target(seed, false, arena), &recipe, seed,
                                           arena, test_scratch());
        Outcome outcome = attempt_function(name, &made.function).outcome;
        cr_assert(eq(int, outcome.status, made.feasible ? OUTCOME_ALLOCATED : OUTCOME_INFEASIBLE),
                  "%s on %s: %s", name, made.function.name, outcome.message);
        cr_assert(outcome.fallback == NULL);
        arena_rewind(arena, mark);
    }
}
