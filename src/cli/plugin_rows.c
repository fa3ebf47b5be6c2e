#include "cli/plugin_rows.h"

#include "report/result.h"

#include <glpk.h>
#include <stdlib.h>

static size_t line_length(Contents text, size_t at)
{
    const char *end = memchr(text.bytes + at, '\n', text.length - at);
    return end ? (size_t)(end - text.bytes) - at : text.length - at;
}

static bool is_blank(Contents text, size_t at)
{
    size_t end = at + line_length(text, at);
    while (at < end && strchr(" \t\r", text.bytes[at]))
        at++;
    return at == end;
}

bool plugin_rows_recognize(Contents text)
{
    size_t at = 0;
    while (at < text.length && is_blank(text, at))
        at += line_length(text, at) + 1;
    /* A report may be one long line, which is not worth parsing twice. */
    size_t length = at < text.length ? line_length(text, at) : 0;
    if (!length || memmem(text.bytes + at, length, "\"schema\"", strlen("\"schema\"")))
        return false;
    json_t *first = json_loadb(text.bytes + at, length, 0, NULL);
    bool is_row = json_object_get(first, "function") != NULL;
    json_decref(first);
    return is_row;
}

static json_t *member_object(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

/* Into `tree`, by file, function and allocator. */
static bool read_rows(Contents text, const char *path, json_t *tree, json_t *allocators,
                      Diagnostic *diagnostic)
{
    SourcePlace place = {path, 1, 0};
    for (size_t at = 0; at < text.length; at += line_length(text, at) + 1, place.line++) {
        if (is_blank(text, at))
            continue;
        json_error_t error;
        json_t *row = json_loadb(text.bytes + at, line_length(text, at), 0, &error);
        if (!row)
            return diagnose(diagnostic, place, "not a row of -ralab-report: %s", error.text);
        ResultFlaw flaw = result_flaw(row);
        if (flaw.member) {
            json_decref(row);
            return diagnose(diagnostic, place, "a row's \"%s\" must be %s", flaw.member,
                            flaw.wanted);
        }
        json_t *function = member_object(member_object(tree, result_text(row, "file")),
                                         result_text(row, "function"));
        json_object_set_new(allocators, result_text(row, "allocator"), json_true());
        json_object_set_new(function, result_text(row, "allocator"), row);
    }
    return true;
}

/* Jansson sorts keys only as it writes them. */
static json_t *sorted(const json_t *tree)
{
    char *text = json_dumps(tree, JSON_SORT_KEYS | JSON_COMPACT);
    json_t *copy = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return copy;
}

static json_t *results_of(json_t *tree)
{
    json_t *results = json_array(), *file, *function, *row;
    const char *file_name, *function_name, *allocator;
    json_object_foreach (tree, file_name, file) {
        json_int_t index = 0;
        json_object_foreach (file, function_name, function) {
            json_object_foreach (function, allocator, row) {
                json_object_set_new(row, "index", json_integer(index));
                json_array_append(results, row);
            }
            index++;
        }
    }
    return results;
}

/* The rows do not say which LLVM, weights and time limit they were made with. */
static json_t *report_of(json_t *results, json_t *allocators)
{
    json_t *names = json_array(), *unused;
    const char *name;
    json_object_foreach (allocators, name, unused)
        json_array_append_new(names, json_string(name));
    const char *baseline = json_object_get(allocators, "llvm-greedy")
                               ? "llvm-greedy"
                               : json_string_value(json_array_get(names, 0));
    return json_pack("{si s{ss sn ss} s{so ss} so}", "schema", REPORT_SCHEMA, "versions", "ralab",
                     RALAB_VERSION, "llvm", "glpk", glp_version(), "options", "allocators", names,
                     "baseline", baseline, "results", results);
}

json_t *plugin_rows_read(Contents text, const char *path, Diagnostic *diagnostic)
{
    json_t *tree = json_object(), *allocators = json_object(), *report = NULL;
    if (read_rows(text, path, tree, allocators, diagnostic)) {
        json_t *ordered = sorted(tree);
        report = ordered ? report_of(results_of(ordered), allocators) : NULL;
        if (!report)
            diagnose(diagnostic, (SourcePlace){.file = path}, "out of memory");
        json_decref(ordered);
    }
    json_decref(tree);
    json_decref(allocators);
    return report;
}
