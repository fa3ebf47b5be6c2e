#include "report/changes.h"

#include "report/demangle.h"

#include <stdlib.h>

/* Less than this is the rounding of a report's numbers. */
static const double SMALLEST_PERCENT = 1e-9;

static bool has_text(const Figures *figures, const char *text)
{
    return hash_table_find(&figures->names, text, strlen(text)) != NONE;
}

static const char *intern(Figures *figures, const char *text, Arena *arena)
{
    size_t length = strlen(text);
    uint32_t index = hash_table_find(&figures->names, text, length);
    if (index != NONE)
        return figures->texts.items[index];
    text = arena_string(arena, text, length);
    hash_table_intern(&figures->names, text, length, figures->texts.count, arena);
    vec_push(arena, &figures->texts, text);
    return text;
}

void figures_add(Figures *figures, const json_t *row, const char *metric, Arena *arena)
{
    char base[32];
    snprintf(base, sizeof base, "base_%s", metric);
    Figure figure = {
        .file = intern(figures, result_text(row, "file"), arena),
        .function = intern(figures, result_text(row, "function"), arena),
        .target = intern(figures, result_text(row, "target"), arena),
        .allocator = intern(figures, result_text(row, "allocator"), arena),
        .status = intern(figures, result_text(row, "status"), arena),
        .value = result_number(row, metric) + result_number(row, base),
        .instructions = result_number(row, "instructions"),
        .failed = result_failed(row),
        .scored = result_is_scored(row),
        .executed = result_is_executed(row),
        .unsettled = json_is_false(json_object_get(row, "optimal")),
    };
    vec_push(arena, &figures->rows, figure);
}

static const char *sole_allocator(const Figures *figures)
{
    for (uint32_t r = 1; r < figures->rows.count; r++)
        if (figures->rows.items[r].allocator != figures->rows.items[0].allocator)
            return NULL;
    return figures->rows.count ? figures->rows.items[0].allocator : NULL;
}

static void rename_allocator(Figures *figures, const char *name, Arena *arena)
{
    name = intern(figures, name, arena);
    for (uint32_t r = 0; r < figures->rows.count; r++)
        figures->rows.items[r].allocator = name;
}

void figures_pair_sole_allocators(Figures *before, Figures *after, Arena *arena)
{
    const char *old = sole_allocator(before), *new = sole_allocator(after);
    if (!old || !new || strcmp(old, new) == 0)
        return;
    const char *name = arena_printf(arena, "%s -> %s", old, new);
    rename_allocator(before, name, arena);
    rename_allocator(after, name, arena);
}

/* The length of the folder that holds all the report's files. */
static size_t common_folder(const Figures *figures)
{
    if (!figures->rows.count)
        return 0;
    const char *first = figures->rows.items[0].file;
    size_t length = strlen(first);
    for (uint32_t r = 0; r < figures->rows.count; r++)
        while (length > 0 && (first[length - 1] != '/' ||
                              strncmp(first, figures->rows.items[r].file, length) != 0))
            length--;
    return length;
}

static bool share_a_file(const Figures *before, const Figures *after)
{
    for (uint32_t r = 0; r < before->rows.count; r++)
        if (has_text(after, before->rows.items[r].file))
            return true;
    return false;
}

typedef struct {
    const Figure *figure;
    const char *file;
} Keyed;

static int compare_keys(const Keyed *a, const Keyed *b)
{
    int order = strcmp(a->file, b->file);
    order = order ? order : strcmp(a->figure->function, b->figure->function);
    order = order ? order : strcmp(a->figure->target, b->figure->target);
    return order ? order : strcmp(a->figure->allocator, b->figure->allocator);
}

/* Functions of one name in one file pair up in their order. */
static int by_key(const void *first, const void *second)
{
    const Keyed *a = first, *b = second;
    int order = compare_keys(a, b);
    return order ? order : (a->figure > b->figure) - (a->figure < b->figure);
}

static Keyed *sorted_keys(const Figures *figures, bool strip_folder, Arena *arena)
{
    size_t skipped = strip_folder ? common_folder(figures) : 0;
    Keyed *keys = arena_array(arena, Keyed, figures->rows.count);
    for (uint32_t r = 0; r < figures->rows.count; r++)
        keys[r] = (Keyed){&figures->rows.items[r], figures->rows.items[r].file + skipped};
    qsort(keys, figures->rows.count, sizeof *keys, by_key);
    return keys;
}

static Trend *trend_of(Changes *changes, const Figure *figure, Arena *arena)
{
    /* Texts of one report are equal only if they are the same. */
    for (uint32_t t = 0; t < changes->trends.count; t++) {
        Trend *trend = &changes->trends.items[t];
        if (trend->target == figure->target && trend->allocator == figure->allocator)
            return trend;
    }
    Trend *trend = vec_add(arena, &changes->trends);
    *trend = (Trend){.target = figure->target, .allocator = figure->allocator};
    return trend;
}

static void add_to_mean(MeanRatio *mean, const Figure *before, const Figure *after)
{
    if (before->executed)
        ratio_add_executed(mean, after->value, before->value);
    else
        ratio_add(mean, after->value, before->value, before->instructions);
}

static Change measure(Trend *trend, const Figure *before, const Figure *after, const Gate *gate)
{
    Change change = {before, after, 0, false};
    if (!after || before->failed != after->failed) {
        change.past_gate = !before->failed;
        change.percent = before->failed ? (after ? -INFINITY : 0) : INFINITY;
    } else if (before->scored && after->scored) {
        bool settled = !before->unsettled && !after->unsettled;
        change.percent = 100 * (ratio_of(after->value, before->value) - 1);
        change.past_gate = settled && change.percent > gate->function_percent + SMALLEST_PERCENT;
        trend->before += before->value;
        trend->after += after->value;
        add_to_mean(&trend->mean, before, after);
        if (settled)
            add_to_mean(&trend->settled_mean, before, after);
    }
    return change;
}

