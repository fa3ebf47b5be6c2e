/* Each report is in the order of file and index already, so merging takes one pass. */
#include "cli/publish.h"
#include "cli/report_reader.h"

#include <stdlib.h>

typedef struct {
    Publisher publisher;
    bool partial;
    FileUses *files;
} MergeSettings;

static const Option OPTIONS[] = {
    {"partial", 0, OPTION_FLAG, offsetof(MergeSettings, partial), NULL, NULL,
     "go on although some shards are missing"},
    {0},
};

typedef struct {
    ReportReader reader;
    json_t *row; /* the next one, or NULL */
} ReportPart;

typedef VEC(ReportPart) ReportParts;

static int compare_positions(const json_t *a, const json_t *b)
{
    int order = strcmp(result_text(a, "file"), result_text(b, "file"));
    /* An error of a whole file has no index, and comes first. */
    double first = json_object_get(a, "index") ? result_number(a, "index") : -1;
    double second = json_object_get(b, "index") ? result_number(b, "index") : -1;
    return order ? order : (first > second) - (first < second);
}

static const json_t *member(const ReportPart *part, const char *name)
{
    return json_object_get(part->reader.header, name);
}

/* The name of a setting in which the two differ, or NULL. */
static const char *difference(const ReportPart *a, const ReportPart *b)
{
    static const char *const GROUPS[] = {"versions", "options", "weights", NULL};
    for (const char *const *group = GROUPS; *group; group++) {
        const char *key;
        json_t *value;
        json_object_foreach ((json_t *)member(a, *group), key, value)
            if (!json_equal(value, json_object_get(member(b, *group), key)))
                return key;
    }
    return NULL;
}

static bool check_settings(ReportParts parts, Diagnostic *diagnostic)
{
    for (const ReportPart *part = parts.items + 1; part < parts.items + parts.count; part++) {
        const char *setting = difference(parts.items, part);
        if (result_number(member(part, "shard"), "count") !=
            result_number(member(parts.items, "shard"), "count"))
            setting = "the number of shards";
        if (setting)
            return diagnose(diagnostic, (SourcePlace){.file = part->reader.path},
                            "it is from another run than %s: they differ in %s",
                            parts.items->reader.path, setting);
    }
    return true;
}

static uint32_t parts_of_shard(ReportParts parts, double index)
{
    uint32_t count = 0;
    for (uint32_t p = 0; p < parts.count; p++)
        count += result_number(member(&parts.items[p], "shard"), "index") == index;
    return count;
}

static bool check_complete(ReportParts parts, Diagnostic *diagnostic)
{
    double count = result_number(member(parts.items, "shard"), "count");
    for (uint32_t index = 1; index <= count; index++)
        if (!parts_of_shard(parts, index))
            return diagnose(diagnostic, (SourcePlace){0},
                            "shard %u/%.0f is missing; --partial merges the others", index, count);
    return true;
}

static ReportPart *earliest(ReportParts parts)
{
    ReportPart *best = NULL;
    for (ReportPart *part = parts.items; part < parts.items + parts.count; part++)
        if (part->row && (!best || compare_positions(part->row, best->row) < 0))
            best = part;
    return best;
}

/* Moves the rows of the part's next function to `rows`. */
static bool take_function(ReportPart *part, json_t *rows, Diagnostic *diagnostic)
{
    const json_t *first = part->row;
    do {
        json_array_append_new(rows, part->row);
        if (!report_next(&part->reader, &part->row, diagnostic))
            return false;
    } while (part->row && compare_positions(part->row, first) == 0);
    return !part->row || compare_positions(part->row, first) > 0 ||
           diagnose(diagnostic, (SourcePlace){.file = part->reader.path},
                    "its results are not in the order of \"file\" and \"index\"");
}

