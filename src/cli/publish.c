#include "cli/publish.h"

#include "cli/input.h"
#include "report/csv.h"
#include "report/demangle.h"
#include "report/gap.h"
#include "support/escape.h"

enum {
    MOST_COMPLAINTS = 20
};

const Option PUBLISH_OPTIONS[] = {
    {"output", 'o', OPTION_TEXTS, offsetof(Publisher, paths_by_suffix), "FILE", NULL,
     "as --csv for a .csv file, --markdown for a .md file, --latex for a .tex file, and --json for "
     "any other"},
    {"json", 0, OPTION_PATH, offsetof(Publisher, paths[AS_JSON]), "FILE", NULL,
     "write the full report"},
    {"csv", 0, OPTION_PATH, offsetof(Publisher, paths[AS_CSV]), "FILE", NULL,
     "write a line for each function and allocator"},
    {"markdown", 0, OPTION_PATH, offsetof(Publisher, paths[AS_MARKDOWN]), "FILE", NULL,
     "write the tables as Markdown"},
    {"latex", 0, OPTION_PATH, offsetof(Publisher, paths[AS_LATEX]), "FILE", NULL,
     "write the tables as LaTeX"},
    {"top", 0, OPTION_COUNT, offsetof(Publisher, top), "N", "5",
     "list the N functions that cost most, or where the baseline loses most"},
    {0},
};

static bool assign_by_suffix(Publisher *publisher, Diagnostic *diagnostic)
{
    for (uint32_t p = 0; p < publisher->paths_by_suffix.count; p++) {
        const char *path = publisher->paths_by_suffix.items[p];
        int format = path_has_suffix(path, ".csv") ? AS_CSV : AS_JSON;
        format = path_has_suffix(path, ".md") ? AS_MARKDOWN : format;
        format = path_has_suffix(path, ".tex") ? AS_LATEX : format;
        if (publisher->paths[format])
            return diagnose(diagnostic, (SourcePlace){0}, "'%s' and '%s' ask for the same format",
                            publisher->paths[format], path);
        publisher->paths[format] = path;
    }
    return true;
}

bool publish_open(Publisher *publisher, FileUses *files, Arena *arena, Diagnostic *diagnostic)
{
    if (!assign_by_suffix(publisher, diagnostic))
        return false;
    publisher->summary = (Summary){.arena = arena, .ranking.wanted = publisher->top};
    publisher->errors = json_array();
    /* As after `--json *.ra`, where the report's own name was forgotten. */
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (publisher->paths[format] && input_has_known_suffix(publisher->paths[format]))
            return diagnose(diagnostic, (SourcePlace){.file = publisher->paths[format]},
                            "this is the name of an input; give the report another");
    return outputs_open(publisher->outputs, publisher->paths, FORMAT_COUNT, files, arena,
                        diagnostic);
}

void publish_header(Publisher *publisher, const json_t *header)
{
    const char *baseline = result_text(json_object_get(header, "options"), "baseline");
    publisher->summary.baseline =
        arena_string(publisher->summary.arena, baseline, strlen(baseline));
    FILE *json = publisher->outputs[AS_JSON].stream, *csv = publisher->outputs[AS_CSV].stream;
    if (json) {
        fputc('{', json);
        json_print(json, header, JSON_EMBED);
        fputs(",\n\"results\": [", json);
    }
    if (csv)
        csv_print_header(csv);
}

static void complain(Publisher *publisher, ExitStatus status, const char *text)
{
    publisher->status = exit_worst(publisher->status, status);
    if (++publisher->complaints <= MOST_COMPLAINTS)
        print_line(stderr, "%s", text);
}

