#include "cli/command.h"
#include "cli/files.h"
#include "cli/report_reader.h"
#include "report/changes.h"

typedef struct {
    Gate gate;
    Strings allocators;
    const char *only[2]; /* in the old and the new report */
    uint64_t top;
    const char *markdown;
    FileUses *files;
} DiffSettings;

static const Option OPTIONS[] = {
    {"threshold", 0, OPTION_LIMIT, offsetof(DiffSettings, gate.function_percent), "PERCENT", "1",
     "fail if any one function grows by more than this"},
    {"mean-threshold", 0, OPTION_LIMIT, offsetof(DiffSettings, gate.mean_percent), "PERCENT", "inf",
     "fail if an allocator's mean on a target grows by more than this"},
    {"metric", 0, OPTION_TEXT, offsetof(DiffSettings, gate.metric),
     "cost|moves|copies|spills|reloads|remats|executed|memory|bytes", "cost",
     "what to compare; executed and memory are of 'ralab measure'"},
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(DiffSettings, allocators), "LIST", NULL,
     "look only at these allocators"},
    {"old", 0, OPTION_ALLOCATOR, offsetof(DiffSettings, only[0]), "NAME", NULL,
     "take only this allocator from the old report"},
    {"new", 0, OPTION_ALLOCATOR, offsetof(DiffSettings, only[1]), "NAME", NULL,
     "and only this one from the new; one on each side pair up whatever their names"},
    {"top", 0, OPTION_COUNT, offsetof(DiffSettings, top), "N", "20",
     "list at most N gains and N regressions; 0 lists all"},
    {"markdown", 0, OPTION_PATH, offsetof(DiffSettings, markdown), "FILE", NULL,
     "write the tables as Markdown too"},
    {0},
};

static bool is_wanted(const DiffSettings *settings, const char *only, const json_t *row)
{
    if (only)
        return strcmp(only, result_text(row, "allocator")) == 0;
    return !settings->allocators.count ||
           strings_have(settings->allocators, result_text(row, "allocator"));
}

/* Also gives the report's header, which the caller owns. */
static bool read_side(const DiffSettings *settings, const char *path, const char *only,
                      Figures *figures, json_t **header, Arena *arena, Diagnostic *diagnostic)
{
    ReportReader reader;
    if (!report_open(&reader, path, settings->files, diagnostic))
        return false;
    *header = json_incref(reader.header);
    json_t *row;
    bool read;
    bool wants_bytes = strcmp(settings->gate.metric, "bytes") == 0;
    while ((read = report_next(&reader, &row, diagnostic)) && row) {
        if (is_wanted(settings, only, row))
            figures_add(figures, row, settings->gate.metric, arena);
        if (is_wanted(settings, only, row) && wants_bytes && result_is_scored(row) &&
            !json_object_get(row, "bytes"))
            read = diagnose(
                diagnostic, (SourcePlace){.file = reader.path},
                "%s has no bytes for %s; 'ralab compare --end-to-end' gives them for ELF targets",
                result_text(row, "allocator"), result_text(row, "function"));
        json_decref(row);
        if (!read)
            break;
    }
    report_close(&reader);
    return read;
}

static bool check_comparable(const char *metric, json_t *const headers[2], Diagnostic *diagnostic)
{
    const json_t *weights[] = {json_object_get(headers[0], "weights"),
                               json_object_get(headers[1], "weights")};
    const char *old = report_frequencies(headers[0]), *new = report_frequencies(headers[1]);
    bool is_cost = strcmp(metric, "cost") == 0;
    if (is_cost && weights[0] && weights[1] && !json_equal(weights[0], weights[1]))
        return diagnose(diagnostic, (SourcePlace){0},
                        "the reports have different weights, so their costs do not compare; "
                        "choose another --metric");
    if ((is_cost || strcmp(metric, "moves") == 0) && old && new && strcmp(old, new) != 0)
        return diagnose(diagnostic, (SourcePlace){0},
                        "the reports have different frequencies (%s and %s), so their costs do not "
                        "compare; make the new one with --frequencies %s",
                        old, new, old);
    return true;
}

static bool read_sides(const DiffSettings *settings, Strings paths, Figures *sides, Arena *arena,
                       Diagnostic *diagnostic)
{
    json_t *headers[2] = {NULL, NULL};
    bool read = true;
    for (int s = 0; read && s < 2; s++)
        read = read_side(settings, paths.items[s], settings->only[s], &sides[s], &headers[s], arena,
                         diagnostic);
    read = read && check_comparable(settings->gate.metric, headers, diagnostic);
    json_decref(headers[0]);
    json_decref(headers[1]);
    return read;
}

static bool check_kinds(const Figures *sides, const char *metric, Diagnostic *diagnostic)
{
    if (!sides[0].rows.count || !sides[1].rows.count)
        return true;
    bool executed = sides[0].rows.items->executed;
    if (executed != sides[1].rows.items->executed)
        return diagnose(diagnostic, (SourcePlace){0},
                        "only one report is of 'ralab measure', so their figures do not compare");
    Strings lacking = executed ? STRINGS("remats") : STRINGS("executed", "memory");
    return !strings_have(lacking, metric) ||
           diagnose(diagnostic, (SourcePlace){0}, "%s reports of 'ralab measure' have %s",
                    executed ? "no" : "only", metric);
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    DiffSettings *settings = data;
    settings->files = file_uses_new(arena);
    Figures sides[2] = {0};
    Diagnostic diagnostic;
    if (!read_sides(settings, operands, sides, arena, &diagnostic) ||
        !check_kinds(sides, settings->gate.metric, &diagnostic))
        return fail(&diagnostic);
    figures_pair_sole_allocators(&sides[0], &sides[1], arena);
    Changes changes = changes_between(&sides[0], &sides[1], &settings->gate, arena);
    if (!changes.matched && sides[1].rows.count)
        return fail_because("the reports have no function and allocator in common; --old and --new "
                            "pair two allocators");
    if (!sides[0].rows.count)
        return fail_because("%s has no result to compare with", operands.items[0]);
    Output markdown = {0};
    if (settings->markdown &&
        !output_open(&markdown, settings->markdown, settings->files, arena, &diagnostic))
        return fail(&diagnostic);
    if (markdown.stream != stdout)
        changes_print(stdout, &changes, settings->top, TABLE_TEXT, arena);
    if (markdown.stream) {
        changes_print(markdown.stream, &changes, settings->top, TABLE_MARKDOWN, arena);
        if (!output_commit(&markdown, &diagnostic))
            return fail(&diagnostic);
    }
    return changes.past_gate ? EXIT_FAULT : EXIT_FINE;
}

const Command diff_command = {
    .name = "diff",
    .summary = "list gains and regressions between two reports, and gate on them",
    .operands = "OLD.json NEW.json",
    .description =
        "Pairs the results of two reports by file, function, target and allocator, and lists the "
        "largest gains and regressions. A change is (new + 1) / (old + 1) - 1.\n"
        "It exits with 1 if a change is past a threshold, or if a function that was allocated now "
        "fails or is missing. Where ilp's time limit cut in, a change is listed but decides "
        "nothing.",
    .examples = "ralab diff before.json after.json --threshold 10 --mean-threshold 0.5",
    .min_operands = 2,
    .max_operands = 2,
    .settings_size = sizeof(DiffSettings),
    .groups = {{OPTIONS, 0}},
    .run = run,
};
