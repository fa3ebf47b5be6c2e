#include "report/csv.h"

#include "support/escape.h"

static const char *const COLUMNS[] = {"file",
                                      "function",
                                      "target",
                                      "allocator",
                                      "status",
                                      "instructions",
                                      "copies",
                                      "spills",
                                      "reloads",
                                      "remats",
                                      "primings",
                                      "callee_saved",
                                      "cost",
                                      "base_cost",
                                      "moves",
                                      "base_moves",
                                      "occupancy_registers",
                                      "seconds",
                                      "lower_bound",
                                      "optimal",
                                      "gap",
                                      "violations",
                                      "relaxed",
                                      "fallback",
                                      "message",
                                      "note",
                                      "calls",
                                      "bytes",
                                      "series",
                                      "point",
                                      NULL};

void csv_print_header(FILE *out)
{
    for (const char *const *column = COLUMNS; *column; column++)
        fprintf(out, "%s%s", *column, column[1] ? "," : "\r\n");
}

static void print_text(FILE *out, const char *text)
{
    fputc('"', out);
    /* A spreadsheet would run it as a formula. */
    if (*text && strchr("=+-@\t\r", *text))
        fputc('\'', out);
    while (*text) {
        size_t length = strchr("\t\n", *text) ? 1 : printable_length(text);
        if (!length)
            fprintf(out, "\\x%02x", (unsigned char)*text++);
        else if (*text == '"')
            fputc('"', out);
        fwrite(text, 1, length, out);
        text += length;
    }
    fputc('"', out);
}

void csv_print_row(FILE *out, const json_t *row)
{
    for (const char *const *column = COLUMNS; *column; column++) {
        const json_t *value = json_object_get(row, *column);
        if (json_is_string(value))
            print_text(out, json_string_value(value));
        else if (json_is_array(value))
            fprintf(out, "%zu", json_array_size(value));
        else if (json_is_number(value) || json_is_boolean(value))
            json_dumpf(value, out, REPORT_JSON_FLAGS);
        fputs(column[1] ? "," : "\r\n", out);
    }
}
