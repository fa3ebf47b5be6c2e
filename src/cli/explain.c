#include "cli/command.h"
#include "cli/input.h"
#include "cli/json_output.h"
#include "cli/llvm/llc.h"
#include "cli/what_if_options.h"
#include "host/attempt.h"
#include "report/explanation.h"

typedef struct {
    Setup setup;
    WhatIfOptions what_ifs;
    const char *allocator, *json;
    bool ilp;
} ExplainSettings;

static const Option OPTIONS[] = {
    {"allocator", 'a', OPTION_ALLOCATOR, offsetof(ExplainSettings, allocator), "NAME", NULL,
     "whose allocation to explain, LLVM's too; without it, the file's own, or else greedy's"},
    {"ilp", 0, OPTION_FLAG, offsetof(ExplainSettings, ilp), NULL, NULL,
     "say whether each edit was forced or avoidable, by solving for the optimum"},
    {"json", 0, OPTION_PATH, offsetof(ExplainSettings, json), "FILE", NULL,
     "write the explanation as JSON too; with -, instead of the text"},
    {0},
};

typedef struct {
    const ExplainSettings *settings;
    const char *name; /* of the allocator */
    Allocator allocator, ilp;
    bool is_ilp;
    Arena phase, scratch;
} ExplainRun;

static Outcome allocate(ExplainRun *explainer, const Allocator *allocator, const Function *function)
{
    return allocator_run_if(&explainer->settings->what_ifs.what_if, allocator, function,
                            &explainer->settings->setup.allocator_options, &explainer->phase,
                            &explainer->scratch);
}

static json_t *explain_outcome(ExplainRun *explainer, const Function *function,
                               const Outcome *outcome)
{
    const Weights *weights = &explainer->settings->setup.allocator_options.weights;
    bool is_ilp = explainer->is_ilp;
    bool judges = is_ilp || explainer->settings->ilp;
    Outcome best = judges && !is_ilp ? allocate(explainer, &explainer->ilp, function) : *outcome;
    return explanation_of_phase(function, explainer->name, outcome, judges ? &best : NULL, weights,
                                &explainer->scratch);
}

static json_t *explain_what_if(ExplainRun *explainer, const AllocatedPhase *real,
                               Diagnostic *diagnostic)
{
    const WhatIf *what_if = &explainer->settings->what_ifs.what_if;
    Function changed;
    if (!what_if_apply(what_if, real->function, &explainer->phase, &changed, diagnostic))
        return NULL;
    Outcome outcome = allocate(explainer, &explainer->allocator, &changed);
    json_t *row = explain_outcome(explainer, &changed, &outcome);
    json_object_set_new(row, "relaxed", json_text(what_if->text));
    if (real->outcome.status == OUTCOME_ALLOCATED) {
        Score score = cost_of_allocation(real->function, &real->outcome.allocation,
                                         &explainer->settings->setup.allocator_options.weights,
                                         &explainer->scratch);
        json_object_set_new(row, "real_cost", json_real(score.cost));
    }
    return row;
}

static ExitStatus explain_all(ExplainRun *explainer, const char *path, AllocatedModule phases,
                              json_t *rows)
{
    ExitStatus status = EXIT_FINE;
    for (const AllocatedPhase *phase = phases.items; phase < phases.items + phases.count; phase++) {
        Diagnostic diagnostic;
        json_t *row = explainer->settings->what_ifs.what_if.text
                          ? explain_what_if(explainer, phase, &diagnostic)
                          : explain_outcome(explainer, phase->function, &phase->outcome);
        if (!row)
            return fail(&diagnostic);
        json_object_set_new(row, "file", json_text(path));
        if (json_leaves_stdout(explainer->settings->json))
            explanation_print(stdout, row, &explainer->phase);
        if (result_failed(row) || phase->fails_verifier)
            status = EXIT_FAULT;
        if (explainer->settings->json)
            json_array_append(rows, row);
        json_decref(row);
        arena_reset(&explainer->phase);
    }
    return status;
}

static bool prepare(ExplainSettings *settings, ExplainRun *explainer, Arena *arena,
                    Diagnostic *diagnostic)
{
    explainer->is_ilp = settings->allocator && strcmp(settings->allocator, "ilp") == 0;
    if (!setup_finish(&settings->setup, arena, diagnostic) ||
        !what_if_options_finish(&settings->what_ifs, arena, diagnostic) ||
        (settings->ilp && !host_find_allocator("ilp", arena, &explainer->ilp, diagnostic)))
        return false;
    if (!settings->what_ifs.what_if.text)
        return true;
    if (!settings->allocator)
        explainer->name = settings->allocator = "greedy";
    if (allocator_is_llvms(settings->allocator))
        return diagnose(diagnostic, (SourcePlace){0},
                        "%s knows only the real constraints; for a what-if, choose one of ralab's "
                        "allocators",
                        settings->allocator);
    return setup_find_allocator(&settings->setup, settings->allocator, arena, &explainer->allocator,
                                diagnostic);
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    ExplainSettings *settings = data;
    ExplainRun explainer = {.settings = settings,
                            .name = settings->allocator,
                            .phase = {.on_exhausted = arena->on_exhausted},
                            .scratch = {.on_exhausted = arena->on_exhausted}};
    Diagnostic diagnostic;
    Output output = {0};
    AllocatedModule phases;
    if (!prepare(settings, &explainer, arena, &diagnostic) ||
        (settings->json &&
         !output_open(&output, settings->json, settings->setup.files, arena, &diagnostic)) ||
        !input_allocate(&settings->setup, operands.items[0], settings->allocator, arena, &phases,
                        &diagnostic)) {
        output_discard(&output);
        return fail(&diagnostic);
    }
    if (!explainer.name)
        explainer.name = phases.items[0].outcome.seconds > 0 ? "greedy" : "stored";
    json_t *report = json_pack("{si s[]}", "schema", 1, "results");
    ExitStatus status =
        explain_all(&explainer, operands.items[0], phases, json_object_get(report, "results"));
    if (settings->json && status != EXIT_BAD_INPUT &&
        !output_commit_json(&output, report, &diagnostic))
        status = fail(&diagnostic);
    output_discard(&output);
    json_decref(report);
    arena_free(&explainer.phase);
    arena_free(&explainer.scratch);
    return status;
}

const Command explain_command = {
    .name = "explain",
    .summary = "give the cost and the cause of every move, spill and reload",
    .operands = "FILE",
    .description =
        "Allocates each function, and lists each edit with its cost and the constraint behind it: "
        "the ABI, a fixed register, a tie, an early-clobber, a repeated lane, tuple placement, "
        "disjoint classes, a call, pressure or a merge.\n"
        "With --what-if it explains the allocation under other constraints, and gives the real "
        "cost beside it.",
    .examples = "ralab explain studies/nested-reg-sequence/ppc_stock_ir.ll -a llvm-greedy --ilp\n"
                "ralab explain studies/tied-passthru/rvv_tied_ternary.ll --what-if rvv-overlap",
    .min_operands = 1,
    .max_operands = 1,
    .settings_size = sizeof(ExplainSettings),
    .groups = {{OPTIONS, 0},
               {WHAT_IF_OPTIONS, offsetof(ExplainSettings, what_ifs)},
               {INPUT_OPTIONS, offsetof(ExplainSettings, setup)},
               {WEIGHT_OPTIONS, offsetof(ExplainSettings, setup)},
               {TIME_LIMIT_OPTIONS, offsetof(ExplainSettings, setup)}},
    .run = run,
};
