/* Each report is in the order of file and index already, so merging takes one pass. */
#include "cli/publish.h"
#include "cli/report_reader.h"
#include "report/gap.h"

#include <stdlib.h>

typedef struct {
    Publisher publisher;
    bool partial;
    const char *baseline;
    FileUses *files;
} MergeSettings;

static const Option OPTIONS[] = {
    {"partial", 0, OPTION_FLAG, offsetof(MergeSettings, partial), NULL, NULL,
     "go on although some shards are missing"},
    {"baseline", 'b', OPTION_ALLOCATOR, offsetof(MergeSettings, baseline), "NAME", NULL,
     "what ratios are to (default: llvm-greedy if it is a report's baseline, else the first "
     "report's)"},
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

static bool have_same_allocators(const ReportPart *a, const ReportPart *b)
{
    const json_t *one = json_object_get(member(a, "options"), "allocators");
    const json_t *other = json_object_get(member(b, "options"), "allocators");
    return one == other || json_equal(one, other);
}

/* The name of a setting in which the two differ, or NULL. */
static const char *difference(const ReportPart *a, const ReportPart *b)
{
    static const char *const GROUPS[] = {"versions", "options", "weights", "configurations", NULL};
    Strings of_allocators = STRINGS("allocators", "baseline", "what_if", "sweep");
    for (const char *const *group = GROUPS; *group; group++) {
        const char *key;
        json_t *value;
        json_object_foreach ((json_t *)member(a, *group), key, value) {
            const json_t *other = json_object_get(member(b, *group), key);
            if (other && !json_equal(value, other) && !strings_have(of_allocators, key))
                return key;
        }
    }
    const char *one = report_frequencies(a->reader.header),
               *other = report_frequencies(b->reader.header);
    if (one && other ? strcmp(one, other) != 0 : one != other)
        return one && other ? "frequencies" : "how they were made";
    bool splits_alike =
        result_number(member(a, "shard"), "count") == result_number(member(b, "shard"), "count");
    return splits_alike || !have_same_allocators(a, b) ? NULL : "the number of shards";
}

static bool check_settings(ReportParts parts, Diagnostic *diagnostic)
{
    for (const ReportPart *part = parts.items; part < parts.items + parts.count; part++)
        for (const ReportPart *earlier = parts.items; earlier < part; earlier++) {
            const char *setting = difference(earlier, part);
            if (setting)
                return diagnose(diagnostic, (SourcePlace){.file = part->reader.path},
                                "it is from another run than %s: they differ in %s",
                                earlier->reader.path, setting);
            if (have_same_allocators(earlier, part))
                break;
        }
    return true;
}

static bool has_shard(ReportParts parts, const ReportPart *like, double index)
{
    for (const ReportPart *part = parts.items; part < parts.items + parts.count; part++)
        if (result_number(member(part, "shard"), "index") == index &&
            have_same_allocators(part, like))
            return true;
    return false;
}

/* A run has all its shards if each of them has the next, and the last has the first. */
static bool check_complete(ReportParts parts, Diagnostic *diagnostic)
{
    for (const ReportPart *part = parts.items; part < parts.items + parts.count; part++) {
        double count = result_number(member(part, "shard"), "count");
        double index = result_number(member(part, "shard"), "index");
        double next = index < count ? index + 1 : 1;
        if (count > 0 && !has_shard(parts, part, next))
            return diagnose(diagnostic, (SourcePlace){0},
                            "shard %.0f/%.0f is missing; --partial merges the others", next, count);
    }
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

static bool has_allocator(const json_t *rows, const char *allocator)
{
    for (size_t r = 0; r < json_array_size(rows); r++)
        if (strcmp(result_text(json_array_get(rows, r), "allocator"), allocator) == 0)
            return true;
    return false;
}

/* Moves the rows of the part's next function to `rows`. Of an allocator that two runs share, as
 * they may their baseline, the first counts. */
static bool take_function(ReportPart *part, json_t *rows, Diagnostic *diagnostic)
{
    do {
        if (!has_allocator(rows, result_text(part->row, "allocator")))
            json_array_append(rows, part->row);
        json_decref(part->row);
        if (!report_next(&part->reader, &part->row, diagnostic))
            return false;
    } while (part->row && compare_positions(part->row, json_array_get(rows, 0)) == 0);
    return !part->row || compare_positions(part->row, json_array_get(rows, 0)) > 0 ||
           diagnose(diagnostic, (SourcePlace){.file = part->reader.path},
                    "its results are not in the order of \"file\" and \"index\"");
}

/* Takes the function that `first` is at from every part that has it. */
static bool join_function(ReportParts parts, ReportPart *first, json_t *rows,
                          Diagnostic *diagnostic)
{
    if (!take_function(first, rows, diagnostic))
        return false;
    const json_t *row = json_array_get(rows, 0);
    const char *function = result_text(row, "function"), *file = result_text(row, "file");
    for (ReportPart *part = first + 1; part < parts.items + parts.count; part++) {
        if (!part->row || compare_positions(part->row, row) != 0)
            continue;
        SourcePlace place = {.file = part->reader.path};
        if (have_same_allocators(first, part))
            return diagnose(diagnostic, place, "%s of %s is in %s too", function, file,
                            first->reader.path);
        if (strcmp(result_text(part->row, "function"), function) != 0 ||
            strcmp(result_text(part->row, "target"), result_text(row, "target")) != 0)
            return diagnose(diagnostic, place,
                            "its %s is not that of %s, which has %s where it has %s", file,
                            first->reader.path, function, result_text(part->row, "function"));
        if (!take_function(part, rows, diagnostic))
            return false;
        gap_annotate(rows);
    }
    return true;
}

static bool merge_results(ReportParts parts, Publisher *publisher, Diagnostic *diagnostic)
{
    bool merged = true;
    for (ReportPart *part; merged && (part = earliest(parts));) {
        json_t *rows = json_array();
        merged = join_function(parts, part, rows, diagnostic);
        if (merged)
            publish_function(publisher, rows);
        json_decref(rows);
    }
    return merged;
}

/* Adds the allocators of all parts to `header`, a deep copy of the first's. */
static bool join_allocators(ReportParts parts, const char *baseline, json_t *header, Arena *arena,
                            Diagnostic *diagnostic)
{
    json_t *options = json_object_get(header, "options"), *all = json_array();
    Strings names = {0};
    for (const ReportPart *part = parts.items; part < parts.items + parts.count; part++) {
        json_t *name;
        size_t n;
        json_array_foreach (json_object_get(member(part, "options"), "allocators"), n, name)
            if (json_is_string(name) && !strings_have(names, json_string_value(name))) {
                vec_push(arena, &names, json_string_value(name));
                json_array_append(all, name);
            }
        json_object_update_missing(json_object_get(header, "configurations"),
                                   (json_t *)member(part, "configurations"));
        if (!baseline &&
            strcmp(result_text(member(part, "options"), "baseline"), "llvm-greedy") == 0)
            baseline = "llvm-greedy";
    }
    json_object_set_new(options, "allocators", all);
    if (baseline)
        json_object_set_new(options, "baseline", json_text(baseline));
    return !baseline || strings_have(names, baseline) ||
           diagnose(diagnostic, (SourcePlace){0}, "no report has results of '%s'", baseline);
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
    json_t *header = json_deep_copy(parts.items->reader.header);
    json_object_del(header, "shard");
    /* What `measure` says of one program does not hold for several. */
    Strings of_one_run = STRINGS("run", "totals", "lines", "counts");
    for (uint32_t m = 0; parts.count > 1 && m < of_one_run.count; m++)
        json_object_del(header, of_one_run.items[m]);
    json_object_del(header, "errors");
    json_object_del(header, "summary");
    bool joined = join_allocators(parts, settings->baseline, header, arena, diagnostic);
    if (joined)
        publish_header(publisher, header);
    json_decref(header);
    if (!joined)
        return false;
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
    .summary = "join reports of shards, or of other allocators, into one",
    .operands = "REPORT.json...",
    .description =
        "Joins the reports of 'ralab compare --shard', or of runs with the same options on "
        "different files or with different allocators, into the report of a single run, with that "
        "run's tables and exit status. "
        "Given one report, it prints its tables again, or converts it to CSV, Markdown or LaTeX. "
        "The file of -ralab-report is a report too.",
    .examples = "ralab merge part-*.json --json report.json",
    .min_operands = 1,
    .max_operands = NONE,
    .settings_size = sizeof(MergeSettings),
    .groups = {{PUBLISH_OPTIONS, offsetof(MergeSettings, publisher)}, {OPTIONS, 0}},
    .run = run,
};
