#include "report/explanation.h"

#include "explain/forms.h"
#include "explain/verdicts.h"
#include "ir/syntax.h"
#include "ir/text.h"
#include "report/demangle.h"
#include "report/source_line.h"
#include "support/escape.h"
#include "support/text_buffer.h"

#include <math.h>

typedef struct {
    const Function *function;
    const Allocation *allocation;
    const Weights *weights;
    Arena *arena;
} Subject;

/* The text of `edit`, or if that is NULL of `instruction`; NULL if that is NONE too. */
static json_t *code_of(const Subject *subject, const Edit *edit, uint32_t instruction)
{
    if (!edit && instruction == NONE)
        return NULL;
    TextBuffer text;
    text_buffer_open(&text, subject->arena);
    if (edit)
        text_print_edit(text.stream, subject->function, subject->allocation, edit);
    else
        text_print_instruction(text.stream, subject->function, subject->allocation, instruction);
    return json_text(text_buffer_close(&text));
}

/* Adds "source" if the place has one. */
static json_t *with_source(json_t *object, const Function *function, Place place)
{
    const SourceLine *source = place_source(function, place);
    if (!source)
        return object;
    json_t *line =
        json_pack("{so sI}", "file", json_text(source->file), "line", (json_int_t)source->line);
    if (source->caller_file)
        json_object_set_new(line, "inlined_at",
                            json_pack("{so sI}", "file", json_text(source->caller_file), "line",
                                      (json_int_t)source->caller_line));
    json_object_set_new(object, "source", line);
    return object;
}

static json_t *edit_to_json(const Subject *subject, const Edit *edit, const Cause *cause)
{
    const Function *function = subject->function;
    json_t *object =
        json_pack("{ss so* so si sf ss so so*}", "kind", edit_verbs[edit->kind], "code",
                  code_of(subject, edit, NONE), "place",
                  json_text(place_describe(function, edit->place, subject->arena)), "idle_lanes",
                  cause->idle_lanes, "cost", cost_of_edit(function, subject->weights, edit),
                  "cause", cause_kind_name(cause->kind), "reason", json_text(cause->text),
                  "instruction", code_of(subject, NULL, cause->instruction));
    if (cause->narrowing_operand != NONE)
        json_object_set_new(
            object, "narrowing_operand",
            json_integer(cause->narrowing_operand -
                         function->instructions.items[cause->instruction].first_operand));
    if (cause->variable)
        json_object_set_new(object, "variable", json_text(cause->variable));
    return with_source(object, function, edit->place);
}

static void add_other_forms(json_t *row, const Subject *subject, const Cause *causes,
                            Arena *scratch)
{
    const OtherForm *others = other_forms_find(subject->function, subject->allocation, causes,
                                               subject->weights, subject->arena, scratch);
    for (uint32_t e = 0; e < subject->allocation->edits.count; e++)
        if (others[e].text)
            json_object_set_new(json_array_get(json_object_get(row, "edits"), e), "other_form",
                                json_pack("{so si si}", "reason", json_text(others[e].text),
                                          "instruction", (int)others[e].instruction, "form",
                                          (int)others[e].form));
}

/* Returns their cost. */
static double add_paid_forms(json_t *row, const Subject *subject)
{
    const Function *function = subject->function;
    const double *costs =
        form_costs_find(function, subject->allocation, subject->weights, subject->arena);
    double total = 0;
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        if (costs[i] == 0)
            continue;
        uint32_t form = allocation_form(subject->allocation, i);
        json_array_append_new(
            json_object_get(row, "forms"),
            with_source(
                json_pack("{so* so si so sf}", "code", code_of(subject, NULL, i), "place",
                          json_text(place_describe(function, i, subject->arena)), "form", (int)form,
                          "opcode",
                          json_text(form_opcode(function, &function->instructions.items[i], form)),
                          "cost", costs[i]),
                function, i));
        total += costs[i];
    }
    return total;
}

