#include "cli/command.h"
#include "cli/json_output.h"
#include "cli/llvm/llc.h"
#include "cli/studies/notes.h"

static const Study *const STUDIES[] = {&NESTED_REG_SEQUENCE, &TIED_PASSTHRU, &HALF_COPIES,
                                       &VCC_CARRY,           &MOVPRFX,       NULL};

typedef struct {
    Setup setup;
    const char *json, *store;
    bool sweep, stored;
} ReproSettings;

static const Option OPTIONS[] = {
    {"json", 0, OPTION_PATH, offsetof(ReproSettings, json), "FILE", NULL,
     "write the study as JSON too; with -, instead of the text"},
    {"sweep", 0, OPTION_FLAG, offsetof(ReproSettings, sweep), NULL, NULL,
     "in nested-reg-sequence, run all patterns of repeated and undefined lanes too"},
    {"stored", 0, OPTION_FLAG, offsetof(ReproSettings, stored), NULL, NULL,
     "work from the stored imports of LLVM's input and output, even where there is an llc"},
    {"store", 0, OPTION_PATH, offsetof(ReproSettings, store), "FOLDER", NULL,
     "save the imports of this run in FOLDER, to renew the stored ones"},
    {"llc", 0, OPTION_PATH, offsetof(ReproSettings, setup.llc), "PATH", LLVM_TOOL_LLC,
     "the llc to run"},
    {"llc-arg", 0, OPTION_TEXTS, offsetof(ReproSettings, setup.llc_arguments), "ARG", NULL,
     "one more argument for llc; may be repeated"},
    {0},
};

static ExitStatus list_studies(void)
{
    for (const Study *const *study = STUDIES; *study; study++)
        printf("%-21s%s\n", (*study)->name, (*study)->summary);
    return EXIT_FINE;
}

static const Study *find_study(const char *name)
{
    const Study *const *study = STUDIES;
    while (*study && strcmp((*study)->name, name) != 0)
        study++;
    return *study;
}

static json_t *start_report(Lab *lab, const char *why_stored)
{
    const char *version = lab->has_llc ? llvm_version(lab->setup, lab->arena) : NULL;
    const char *source =
        lab->has_llc
            ? arena_printf(lab->arena, "LLVM's figures come from running llc %s.", version)
            : arena_printf(lab->arena,
                           "llc was not run (%s).\nLLVM's figures are computed from stored imports "
                           "of its input and output.",
                           why_stored);
    return json_pack("{si ss ss ss ss? so s[] s[] s[] s[]}", "schema", 1, "study", lab->study->name,
                     "summary", lab->study->summary, "account", lab->study->account, "llvm",
                     version, "source", json_text(source), "tables", "listings", "findings",
                     "results");
}

static bool run_study(Lab *lab)
{
    jmp_buf failure;
    lab->failure = &failure;
    if (setjmp(failure))
        return false;
    lab->study->run(lab);
    json_object_set_new(lab->report, "reproduced", json_boolean(notes_reproduce(lab->report)));
    return true;
}

static ExitStatus reproduce(Lab *lab, const ReproSettings *settings)
{
    Output output = {0};
    bool done = (!settings->json || output_open(&output, settings->json, lab->setup->files,
                                                lab->arena, lab->diagnostic)) &&
                run_study(lab) &&
                (!settings->json || output_commit_json(&output, lab->report, lab->diagnostic));
    output_discard(&output);
    if (!done)
        return fail(lab->diagnostic);
    if (json_leaves_stdout(settings->json))
        notes_print(stdout, lab->report, lab->arena);
    return notes_reproduce(lab->report) ? EXIT_FINE : EXIT_FAULT;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    ReproSettings *settings = data;
    if (!operands.count)
        return list_studies();
    const Study *study = find_study(operands.items[0]);
    if (!study)
        return fail_because("'%s' is not a study; 'ralab repro' lists them", operands.items[0]);
    if (settings->sweep && !study->sweeps)
        return fail_because("%s has no sweep", study->name);
    settings->setup.frequencies = "llvm"; /* as the stored imports have */
    Diagnostic diagnostic = {"--stored"};
    if (!setup_finish(&settings->setup, arena, &diagnostic))
        return fail(&diagnostic);
    Arena scratch = {.on_exhausted = arena->on_exhausted};
    Lab lab = {
        .study = study,
        .setup = &settings->setup,
        .has_llc = !settings->stored && llvm_is_usable(&settings->setup, arena, &diagnostic),
        .sweep = settings->sweep,
        .store = settings->store,
        .arena = arena,
        .scratch = &scratch,
        .diagnostic = &diagnostic,
    };
    const char *cause = strstr(diagnostic.text, "error: ");
    cause = cause ? cause + strlen("error: ") : diagnostic.text;
    if (settings->store && !lab.has_llc)
        return fail_because("--store needs a run of llc (%s)", cause);
    lab.report = start_report(&lab, cause);
    ExitStatus status = reproduce(&lab, settings);
    json_decref(lab.report);
    arena_free(&scratch);
    return status;
}

const Command repro_command = {
    .name = "repro",
    .summary = "reproduce a known problem of LLVM's register allocation",
    .operands = "[STUDY]",
    .description =
        "Lists the studies, or runs one: it prints a short account, its tables, the offending code "
        "and its findings, all computed in this run. It runs llc if there is one, and otherwise "
        "works from stored imports of LLVM's input and output. The exit status is 0 if the problem "
        "reproduces, and 1 if it does not.",
    .examples = "ralab repro\nralab repro nested-reg-sequence --sweep",
    .max_operands = 1,
    .settings_size = sizeof(ReproSettings),
    .groups = {{OPTIONS, 0}, {TIME_LIMIT_OPTIONS, offsetof(ReproSettings, setup)}},
    .run = run,
};
