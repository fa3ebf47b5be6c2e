/* Forms and operands in memory: their text, their check, their price, and the choice among them. */
#include "ir/forms.h"
#include "gen/generate.h"
#include "support/inspect.h"
#include "support/toy.h"

static const char *const HEURISTICS[] = {"greedy", "linear-scan", "graph-colouring", "ssa"};

#define for_each_heuristic(name)                                                                   \
    for (const char *const *name = HEURISTICS; (name) < HEURISTICS + 4; (name)++)

#define COMMUTED "\n | ADD _, _, _(tied-def 0)\n"
#define WITH_MEMORY "\n | ADD _, or-memory _, _(tied-def 0)\n"

static const char *opcode_taken(const Trial *trial, const char *written)
{
    const Function *function = trial->function;
    uint32_t i = 0;
    while (strcmp(function->instructions.items[i].opcode, written) != 0)
        i++;
    return form_opcode(function, &function->instructions.items[i],
                       allocation_form(&trial->outcome.allocation, i));
}

static const char *first_violation(const char *body)
{
    ModuleEntry entry = toy_allocated(body);
    Violations found =
        check_allocation(&entry.function, entry.allocation, test_arena(), test_scratch());
    return found.count ? violation_kind_name(found.items->kind) : "none";
}

static Score score_of(const char *body)
{
    ModuleEntry entry = toy_allocated(body);
    Weights weights = weights_default();
    return cost_of_allocation(&entry.function, entry.allocation, &weights, test_scratch());
}

#define TWO_LOADS "%a:gpr@$r0 = LOAD\n %b:gpr@$r1 = LOAD\n"

Test(check, holds_an_instruction_to_the_form_that_it_takes)
{
    cr_assert_str_eq(first_violation(TWO_LOADS "%c:gpr@$r1 = ADD %a@$r0(tied-def 0), %b@$r1\n"
                                               "|> ADD _, _, _(tied-def 0)\n"),
                     "none");
    cr_assert_str_eq(
        first_violation(TWO_LOADS "%c:gpr@$r1 = ADD %a@$r0(tied-def 0), %b@$r1" COMMUTED), "tie");
    cr_assert_str_eq(first_violation(TWO_LOADS "%c:gpr@$r2 = ADD %a@$r0, %b@$r1\n"
                                               "|> ADD _(class first), _, _\n"),
                     "class");
}

Test(check, follows_values_through_operands_in_memory)
{
    cr_assert_str_eq(first_violation(TWO_LOADS "+ spill slot.0 <- $r1\n USE or-memory %b@slot.0\n"),
                     "none");
    cr_assert_str_eq(first_violation(TWO_LOADS "+ spill slot.0 <- $r0\n USE or-memory %b@slot.0\n"),
                     "wrong-value");
    cr_assert_str_eq(first_violation(TWO_LOADS "+ spill slot.0 <- $r1\n USE %b@slot.0\n"),
                     "malformed");
}

Test(check, a_result_in_memory_has_only_its_own_width)
{
    cr_assert_str_eq(first_violation("or-memory %a:gpr@slot.0(class word) = LOAD\n"
                                     "+ reload $r0 <- slot.0\n USE %a@$r0\n"),
                     "wrong-value");
}

Test(cost, a_form_pays_what_it_takes_beyond_the_cheapest)
{
    const char *prefixed = TWO_LOADS "%c:gpr@$r0 = FMLA %a@$r0, %b@$r1\n"
                                     "| FMLA _, _(tied-def 0), _ moves -1\n";
    cr_assert(ieee_ulp_eq(dbl, score_of(prefixed).cost, 0.2, 4));
    cr_assert(eq(u32, score_of(prefixed).copies, 1));
    Score folded = score_of(TWO_LOADS "+ spill slot.0 <- $r1\n USE or-memory %b@slot.0\n");
    cr_assert(eq(dbl, folded.cost, 5));
    cr_assert(eq(u32, folded.reloads, 1));
}

Test(choice, ties_the_source_that_dies)
{
    const Function *function =
        toy_function("%a:gpr = LOAD\n %b:gpr = LOAD\n"
                     "%c:gpr = ADD %a(tied-def 0), %b" COMMUTED "USE %a, %c\n");
    for_each_heuristic(name) expect_cost(*name, function, 0);
    expect_cost("greedy:no-forms", function, 0.2);
}