static void add_pair(Changes *changes, const Figure *before, const Figure *after, Arena *arena)
{
    Trend *trend = trend_of(changes, before, arena);
    Change change = measure(trend, before, after, &changes->gate);
    trend->matched += after != NULL;
    changes->matched += after != NULL;
    changes->past_gate += change.past_gate;
    if (change.percent > SMALLEST_PERCENT) {
        trend->regressions++;
        vec_push(arena, &changes->regressions, change);
    } else if (change.percent < -SMALLEST_PERCENT) {
        trend->gains++;
        vec_push(arena, &changes->gains, change);
    }
}

static int by_importance(const void *first, const void *second)
{
    const Change *a = first, *b = second;
    if (a->past_gate != b->past_gate)
        return b->past_gate - a->past_gate;
    if (a->percent != b->percent)
        return fabs(a->percent) < fabs(b->percent) ? 1 : -1;
    return (a->before > b->before) - (a->before < b->before);
}

static void rank(ChangeList list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, by_importance);
}

static double percent_of(MeanRatio mean)
{
    return 100 * (ratio_value(mean) - 1);
}

Changes changes_between(const Figures *before, const Figures *after, const Gate *gate, Arena *arena)
{
    Changes changes = {.gate = *gate};
    bool moved = !share_a_file(before, after);
    const Keyed *old = sorted_keys(before, moved, arena), *new = sorted_keys(after, moved, arena);
    const Keyed *old_end = old + before->rows.count, *new_end = new + after->rows.count;
    for (; old < old_end; old++) {
        while (new < new_end && compare_keys(new, old) < 0)
            new++;
        if (new < new_end && compare_keys(new, old) == 0)
            add_pair(&changes, old->figure, (new++)->figure, arena);
        else if (has_text(after, old->figure->allocator) || !after->rows.count)
            add_pair(&changes, old->figure, NULL, arena);
    }
    changes.added = after->rows.count - changes.matched;
    for (uint32_t t = 0; t < changes.trends.count; t++) {
        Trend *trend = &changes.trends.items[t];
        trend->past_gate = percent_of(trend->settled_mean) > gate->mean_percent + SMALLEST_PERCENT;
        changes.past_gate += trend->past_gate;
    }
    rank(changes.gains);
    rank(changes.regressions);
    return changes;
}

static void add_side(Table *table, const Figure *figure)
{
    if (figure && figure->scored)
        table_add_amount(table, figure->value);
    else
        table_add(table, figure ? figure->status : "missing");
}

static const char *remark_on(const Change *change)
{
    if (change->past_gate)
        return "FAILS";
    return change->before->unsettled || (change->after && change->after->unsettled) ? "time limit"
                                                                                    : "";
}

static void print_list(FILE *out, const char *title, ChangeList list, uint64_t top,
                       TableStyle style, Arena *arena)
{
    Table table = {.arena = arena, .title = title};
    if (top && top < list.count) {
        table.title =
            arena_printf(arena, "%s: the first %u of %u", title, (uint32_t)top, list.count);
        list.count = (uint32_t)top;
    }
    table_add_columns(&table, (const char *[]){"old", "new", "change", "<", "<allocator", "<target",
                                               "<file", "<function", NULL});
    for (const Change *change = list.items; change != list.items + list.count; change++) {
        add_side(&table, change->before);
        add_side(&table, change->after);
        table_add(&table,
                  isinf(change->percent) ? "" : arena_printf(arena, "%+.1f%%", change->percent));
        table_add(&table, remark_on(change));
        table_add(&table, change->before->allocator);
        table_add(&table, change->before->target);
        table_add(&table, change->before->file);
        table_add(&table, demangled(change->before->function, table.arena));
    }
    table_print(out, &table, style);
}

static void print_trends(FILE *out, const Changes *changes, TableStyle style, Arena *arena)
{
    Table table = {.arena = arena, .title = arena_printf(arena, "Total %s", changes->gate.metric)};
    table_add_columns(&table,
                      (const char *[]){"<target", "<allocator", "functions", "gains", "regressions",
                                       "old", "new", "mean change", "<", NULL});
    for (uint32_t t = 0; t < changes->trends.count; t++) {
        const Trend *trend = &changes->trends.items[t];
        table_add(&table, trend->target);
        table_add(&table, trend->allocator);
        table_addf(&table, "%llu", (unsigned long long)trend->matched);
        table_addf(&table, "%llu", (unsigned long long)trend->gains);
        table_addf(&table, "%llu", (unsigned long long)trend->regressions);
        table_add_amount(&table, trend->before);
        table_add_amount(&table, trend->after);
        table_addf(&table, "%+.2f%%", percent_of(trend->mean));
        table_add(&table, trend->past_gate ? "FAILS" : "");
    }
    table_print(out, &table, style);
}

void changes_print(FILE *out, const Changes *changes, uint64_t top, TableStyle style, Arena *arena)
{
    print_list(out, "Gains", changes->gains, top, style, arena);
    print_list(out, "Regressions", changes->regressions, top, style, arena);
    print_trends(out, changes, style, arena);
    fprintf(out, "Gains: %u. Regressions: %u. New results: %llu. Past a threshold: %llu.\n",
            changes->gains.count, changes->regressions.count, (unsigned long long)changes->added,
            (unsigned long long)changes->past_gate);
}
