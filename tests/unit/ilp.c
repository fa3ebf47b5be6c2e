#include "alloc/registry.h"
#include "gen/generate.h"
#include "support/text.h"

#define TOY(rest)                                                                                  \
    "ralab 1\n"                                                                                    \
    "target {\"ralab_target\": 1, \"name\": \"toy\", \"files\": [{\"name\": \"r\", \"lanes\": "    \
    "4}],\n"                                                                                       \
    " \"registers\": [{\"name\": \"r{0}\", \"count\": 4, \"file\": \"r\", \"width\": 8},\n"        \
    "  {\"name\": \"p{0}\", \"count\": 2, \"file\": \"r\", \"width\": 8, \"lanes\": 2, \"step\": " \
    "2}],\n"                                                                                       \
    " \"classes\": [{\"name\": \"r\", \"members\": [\"r0..r3\"]},\n"                               \
    "  {\"name\": \"pair\", \"members\": [\"p0..p1\"],\n"                                          \
    "   \"subregisters\": [{\"name\": \"sub{0}\", \"count\": 2, \"class\": \"r\"}]}],\n"           \
    " \"callee_saved\": [\"r3\"], \"clobbers\": [{\"name\": \"call\", \"keeps\": [\"r3\"]}]}\n"    \
    "function f {\n" rest "}\n"

static Score optimum(const char *text, double cost)
{
    Trial trial = allocate_text("ilp", text);
    cr_assert(epsilon_eq(dbl, trial.score.cost, cost, 1e-9));
    cr_assert(trial.outcome.optimal, "the bound is only %g", trial.outcome.lower_bound);
    cr_assert(epsilon_eq(dbl, trial.outcome.lower_bound, cost, 1e-9));
    cr_assert(zero(ptr, (void *)trial.outcome.fallback));
    return trial.score;
}

Test(ilp, each_tie_on_a_live_value_costs_a_copy)
{
    optimum(TOY("%a:r = LOAD\n"
                "%b:r = INC %a(tied-def 0)\n"
                "STORE %b\n"
                "%c:r = INC %a(tied-def 0)\n"
                "STORE %c\n"
                "STORE %a\n"),
            0.4);
}

Test(ilp, a_value_in_both_lanes_of_a_pair_costs_a_copy)
{
    optimum(TOY("%a:r = LOAD\n"
                "%p:pair = REG_SEQUENCE %a, sub0, %a, sub1\n"
                "STORE %p\n"),
            0.2);
}

Test(ilp, a_value_in_two_positions_of_aligned_pairs_costs_a_copy)
{
    optimum(TOY("%p:pair = LOAD\n"
                "%b:r = LOAD\n"
                "%q:pair = REG_SEQUENCE %p.sub1, sub0, %b, sub1\n"
                "STORE %q\n"),
            0.2);
}

Test(ilp, swapping_two_arguments_takes_three_moves)
{
    optimum(TOY("liveins: $r0, $r1\n"
                "%a:r = COPY $r0\n"
                "%b:r = COPY $r1\n"
                "$r0 = COPY %b\n"
                "$r1 = COPY %a\n"
                "RET $r0, $r1\n"),
            0.6);
}

Test(ilp, a_swap_with_the_only_callee_saved_register_takes_three_moves)
{
    optimum(TOY("liveins: $r0\n"
                "%a:r = COPY $r0\n"
                "$r0 = CALL clobber(call)\n"
                "%b:r = COPY $r0\n"
                "$r0 = COPY %a\n"
                "CALL $r0, clobber(call)\n"
                "STORE %b\n"),
            5.8);
}

Test(ilp, an_early_clobber_cannot_take_its_sources_register)
{
    optimum(TOY("liveins: $r0\n"
                "early-clobber %r:r = NEG $r0\n"
                "$r0 = COPY %r\n"
                "RET $r0\n"),
            0.2);
}

#define COUNTING_LOOP(increment)                                                                   \
    TOY("bb.0:\n successors: bb.1\n"                                                               \
        " %start:r = LOAD\n"                                                                       \
        "bb.1:\n frequency: 10\n successors: bb.1(frequency 9), bb.2(frequency 1)\n"               \
        " %i:r = PHI %start, bb.0, %next, bb.1\n"                                                  \
        " %next:r = " increment " %i\n"                                                            \
        " BRANCH %i\n"                                                                             \
        "bb.2:\n frequency: 1\n RET\n")

Test(ilp, a_counter_that_outlives_its_increment_costs_a_move_on_the_back_edge)
{
    optimum(COUNTING_LOOP("INC"), 1.8);
}