static bool merge_results(ReportParts parts, Publisher *publisher, Diagnostic *diagnostic)
{
    bool merged = true;
    for (ReportPart *part = earliest(parts); part && merged;) {
        json_t *rows = json_array();
        merged = take_function(part, rows, diagnostic);
        const json_t *row = json_array_get(rows, 0);
        ReportPart *next = earliest(parts);
        if (merged && next && compare_positions(next->row, row) == 0)
            merged = diagnose(diagnostic, (SourcePlace){.file = next->reader.path},
                              "%s of %s is in %s too", result_text(row, "function"),
                              result_text(row, "file"), part->reader.path);
        if (merged)
            publish_function(publisher, rows);
        json_decref(rows);
        part = next;
    }
    return merged;
}

static int by_position(const void *a, const void *b)
{
    return compare_positions(*(json_t *const *)a, *(json_t *const *)b);
}

/* Every shard reports a file that none of them can read; in order, the repeats are dropped. */
static void merge_errors(ReportParts parts, Publisher *publisher, Arena *arena)
{
    VEC(json_t *) errors = {0};
    for (uint32_t p = 0; p < parts.count; p++) {
        json_t *error;
        size_t e;
        json_array_foreach (member(&parts.items[p], "errors"), e, error)
            vec_push(arena, &errors, error);
    }
    if (errors.count)
        qsort((void *)errors.items, errors.count, sizeof(json_t *), by_position);
    for (uint32_t e = 0; e < errors.count; e++)
        publish_error(publisher, json_incref(errors.items[e]));
}

static bool merge(MergeSettings *settings, ReportParts parts, Arena *arena, Diagnostic *diagnostic)
{
    Publisher *publisher = &settings->publisher;
    if (!check_settings(parts, diagnostic) ||
        (!settings->partial && !check_complete(parts, diagnostic)) ||
        !publish_open(publisher, settings->files, arena, diagnostic))
        return false;
    json_t *header = json_copy(parts.items->reader.header);
    json_object_del(header, "shard");
    /* What `measure` says of one program does not hold for several. */
    Strings of_one_run = STRINGS("run", "totals", "lines", "counts");
    for (uint32_t m = 0; parts.count > 1 && m < of_one_run.count; m++)
        json_object_del(header, of_one_run.items[m]);
    json_object_del(header, "errors");
    json_object_del(header, "summary");
    publish_header(publisher, header);
    json_decref(header);
    merge_errors(parts, publisher, arena);
    return merge_results(parts, publisher, diagnostic) && publish_finish(publisher, diagnostic);
}

static bool open_parts(Strings paths, FileUses *files, ReportParts *parts, Arena *arena,
                       Diagnostic *diagnostic)
{
    for (uint32_t p = 0; p < paths.count; p++) {
        ReportPart *part = vec_add(arena, parts);
        part->row = NULL;
        if (!report_open(&part->reader, paths.items[p], files, diagnostic) ||
            !report_next(&part->reader, &part->row, diagnostic))
            return false;
    }
    return true;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    MergeSettings *settings = data;
    settings->files = file_uses_new(arena);
    ReportParts parts = {0};
    Diagnostic diagnostic;
    bool merged = open_parts(operands, settings->files, &parts, arena, &diagnostic) &&
                  merge(settings, parts, arena, &diagnostic);
    publish_close(&settings->publisher);
    for (uint32_t p = 0; p < parts.count; p++) {
        json_decref(parts.items[p].row);
        report_close(&parts.items[p].reader);
    }
    return merged ? settings->publisher.status : fail(&diagnostic);
}

const Command merge_command = {
    .name = "merge",
    .summary = "join the reports of shards into one",
    .operands = "REPORT.json...",
    .description =
        "Joins the reports of 'ralab compare --shard', or of runs with the same options on "
        "different files, into the report of a single run, with that run's tables and exit status. "
        "Given one report, it prints its tables again, or converts it to CSV or Markdown.",
    .examples = "ralab merge part-*.json --json report.json",
    .min_operands = 1,
    .max_operands = NONE,
    .settings_size = sizeof(MergeSettings),
    .groups = {{PUBLISH_OPTIONS, offsetof(MergeSettings, publisher)}, {OPTIONS, 0}},
    .run = run,
};
