#include "cli/reduce/property.h"

#include "report/result.h"

#include <math.h>

typedef struct {
    const ReduceSettings *settings;
    Setup setup;
    const LlcInput *input;
    Arena *arena;
    Diagnostic *diagnostic;
} Examination;

static json_t *rows_of(const Examination *examination, uint32_t allocator)
{
    LlcJob job = {.allocator = examination->settings->allocator_names.items[allocator]};
    return llc_run_for_rows(&examination->setup, examination->input, job, examination->arena,
                            examination->diagnostic);
}

static Finding finding_in(const json_t *row, const char *detail, Arena *arena)
{
    return (Finding){.holds = true,
                     .function = arena_printf(arena, "%s", result_text(row, "function")),
                     .detail = detail,
                     .instructions = result_number(row, "instructions")};
}

/* Whether any function could still show the gap. `cheap` is NULL before the first search. */
static bool has_room(const Examination *examination, json_t *dear, const json_t *cheap)
{
    const char *function;
    const json_t *row;
    json_object_foreach (dear, function, row) {
        const json_t *other = json_object_get(cheap, function);
        if (result_is_scored(row) && !json_is_true(json_object_get(other, "optimal")) &&
            result_number(row, "cost") - result_number(other, "lower_bound") >=
                reduce_gap(examination->settings))
            return true;
    }
    return false;
}

static Finding widest_gap(const Examination *examination, json_t *dear, const json_t *cheap)
{
    const char *function, *const *names = examination->settings->allocator_names.items;
    const json_t *row, *widest = NULL;
    double least = reduce_gap(examination->settings);
    json_object_foreach (dear, function, row)
        if (rows_gap(dear, cheap, function) >= least) {
            least = rows_gap(dear, cheap, function);
            widest = row;
        }
    if (!widest)
        return (Finding){0};
    double best = result_number(json_object_get(cheap, result_text(widest, "function")), "cost");
    return finding_in(widest,
                      arena_printf(examination->arena, "%s costs %g, and %s costs %g", names[0],
                                   result_number(widest, "cost"), names[1], best),
                      examination->arena);
}

/* ilp takes all the time that it gets, and most gaps show without any. */
static bool find_gap(Examination *examination, json_t *dear, Finding *finding)
{
    static const double FIRST_SEARCH = 0.25, GROWTH = 4;
    double *limit = &examination->setup.allocator_options.time_limit, most = *limit;
    if (text_starts_with(examination->settings->allocator_names.items[1], "ilp"))
        *limit = 0;
    for (bool goes_on = has_room(examination, dear, NULL); goes_on;) {
        json_t *cheap = rows_of(examination, 1);
        if (!cheap)
            return false;
        *finding = widest_gap(examination, dear, cheap);
        finding->search_seconds = *limit;
        goes_on = !finding->holds && *limit < most && has_room(examination, dear, cheap);
        *limit = fmin(most, fmax(FIRST_SEARCH, GROWTH * *limit));
        json_decref(cheap);
    }
    return true;
}

/* Numbers, registers and paths change as a function shrinks; the words before them do not. */
static const char *leading_words(const char *message, Arena *arena)
{
    return arena_printf(arena, "%.*s", (int)fmin(100, (double)strcspn(message, "0123456789%$/")),
                        message);
}

static bool is_wanted(const Examination *examination, const char *symptom)
{
    const char *wanted = examination->settings->symptom;
    return !wanted || text_starts_with(symptom, wanted);
}

static bool others_succeed(const json_t *others, const char *function)
{
    const json_t *rows;
    size_t a;
    json_array_foreach (others, a, rows)
        if (json_is_null(rows) || (function && result_failed(json_object_get(rows, function))))
            return false;
    return true;
}

/* The reports of all allocators but the first, with null where llc fails. */
static json_t *run_others(const Examination *examination)
{
    json_t *others = json_array();
    for (uint32_t a = 1; a < examination->settings->allocator_names.count; a++) {
        json_t *rows = rows_of(examination, a);
        json_array_append_new(others, rows ? rows : json_null());
    }
    return others;
}

static Finding find_failed_row(const Examination *examination, json_t *rows)
{
    Arena *arena = examination->arena;
    Finding finding = {0};
    const char *function;
    json_t *row, *others = NULL;
    json_object_foreach (rows, function, row) {
        if (finding.holds || !result_failed(row))
            continue;
        const json_t *violation = json_array_get(json_object_get(row, "violations"), 0);
        const char *symptom =
            arena_printf(arena, "%s: %s", result_text(row, "status"),
                         violation ? result_text(violation, "kind")
                                   : leading_words(result_text(row, "message"), arena));
        if (!is_wanted(examination, symptom))
            continue;
        others = others ? others : run_others(examination);
        finding = finding_in(row,
                             arena_printf(arena, "%s: %s: %s", result_text(row, "allocator"),
                                          result_text(row, "status"), result_trouble(row, arena)),
                             arena);
        finding.symptom = symptom;
        finding.holds = others_succeed(others, function);
    }
    json_decref(others);
    return finding;
}

/* The diagnostic has llc's cause, after its name. */
static Finding find_failure_of_llc(const Examination *examination)
{
    Arena *arena = examination->arena;
    const char *text = arena_printf(arena, "%s", examination->diagnostic->text);
    const char *start = arena_printf(arena, "error: %s ", examination->setup.llc);
    const char *cause = strstr(text, start);
    if (!cause)
        return (Finding){0};
    cause += strlen(start);
    Finding finding = {.symptom = leading_words(cause, arena),
                       .detail =
                           arena_printf(arena, "with %s, llc %s",
                                        examination->settings->allocator_names.items[0], cause)};
    if (!is_wanted(examination, finding.symptom))
        return finding;
    json_t *others = run_others(examination);
    finding.holds = others_succeed(others, NULL);
    json_decref(others);
    return finding;
}

/* llvm-reduce leaves registers of MIR undefined, which would pass for a fault of the allocator. A
 * crash under the verifier is no such flaw. */
static bool is_sound(const Examination *examination)
{
    Objection objection = {0};
    return llc_verify_input(&examination->setup, examination->input, NULL, &objection,
                            examination->arena, examination->diagnostic) ||
           !objection.text;
}

bool property_find(const ReduceSettings *settings, const Setup *setup, const LlcInput *input,
                   Finding *finding, Arena *arena, Diagnostic *diagnostic)
{
    Examination examination = {settings, *setup, input, arena, diagnostic};
    *finding = (Finding){0};
    if (!is_sound(&examination))
        return false;
    json_t *rows = rows_of(&examination, 0);
    bool is_known = true;
    if (settings->gap > 0)
        is_known = rows && find_gap(&examination, rows, finding);
    else
        *finding = rows ? find_failed_row(&examination, rows) : find_failure_of_llc(&examination);
    json_decref(rows);
    return is_known;
}