Test(ilp, unless_the_increment_can_be_repeated_there_instead)
{
    cr_assert(eq(u32, optimum(COUNTING_LOOP("remat-cheap INC"), 0).remats, 1));
}

Test(ilp, a_cold_reload_beats_a_callee_saved_register)
{
    Score score = optimum(TOY("bb.0:\n successors: bb.1(frequency 0.25), bb.2(frequency 0.75)\n"
                              " %a:r = LOAD\n CALL clobber(call)\n BRANCH\n"
                              "bb.1:\n frequency: 0.25\n STORE %a\n"
                              "bb.2:\n frequency: 0.75\n RET\n"),
                          2);
    cr_assert(zero(u32, score.callee_saved));
}

Test(ilp, a_move_after_an_early_exit_keeps_the_prologue_cold)
{
    Score score =
        optimum(TOY("bb.0:\n successors: bb.1(frequency 0.25), bb.2(frequency 0.75)\n"
                    " %a:r = LOAD\n BRANCH\n"
                    "bb.1:\n frequency: 0.25\n needs-frame CALL clobber(call)\n STORE %a\n"
                    " needs-frame CALL clobber(call)\n STORE %a\n"
                    "bb.2:\n frequency: 1\n RET\n"),
                0.25 * (0.2 + 1 + 4));
    cr_assert(eq(u32, score.callee_saved, 1));
    cr_assert(eq(u32, score.copies, 1));
}

Test(ilp, a_chain_of_repeats_beats_a_reload)
{
    optimum(TOY("%high:r = remat-cheap LUI\n"
                "%address:r = remat-cheap ADDI %high\n"
                "STORE %address\n"
                "CALL clobber(call)\n"
                "STORE %address\n"),
            0.4);
}

Test(ilp, only_one_lane_of_a_pair_is_spilled)
{
    Score score = optimum(TOY("callee-saved: none\n"
                              "%p:pair = LOAD\n"
                              "%a:r = LOAD\n%b:r = LOAD\n%c:r = LOAD\n"
                              "STORE %a, %b, %c\n"
                              "STORE %p\n"),
                          5);
    cr_assert(eq(u32, score.reloads, 1));
}

Test(ilp, merges_that_are_never_defined_together_share_a_lane)
{
    optimum(TOY("reserved: +$r1..$r3\n"
                "bb.0:\n successors: bb.1, bb.2\n %none:r = IMPLICIT_DEF\n BRANCH\n"
                "bb.1:\n successors: bb.3\n %a:r = LOAD\n"
                "bb.2:\n successors: bb.3\n %b:r = LOAD\n"
                "bb.3:\n"
                " %then:r = PHI %a, bb.1, %none, bb.2\n"
                " %else:r = PHI %none, bb.1, %b, bb.2\n"
                " STORE %then\n STORE %else\n"),
            0);
}

Test(ilp, a_use_fixed_in_a_callee_saved_register_pays_for_it)
{
    optimum(TOY("liveins: $r0\n$r3 = COPY $r0\nRET $r3\n"), 5.2);
}

Test(ilp, keeping_an_accumulator_that_is_overwritten_takes_seven_instructions)
{
    Score score = optimum("ralab 1\ntarget ppc64le\nfunction f {\n"
                          "primed %a:accrc = XVF32GER\n"
                          "primed %b:accrc = XVF32GERPP primed %a(tied-def 0)\n"
                          "USE primed %a, primed %b\n}\n",
                          1.4);
    cr_assert(eq(u32, score.copies, 4));
    cr_assert(eq(u32, score.primings, 3));
}

Test(ilp, an_accumulator_is_stored_after_its_use_if_that_saves_priming_it)
{
    Score score = optimum(
        "ralab 1\n"
        "target {\"ralab_target\": 1, \"name\": \"one\", \"files\": [{\"name\": \"r\", \"lanes\": "
        "2}],\n"
        " \"registers\": [{\"name\": \"r{0}\", \"count\": 2, \"file\": \"r\", \"width\": 8},\n"
        "  {\"name\": \"a\", \"file\": \"r\", \"width\": 8, \"lanes\": 2}],\n"
        " \"classes\": [{\"name\": \"acc\", \"members\": [\"a\"]}]}\n"
        "function f {\nprimed %a:acc = LOAD\nprimed %b:acc = LOAD\n"
        "OP primed %b\nSTORE primed %a\nSTORE primed %b\n}\n",
        20.8);
    cr_assert(eq(u32, score.primings, 4));
}

