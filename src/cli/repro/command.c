#include "cli/command.h"
#include "cli/json_output.h"
#include "cli/llvm/llc.h"
#include "cli/paths.h"
#include "cli/repro/dossier.h"
#include "cli/studies/notes.h"
#include "support/escape.h"
#include "support/text_buffer.h"

static const Study *const STUDIES[] = {&NESTED_REG_SEQUENCE, &TIED_PASSTHRU, &HALF_COPIES,
                                       &VCC_CARRY,           &MOVPRFX,       NULL};

typedef struct {
    Setup setup;
    const char *json, *store, *output, *test;
    bool sweep, stored;
} ReproSettings;

static const Option OPTIONS[] = {
    {"json", 0, OPTION_PATH, offsetof(ReproSettings, json), "FILE", NULL,
     "write the findings as JSON too; with -, instead of the text"},
    {"sweep", 0, OPTION_FLAG, offsetof(ReproSettings, sweep), NULL, NULL,
     "in nested-reg-sequence, run all patterns of repeated and undefined lanes too"},
    {"stored", 0, OPTION_FLAG, offsetof(ReproSettings, stored), NULL, NULL,
     "work from the stored imports of LLVM's input and output, even where there is an llc"},
    {"store", 0, OPTION_PATH, offsetof(ReproSettings, store), "FOLDER", NULL,
     "save the imports of this run in FOLDER, to renew the stored ones"},
    {"output", 'o', OPTION_PATH, offsetof(ReproSettings, output), "FILE", NULL,
     "for a file: where to write the Markdown (default: -)"},
    {"lit", 0, OPTION_PATH, offsetof(ReproSettings, test), "FILE", NULL,
     "for a file: write its lit test by itself too"},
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

enum {
    AS_MARKDOWN,
    AS_TEST,
    AS_JSON,
    OUTPUT_COUNT
};

static bool commit_text(Output *output, const char *text, Diagnostic *diagnostic)
{
    if (output->stream)
        fputs(text, output->stream);
    return !output->stream || output_commit(output, diagnostic);
}

static bool write_dossier(const Dossier *dossier, Output *outputs, Arena *arena,
                          Diagnostic *diagnostic)
{
    static const size_t LONGEST_TO_PASTE = 65536; /* into an issue on GitHub */
    TextBuffer buffer;
    text_buffer_open(&buffer, arena);
    bool has_test = dossier_print_test(buffer.stream, dossier, arena, diagnostic);
    const char *test = text_buffer_close(&buffer);
    text_buffer_open(&buffer, arena);
    dossier_print_markdown(buffer.stream, dossier, test, arena);
    const char *markdown = text_buffer_close(&buffer);
    if (dossier->candidates > 1)
        print_line(stderr, "ralab: took %s, of %zu functions; --filter chooses another",
                   dossier->function, dossier->candidates);
    if (strlen(markdown) > LONGEST_TO_PASTE)
        fputs("ralab: this is too long to paste; 'ralab reduce' shrinks the function\n", stderr);
    json_t *report = json_pack("{si ss s[OO] s[OO]}", "schema", 1, "llvm", dossier->llvm_version,
                               "results", dossier->llvm.row, dossier->best.row, "explanations",
                               dossier->llvm.explanations, dossier->best.explanations);
    json_object_set_new(report, "reproduced", json_boolean(dossier_shows_problem(dossier)));
    bool written =
        has_test && commit_text(&outputs[AS_TEST], test, diagnostic) &&
        commit_text(&outputs[AS_MARKDOWN], markdown, diagnostic) &&
        (!outputs[AS_JSON].stream || output_commit_json(&outputs[AS_JSON], report, diagnostic));
    json_decref(report);
    return written;
}

static ExitStatus reproduce_file(ReproSettings *settings, const char *path, Arena *arena)
{
    if (settings->sweep || settings->stored || settings->store)
        return fail_because("--sweep, --stored and --store are for studies");
    bool has_stdout = json_leaves_stdout(settings->json) && json_leaves_stdout(settings->test);
    const char *paths[OUTPUT_COUNT] = {settings->output || !has_stdout ? settings->output : "-",
                                       settings->test, settings->json};
    Output outputs[OUTPUT_COUNT] = {0};
    Dossier dossier = {0};
    Diagnostic diagnostic;
    bool done =
        setup_finish(&settings->setup, arena, &diagnostic) &&
        outputs_open(outputs, paths, OUTPUT_COUNT, settings->setup.files, arena, &diagnostic) &&
        dossier_gather(&dossier, &settings->setup, paths_resolve(path, arena), arena,
                       &diagnostic) &&
        write_dossier(&dossier, outputs, arena, &diagnostic);
    ExitStatus status = done && dossier_shows_problem(&dossier) ? EXIT_FINE : EXIT_FAULT;
    for (int o = 0; o < OUTPUT_COUNT; o++)
        output_discard(&outputs[o]);
    dossier_release(&dossier);
    return done ? status : fail(&diagnostic);
}

static bool has_options_for_files(const ReproSettings *settings)
{
    const Setup *setup = &settings->setup;
    return settings->output || settings->test || setup->target_name || setup->filter ||
           setup->counts || setup->weights_text || setup->clang_arguments.count ||
           strcmp(setup->frequencies, "auto") != 0;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    ReproSettings *settings = data;
    if (!operands.count)
        return list_studies();
    if (llvm_reads(operands.items[0]))
        return reproduce_file(settings, operands.items[0], arena);
    const Study *study = find_study(operands.items[0]);
    if (!study)
        return fail_because("'%s' is not a study, nor a " LLVM_INPUTS
                            " file; 'ralab repro' lists the studies",
                            operands.items[0]);
    if (has_options_for_files(settings))
        return fail_because(
            "a study has its own inputs, weights and text; those options are for a file");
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
    .summary = "reproduce a problem of LLVM's register allocation: a known one, or yours",
    .operands = "[STUDY|FILE]",
    .description =
        "Lists the studies, or runs one: it prints a short account, its tables, the offending code "
        "and its findings, all computed in this run. It runs llc if there is one, and otherwise "
        "works from stored imports of LLVM's input and output.\n"
        "Given a " LLVM_INPUTS " file, it takes the function that LLVM gets wrong or loses most "
        "on, and writes a report for LLVM in Markdown: the commands, LLVM's "
        "code beside the best known, the causes, the bound and a lit test.\n"
        "The exit status is 0 if the problem "
        "reproduces, and 1 if it does not.",
    .examples = "ralab repro\nralab repro nested-reg-sequence --sweep\n"
                "ralab repro small.ll -o issue.md --lit test.ll",
    .max_operands = 1,
    .settings_size = sizeof(ReproSettings),
    .groups = {{OPTIONS, 0},
               {INPUT_OPTIONS, offsetof(ReproSettings, setup)},
               {WEIGHT_OPTIONS, offsetof(ReproSettings, setup)},
               {TIME_LIMIT_OPTIONS, offsetof(ReproSettings, setup)}},
    .run = run,
};
