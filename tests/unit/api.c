/* The public API, used as a program outside the project would use it. */
#include <criterion/criterion.h>
#include <criterion/new/assert.h>
#include <ralab/ralab.h>

#include <string.h>

/* Steps: entry 0, A 1, B 2, TIED 3, CALL 4, USE 5, exit 6. Values: %a 0, %b 1, %c 2. */
static const char TIED_THEN_CALL[] = "ralab 1\ntarget riscv64\nfunction f {\n"
                                     "clobber call: keeps none, +$x9\n"
                                     "%a:gpr = A\n"
                                     "%b:gpr = remat-cheap B\n"
                                     "%c:gpr = TIED %a(tied-def 0), %b\n"
                                     "CALL clobber(call)\n"
                                     "USE %c\n}\n";

enum {
    SAVED = 9,
    FIRST = 10,
    SECOND = 11
};

static RalabModule *module;
static RalabFunction *function;
static RalabAllocation *allocation;

static void open_text(const char *text)
{
    RalabError error;
    module = ralab_module_parse(text, strlen(text), "f.ra", &error);
    cr_assert(module != NULL, "%s", error.text);
    function = ralab_function_open(module, 0, &error);
    allocation = ralab_allocation_new(function);
}

static void open_function(void)
{
    open_text(TIED_THEN_CALL);
}

static void close_function(void)
{
    ralab_allocation_free(allocation);
    ralab_function_close(function);
    ralab_module_free(module);
}

TestSuite(api, .init = open_function, .fini = close_function);

static RalabResult checked(void)
{
    RalabResult result;
    cr_assert(ralab_check(allocation, &result), "%s", ralab_allocation_error(allocation));
    return result;
}

static void assert_failed_with(const char *words)
{
    RalabResult result;
    cr_assert(not(ralab_check(allocation, &result)));
    cr_assert(strstr(ralab_allocation_error(allocation), words) != NULL, "%s",
              ralab_allocation_error(allocation));
}

Test(api, describes_constraints_liveness_and_interference)
{
    RalabStep tied = ralab_step(function, 3);
    cr_assert(eq(u32, ralab_operand(function, tied.first_operand).tied, tied.first_operand + 1));
    cr_assert(eq(u32, ralab_operand(function, tied.first_operand + 2).values[0], 1));
    cr_assert(eq(u32, ralab_interval(function, 0, 0).from, 3));
    cr_assert(eq(u32, ralab_interval(function, 0, 0).to, 7));
    cr_assert(ralab_step(function, 4).keeps[SAVED] && !ralab_step(function, 4).keeps[FIRST]);
    cr_assert(ralab_lane(function, SAVED).callee_saved);
    const RalabGraph *graph = ralab_graph(function);
    cr_assert(eq(u32, graph->first_neighbour[3], 2), "only %%a and %%b are live at once");
    cr_assert(eq(u32, graph->affinity_count, 1));
    cr_assert(eq(int, graph->affinities[0].kind, RALAB_AFFINITY_TIE));
}

Test(api, numbers_out_of_range_describe_nothing)
{
    cr_assert(zero(ptr, (void *)ralab_register(function, RALAB_NONE).name));
    cr_assert(zero(u32, ralab_value(function, 3).lane_count));
    cr_assert(zero(u32, ralab_use(function, 0, 1).step));
    cr_assert(eq(u32, ralab_register_at(function, 31, 4, 1), RALAB_NONE));
    cr_assert(not(ralab_fits(function, 0, 5000)));
    cr_assert(zero(ptr, ralab_function_open(module, 1, NULL)));
}

Test(api, bad_input_is_an_error_with_its_place)
{
    RalabError error;
    cr_assert(zero(ptr, ralab_module_parse("ralab 1\ntarget z80\n", 19, "z.ra", &error)));
    cr_assert(strstr(error.text, "z.ra:2:") != NULL);
    cr_assert(zero(ptr, ralab_module_load("no such file.ra", &error)));
    cr_assert(strstr(error.text, "No such file") != NULL);
}

Test(api, lanes_that_suit_every_constraint_need_no_edit)
{
    ralab_assign(allocation, 0, SAVED);
    ralab_assign(allocation, 1, FIRST);
    ralab_assign(allocation, 2, SAVED);
    RalabResult result = checked();
    cr_assert(zero(u32, result.violation_count + result.copies + result.spills + result.remats));
    cr_assert(eq(u32, result.callee_saved, 1));
}