Test(ilp, a_tie_goes_to_the_source_that_dies)
{
    optimum(TOY("liveins: $r0, $r1\n"
                "%sum:r = ADD $r0(tied-def 0), $r1\n"
                "  | ADD _, _, _(tied-def 0)\n"
                "RET %sum, $r0\n"),
            0);
}

Test(ilp, a_dear_form_is_taken_only_if_a_copy_costs_more)
{
#define BOTH_SOURCES_LIVE_ON(moves)                                                                \
    TOY("%a:pair = LOAD\n"                                                                         \
        "%b:pair = NEG %a(tied-def 0)\n"                                                           \
        "  | NEG3 _, _ moves " moves "\n"                                                          \
        "STORE %a, %b\n")
    cr_assert(eq(u32, optimum(BOTH_SOURCES_LIVE_ON("1"), 5.2).copies, 1));
    cr_assert(eq(u32, optimum(BOTH_SOURCES_LIVE_ON("3"), 5.4).copies, 2));
}

Test(ilp, an_operand_in_memory_needs_no_register)
{
    Score score = optimum(TOY("reserved: +$r1..$r3\n"
                              "%a:r = LOAD\n%b:r = LOAD\n"
                              "%sum:r = ADD %b(tied-def 0), or-memory %a\n"
                              "STORE %sum\n"),
                          5);
    cr_assert(eq(u32, score.reloads, 1));
}

Test(ilp, a_counter_can_stay_in_its_slot)
{
    optimum(TOY("reserved: +$r1..$r3\n"
                "%count:r = LOAD\n%busy:r = LOAD\n"
                "or-memory %next:r = INC or-memory %count(tied-def 0)\n"
                "STORE %busy\nSTORE %next\n"),
            1 + (4 + 1) + 4);
}

Test(ilp, an_early_clobber_in_memory_frees_a_lane_for_the_uses)
{
    optimum(TOY("reserved: +$r1..$r3\n"
                "%a:r = LOAD\n"
                "early-clobber or-memory %b:r = NEG %a\n"
                "STORE %b\n"),
            1 + 4);
}

Test(ilp, a_value_beside_three_that_live_together_needs_three_lanes)
{
    optimum("ralab 1\ntarget gfx900\nfunction f {\n"
            "%y:vgpr_32 = LOAD\n%a:vgpr_32 = LOAD\n%b:vgpr_32 = LOAD\n%c:vgpr_32 = LOAD\n"
            "%p:vreg_64 = REG_SEQUENCE %a, sub0, %y, sub1\nSTORE %p\n"
            "%q:vreg_64 = REG_SEQUENCE %b, sub0, %y, sub1\nSTORE %q\n"
            "%r:vreg_64 = REG_SEQUENCE %c, sub0, %y, sub1\nSTORE %r\n"
            "STORE %a, %b, %c\n}\n",
            0.4);
}

Test(ilp, no_order_of_repeats_fills_a_pair_from_two_others)
{
    optimum(TOY("callee-saved: none\n"
                "%p:pair = remat-cheap ONES\n%q:pair = remat-cheap ZEROS\n"
                "%mixed:pair = REG_SEQUENCE %p.sub1, sub0, %q.sub1, sub1\n"
                "%sum:r = remat-cheap ADD %mixed\n"
                "STORE %sum\n"),
            0.2);
}

Test(ilp, a_chain_cannot_be_repeated_without_its_root)
{
    optimum(TOY("callee-saved: none\nreserved: +$r3\n"
                "%root:r = LOAD\n%a:r = remat-cheap INC %root\n%b:r = remat-cheap INC %a\n"
                "CALL clobber(call)\nSTORE %b\n"),
            5);
}

Test(ilp, a_repeat_needs_its_tuple_as_the_original_does)
{
    optimum(TOY("callee-saved: none\n"
                "%p:pair = LOAD\n%b:r = LOAD\n"
                "%q:pair = REG_SEQUENCE %p.sub1, sub0, %b, sub1\n"
                "%product:r = remat-dear MUL %q\n"
                "STORE %product\n"),
            0.2);
}

Test(ilp, a_tuple_cannot_grow_into_the_lane_of_another_argument)
{
    optimum(TOY("callee-saved: none\nliveins: $r0, $r1\n"
                "%low:r = COPY $r0\n%other:r = COPY $r1\n%high:r = LOAD\n"
                "%p:pair = REG_SEQUENCE %low, sub0, %high, sub1\n"
                "STORE %p, %other\n"),
            0.2);
}

