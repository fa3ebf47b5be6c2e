#include "cli/report_reader.h"

#include "cli/plugin_rows.h"
#include "target/load.h"

#include <limits.h>

static bool complain(const ReportReader *reader, size_t offset, const char *cause,
                     Diagnostic *diagnostic)
{
    SourcePlace place = {reader->path, 1, 1};
    for (size_t at = 0; at < offset && at < reader->text.length; at++) {
        bool ends_line = reader->text.bytes[at] == '\n';
        place.line += ends_line;
        place.column = ends_line ? 1 : place.column + 1;
    }
    return diagnose(diagnostic, place, "not a ralab report: %s", cause);
}

static bool expected(const ReportReader *reader, const char *what, Diagnostic *diagnostic)
{
    return complain(reader, reader->at,
                    reader->at < reader->text.length ? what : "it ends too soon", diagnostic);
}

static void skip_blanks(ReportReader *reader)
{
    const Contents *text = &reader->text;
    while (reader->at < text->length && text->bytes[reader->at] &&
           strchr(" \t\r\n", text->bytes[reader->at]))
        reader->at++;
}

static bool accept(ReportReader *reader, char wanted)
{
    skip_blanks(reader);
    bool found = reader->at < reader->text.length && reader->text.bytes[reader->at] == wanted;
    reader->at += found;
    return found;
}

static json_t *read_value(ReportReader *reader, Diagnostic *diagnostic)
{
    json_error_t error;
    size_t rest = reader->text.length - reader->at;
    json_t *value = json_loadb(reader->text.bytes + reader->at, rest < INT_MAX ? rest : INT_MAX,
                               JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY, &error);
    size_t end = reader->at + (size_t)error.position;
    if (!value)
        complain(reader, end, error.text, diagnostic);
    contents_pass(reader->text, reader->at, end);
    reader->at = end;
    return value;
}

/* Finds the end of the results without parsing them, since any member may follow. */
static bool skip_results(ReportReader *reader, Diagnostic *diagnostic)
{
    if (!accept(reader, '['))
        return expected(reader, "\"results\" must be an array", diagnostic);
    size_t depth = 1, passed = reader->first_result = reader->at;
    for (bool quoted = false; depth && reader->at < reader->text.length; reader->at++) {
        char letter = reader->text.bytes[reader->at];
        if (letter == '"') {
            quoted = !quoted;
        } else if (quoted) {
            reader->at += letter == '\\';
        } else if (letter == '[') {
            depth++;
        } else if (letter == ']') {
            depth--;
            contents_pass(reader->text, passed, reader->at);
            passed = reader->at;
        }
    }
    return !depth || expected(reader, "expected ']'", diagnostic);
}

static bool read_member(ReportReader *reader, Diagnostic *diagnostic)
{
    json_t *key = read_value(reader, diagnostic);
    if (!key)
        return false;
    bool read;
    if (!json_is_string(key) || !accept(reader, ':'))
        read = expected(reader, "expected a name and ':'", diagnostic);
    else if (strcmp(json_string_value(key), "results") == 0)
        read = skip_results(reader, diagnostic);
    else
        read = json_object_set_new(reader->header, json_string_value(key),
                                   read_value(reader, diagnostic)) == 0;
    json_decref(key);
    return read;
}

static bool read_header(ReportReader *reader, Diagnostic *diagnostic)
{
    if (!accept(reader, '{'))
        return expected(reader, "expected '{'", diagnostic);
    do
        if (!read_member(reader, diagnostic))
            return false;
    while (accept(reader, ','));
    if (!accept(reader, '}'))
        return expected(reader, "expected ',' or '}'", diagnostic);
    if (accept(reader, '\0') || reader->at < reader->text.length)
        return expected(reader, "more text follows its end", diagnostic);
    json_int_t schema = json_integer_value(json_object_get(reader->header, "schema"));
    if (!schema || !reader->first_result)
        return complain(reader, 0, "it needs \"schema\" and \"results\"", diagnostic);
    const char *name;
    json_t *weight;
    json_object_foreach (json_object_get(reader->header, "weights"), name, weight)
        if (!json_is_amount(weight))
            return complain(reader, 0, "its weights must be numbers of at least 0", diagnostic);
    reader->at = reader->first_result;
    return schema == REPORT_SCHEMA ||
           diagnose(diagnostic, (SourcePlace){.file = reader->path},
                    "the report has schema %lld, and this ralab reads schema %d", (long long)schema,
                    REPORT_SCHEMA);
}

bool report_open(ReportReader *reader, const char *path, FileUses *files, Diagnostic *diagnostic)
{
    *reader = (ReportReader){.path = path_for_messages(path)};
    if (!file_uses_read(files, path, diagnostic) || !contents_open(path, &reader->text, diagnostic))
        return false;
    reader->at = byte_order_mark_length(reader->text.bytes, reader->text.length);
    Contents rest = {reader->text.bytes + reader->at, reader->text.length - reader->at};
    bool has_rows = plugin_rows_recognize(rest);
    reader->header = has_rows ? plugin_rows_read(rest, reader->path, diagnostic) : json_object();
    reader->results = json_incref(json_object_get(reader->header, "results"));
    json_object_del(reader->header, "results");
    if (has_rows ? reader->header != NULL : read_header(reader, diagnostic))
        return true;
    report_close(reader);
    return false;
}

bool report_next(ReportReader *reader, json_t **row, Diagnostic *diagnostic)
{
    *row = reader->results ? json_incref(json_array_get(reader->results, reader->taken++)) : NULL;
    if (reader->results)
        return true;
    bool is_first = reader->at == reader->first_result;
    if (accept(reader, ']')) {
        reader->at--;
        return true;
    }
    if (!is_first && !accept(reader, ','))
        return expected(reader, "expected ',' or ']'", diagnostic);
    skip_blanks(reader);
    size_t start = reader->at;
    json_t *value = read_value(reader, diagnostic);
    if (!value)
        return false;
    ResultFlaw flaw = result_flaw(value);
    if (!flaw.member) {
        *row = value;
        return true;
    }
    json_decref(value);
    char cause[128];
    snprintf(cause, sizeof cause, "a result's \"%s\" must be %s", flaw.member, flaw.wanted);
    return complain(reader, start, cause, diagnostic);
}

void report_close(ReportReader *reader)
{
    json_decref(reader->header);
    contents_close(&reader->text);
    json_decref(reader->results);
    reader->header = reader->results = NULL;
}

const char *report_frequencies(const json_t *header)
{
    const char *name = result_text(json_object_get(header, "options"), "frequencies");
    bool ran_llc = json_is_string(json_object_get(json_object_get(header, "versions"), "llvm"));
    if (!json_object_get(header, "weights"))
        return NULL;
    /* Version 0.1 had only LLVM's. */
    return !*name || (strcmp(name, "auto") == 0 && !ran_llc) ? "llvm" : name;
}
