#include "report/ranking.h"

#include "report/demangle.h"
#include "report/gap.h"

#include <math.h>

static void cut(RankedFunctions *list, uint64_t count)
{
    for (; list->count > count; list->count--) {
        json_decref(list->items[list->count - 1].baseline);
        json_decref(list->items[list->count - 1].best);
    }
}

static void rank(RankedFunctions *list, RankedFunction function, uint64_t wanted, Arena *arena)
{
    json_incref(function.baseline);
    json_incref(function.best);
    vec_push(arena, list, function);
    uint32_t place = list->count - 1;
    for (; place > 0 && list->items[place - 1].stake < function.stake; place--)
        list->items[place] = list->items[place - 1];
    list->items[place] = function;
    cut(list, wanted);
}

/* Only what is shown to be possible counts: a weak bound would pick the largest functions. */
static const json_t *cheapest_of(const json_t *rows, const json_t *baseline)
{
    static const double ROUNDING = 1e-6;
    const json_t *best = baseline, *row;
    size_t r;
    json_array_foreach (rows, r, row)
        if (result_is_scored(row) && !json_object_get(row, "relaxed") &&
            result_has_same_weights(row, baseline) &&
            result_number(row, "cost") < (1 - ROUNDING) * result_number(best, "cost"))
            best = row;
    return best;
}

void ranking_add(Ranking *ranking, const json_t *rows, const json_t *baseline, Arena *arena)
{
    bool is_counted = json_object_get(baseline, "calls") || result_is_executed(baseline);
    if (!result_is_scored(baseline) || is_counted < ranking->is_counted)
        return;
    if (is_counted > ranking->is_counted) {
        ranking_release(ranking);
        ranking->is_counted = true;
        ranking->total = 0;
    }
    ranking->is_contested |= json_array_size(rows) > 1;
    const json_t *bounding = gap_bounding_row(rows, baseline), *best = cheapest_of(rows, baseline);
    RankedFunction function = {(json_t *)baseline, (json_t *)best,
                               bounding ? result_number(bounding, "lower_bound") : NAN,
                               result_calls(baseline) * result_number(baseline, "cost")};
    ranking->total += function.stake;
    if (function.stake > 0)
        rank(&ranking->dearest, function, ranking->wanted, arena);
    function.stake -= result_calls(baseline) * result_number(best, "cost");
    if (function.stake > 0)
        rank(&ranking->improvable, function, ranking->wanted, arena);
}

static void add_amount_if(Table *table, bool shown, double amount)
{
    if (shown)
        table_add_amount(table, amount);
    else
        table_add(table, "");
}

static void print_list(FILE *out, const Ranking *ranking, const char *title, RankedFunctions list,
                       TableStyle style, Arena *arena)
{
    Table table = {.arena = arena,
                   .title = arena_printf(arena, "%s, %s", title,
                                         ranking->is_counted ? "in the whole run" : "in one call")};
    table_add_columns(&table,
                      (const char *[]){"<allocator", "calls", "cost", "share", "best found", "<by",
                                       "bound", "<target", "<file", "<function", NULL});
    for (uint32_t f = 0; f < list.count; f++) {
        const RankedFunction *function = &list.items[f];
        const json_t *row = function->baseline;
        double calls = result_calls(row), cost = calls * result_number(row, "cost");
        table_add(&table, result_text(row, "allocator"));
        table_add(&table, json_object_get(row, "calls") ? arena_printf(arena, "%.0f", calls) : "");
        table_add_amount(&table, cost);
        table_add(&table, ranking->is_counted
                              ? arena_printf(arena, "%.1f%%", 100 * cost / ranking->total)
                              : "");
        add_amount_if(&table, function->best != row, calls * result_number(function->best, "cost"));
        table_add(&table, function->best != row ? result_text(function->best, "allocator") : "");
        add_amount_if(&table, !isnan(function->bound), calls * function->bound);
        table_add(&table, result_text(row, "target"));
        table_add(&table, result_text(row, "file"));
        table_add(&table, demangled(result_text(row, "function"), arena));
    }
    table_print(out, &table, style);
}

void ranking_print(FILE *out, const Ranking *ranking, TableStyle style, Arena *arena)
{
    if (ranking->is_counted || !ranking->is_contested)
        print_list(out, ranking, "Dearest", ranking->dearest, style, arena);
    print_list(out, ranking, "Most to gain", ranking->improvable, style, arena);
}

void ranking_release(Ranking *ranking)
{
    cut(&ranking->dearest, 0);
    cut(&ranking->improvable, 0);
}
