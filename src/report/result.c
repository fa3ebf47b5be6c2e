#include "report/result.h"

#include "constraints/edit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* From best to worst: a function has the status of its worst phase. */
static const char *const STATUSES[] = {"ok", "unchecked", "gave-up", "infeasible", "invalid"};
enum {
    STATUS_COUNT = sizeof STATUSES / sizeof *STATUSES
};

static const char *const SUMMED[] = {"copies",   "spills",       "reloads", "remats",
                                     "primings", "callee_saved", "cost",    "base_cost",
                                     "moves",    "base_moves",   NULL};

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string || !text)
        return string;
    char *escaped = malloc(4 * strlen(text) + 1);
    if (!escaped)
        return NULL;
    char *end = escaped;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        end += sprintf(end, *byte < 0x80 ? "%c" : "\\x%02x", *byte);
    string = json_stringn(escaped, (size_t)(end - escaped));
    free(escaped);
    return string;
}

bool json_print(FILE *out, const json_t *value, size_t flags)
{
    size_t precision = flags & JSON_REAL_PRECISION(~0U) ? 0 : REPORT_JSON_FLAGS;
    char *text = json_dumps(value, precision | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | flags);
    for (const char *rest = text; rest && *rest;) {
        size_t length = strcspn(rest, "<\x7f");
        fwrite(rest, 1, length, out);
        rest += length;
        if (*rest)
            fprintf(out, "\\u%04x", (unsigned)*rest++);
    }
    bool is_printed = text != NULL;
    free(text);
    return is_printed;
}

double result_number(const json_t *row, const char *key)
{
    return json_number_value(json_object_get(row, key));
}

const char *result_text(const json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    return text ? text : "";
}

bool result_has_status(const json_t *row, const char *status)
{
    return strcmp(result_text(row, "status"), status) == 0;
}

bool result_failed(const json_t *row)
{
    return !result_has_status(row, "ok") && !result_has_status(row, "unchecked");
}

bool result_is_scored(const json_t *row)
{
    return !result_failed(row) && json_is_number(json_object_get(row, "cost"));
}

bool result_is_swept(const json_t *row)
{
    return strchr(result_text(row, "point"), '=') != NULL;
}

double result_calls(const json_t *row)
{
    return json_object_get(row, "calls") ? result_number(row, "calls") : 1;
}

bool result_has_same_weights(const json_t *row, const json_t *other)
{
    return strcmp(result_text(row, "reweighted"), result_text(other, "reweighted")) == 0;
}

double result_total_cost(const json_t *row)
{
    return result_number(row, "cost") + result_number(row, "base_cost");
}

const char *result_trouble(const json_t *row, Arena *arena)
{
    const json_t *violations = json_object_get(row, "violations");
    const json_t *first = json_array_get(violations, 0);
    if (!first)
        return result_text(row, "message");
    size_t others = json_array_size(violations) - 1;
    return arena_printf(arena, "%s at %s: %s%s", result_text(first, "kind"),
                        result_text(first, "place"), result_text(first, "message"),
                        others ? arena_printf(arena, " (and %zu more)", others) : "");
}

static const char *describe_block(const Function *function, uint32_t block, Arena *arena)
{
    const char *name = function->blocks.items[block].name;
    return name ? arena_printf(arena, "block %u (%s)", block, name)
                : arena_printf(arena, "block %u", block);
}

const char *place_describe(const Function *function, Place place, Arena *arena)
{
    if (place >= place_count(function))
        return "the whole function";
    if (place >= place_on_edge(function, 0)) {
        const Edge *edge = &function->edges.items[place - place_on_edge(function, 0)];
        return arena_printf(arena, "the edge from %s to %s",
                            describe_block(function, edge->from, arena),
                            describe_block(function, edge->to, arena));
    }
    if (place >= place_at_end(function, 0))
        return arena_printf(arena, "the end of %s",
                            describe_block(function, place - place_at_end(function, 0), arena));
    return arena_printf(arena, "%s, instruction %u (%s)",
                        describe_block(function, place_block(function, place), arena), place,
                        function->instructions.items[place].opcode);
}

/* 0 where the fault is in no line of a file, as in an edit that an allocator has just made. */
static uint32_t line_of(const Function *function, const Allocation *allocation,
                        const Violation *violation)
{
    if (violation->edit != NONE)
        return allocation->edit_lines ? allocation->edit_lines[violation->edit] : 0;
    return violation->place < function->instructions.count
               ? function->instructions.items[violation->place].line
               : 0;
}