Test(api, a_clobbered_lane_costs_a_spill_and_a_reload)
{
    ralab_assign(allocation, 0, FIRST);
    ralab_assign(allocation, 1, SECOND);
    ralab_assign(allocation, 2, FIRST);
    RalabResult result = checked();
    cr_assert(eq(u32, result.spills, 1));
    cr_assert(epsilon_eq(dbl, result.cost, 5, 1e-9));
}

Test(api, a_broken_tie_costs_a_copy)
{
    ralab_assign(allocation, 0, FIRST);
    ralab_assign(allocation, 1, SECOND);
    ralab_assign(allocation, 2, SAVED);
    cr_assert(eq(u32, checked().copies, 1));
}

Test(api, pieces_split_a_value)
{
    ralab_assign(allocation, 0, FIRST);
    ralab_assign(allocation, 1, SECOND);
    ralab_assign_piece(allocation, 2, FIRST, 0, 8);
    ralab_assign_piece(allocation, 2, SAVED, 8, 99);
    RalabResult result = checked();
    cr_assert(eq(u32, result.copies, 1));
    cr_assert(zero(u32, result.spills + result.violation_count));
}

Test(api, live_values_may_not_share_a_lane)
{
    ralab_assign(allocation, 0, FIRST);
    ralab_assign(allocation, 1, FIRST);
    assert_failed_with("are both in lane 10 (x10) at point 5");
}

Test(api, the_first_failure_stays)
{
    cr_assert(not(ralab_assign(allocation, 0, 0)));
    cr_assert(not(ralab_assign(allocation, 0, FIRST)));
    assert_failed_with("cannot start in lane 0 (x0)");
}

static void set_registers(uint32_t lane_of_c)
{
    const uint32_t lanes[] = {FIRST, RALAB_NONE, lane_of_c, FIRST, SECOND, lane_of_c};
    for (uint32_t operand = 0; operand < 6; operand++)
        if (lanes[operand] != RALAB_NONE)
            ralab_set_register(allocation, operand,
                               ralab_register_at(function, lanes[operand], 1, 8));
    uint32_t second = ralab_register_at(function, SECOND, 1, 8);
    ralab_erase(allocation, 2);
    ralab_add_edit(allocation,
                   &(RalabEdit){.kind = RALAB_REMAT, .at = 3, .repeat = 2, .registers = &second});
}

Test(api, edits_are_taken_in_any_order_of_places)
{
    uint32_t first = ralab_register_at(function, FIRST, 1, 8);
    ralab_add_edit(allocation, &(RalabEdit){.kind = RALAB_RELOAD, .at = 5, .to = first});
    ralab_add_edit(allocation, &(RalabEdit){.kind = RALAB_SPILL, .at = 4, .from = first});
    set_registers(FIRST);
    cr_assert(zero(u32, checked().violation_count));
    cr_assert(epsilon_eq(dbl, checked().cost, 5, 1e-9));
    cr_assert(not(ralab_erase(allocation, 2)), "it is finished");
}

Test(api, nothing_is_repaired_in_an_allocation_of_edits)
{
    set_registers(SAVED);
    cr_assert(eq(str, (char *)checked().violations[0].kind, "tie"));
}

Test(api, a_written_allocation_loads_again)
{
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    cr_assert(ralab_run(allocation, "greedy") && ralab_write(allocation, out));
    fclose(out);
    cr_assert(strstr(text, "function f allocated") != NULL);
    RalabModule *again = ralab_module_parse(text, strlen(text), "again.ra", NULL);
    cr_assert(eq(u32, ralab_module_size(again), 1));
    ralab_module_free(again);
}

/* Steps: entry 0, A 1, B 2, ADD 3, USE 4. Operands: 0 and 1, ADD's 2 to 4, USE's 5 and 6. */
static const char WITH_FORMS[] = "ralab 1\ntarget riscv64\nfunction f {\n"
                                 "%a:gpr = A\n"
                                 "%b:gpr = B\n"
                                 "%c:gpr = ADD %a(tied-def 0), or-memory %b\n"
                                 "| COMMUTED _, _, _(tied-def 0)\n"
                                 "| PREFIXED _, _, _ moves 1 bytes 4\n"
                                 "USE %a, or-memory %c\n}\n";

enum {
    ADD_STEP = 3,
    THIRD = 12
};

