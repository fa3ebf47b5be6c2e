#include "cli/studies/notes.h"

#include "report/explanation.h"
#include "report/table.h"

#include <stdlib.h>

static void append(Lab *lab, const char *key, json_t *item)
{
    json_array_append_new(json_object_get(lab->report, key), item);
}

static json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

void note_table(Lab *lab, const char *title, const char *headings)
{
    json_t *columns = json_array();
    for (char *rest = arena_string(lab->arena, headings, strlen(headings)); rest;)
        json_array_append_new(columns, json_string(strsep(&rest, "|")));
    append(lab, "tables", json_pack("{ss so s[]}", "title", title, "columns", columns, "rows"));
}

static void note_cell(Lab *lab, json_t *cell)
{
    const json_t *table = last_of(json_object_get(lab->report, "tables"));
    json_t *rows = json_object_get(table, "rows");
    if (json_array_size(last_of(rows)) % json_array_size(json_object_get(table, "columns")) == 0)
        json_array_append_new(rows, json_array());
    json_array_append_new(last_of(rows), cell);
}

void note_text(Lab *lab, const char *text)
{
    note_cell(lab, text ? json_text(text) : json_null());
}

void note_count(Lab *lab, uint32_t count)
{
    note_cell(lab, count == NONE ? json_null() : json_integer(count));
}

void note_amount(Lab *lab, double amount)
{
    note_cell(lab, json_real(amount));
}

void note_ours(Lab *lab, Ours ours)
{
    note_count(lab, ours.linear_scan.copies);
    note_count(lab, ours.greedy.copies);
    note_count(lab, ours.ilp.copies);
}

void note_listing(Lab *lab, const char *title, const char *text)
{
    append(lab, "listings", json_pack("{ss so}", "title", title, "text", json_text(text)));
}

typedef struct {
    FILE *stream;
    char *text;
    size_t length;
} Listing;

static void open_listing(Lab *lab, Listing *listing)
{
    listing->stream = open_memstream(&listing->text, &listing->length);
    if (!listing->stream)
        longjmp(*lab->arena->on_exhausted, 1);
}

static void close_listing(Lab *lab, Listing *listing, const char *title)
{
    if (fclose(listing->stream) != 0)
        longjmp(*lab->arena->on_exhausted, 1);
    note_listing(lab, title, listing->text);
    free(listing->text);
}

/* A listing leaves out what has no bearing on a straight run of code. */
static void list_phase(FILE *out, const Function *function, const Allocation *allocation)
{
    const Edit *edit = allocation ? allocation->edits.items : NULL;
    const Edit *end = allocation ? edit + allocation->edits.count : NULL;
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        for (; edit != end && edit->place == i; edit++) {
            fputs("+ ", out);
            text_print_edit(out, function, allocation, edit);
            fputc('\n', out);
        }
        fputs(allocation && allocation->erased[i] ? "- " : "  ", out);
        text_print_instruction(out, function, allocation, i);
        fputc('\n', out);
    }
}

void note_code(Lab *lab, const char *title, Module phases)
{
    Listing listing;
    open_listing(lab, &listing);
    for (uint32_t p = 0; p < phases.count; p++)
        list_phase(listing.stream, &phases.items[p].function, phases.items[p].allocation);
    close_listing(lab, &listing, title);
}

void note_explanation(Lab *lab, const char *title, Measure measure)
{
    Listing listing;
    open_listing(lab, &listing);
    for (size_t p = 0; p < json_array_size(measure.explanations); p++) {
        const json_t *phase = json_array_get(measure.explanations, p);
        if (json_array_size(json_object_get(phase, "edits")) || !result_has_status(phase, "ok"))
            explanation_print(listing.stream, phase, lab->arena);
    }
    close_listing(lab, &listing, title);
}

void note_finding(Lab *lab, bool holds, const char *claim)
{
    append(lab, "findings", json_pack("{ss sb}", "claim", claim, "holds", holds));
}

void note_llc_finding(Lab *lab, bool holds, const char *claim)
{
    if (lab->has_llc)
        note_finding(lab, holds, claim);
    else
        append(lab, "findings", json_pack("{ss sn}", "claim", claim, "holds"));
}

bool notes_reproduce(const json_t *report)
{
    const json_t *findings = json_object_get(report, "findings");
    for (size_t f = 0; f < json_array_size(findings); f++)
        if (json_is_false(json_object_get(json_array_get(findings, f), "holds")))
            return false;
    return true;
}

static void add_cell(Table *table, size_t column, const json_t *cell)
{
    table->columns.items[column].is_text |= json_is_string(cell);
    if (json_is_number(cell))
        table_addf(table, "%.6g", json_number_value(cell));
    else
        table_add(table, json_is_string(cell) ? json_string_value(cell) : "-");
}

static void print_table(FILE *out, const json_t *noted, Arena *arena)
{
    Table table = {.arena = arena, .title = result_text(noted, "title")};
    const json_t *columns = json_object_get(noted, "columns");
    const json_t *rows = json_object_get(noted, "rows");
    for (size_t c = 0; c < json_array_size(columns); c++)
        vec_push(arena, &table.columns, {json_string_value(json_array_get(columns, c)), false});
    for (size_t r = 0; r < json_array_size(rows); r++)
        for (size_t c = 0; c < table.columns.count; c++)
            add_cell(&table, c, json_array_get(json_array_get(rows, r), c));
    table_print(out, &table, TABLE_TEXT);
}

static void print_finding(FILE *out, const json_t *finding)
{
    const json_t *holds = json_object_get(finding, "holds");
    const char *mark = json_is_true(holds) ? "holds" : "FAILS";
    fprintf(out, "  %-9s  %s\n", json_is_null(holds) ? "needs llc" : mark,
            result_text(finding, "claim"));
}

void notes_print(FILE *out, const json_t *report, Arena *arena)
{
    size_t index = 0;
    const json_t *item = NULL;
    fprintf(out, "%s: %s\n\n%s\n\n%s\n\n", result_text(report, "study"),
            result_text(report, "summary"), result_text(report, "account"),
            result_text(report, "source"));
    json_array_foreach (json_object_get(report, "tables"), index, item) {
        print_table(out, item, arena);
    }
    json_array_foreach (json_object_get(report, "listings"), index, item) {
        fprintf(out, "%s\n%s\n", result_text(item, "title"), result_text(item, "text"));
    }
    fputs("Findings\n", out);
    json_array_foreach (json_object_get(report, "findings"), index, item) {
        print_finding(out, item);
    }
    fputs(notes_reproduce(report) ? "\nThe problem reproduces.\n"
                                  : "\nThe problem does not reproduce: see what fails above.\n",
          out);
}