static json_t *violation_to_json(const Function *function, const Allocation *allocation,
                                 const Violation *violation, Arena *scratch)
{
    json_t *object =
        json_pack("{ss so so* so*}", "kind", violation_kind_name(violation->kind), "place",
                  json_text(place_describe(function, violation->place, scratch)), "message",
                  json_text(violation->message), "phase", json_text(function->phase));
    if (violation->place < function->instructions.count)
        json_object_set_new(object, "instruction", json_integer(violation->place));
    uint32_t line = line_of(function, allocation, violation);
    if (line)
        json_object_set_new(object, "line", json_integer(line));
    return object;
}

static json_t *unscored_row(const char *function, const char *target, double instructions,
                            const char *allocator, const char *status, const char *message)
{
    json_t *row = json_pack("{so so so ss sI si}", "function", json_text(function), "target",
                            json_text(target), "allocator", json_text(allocator), "status", status,
                            "instructions", (json_int_t)instructions, "phases", 1);
    for (const char *const *key = SUMMED; *key; key++)
        json_object_set_new(row, *key, json_null());
    json_object_update_new(row, json_pack("{sn sf s[] so*}", "occupancy_registers", "seconds", 0.0,
                                          "violations", "message", json_text(message)));
    return row;
}

json_t *result_without_score(const Function *function, const char *allocator, const char *status,
                             const char *message, double seconds)
{
    json_t *row = unscored_row(function->name, function->target->processor,
                               function->instructions.count, allocator, status, message);
    json_object_set_new(row, "seconds", json_real(seconds));
    if (function->has_calls)
        json_object_set_new(row, "calls", json_real(function->calls));
    return row;
}

json_t *result_given_up(const json_t *like, const char *allocator, const char *message)
{
    return unscored_row(result_text(like, "function"), result_text(like, "target"),
                        result_number(like, "instructions"), allocator, "gave-up", message);
}

static void set_score(json_t *row, Score score)
{
    json_object_update_new(
        row,
        json_pack("{sI sI sI sI sI sI sf sf sf sf sI}", "copies", (json_int_t)score.copies,
                  "spills", (json_int_t)score.spills, "reloads", (json_int_t)score.reloads,
                  "remats", (json_int_t)score.remats, "primings", (json_int_t)score.primings,
                  "callee_saved", (json_int_t)score.callee_saved, "cost", score.cost, "base_cost",
                  score.base_cost, "moves", score.moves, "base_moves", score.base_moves,
                  "occupancy_registers", (json_int_t)score.occupancy_registers));
}

static void record_assessment(json_t *row, const Function *function, const Allocation *allocation,
                              const Assessment *assessment, Arena *scratch)
{
    Violations violations = assessment->violations;
    ArenaMark mark = arena_mark(scratch);
    for (uint32_t v = 0; v < violations.count; v++)
        json_array_append_new(
            json_object_get(row, "violations"),
            violation_to_json(function, allocation, &violations.items[v], scratch));
    arena_rewind(scratch, mark);
    json_object_set_new(row, "status", json_string(violations.count ? "invalid" : "ok"));
    if (assessment->is_scored)
        set_score(row, assessment->score);
}

json_t *result_of_assessment(const Function *function, const char *allocator,
                             const Outcome *outcome, const Assessment *assessment, Arena *scratch)
{
    static const char *const STATUS_OF[] = {
        [OUTCOME_ALLOCATED] = "ok",
        [OUTCOME_INFEASIBLE] = "infeasible",
        [OUTCOME_GAVE_UP] = "gave-up",
    };
    json_t *row = result_without_score(function, allocator, STATUS_OF[outcome->status],
                                       outcome->message, outcome->seconds);
    if (outcome->fallback)
        json_object_set_new(row, "fallback", json_text(outcome->fallback));
    if (outcome->has_bound)
        json_object_update_new(row, json_pack("{sf sb}", "lower_bound", outcome->lower_bound,
                                              "optimal", outcome->optimal));
    if (outcome->status == OUTCOME_ALLOCATED)
        record_assessment(row, function, &outcome->allocation, assessment, scratch);
    return row;
}

json_t *result_of_phase(const Function *function, const char *allocator, const Outcome *outcome,
                        const Weights *weights, bool check, Arena *scratch)
{
    Arena found = {.on_exhausted = scratch->on_exhausted};
    Assessment assessment = {0};
    bool is_allocated = outcome->status == OUTCOME_ALLOCATED;
    if (is_allocated && check)
        assessment = assess_allocation(function, &outcome->allocation, weights, &found, scratch);
    else if (is_allocated)
        assessment = (Assessment){
            .is_scored = true,
            .score = cost_of_allocation(function, &outcome->allocation, weights, scratch)};
    json_t *row = result_of_assessment(function, allocator, outcome, &assessment, scratch);
    if (is_allocated && !check)
        json_object_set_new(row, "status", json_string("unchecked"));
    arena_free(&found);
    return row;
}

static int severity(const json_t *row)
{
    int rank = 0;
    while (rank < STATUS_COUNT && !result_has_status(row, STATUSES[rank]))
        rank++;
    return rank;
}