static void add_to_cause(json_t *causes, const json_t *edit)
{
    const char *name = result_text(edit, "cause");
    const json_t *sum = json_object_get(causes, name);
    json_object_set_new(causes, name,
                        json_pack("{sI sf}", "edits", (json_int_t)result_number(sum, "edits") + 1,
                                  "cost",
                                  result_number(sum, "cost") + result_number(edit, "cost")));
}

static void add_verdicts(json_t *row, const Subject *subject, const Cause *causes,
                         const Outcome *best, Arena *scratch)
{
    const Verdict *verdicts = verdicts_find(subject->function, subject->allocation, causes, best,
                                            subject->weights, subject->arena, scratch);
    for (uint32_t e = 0; e < subject->allocation->edits.count; e++)
        json_object_update_new(json_array_get(json_object_get(row, "edits"), e),
                               json_pack("{ss sf}", "verdict", verdict_kind_name(verdicts[e].kind),
                                         "avoidable_cost", verdicts[e].avoidable_cost));
    Score score =
        cost_of_allocation(subject->function, &best->allocation, subject->weights, scratch);
    json_object_set_new(row, "best",
                        json_pack("{sf sf sb}", "cost", score.cost, "lower_bound",
                                  best->lower_bound, "optimal", best->optimal));
}

json_t *explanation_of_phase(const Function *function, const char *allocator,
                             const Outcome *outcome, const Outcome *best, const Weights *weights,
                             Arena *scratch)
{
    json_t *row = result_of_phase(function, allocator, outcome, weights, true, scratch);
    json_object_update_new(row, json_pack("{so* s[] s[] s{}}", "phase", json_text(function->phase),
                                          "edits", "forms", "causes"));
    if (!json_is_number(json_object_get(row, "cost")))
        return row;
    Arena arena = {.on_exhausted = scratch->on_exhausted};
    Subject subject = {function, &outcome->allocation, weights, &arena};
    const Cause *causes = causes_find(function, subject.allocation, &arena, scratch);
    double other_cost = result_number(row, "cost") - add_paid_forms(row, &subject);
    for (uint32_t e = 0; e < subject.allocation->edits.count; e++) {
        json_t *edit = edit_to_json(&subject, &subject.allocation->edits.items[e], &causes[e]);
        other_cost -= result_number(edit, "cost");
        add_to_cause(json_object_get(row, "causes"), edit);
        json_array_append_new(json_object_get(row, "edits"), edit);
    }
    add_other_forms(row, &subject, causes, scratch);
    bool is_rounding = fabs(other_cost) <= 1e-9 * (1 + result_number(row, "cost"));
    json_object_set_new(row, "other_cost", json_real(is_rounding ? 0 : other_cost));
    if (best && best->status == OUTCOME_ALLOCATED)
        add_verdicts(row, &subject, causes, best, scratch);
    arena_free(&arena);
    return row;
}

static void print_heading(FILE *out, const json_t *row, Arena *arena)
{
    const char *phase = result_text(row, "phase");
    const json_t *best = json_object_get(row, "best");
    const char *words[] = {demangled(result_text(row, "function"), arena),
                           " (",
                           result_text(row, "target"),
                           *phase ? ", " : "",
                           phase,
                           "), ",
                           result_text(row, "allocator"),
                           ": "};
    for (size_t w = 0; w < sizeof words / sizeof *words; w++)
        print_escaped(out, words[w]);
    if (!result_has_status(row, "ok"))
        fprintf(out, "%s; ", result_text(row, "status"));
    if (json_is_number(json_object_get(row, "cost")))
        fprintf(out, "cost %.6g", result_number(row, "cost"));
    else
        fputs("no cost", out);
    if (json_is_true(json_object_get(best, "optimal")))
        fprintf(out, ", against the optimum of %.6g", result_number(best, "cost"));
    else if (best)
        fprintf(out, ", against an optimum from %.6g to %.6g", result_number(best, "lower_bound"),
                result_number(best, "cost"));
    fputc('\n', out);
    if (json_object_get(row, "relaxed"))
        print_line(out, "  relaxed by %s, so not real code", result_text(row, "relaxed"));
    if (json_is_number(json_object_get(row, "real_cost")))
        fprintf(out, "  under the real constraints it costs %.6g\n",
                result_number(row, "real_cost"));
    if (*result_text(row, "message"))
        print_line(out, "  %s", result_text(row, "message"));
}