static void complain_of_row(Publisher *publisher, const json_t *row)
{
    /* Only LLVM's allocators have freedoms outside the problem. */
    bool contradicts = gap_is_negative(row) && !json_object_get(row, "freedoms");
    if (!result_failed(row) && !contradicts)
        return;
    Arena *arena = publisher->summary.arena;
    ArenaMark mark = arena_mark(arena);
    complain(publisher, EXIT_FAULT,
             arena_printf(arena, "%s: %s: %s: %s: %s", result_text(row, "file"),
                          demangled(result_text(row, "function"), arena),
                          result_text(row, "allocator"), result_text(row, "status"),
                          contradicts ? result_text(row, "note") : result_trouble(row, arena)));
    arena_rewind(arena, mark);
}

void publish_function(Publisher *publisher, const json_t *rows)
{
    FILE *json = publisher->outputs[AS_JSON].stream, *csv = publisher->outputs[AS_CSV].stream;
    const json_t *row;
    size_t r;
    json_array_foreach (rows, r, row) {
        if (json) {
            fputs(publisher->rows ? ",\n" : "\n", json);
            json_print(json, row, 0);
        }
        if (csv)
            csv_print_row(csv, row);
        complain_of_row(publisher, row);
        publisher->rows++;
    }
    if (json_array_size(rows))
        summary_add(&publisher->summary, rows);
}

void publish_error(Publisher *publisher, json_t *error)
{
    /* One bad `target` line fails every function after it in the same words. */
    const json_t *last = json_array_get(publisher->errors, json_array_size(publisher->errors) - 1);
    if (json_equal(json_object_get(last, "message"), json_object_get(error, "message"))) {
        json_decref(error);
        return;
    }
    complain(publisher, EXIT_BAD_INPUT, result_text(error, "message"));
    json_array_append_new(publisher->errors, error);
}

static void print_list(FILE *out, const char *name, const json_t *list)
{
    fprintf(out, "\n],\n\"%s\": [", name);
    const json_t *item;
    size_t i;
    json_array_foreach (list, i, item) {
        fputs(i ? ",\n" : "\n", out);
        json_print(out, item, 0);
    }
}

static void print_tables(FILE *out, const Publisher *publisher, TableStyle style)
{
    summary_print(out, &publisher->summary, style);
    size_t errors = json_array_size(publisher->errors);
    if (errors)
        print_line(out, "%zu input%s could not be read.", errors, errors == 1 ? "" : "s");
}

bool publish_finish(Publisher *publisher, Diagnostic *diagnostic)
{
    if (publisher->complaints > MOST_COMPLAINTS)
        fprintf(stderr, "... and %llu more, all of which the JSON report lists\n",
                (unsigned long long)(publisher->complaints - MOST_COMPLAINTS));
    FILE *json = publisher->outputs[AS_JSON].stream;
    if (json) {
        json_t *summary = summary_to_json(&publisher->summary);
        print_list(json, "errors", publisher->errors);
        print_list(json, "summary", summary);
        fputs("\n]}\n", json);
        json_decref(summary);
    }
    if (publisher->outputs[AS_MARKDOWN].stream)
        print_tables(publisher->outputs[AS_MARKDOWN].stream, publisher, TABLE_MARKDOWN);
    if (publisher->outputs[AS_LATEX].stream)
        print_tables(publisher->outputs[AS_LATEX].stream, publisher, TABLE_LATEX);
    bool uses_stdout = false;
    for (int format = 0; format < FORMAT_COUNT; format++)
        uses_stdout |= publisher->outputs[format].stream == stdout;
    bool is_worthless = !publisher->rows && publisher->status != EXIT_FINE;
    for (Output *output = publisher->outputs; output < publisher->outputs + FORMAT_COUNT; output++)
        if (is_worthless && output->replaces)
            print_line(stderr, "ralab: there are no results, so %s is left as it was",
                       output->path);
        else if (output->stream && !output_commit(output, diagnostic))
            return false;
    if (!uses_stdout)
        print_tables(stdout, publisher, TABLE_TEXT);
    return true;
}

void publish_close(Publisher *publisher)
{
    for (int format = 0; format < FORMAT_COUNT; format++)
        output_discard(&publisher->outputs[format]);
    summary_release(&publisher->summary);
    json_decref(publisher->errors);
}
