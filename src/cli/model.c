#include "alloc/ilp/ilp.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/input.h"
#include "support/child.h"
#include "support/escape.h"

typedef struct {
    Setup setup;
    const char *format, *output, *phase;
    bool logs;
} ModelSettings;

static const Option OPTIONS[] = {
    {"format", 'f', OPTION_TEXT, offsetof(ModelSettings, format), "lp|mps", NULL,
     "CPLEX LP or free MPS (default: by the output's suffix, else lp)"},
    {"output", 'o', OPTION_PATH, offsetof(ModelSettings, output), "FILE", "-", "where to write"},
    {"phase", 0, OPTION_TEXT, offsetof(ModelSettings, phase), "NAME", NULL,
     "which phase, of a function that has several"},
    {"log", 0, OPTION_FLAG, offsetof(ModelSettings, logs), NULL, NULL,
     "describe each stage of the search on standard error"},
    {0},
};

/* NULL unless exactly one is chosen. */
static const Function *choose_function(const ModelSettings *settings, Module module,
                                       uint32_t *count)
{
    const Function *chosen = NULL;
    *count = 0;
    for (uint32_t e = 0; e < module.count; e++) {
        const Function *function = &module.items[e].function;
        if (settings->phase && (!function->phase || strcmp(function->phase, settings->phase) != 0))
            continue;
        chosen = function;
        ++*count;
    }
    return *count == 1 ? chosen : NULL;
}

static void summarize(const Function *function, const Weights *weights, const Outcome *outcome,
                      Arena *scratch)
{
    if (outcome->status != OUTCOME_ALLOCATED)
        print_line(stderr, "%s: %s", function->name, outcome->message);
    else
        print_line(stderr, "%s: cost %.10g, lower bound %.10g%s", function->name,
                   cost_of_allocation(function, &outcome->allocation, weights, scratch).cost,
                   outcome->lower_bound, outcome->optimal ? ", optimal" : "");
}

static ExitStatus write_model(const ModelSettings *settings, const Function *function, Arena *arena)
{
    Diagnostic diagnostic;
    Output output;
    if (!output_open(&output, settings->output, settings->setup.files, arena, &diagnostic))
        return fail(&diagnostic);
    bool mps = settings->format ? strcmp(settings->format, "mps") == 0
                                : path_has_suffix(settings->output, ".mps");
    IlpSettings ilp = {
        .logs = settings->logs, .model = output.stream, .format = mps ? EXPORT_MPS : EXPORT_LP};
    Arena scratch = {.on_exhausted = arena->on_exhausted};
    AllocatorOptions options = settings->setup.allocator_options;
    options.cores = children_at_once(0);
    Problem problem = problem_make(function, &options, arena, &scratch);
    Outcome outcome = {0};
    bool written = ilp_solve(&problem, &ilp, &outcome);
    arena_free(&scratch);
    if (!written) {
        output_discard(&output);
        fail_because("no model of %s was written: %s", function->name, outcome.message);
        return EXIT_FAULT;
    }
    summarize(function, &problem.options->weights, &outcome, &scratch);
    return output_commit(&output, &diagnostic) ? EXIT_FINE : fail(&diagnostic);
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    ModelSettings *settings = data;
    Diagnostic diagnostic;
    Module module;
    if (!setup_finish(&settings->setup, arena, &diagnostic) ||
        !input_load(&settings->setup, operands.items[0], arena, &module, &diagnostic))
        return fail(&diagnostic);
    uint32_t count;
    const Function *function = choose_function(settings, module, &count);
    if (!function)
        return fail_because("a model is of one function, and %u are chosen, counting phases: use "
                            "--filter and --phase",
                            count);
    return write_model(settings, function, arena);
}

const Command model_command = {
    .name = "model",
    .summary = "write a function's integer program, for other solvers",
    .operands = "FILE",
    .description =
        "Runs the ilp allocator on one function, and writes its integer program, with the cuts "
        "that were found within the time limit. No legal allocation "
        "costs less than that program's optimum.",
    .examples = "ralab model kernel.ra --filter '^tile$' -o tile.lp\n"
                "ralab model kernel.ll --filter '^tile$' --phase vgpr --log -o tile.mps",
    .min_operands = 1,
    .max_operands = 1,
    .settings_size = sizeof(ModelSettings),
    .groups = {{OPTIONS, 0},
               {INPUT_OPTIONS, offsetof(ModelSettings, setup)},
               {WEIGHT_OPTIONS, offsetof(ModelSettings, setup)},
               {TIME_LIMIT_OPTIONS, offsetof(ModelSettings, setup)}},
    .run = run,
};