static void open_forms(void)
{
    open_text(WITH_FORMS);
}

TestSuite(api_forms, .init = open_forms, .fini = close_function);

static void put_operands_in(const uint32_t *lanes, uint32_t count)
{
    for (uint32_t o = 0; o < count; o++)
        ralab_set_register(allocation, o, ralab_register_at(function, lanes[o], 1, 8));
}

static void add_transfer(RalabEditKind kind, uint32_t step, uint32_t to, uint32_t from)
{
    ralab_add_edit(allocation, &(RalabEdit){.kind = kind,
                                            .at = step,
                                            .to = ralab_register_at(function, to, 1, 8),
                                            .from = ralab_register_at(function, from, 1, 8)});
}

Test(api_forms, the_step_is_described_in_the_suggested_form_and_lists_the_others)
{
    cr_assert(eq(u32, ralab_suggested_form(function, ADD_STEP), 1));
    cr_assert(eq(str, (char *)ralab_step(function, ADD_STEP).opcode, "COMMUTED"));
    cr_assert(eq(u32, ralab_operand(function, 2).tied, 4));
    cr_assert(eq(u32, ralab_form_count(function, ADD_STEP), 3));
    RalabForm prefixed = ralab_form(function, ADD_STEP, 2);
    cr_assert(prefixed.cost == 0.2 && prefixed.bytes == 4);
    cr_assert(eq(u32, ralab_constraint(function, 2, 0).tied, 3));
    cr_assert(ralab_constraint(function, 4, 0).memory_cost == 4);
    cr_assert(ralab_constraint(function, 4, 1).memory_cost < 0);
    cr_assert(ralab_form_count(function, 0) == 0 && ralab_form(function, 1, 1).opcode == NULL);
}

Test(api_forms, lanes_that_follow_the_affinities_need_no_copy)
{
    const RalabAffinity *tie = ralab_graph(function)->affinities;
    for (uint32_t v = 0; v < 3; v++)
        ralab_assign(allocation, v, v == tie->a || v == tie->b ? FIRST : SECOND);
    cr_assert(checked().cost == 0);
    cr_assert(eq(u32, ralab_form_taken(allocation, ADD_STEP), 1));
}

Test(api_forms, edits_are_derived_for_the_form_that_is_set)
{
    ralab_set_form(allocation, ADD_STEP, 2);
    for (uint32_t v = 0; v < 3; v++)
        ralab_assign(allocation, v, FIRST + v);
    cr_assert(checked().cost == 0.2);
    cr_assert(eq(u32, ralab_form_taken(allocation, ADD_STEP), 2));
}

Test(api_forms, own_edits_that_know_no_forms_are_folded)
{
    put_operands_in((uint32_t[]){FIRST, SECOND, SECOND, FIRST, SECOND, FIRST, THIRD}, 7);
    add_transfer(RALAB_SPILL, 4, 0, SECOND);
    add_transfer(RALAB_RELOAD, 4, THIRD, 0);
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    cr_assert(ralab_write(allocation, out) && fclose(out) == 0);
    cr_assert(strstr(text, "%c@slot.0") != NULL && strstr(text, "reload") == NULL, "%s", text);
}

Test(api_forms, own_forms_and_slots_stay_as_they_are)
{
    put_operands_in((uint32_t[]){FIRST, SECOND, THIRD, THIRD, 0, FIRST, THIRD}, 7);
    ralab_set_form(allocation, ADD_STEP, 0);
    ralab_set_slot(allocation, 4, 0);
    add_transfer(RALAB_SPILL, ADD_STEP, 0, SECOND);
    add_transfer(RALAB_MOVE, ADD_STEP, THIRD, FIRST);
    RalabResult result = checked();
    cr_assert(result.violation_count == 0 && result.copies == 1 && result.reloads == 1);
    cr_assert(eq(u32, ralab_form_taken(allocation, ADD_STEP), 0));
}

Test(api_forms, registers_that_fit_only_another_form_are_a_violation)
{
    put_operands_in((uint32_t[]){FIRST, SECOND, THIRD, FIRST, SECOND, FIRST, THIRD}, 7);
    cr_assert(eq(str, (char *)checked().violations[0].kind, "tie"));
}

Test(api_forms, a_form_that_does_not_exist_is_an_error)
{
    cr_assert(not(ralab_set_form(allocation, ADD_STEP, 3)));
    assert_failed_with("step 3 has no form 3");
}
