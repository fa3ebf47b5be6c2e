/* The spill stages by themselves. The toy target has eight vector lanes, and a call keeps none. */
#include "alloc/spill/spill.h"
#include "support/view.h"

static bool is_in_register_at(const FileView *view, const Residency *residency,
                              const char *definition, const char *opcode)
{
    Point point = write_point(step_named(view, opcode));
    IntervalSpan ranges = residency_of(residency, view->liveness, value_named(view, definition, 0));
    for (const Interval *range = ranges.first; range < ranges.end; range++)
        if (range->from <= point && point < range->to)
            return true;
    return false;
}

/* Two single lanes and a pair wait while PEAK takes five lanes, which is one too many. */
static FileView *crowded(const char *define_near, const char *rest)
{
    return view_of(toy_function(arena_printf(
                       test_arena(),
                       "bb.0:\n successors: bb.1\n %s\n %%far:vec = FAR\n %%p:pair = PAIR\n"
                       " %%a:acc, %%b:vec = PEAK\n SINK %%a, %%b, %%p\n%s",
                       define_near, rest)),
                   "vec");
}

static const char NEAR[] = "%near:vec = NEAR";
static const char STRAIGHT[] = "bb.1:\n FIRST %near\n SECOND %far\n RET\n";

static void expect_victim(const SpillStage *spiller, FileView *view, const char *victim,
                          const char *kept)
{
    Residency residency = spiller->run(view);
    cr_expect(not(is_in_register_at(view, &residency, victim, "PEAK")), "%s", spiller->stage.name);
    cr_expect(is_in_register_at(view, &residency, kept, "PEAK"), "%s", spiller->stage.name);
    cr_expect(is_in_register_at(view, &residency, victim, victim),
              "a result is born in a register");
}

Test(spill, the_furthest_next_use_leaves)
{
    expect_victim(&FURTHEST_USE_SPILLER, crowded(NEAR, STRAIGHT), "FAR", "NEAR");
}

Test(spill, only_prices_prefer_a_constant)
{
    const char *constant = "%near:vec = remat-cheap NEAR";
    expect_victim(&MIN_CUT_SPILLER, crowded(constant, STRAIGHT), "NEAR", "FAR");
    expect_victim(&FURTHEST_USE_SPILLER, crowded(constant, STRAIGHT), "FAR", "NEAR");
}

Test(spill, only_prices_prefer_a_value_that_is_seldom_used)
{
    const char *rare = "bb.1:\n successors: bb.2(frequency 0.01), bb.3(frequency 0.99)\n BR\n"
                       "bb.2:\n frequency: 0.01\n successors: bb.3\n FIRST %near\n"
                       "bb.3:\n frequency: 1\n NOP\n NOP\n NOP\n NOP\n SECOND %far\n RET\n";
    expect_victim(&MIN_CUT_SPILLER, crowded(NEAR, rare), "NEAR", "FAR");
    expect_victim(&FURTHEST_USE_SPILLER, crowded(NEAR, rare), "FAR", "NEAR");
}

Test(spill, a_reload_comes_after_the_loop_that_ignores_its_value)
{
    const SpillStage *spillers[] = {&MIN_CUT_SPILLER, &FURTHEST_USE_SPILLER};
    for (uint32_t s = 0; s < 2; s++) {
        FileView *view =
            view_of(toy_function("bb.0:\n successors: bb.1\n %v:vec = DEF\n"
                                 "bb.1:\n successors: bb.2\n HEAD\n"
                                 "bb.2:\n successors: bb.1, bb.3\n CALL clobber(call)\n LOOP\n"
                                 "bb.3:\n USE %v\n RET\n"),
                    "vec");
        Residency residency = spillers[s]->run(view);
        cr_expect(not(is_in_register_at(view, &residency, "DEF", "HEAD")));
        cr_expect(not(is_in_register_at(view, &residency, "DEF", "LOOP")));
    }
}

Test(spill, nothing_leaves_where_all_fits_or_none_is_asked)
{
    FileView *roomy = view_of(toy_function(" %v:vec = DEF\n OP\n USE %v\n RET\n"), "vec");
    Residency residency = MIN_CUT_SPILLER.run(roomy);
    cr_expect(is_in_register_at(roomy, &residency, "DEF", "OP"));
    FileView *view = crowded(NEAR, STRAIGHT);
    residency = NO_SPILLER.run(view);
    cr_expect(is_in_register_at(view, &residency, "FAR", "PEAK"));
}

static uint32_t saved_lanes_for_a_call(double frequency)
{
    FileView *view =
        view_of(toy_function(arena_printf(
                    test_arena(),
                    "bb.0:\n successors: bb.1(frequency %g), bb.2\n %%v:gpr = DEF\n BR\n"
                    "bb.1:\n frequency: %g\n successors: bb.2\n CALL clobber(call)\n"
                    "bb.2:\n USE %%v\n RET\n",
                    frequency, frequency)),
                "gpr");
    view->save_price = 5;
    return MIN_CUT_SPILLER.run(view).saved_lanes;
}

