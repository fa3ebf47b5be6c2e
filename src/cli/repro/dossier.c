#include "cli/repro/dossier.h"

#include "cli/input.h"
#include "report/explanation.h"

#include <math.h>

static const char LLVMS[] = "llvm-greedy", BEST[] = "ilp";

static double stake_in(const json_t *row, const json_t *llvms, const json_t *best)
{
    static const double TIE_BREAK = 1e-9;
    if (result_has_status(row, "invalid"))
        return INFINITY;
    double gap = rows_gap(llvms, best, result_text(row, "function"));
    return result_calls(row) * (gap + TIE_BREAK * result_number(row, "cost"));
}

/* By the heuristics that ilp starts from: a search in every function would take long. */
static bool choose_function(Dossier *dossier, const Specimen *whole, Arena *arena,
                            Diagnostic *diagnostic)
{
    Setup setup = whole->setup;
    setup.allocator_options.time_limit = 0;
    json_t *llvms =
        llc_run_for_rows(&setup, &whole->input, (LlcJob){.allocator = LLVMS}, arena, diagnostic);
    json_t *best = llvms ? llc_run_for_rows(&setup, &whole->input, (LlcJob){.allocator = BEST},
                                            arena, diagnostic)
                         : NULL;
    const char *function;
    const json_t *row;
    double highest = -INFINITY;
    json_object_foreach (llvms, function, row)
        if (stake_in(row, llvms, best) > highest) {
            highest = stake_in(row, llvms, best);
            dossier->function = arena_printf(arena, "%s", function);
            dossier->cost_in_place = result_number(row, "cost");
        }
    dossier->candidates = json_object_size(llvms);
    bool ran = best != NULL;
    json_decref(llvms);
    json_decref(best);
    return ran &&
           (dossier->function || diagnose(diagnostic, (SourcePlace){.file = whole->input.path},
                                          "it has no function%s that both LLVM and ralab allocate",
                                          setup.filter ? " that passes --filter and" : ""));
}

static bool read_code(Side *side, const Temporary *assembly, const char *function, Arena *arena,
                      Diagnostic *diagnostic)
{
    Contents text;
    if (!contents_open(assembly->path, &text, diagnostic))
        return false;
    side->code = assembly_of_function(text, function, arena);
    contents_close(&text);
    return side->code.count ||
           diagnose(diagnostic, (SourcePlace){0}, "llc's output has no assembly for %s", function);
}

static json_t *explain(Module phases, const char *allocator, const Setup *setup, Arena *arena)
{
    Arena scratch = {.on_exhausted = arena->on_exhausted};
    json_t *explanations = json_array();
    for (const ModuleEntry *phase = phases.items; phase < phases.items + phases.count; phase++) {
        Outcome outcome = outcome_of_entry(phase);
        json_array_append_new(explanations,
                              explanation_of_phase(&phase->function, allocator, &outcome, NULL,
                                                   &setup->allocator_options.weights, &scratch));
    }
    arena_free(&scratch);
    return explanations;
}

/* One run gives the figures, the causes and the code, so that they agree even under a time limit.
 */
static bool run_side(Side *side, const char *allocator, const Specimen *specimen,
                     const char *function, Arena *arena, Diagnostic *diagnostic)
{
    const Setup *setup = &specimen->setup;
    Temporary dump = {0}, assembly = {0};
    LlcJob job = {allocator, .dump_allocated = dump.path, .assembly = assembly.path};
    json_t *rows = temporary_open(&dump, diagnostic) && temporary_open(&assembly, diagnostic)
                       ? llc_run_for_rows(setup, &specimen->input, job, arena, diagnostic)
                       : NULL;
    side->row = json_incref(json_object_get(rows, function));
    json_object_del(side->row, "file");
    Module phases;
    bool ran = rows &&
               input_read_dump(setup, &dump, specimen->input.path, arena, &phases, diagnostic) &&
               read_code(side, &assembly, function, arena, diagnostic);
    if (ran)
        side->explanations = explain(phases, allocator, setup, arena);
    json_decref(rows);
    temporary_close(&dump);
    temporary_close(&assembly);
    return ran;
}

/* The test must hold for llc as it is, without the plugin. */
static bool take_plain_code(Dossier *dossier, Arena *arena, Diagnostic *diagnostic)
{
    const Specimen *specimen = &dossier->specimen;
    Temporary assembly = {0};
    bool ran = temporary_open(&assembly, diagnostic) &&
               llc_run(&specimen->setup, &specimen->input, &(LlcJob){.assembly = assembly.path},
                       arena, diagnostic) &&
               read_code(&dossier->llvm, &assembly, dossier->function, arena, diagnostic);
    temporary_close(&assembly);
    return ran;
}

static bool run_sides(Dossier *dossier, const Specimen *specimen, Arena *arena,
                      Diagnostic *diagnostic)
{
    return run_side(&dossier->llvm, LLVMS, specimen, dossier->function, arena, diagnostic) &&
           run_side(&dossier->best, BEST, specimen, dossier->function, arena, diagnostic);
}

/* The causes come from IR that still has its debug information, so that they can name lines. */
static bool study_alone(Dossier *dossier, const Specimen *whole, Arena *arena,
                        Diagnostic *diagnostic)
{
    Specimen alone;
    bool done = specimen_extract(&alone, whole, dossier->function, arena, diagnostic) &&
                run_sides(dossier, &alone, arena, diagnostic) &&
                specimen_strip_debug(&dossier->specimen, &alone, arena, diagnostic);
    specimen_close(&alone);
    return done;
}

bool dossier_gather(Dossier *dossier, const Setup *setup, const char *path, Arena *arena,
                    Diagnostic *diagnostic)
{
    *dossier = (Dossier){.llvm_version = llvm_version(setup, arena)};
    Specimen whole;
    Objection to_allocation;
    bool done =
        specimen_open(&whole, setup, path, arena, diagnostic) &&
        llc_verify_input(&whole.setup, &whole.input, NULL, &to_allocation, arena, diagnostic) &&
        choose_function(dossier, &whole, arena, diagnostic);
    if (done)
        specimen_select(&whole, dossier->function, arena);
    if (whole.is_mir) {
        dossier->specimen = whole;
        done = done && run_sides(dossier, &whole, arena, diagnostic);
    } else {
        done = done && study_alone(dossier, &whole, arena, diagnostic);
        specimen_close(&whole);
    }
    return done && take_plain_code(dossier, arena, diagnostic);
}

void dossier_release(Dossier *dossier)
{
    json_decref(dossier->llvm.row);
    json_decref(dossier->llvm.explanations);
    json_decref(dossier->best.row);
    json_decref(dossier->best.explanations);
    specimen_close(&dossier->specimen);
}

bool dossier_shows_problem(const Dossier *dossier)
{
    static const double ROUNDING = 1e-6;
    return result_failed(dossier->llvm.row) ||
           result_number(dossier->best.row, "cost") <
               (1 - ROUNDING) * result_number(dossier->llvm.row, "cost");
}