static void print_place(FILE *out, const json_t *item, Arena *arena)
{
    const json_t *source = json_object_get(item, "source"),
                 *caller = json_object_get(source, "inlined_at");
    SourceLine line = {result_text(source, "file"), caller ? result_text(caller, "file") : NULL,
                       (uint32_t)result_number(source, "line"),
                       (uint32_t)result_number(caller, "line")};
    print_line(out, "  at %s%s%s", result_text(item, "place"), source ? ", " : "",
               source ? source_describe(&line, arena) : "");
}

static void print_edit(FILE *out, const json_t *edit)
{
    double cost = result_number(edit, "cost");
    double avoidable = result_number(edit, "avoidable_cost");
    fprintf(out, "    %s", result_text(edit, "code"));
    if (json_object_get(edit, "variable")) {
        fputs(" (", out);
        print_escaped(out, result_text(edit, "variable"));
        fputc(')', out);
    }
    fprintf(out, ": cost %.6g", cost);
    if (avoidable > 0 && avoidable < cost * (1 - 1e-9))
        fprintf(out, ", %.6g of it avoidable", avoidable);
    else if (json_object_get(edit, "verdict"))
        fprintf(out, ", %s", result_text(edit, "verdict"));
    fputc('\n', out);
    print_line(out, "      %s: %s", result_text(edit, "cause"), result_text(edit, "reason"));
    if (json_object_get(edit, "instruction"))
        print_line(out, "      see %s", result_text(edit, "instruction"));
    if (json_object_get(edit, "other_form"))
        print_line(out, "      another form saves it: %s",
                   result_text(json_object_get(edit, "other_form"), "reason"));
    if (result_number(edit, "idle_lanes") > 0 && strcmp(result_text(edit, "cause"), "unused") != 0)
        fprintf(out, "      lanes that are undefined or never read: %.0f\n",
                result_number(edit, "idle_lanes"));
}

static void print_totals(FILE *out, const json_t *row)
{
    const char *name = NULL;
    const json_t *sum = NULL;
    const char *separator = "  by cause: ";
    json_object_foreach (json_object_get(row, "causes"), name, sum) {
        fprintf(out, "%s%s %.6g", separator, name, result_number(sum, "cost"));
        separator = ", ";
    }
    if (json_object_size(json_object_get(row, "causes")))
        fputc('\n', out);
    double form_cost = 0;
    for (size_t f = 0; f < json_array_size(json_object_get(row, "forms")); f++)
        form_cost += result_number(json_array_get(json_object_get(row, "forms"), f), "cost");
    if (form_cost != 0)
        fprintf(out, "  forms and operands in memory: cost %.6g\n", form_cost);
    if (result_number(row, "other_cost") != 0)
        fprintf(out, "  saving %.0f callee-saved registers, less erased instructions: cost %.6g\n",
                result_number(row, "callee_saved"), result_number(row, "other_cost"));
}

void explanation_print(FILE *out, const json_t *explanation, Arena *arena)
{
    size_t index = 0;
    const json_t *item = NULL;
    const char *place = "";
    print_heading(out, explanation, arena);
    json_array_foreach (json_object_get(explanation, "violations"), index, item) {
        print_line(out, "  %s violation at %s: %s", result_text(item, "kind"),
                   result_text(item, "place"), result_text(item, "message"));
    }
    json_array_foreach (json_object_get(explanation, "edits"), index, item) {
        if (strcmp(place, result_text(item, "place")) != 0)
            print_place(out, item, arena);
        place = result_text(item, "place");
        print_edit(out, item);
    }
    json_array_foreach (json_object_get(explanation, "forms"), index, item) {
        print_place(out, item, arena);
        print_line(out, "    %s: cost %.6g as %s", result_text(item, "code"),
                   result_number(item, "cost"),
                   result_number(item, "form") != 0 ? result_text(item, "opcode") : "written");
    }
    print_totals(out, explanation);
}
