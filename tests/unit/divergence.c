/* The exec-mask rules, which reach the checker as places and edges without vector edits. */
#include "support/text.h"
#include "support/wave.h"

enum {
    PROGRAMS = 400
};

static const char *const ALLOCATORS[] = {"greedy", "linear-scan", "graph-colouring", "ssa"};

static const struct {
    const char *name;
    unsigned mode, needs;
} MODES[] = {{"branches", 0, 0},
             {"init", WAVE_INIT, 0},
             {"quads", WAVE_QUADS, 0},
             {"demotes", WAVE_DEMOTES, WAVE_QUADS},
             {"strict", WAVE_STRICT, 0},
             {"lanes", WAVE_LANES, 0},
             {"arbitrary", WAVE_ARBITRARY, 0}};

static Function *described(const char *text, unsigned modes)
{
    Function *function = &module_of_text(text).items[0].function;
    wave_describe(function, modes, test_arena());
    return function;
}

static bool runs_right(const Function *function, const Allocation *allocation)
{
    return wave_run(function, allocation, test_arena()) == wave_run(function, NULL, test_arena());
}

Test(divergence, allocated_programs_store_the_same_in_every_thread)
{
    for (size_t m = 0; m < sizeof MODES / sizeof *MODES; m++) {
        uint32_t edits = 0;
        for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
            const char *text = wave_program(seed, MODES[m].mode | MODES[m].needs, test_arena());
            const Function *function = described(text, WAVE_ALL);
            const char *allocator = ALLOCATORS[seed % (sizeof ALLOCATORS / sizeof *ALLOCATORS)];
            Allocation allocation = allocate_function(allocator, function).outcome.allocation;
            cr_assert(runs_right(function, &allocation), "%s, %s, seed %d", MODES[m].name,
                      allocator, (int)seed);
            edits += allocation.edits.count;
        }
        cr_log_info("%s: %u programs, %u edits", MODES[m].name, PROGRAMS, edits);
        cr_assert(edits > 5 * PROGRAMS);
    }
}

/* Many of these are infeasible: threads that are off need more than seven registers, or a move
 * before the mask is set up. */
Test(divergence, with_all_modes_at_once_whatever_is_allocated_runs_right)
{
    uint32_t allocated = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        const Function *function = described(wave_program(seed, WAVE_ALL, test_arena()), WAVE_ALL);
        Outcome outcome = attempt_function("greedy", function).outcome;
        if (outcome.status != OUTCOME_ALLOCATED)
            continue;
        allocated++;
        cr_assert(runs_right(function, &outcome.allocation), "seed %d", (int)seed);
    }
    cr_log_info("%u of %u programs allocated", allocated, PROGRAMS);
    cr_assert(allocated > PROGRAMS / 10);
}

Test(divergence, programs_go_wrong_where_one_mode_is_overlooked)
{
    for (size_t m = 1; m < sizeof MODES / sizeof *MODES; m++) {
        bool miscompiled = false;
        for (uint64_t seed = 0; !miscompiled && seed < (uint64_t)10 * PROGRAMS; seed++) {
            const char *text = wave_program(seed, MODES[m].mode | MODES[m].needs, test_arena());
            const Function *function = described(text, MODES[m].needs);
            Allocation allocation =
                allocate_function(ALLOCATORS[seed % 2], function).outcome.allocation;
            miscompiled = !runs_right(function, &allocation);
        }
        cr_assert(miscompiled, "%s", MODES[m].name);
    }
}

static const Function *without_exec_rules(const char *text)
{
    Function *function = &module_of_text(text).items[0].function;
    for (uint32_t i = 0; i < function->instructions.count; i++)
        function->instructions.items[i].no_edit_before = 0;
    for (uint32_t e = 0; e < function->edges.count; e++)
        function->edges.items[e].no_edit = 0;
    return function;
}

Test(divergence, checker_rejects_every_miscompile_of_an_allocator_that_ignores_the_mask)
{
    uint32_t miscompiled = 0;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        const char *text = wave_program(seed, 0, test_arena());
        const Function *function = described(text, 0);
        Allocation careless =
            allocate_function(ALLOCATORS[seed % 2], without_exec_rules(text)).outcome.allocation;
        if (runs_right(function, &careless))
            continue;
        miscompiled++;
        Violations violations = check_allocation(function, &careless, test_arena(), test_scratch());
        cr_assert(violations.count > 0, "seed %d", (int)seed);
        for (uint32_t v = 0; v < violations.count; v++)
            cr_assert(violations.items[v].kind == VIOLATION_FORBIDDEN_EDIT);
    }
    cr_log_info("%u of %u programs miscompiled", miscompiled, PROGRAMS);
    cr_assert(miscompiled >= PROGRAMS / 20);
}

/* A value changes registers somewhere around a divergent branch. Each %s is a place for the move.
 */
static const char MOVE_AROUND_A_BRANCH[] = "ralab 1\n"
                                           "target gfx900\n"
                                           "function f allocated {\n"
                                           "entry:\n"
                                           "  successors: then, join(no-edit(vgpr))\n"
                                           "  %%x:vgpr_32@$vgpr0 = V_LOAD\n"
                                           "  %%c:sreg_32@$sgpr8 = V_CMP %%x@$vgpr0\n"
                                           "%s"
                                           "  %%saved:sreg_32@$sgpr9 = S_AND_SAVEEXEC %%c@$sgpr8\n"
                                           "%s"
                                           "  no-edit(vgpr) S_CBRANCH_EXECZ\n"
                                           "  edge then:\n"
                                           "%s"
                                           "  edge join:\n"
                                           "%s"
                                           "then:\n"
                                           "  successors: join\n"
                                           "join:\n"
                                           "%s"
                                           "  no-edit(vgpr) S_OR_EXEC %%saved@$sgpr9\n"
                                           "%s"
                                           "  V_STORE %%x@$vgpr1\n"
                                           "}\n";

Test(divergence, a_vector_move_is_right_only_where_all_its_threads_are_active)
{
    static const struct {
        const char *places;
        bool sound;
    } cases[] = {{"x.....", true},
                 {".x....", false},
                 {"..xx..", false},
                 {"....x.", false},
                 {".....x", true}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        const char *at[6];
        for (size_t p = 0; p < 6; p++)
            at[p] = cases[c].places[p] == 'x' ? "+ move $vgpr1 <- $vgpr0\n" : "";
        ModuleEntry entry = module_of_text(arena_printf(test_arena(), MOVE_AROUND_A_BRANCH, at[0],
                                                        at[1], at[2], at[3], at[4], at[5]))
                                .items[0];
        Violations violations =
            check_allocation(&entry.function, entry.allocation, test_arena(), test_scratch());
        cr_assert(runs_right(&entry.function, entry.allocation) == cases[c].sound, "%s",
                  cases[c].places);
        cr_assert(violations.count == !cases[c].sound, "%s", cases[c].places);
        cr_assert(cases[c].sound || violations.items[0].kind == VIOLATION_FORBIDDEN_EDIT);
    }
}