bool json_is_amount(const json_t *value)
{
    return json_is_number(value) && json_number_value(value) >= 0 &&
           json_number_value(value) < 1e290;
}

ResultFlaw result_flaw(const json_t *row)
{
    static const char *const NAMES[] = {"file", "function", "target", "allocator", NULL};
    static const char *const COUNTS[] = {"index",        "instructions",
                                         "phases",       "copies",
                                         "spills",       "reloads",
                                         "remats",       "primings",
                                         "callee_saved", "occupancy_registers",
                                         "executed",     "memory",
                                         "bytes",        NULL};
    static const char *const AMOUNTS[] = {"cost",    "base_cost",   "moves", "base_moves",
                                          "seconds", "lower_bound", "calls", NULL};
    for (const char *const *key = NAMES; *key; key++)
        if (!json_is_string(json_object_get(row, *key)))
            return (ResultFlaw){*key, "a string"};
    if (severity(row) == STATUS_COUNT)
        return (ResultFlaw){"status", "ok, unchecked, gave-up, infeasible or invalid"};
    for (const char *const *key = COUNTS; *key; key++) {
        const json_t *count = json_object_get(row, *key);
        double value = json_number_value(count);
        if (count && !json_is_null(count) &&
            !(json_is_amount(count) && value == floor(value) && value < 1e15))
            return (ResultFlaw){*key, "a whole number of at least 0"};
    }
    for (const char *const *key = AMOUNTS; *key; key++) {
        const json_t *amount = json_object_get(row, *key);
        if (amount && !json_is_null(amount) && !json_is_amount(amount))
            return (ResultFlaw){*key, "a number of at least 0"};
    }
    const json_t *times = json_object_get(row, "times");
    for (size_t t = 0; t < json_array_size(times); t++)
        if (!json_is_amount(json_array_get(times, t)))
            return (ResultFlaw){"times", "numbers of at least 0"};
    if (!result_has_status(row, "ok"))
        return (ResultFlaw){0};
    if (!json_is_number(json_object_get(row, "cost")))
        return (ResultFlaw){"cost", "a number where its status is ok"};
    if (json_array_size(json_object_get(row, "violations")))
        return (ResultFlaw){"violations", "empty where its status is ok"};
    const json_t *gap = json_object_get(row, "gap");
    if (gap && !(json_is_number(gap) && json_number_value(gap) <= result_number(row, "cost")))
        return (ResultFlaw){"gap", "a number of at most its cost"};
    return (ResultFlaw){0};
}

static double sum(double a, double b)
{
    return a + b;
}

/* A figure that one phase lacks is unknown for the whole function. */
static void combine(json_t *total, const json_t *phase, const char *key,
                    double (*operation)(double, double))
{
    const json_t *a = json_object_get(total, key), *b = json_object_get(phase, key);
    double value = operation(json_number_value(a), json_number_value(b));
    if (!json_is_number(a) || !json_is_number(b))
        json_object_set_new(total, key, json_null());
    else if (json_is_integer(a))
        json_object_set_new(total, key, json_integer((json_int_t)value));
    else
        json_object_set_new(total, key, json_real(value));
}

static void add_bound(json_t *total, const json_t *phase)
{
    if (!json_object_get(total, "lower_bound") && !json_object_get(phase, "lower_bound"))
        return;
    /* No cost is negative, so a phase without a bound has the bound 0. */
    double bound = result_number(total, "lower_bound") + result_number(phase, "lower_bound");
    bool optimal = json_is_true(json_object_get(total, "optimal")) &&
                   json_is_true(json_object_get(phase, "optimal"));
    json_object_update_new(total, json_pack("{sf sb}", "lower_bound", bound, "optimal", optimal));
}

static void join_texts(json_t *total, const json_t *phase, const char *key)
{
    const char *first = result_text(total, key), *second = result_text(phase, key);
    if (*second && strcmp(first, second) != 0)
        json_object_set_new(total, key, json_sprintf("%s%s%s", first, *first ? "; " : "", second));
}

void result_add_phase(json_t *total, const json_t *phase)
{
    if (severity(phase) > severity(total))
        json_object_set_new(total, "status", json_string(result_text(phase, "status")));
    for (const char *const *key = SUMMED; *key; key++)
        combine(total, phase, *key, sum);
    combine(total, phase, "phases", sum);
    combine(total, phase, "seconds", sum);
    combine(total, phase, "instructions", fmax);
    combine(total, phase, "occupancy_registers", fmax);
    add_bound(total, phase);
    join_texts(total, phase, "message");
    join_texts(total, phase, "fallback");
    json_array_extend(json_object_get(total, "violations"), json_object_get(phase, "violations"));
    json_object_update_missing(total, (json_t *)phase);
}