Test(ilp, an_instruction_that_only_feeds_a_merge_earns_no_credit)
{
    optimum(TOY("bb.0:\n successors: bb.1, bb.2\n %none:r = IMPLICIT_DEF\n BRANCH\n"
                "bb.1:\n successors: bb.2\n %x:r = remat-dear SQRT\n"
                "bb.2:\n %maybe:r = PHI %none, bb.0, %x, bb.1\n STORE %maybe\n"
                " %one:r = remat-cheap LI\n STORE %one\n CALL clobber(call)\n STORE %one\n"),
            0.2);
}

Test(ilp, a_vector_with_only_its_low_half_defined_survives_in_a_callee_saved_half)
{
    Score score =
        optimum("ralab 1\ntarget aarch64\nfunction f {\n"
                "bb.0:\n successors: bb.1\n %d:fpr64 = LDRDui\n"
                " undef %q.dsub:fpr128 = COPY %d\n"
                "bb.1:\n frequency: 10\n successors: bb.1(frequency 9), bb.2(frequency 1)\n"
                " BL clobber(csr_aarch64_aapcs)\n STRQui %q\n B\n"
                "bb.2:\n frequency: 1\n RET\n}\n",
                5);
    cr_assert(eq(u32, score.callee_saved, 1));
}

Test(ilp, but_one_that_is_defined_whole_is_reloaded_for_a_wide_use)
{
    Score score = optimum("ralab 1\ntarget aarch64\nfunction f {\n"
                          "%q:fpr128 = LDRQui\n BL clobber(csr_aarch64_aapcs)\n"
                          "STRQui %q\n STRDui %q.dsub\n RET\n}\n",
                          5);
    cr_assert(zero(u32, score.callee_saved));
}

Test(ilp, too_many_operands_are_infeasible)
{
    Trial trial = attempt_function(
        "ilp",
        function_of_text(TOY("%p:pair = LOAD\n%q:pair = LOAD\n%a:r = LOAD\nSTORE %p, %q, %a\n")));
    cr_assert(eq(int, trial.outcome.status, OUTCOME_INFEASIBLE));
}

static const Function *crowded_function(uint32_t size)
{
    Recipe recipe = recipe_for(SHAPE_MANY_BLOCKS);
    recipe_set(&recipe, KNOB_SIZE, size);
    recipe_set(&recipe, KNOB_PRESSURE, 40);
    Generated *made = arena_array(test_arena(), Generated, 1);
    *made = generate_function(
        function_of_text("ralab 1\ntarget riscv64\nfunction f {\nRET\n}\n")->target, &recipe, 1,
        test_arena(), test_scratch());
    return &made->function;
}

static Outcome run_within(const Function *function, double seconds, uint32_t cores)
{
    Allocator ilp;
    Diagnostic diagnostic;
    cr_assert(
        builtin_allocator_find(cores > 1 ? "ilp" : "ilp-cpu", test_arena(), &ilp, &diagnostic));
    AllocatorOptions options = {
        .weights = weights_default(), .time_limit = seconds, .cores = cores};
    Outcome outcome = allocator_run(&ilp, function, &options, test_arena(), test_scratch());
    cr_assert(eq(int, outcome.status, OUTCOME_ALLOCATED));
    cr_assert(zero(
        u32, check_allocation(function, &outcome.allocation, test_arena(), test_scratch()).count));
    return outcome;
}

Test(ilp, without_time_it_says_that_the_result_is_greedys_and_unproven)
{
    Outcome outcome = run_within(crowded_function(300), 0, 1);
    cr_assert(not(outcome.optimal));
    cr_assert(eq(str, (char *)outcome.fallback, "greedy"));
    cr_assert(strstr(outcome.message, "nothing was proved") != NULL);
}

Test(ilp, a_large_function_improves_through_windows)
{
    const Function *function = crowded_function(3000);
    Outcome outcome = run_within(function, 2, 1);
    Weights weights = weights_default();
    double cost = cost_of_allocation(function, &outcome.allocation, &weights, test_scratch()).cost;
    cr_assert(lt(dbl, cost, allocate_function("greedy", function).score.cost));
    cr_assert(lt(dbl, outcome.lower_bound, cost));
    cr_assert(zero(ptr, (void *)outcome.fallback));
}

Test(ilp, threads_agree_on_one_legal_allocation_and_one_bound)
{
    const Function *function = crowded_function(400);
    Outcome outcome = run_within(function, 1, 4);
    Weights weights = weights_default();
    double cost = cost_of_allocation(function, &outcome.allocation, &weights, test_scratch()).cost;
    cr_assert(le(dbl, cost, allocate_function("greedy", function).score.cost));
    cr_assert(le(dbl, outcome.lower_bound, cost));
    bool crashed = outcome.message && strstr(outcome.message, "solver");
    cr_assert(not(crashed), "%s", outcome.message);
}
