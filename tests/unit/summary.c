#include "report/summary.h"
#include "report/gap.h"
#include "support/text.h"

static json_t *row(const char *allocator, int instructions, double cost, const char *more)
{
    json_t *made = json_pack("{ss ss ss ss ss si sf}", "file", "a.ra", "function", "f", "target",
                             "t", "allocator", allocator, "status", "ok", "instructions",
                             instructions, "cost", cost);
    json_object_update_new(made, json_loads(more, 0, NULL));
    return made;
}

static json_t *add(Summary *summary, json_t *first, json_t *second)
{
    json_t *rows = json_pack("[oo]", first, second);
    gap_annotate(rows);
    summary_add(summary, rows);
    return rows;
}

static double figure(const Summary *summary, size_t tally, const char *name)
{
    return result_number(json_array_get(summary_to_json(summary), tally), name);
}

Test(summary, ratios_are_means_weighted_by_size_up_to_a_cap)
{
    Summary summary = {.arena = test_arena(), .baseline = "old"};
    add(&summary, row("new", 250, 7, "{}"), row("old", 250, 0, "{}"));
    add(&summary, row("new", 9000, 0, "{\"base_cost\": 4}"), row("old", 9000, 4, "{}"));
    add(&summary, row("new", 500, 0, "{}"), row("old", 500, 0, "{}"));
    cr_assert(epsilon_eq(dbl, figure(&summary, 0, "cost_ratio"), 2, 1e-12));
    cr_assert(epsilon_eq(dbl, figure(&summary, 0, "worse"), 1.0 / 3, 1e-12));
    cr_assert(epsilon_eq(dbl, figure(&summary, 0, "cost"), 7, 1e-12));
}

Test(summary, an_invalid_allocation_gains_nothing_and_an_unchecked_one_is_counted_apart)
{
    Summary summary = {.arena = test_arena(), .baseline = "old"};
    add(&summary, row("new", 9, 0, "{\"status\": \"invalid\"}"), row("old", 9, 99, "{}"));
    add(&summary, row("new", 9, 3, "{}"), row("old", 9, 1, "{\"status\": \"unchecked\"}"));
    cr_assert(epsilon_eq(dbl, figure(&summary, 0, "cost_ratio"), 2, 1e-12));
    cr_assert(eq(int, figure(&summary, 0, "failed"), 1));
    cr_assert(eq(int, figure(&summary, 1, "unchecked"), 1));
}

Test(summary, the_functions_with_most_to_gain_come_first)
{
    static const double COSTS[] = {3, 9, 1, 5};
    Summary summary = {.arena = test_arena(), .baseline = "old", .ranking.wanted = 2};
    for (int c = 0; c < 4; c++)
        add(&summary, row("old", 9, COSTS[c], "{}"), row("ilp", 9, 1, "{\"lower_bound\": 1}"));
    cr_assert(eq(u32, summary.ranking.improvable.count, 2));
    cr_assert(eq(int, result_number(summary.ranking.improvable.items[0].baseline, "cost"), 9));
    cr_assert(eq(int, result_number(summary.ranking.improvable.items[1].baseline, "cost"), 5));
    cr_assert(eq(int, figure(&summary, 0, "optimal"), 1));
    cr_assert(epsilon_eq(dbl, figure(&summary, 0, "gap"), pow(2 * 5 * 1 * 3, 0.25) - 1, 1e-12));
}

Test(gap, a_weak_bound_widens_the_range_and_leaves_its_start_alone)
{
    Summary summary = {.arena = test_arena(), .baseline = "old"};
    json_t *rows =
        json_pack("[oooo]", row("old", 9, 11, "{}"), row("ilp", 9, 9, "{\"lower_bound\": 2}"),
                  row("llvm", 9, 3, "{\"freedoms\": [\"folding\"]}"),
                  row("wrong", 9, 3, "{\"status\": \"unchecked\"}"));
    gap_annotate(rows);
    summary_add(&summary, rows);
    cr_assert(epsilon_eq(dbl, figure(&summary, 0, "least_gap"), 0.2, 1e-12));
    cr_assert(epsilon_eq(dbl, figure(&summary, 0, "gap"), 3, 1e-12));
    cr_assert(epsilon_eq(dbl, figure(&summary, 1, "least_gap"), 0, 1e-12));
}

Test(gap, a_result_below_the_bound_names_its_freedom)
{
    Summary summary = {.arena = test_arena(), .baseline = "llvm"};
    json_t *rows = add(&summary, row("llvm", 9, 2, "{\"freedoms\": [\"folding\"]}"),
                       row("ilp", 9, 6, "{\"lower_bound\": 6}"));
    cr_assert(eq(int, result_number(json_array_get(rows, 0), "gap"), -4));
    cr_assert(strstr(result_text(json_array_get(rows, 0), "note"), "folding") != NULL);
    cr_assert(eq(int, figure(&summary, 0, "below_bound"), 1));
}

Test(gap, the_bound_of_a_relaxed_problem_is_not_the_real_one)
{
    Summary summary = {.arena = test_arena(), .baseline = "greedy"};
    json_t *rows = add(&summary, row("greedy", 9, 2, "{}"),
                       row("ilp", 9, 6, "{\"lower_bound\": 6, \"relaxed\": \"registers=3\"}"));
    cr_assert(json_object_get(json_array_get(rows, 0), "gap") == NULL);
}

Test(result, phases_add_up_and_the_worst_status_wins)
{
    json_t *total = row("ilp", 20, 1, "{\"copies\": 1, \"lower_bound\": 1, \"optimal\": true}");
    result_add_phase(total, row("ilp", 30, 4, "{\"copies\": 2, \"status\": \"unchecked\"}"));
    cr_assert(result_has_status(total, "unchecked"));
    cr_assert(eq(int, json_integer_value(json_object_get(total, "copies")), 3));
    cr_assert(eq(int, result_number(total, "instructions"), 30));
    cr_assert(eq(int, result_number(total, "lower_bound"), 1));
    cr_assert(json_object_get(total, "optimal") == json_false());
    result_add_phase(total, row("ilp", 30, 0, "{\"cost\": null, \"status\": \"gave-up\"}"));
    cr_assert(result_failed(total));
    cr_assert(json_object_get(total, "cost") == json_null());
}
