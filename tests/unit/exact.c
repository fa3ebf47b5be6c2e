/* The exact search over a run of steps. */
#include "alloc/exact/search.h"
#include "support/view.h"

typedef struct {
    Run run;
    RunVerdict verdict;
    RegId *registers;
} Answer;

static Answer solve(const char *body, const char *file, const ChoicePrices *prices)
{
    FileView *view = view_of(toy_function(body), file);
    uint8_t *marks = arena_zeros(test_arena(), uint8_t, view->liveness->step_count);
    Answer answer = {.run = run_around(view, step_named(view, "OP"), marks, test_arena())};
    answer.registers = arena_array(test_arena(), RegId, answer.run.choices.count);
    answer.verdict = run_solve(&answer.run, prices, answer.registers);
    return answer;
}

static char *name_of(const Answer *answer, const char *opcode, uint32_t nth)
{
    const Function *function = answer->run.view->function;
    cr_assert(eq(int, answer->verdict, RUN_SOLVED));
    uint32_t choice = 0;
    while (answer->run.choices.items[choice].operand != operand_of(function, opcode, nth))
        cr_assert(lt(u32, ++choice, answer->run.choices.count), "%s is not in the run", opcode);
    return (char *)function->target->registers[answer->registers[choice]].name;
}

Test(exact, a_tie_carries_a_narrow_class_to_the_result)
{
    Answer answer = solve("liveins: $r0\n"
                          "%a:first = LOAD\n"
                          "%b:gpr = OP %a(tied-def 0), $r0\n",
                          "gpr", NULL);
    cr_assert(eq(str, name_of(&answer, "OP", 0), "r1"));
    cr_assert(eq(str, name_of(&answer, "OP", 1), "r1"));
}

Test(exact, a_result_may_take_the_register_of_an_input_unless_it_is_early)
{
    const char *body = "%%a:first = LOAD\n%%b:first = LOAD\n%s%%c:first = OP %%a, %%b\n";
    cr_assert(
        eq(int, solve(arena_printf(test_arena(), body, ""), "gpr", NULL).verdict, RUN_SOLVED));
    cr_assert(eq(int,
                 solve(arena_printf(test_arena(), body, "early-clobber "), "gpr", NULL).verdict,
                 RUN_INFEASIBLE));
}

Test(exact, with_no_gap_after_a_call_its_bystander_takes_the_register_that_survives)
{
    Answer answer = solve("%a:gpr = LOAD\n"
                          "CALL clobber(call)\n"
                          "no-edit OP %a\n"
                          "RET\n",
                          "gpr", NULL);
    cr_assert(eq(u32, answer.run.steps.count, 2));
    cr_assert(eq(str, name_of(&answer, "OP", 0), "r5"));
}

Test(exact, alignment_can_defeat_operands_that_fit_by_count)
{
    Answer answer = solve("liveins: $v1, $v6\n"
                          "%a:acc = LOAD\n"
                          "OP %a, $v1, $v6\n",
                          "vec", NULL);
    Outcome outcome = {0};
    run_report_failure(&answer.run, answer.verdict, &outcome);
    cr_assert(eq(int, outcome.status, OUTCOME_INFEASIBLE));
    cr_assert(strstr(outcome.message, "use in acc, use in $v1, use in $v6") != NULL, "%s",
              outcome.message);
}

static double highest_is_cheapest(void *context, const Choice *choice, RegId reg)
{
    (void)context;
    (void)choice;
    return NO_REG - reg;
}

Test(exact, prices_order_the_registers_and_do_not_rule_any_out)
{
    Answer answer = solve("%a:vec = LOAD\n%b:acc = LOAD\n%c:pair = LOAD\nOP %a, %b, %c\n", "vec",
                          &(ChoicePrices){highest_is_cheapest, NULL});
    cr_assert(eq(str, name_of(&answer, "OP", 1), "a1"));
    cr_assert(eq(str, name_of(&answer, "OP", 2), "p1"));
    cr_assert(eq(str, name_of(&answer, "OP", 0), "v1"));
}

Test(exact, thousands_of_inputs_are_refuted_by_counting_in_a_short_message)
{
    enum {
        INPUTS = 10000,
        LINE = 32
    };
    char *body = arena_array(test_arena(), char, 2 * INPUTS * LINE);
    char *end = body;
    for (int n = 0; n < INPUTS; n++)
        end += snprintf(end, LINE, "%%v%d:gpr = LOAD\n", n);
    for (int n = 0; n < INPUTS; n++)
        end += snprintf(end, LINE, "%s %%v%d%s", n ? "," : "OP", n, n == INPUTS - 1 ? "\n" : "");
    Answer answer = solve(body, "gpr", NULL);
    Outcome outcome = {0};
    run_report_failure(&answer.run, answer.verdict, &outcome);
    cr_assert(eq(int, outcome.status, OUTCOME_INFEASIBLE));
    cr_assert(strstr(outcome.message, "and 9960 more") != NULL, "%s", outcome.message);
}