Test(choice, keeps_an_accumulator_in_its_register_through_a_chain_of_ties)
{
    const Function *function =
        toy_function("entry:\n successors: loop\n %start:gpr = LOAD\n"
                     "loop:\n successors: loop, done\n %sum:gpr = PHI %start, entry, %next, loop\n"
                     "%x:gpr = LOAD\n %y:gpr = LOAD\n"
                     "%t:gpr = ADD %x(tied-def 0), %sum" COMMUTED
                     "%next:gpr = ADD %y(tied-def 0), %t" COMMUTED "BRANCH loop\n"
                     "done:\n USE %next\n");
    for_each_heuristic(name) expect_cost(*name, function, 0);
    cr_assert(gt(dbl, allocate_function("greedy:no-forms", function).score.cost, 1));
}

Test(choice, drops_a_tie_between_two_fixed_registers)
{
    const Function *function =
        toy_function("liveins: $r1, $r2\n %a:gpr = COPY $r1\n %b:gpr = COPY $r2\n"
                     "%c:gpr = ADD %a(tied-def 0), %b\n | LEA _, _, _ bytes 1\n"
                     "$r0 = COPY %c\n RET $r0\n");
    for_each_heuristic(name)
    {
        Trial trial = expect_cost(*name, function, 0);
        cr_assert_str_eq(opcode_taken(&trial, "ADD"), "LEA");
    }
}

Test(choice, takes_the_shorter_form_where_it_is_free)
{
    Trial trial = expect_cost("greedy",
                              toy_function("%a:gpr = LOAD\n %b:gpr = LOAD\n %c:gpr = FMA %a, %b\n"
                                           "| FMAC _, _, _(tied-def 0) bytes -4\n USE %c\n"),
                              0);
    cr_assert_str_eq(opcode_taken(&trial, "FMA"), "FMAC");
}

Test(rescue, a_stack_map_may_have_more_operands_than_there_are_registers)
{
    const Function *function = toy_function("reserved: +$r1..$r6\n %a:gpr = LOAD\n %b:gpr = LOAD\n"
                                            "STACKMAP or-memory %a, or-memory %b\n");
    for_each_heuristic(name)
        cr_assert(ge(u32, allocate_function(*name, function).score.reloads, 1));
}

Test(rescue, finds_the_only_form_that_fits)
{
    const Function *function =
        toy_function("reserved: +$r2..$r6\n %a:gpr = LOAD\n %b:gpr = LOAD\n"
                     "early-clobber %c:gpr = ADD %a, %b\n | SLOW _, _, _ moves 9\n USE %c\n");
    for_each_heuristic(name)
    {
        Trial trial = allocate_function(*name, function);
        cr_assert_str_eq(opcode_taken(&trial, "ADD"), "SLOW");
    }
}

Test(rescue, a_tie_of_two_fixed_registers_is_infeasible)
{
    const Function *function = toy_function("liveins: $r0\n $r1 = NEG $r0(tied-def 0)\n");
    for_each_heuristic(name)
        cr_assert(eq(int, attempt_function(*name, function).outcome.status, OUTCOME_INFEASIBLE));
}

Test(memory, a_tile_that_is_one_register_short_spills_one_value)
{
    const Function *function = toy_function(
        "reserved: +$r3..$r6\n entry:\n successors: loop\n"
        "%k:gpr = LOAD\n %a:gpr = LOAD\n %b:gpr = LOAD\n %c:gpr = LOAD\n"
        "loop:\n successors: loop, done\n frequency: 8\n"
        "%a = ADD %a(tied-def 0), or-memory %k" WITH_MEMORY "%b = NEG %b(tied-def 0)\n"
        "%c = NEG %c(tied-def 0)\n BRANCH loop\n done:\n frequency: 1\n USE %a, %b, %c\n");
    Trial trial = expect_cost("greedy", function, 1 + 8 * 4);
    cr_assert(eq(u32, trial.outcome.allocation.edits.count, 1));
}

Test(memory, every_heuristic_folds_a_reload_into_its_only_reader)
{
    const Function *function = toy_function(
        "reserved: +$r5..$r6\n %a:gpr = LOAD\n CALL clobber(call)\n USE or-memory %a\n");
    for_each_heuristic(name)
    {
        Trial trial = expect_cost(*name, function, 5);
        cr_assert(eq(u32, trial.outcome.allocation.edits.count, 1));
    }
}

Test(memory, a_counter_is_updated_in_its_slot)
{
    Trial trial = allocate_function(
        "greedy",
        toy_function(
            "reserved: +$r5..$r6\n entry:\n successors: loop\n %n:gpr = LOAD\n"
            "loop:\n successors: loop, done\n CALL clobber(call)\n"
            "or-memory %n = INC or-memory %n(tied-def 0)\n CALL clobber(call)\n BRANCH loop\n"
            "done:\n USE or-memory %n\n"));
    cr_assert(eq(u32, trial.outcome.allocation.edits.count, 1));
}