Test(spill, a_callee_saved_register_is_opened_only_where_it_pays)
{
    cr_expect(eq(u32, saved_lanes_for_a_call(0.1), 0));
    cr_expect(eq(u32, saved_lanes_for_a_call(10), 1));
}

static const char OFFSET_FROM_BASE[] = "bb.0:\n successors: bb.1\n %far:vec = FAR\n"
                                       " %base:vec = BASE\n %near:vec = remat-cheap NEAR %base\n"
                                       " %a:acc, %p:pair = PEAK\n SINK %a, %p\n";

Test(spill, a_value_whose_input_outlives_it_is_repeated)
{
    const Function *function = toy_function(arena_printf(
        test_arena(), "%sbb.1:\n FIRST %%near\n SECOND %%far, %%base\n RET\n", OFFSET_FROM_BASE));
    cr_assert(eq(u32, allocate_function("greedy:no-unhoist", function).score.reloads, 0));
    cr_assert(
        eq(u32, allocate_function("greedy:no-unhoist:derived-share=1", function).score.reloads, 1));
}

Test(spill, it_is_also_repeated_on_the_edge_into_a_merge)
{
    const Function *function = toy_function(
        arena_printf(test_arena(),
                     "%sbb.1:\n frequency: 10\n successors: bb.1(frequency 9), bb.2(frequency 1)\n"
                     " %%near = NEXT %%near, %%base, %%far\n BR\nbb.2:\n frequency: 1\n RET\n",
                     OFFSET_FROM_BASE));
    cr_assert(eq(u32, allocate_function("greedy", function).score.reloads, 0));
}

Test(spill, a_chain_is_repeated_in_one_register_after_a_call)
{
    const Function *function =
        toy_function("%high:vec = remat-cheap LUI\n%address:vec = remat-cheap ADDI %high\n"
                     "CALL clobber(call)\nSTORE %address\n");
    expect_cost("greedy", function, 0);
}

Test(spill, a_chain_that_needs_two_missing_inputs_is_spilled)
{
    const Function *function = toy_function(
        "%a:vec = remat-cheap ONE\n%b:vec = remat-cheap TWO\n%sum:vec = remat-cheap ADD %a, %b\n"
        "CALL clobber(call)\nSTORE %sum\n");
    expect_cost("greedy:no-on-demand", function, 5);
    expect_cost("greedy", function, 0);
}

Test(spill, a_register_that_the_frame_saves_holds_a_value_for_nothing)
{
    const char *body = "bb.0:\n successors: bb.1(frequency 0.1), bb.2\n %v:gpr = DEF\n"
                       " needs-frame BR\n"
                       "bb.1:\n frequency: 0.1\n successors: bb.2\n CALL clobber(call)\n"
                       "bb.2:\n USE %v\n RET\n";
    const Function *function =
        toy_function(arena_printf(test_arena(), "frame-saved: +$r5\n%s", body));
    cr_assert(zero(u32, allocate_function("greedy", function).score.reloads));
    cr_assert(eq(u32, allocate_function("greedy", toy_function(body)).score.reloads, 1));
}

Test(spill, the_copy_for_a_tie_needs_a_lane_while_the_other_inputs_live)
{
    const Function *function =
        toy_function("bb.0:\n %c:vec = remat-cheap CONSTANT\n %a:acc = LOAD\n %p:pair = LOAD\n"
                     " %kept:vec = LOAD\n %sum:vec = ADD %kept(tied-def 0), %p\n"
                     " USE %sum, %kept, %a\n USE %c\n RET\n");
    cr_assert(eq(u32, allocate_function("greedy", function).score.reloads, 0));
}

/* Taken for idle in the outer loop, %start would seem to cost one reload, and cost ten. */
Test(spill, a_loop_does_not_ignore_a_value_that_starts_an_inner_one)
{
    const Function *function = toy_function(
        "bb.0:\n successors: bb.1\n %start:vec = LOAD\n %idle:pair = LOAD\n"
        "bb.1:\n frequency: 10\n successors: bb.2\n %a:acc, %p:pair = PEAK\n SINK %a, %p\n"
        " %i:vec = COPY %start\n"
        "bb.2:\n frequency: 20\n successors: bb.2(frequency 10), bb.3(frequency 10)\n"
        " %i = NEXT %i\n BR\n"
        "bb.3:\n frequency: 10\n successors: bb.1(frequency 9), bb.4(frequency 1)\n BR\n"
        "bb.4:\n frequency: 1\n USE %idle\n RET\n");
    expect_cost("greedy", function, 10 + 10 * 0.2);
}
