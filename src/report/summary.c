#include "report/summary.h"

#include "report/gap.h"

static const char *const SUMMED[TALLY_SUMS] = {"copies", "spills", "reloads",
                                               "remats", "cost",   "seconds"};
enum {
    COST_SUM = 4,
    SECONDS_SUM = 5
};

static const char *keep(Summary *summary, const char *text)
{
    return arena_string(summary->arena, text, strlen(text));
}

static const json_t *baseline_of(const Summary *summary, const json_t *rows)
{
    const json_t *row;
    size_t r;
    json_array_foreach (rows, r, row)
        if (strcmp(result_text(row, "allocator"), summary->baseline) == 0)
            return row;
    return json_array_get(rows, 0);
}

static SummaryGroup *group_of(Summary *summary, const json_t *baseline)
{
    const char *target = result_text(baseline, "target");
    const char *name = result_text(baseline, "allocator");
    for (uint32_t g = 0; g < summary->groups.count; g++) {
        SummaryGroup *group = &summary->groups.items[g];
        if (strcmp(group->target, target) == 0 && strcmp(group->baseline, name) == 0)
            return group;
    }
    SummaryGroup *group = vec_add(summary->arena, &summary->groups);
    for (; group > summary->groups.items && strcmp(group[-1].target, target) > 0; group--)
        *group = group[-1];
    *group = (SummaryGroup){.target = keep(summary, target), .baseline = keep(summary, name)};
    return group;
}

/* Costs at other weights are set against the baseline's at those; NULL if it has none. */
static const json_t *counterpart_of(const json_t *row, const json_t *baseline, const json_t *rows)
{
    if (result_has_same_weights(row, baseline))
        return baseline;
    const json_t *other;
    size_t r;
    json_array_foreach (rows, r, other)
        if (result_has_same_weights(row, other) &&
            strcmp(result_text(other, "series"), result_text(baseline, "allocator")) == 0)
            return other;
    return NULL;
}

static AllocatorTally *tally_of(Summary *summary, SummaryGroup *group, const json_t *row)
{
    const char *allocator = result_text(row, "allocator");
    for (uint32_t t = 0; t < group->tallies.count; t++)
        if (strcmp(group->tallies.items[t].allocator, allocator) == 0)
            return &group->tallies.items[t];
    AllocatorTally *tally = vec_add(summary->arena, &group->tallies);
    *tally = (AllocatorTally){.allocator = keep(summary, allocator)};
    if (result_is_swept(row)) {
        tally->series = keep(summary, result_text(row, "series"));
        tally->point = keep(summary, result_text(row, "point"));
    }
    return tally;
}

static void add_pair(PairedSums *sums, double ours, double theirs)
{
    sums->ours += ours;
    sums->theirs += theirs;
}

static double run_cost_of(const json_t *row)
{
    return result_number(row, "calls") * result_total_cost(row);
}

static void pair_times(AllocatorTally *tally, const json_t *row, const json_t *baseline,
                       Arena *arena)
{
    add_pair(&tally->seconds, result_number(row, "seconds"), result_number(baseline, "seconds"));
    const json_t *ours = json_object_get(row, "times"),
                 *theirs = json_object_get(baseline, "times");
    while (tally->paired == 1 && tally->repeats.count < json_array_size(ours))
        vec_push(arena, &tally->repeats, {0, 0});
    if (json_array_size(ours) != tally->repeats.count ||
        json_array_size(theirs) != tally->repeats.count)
        return;
    tally->repeated++;
    for (uint32_t r = 0; r < tally->repeats.count; r++)
        add_pair(&tally->repeats.items[r], json_number_value(json_array_get(ours, r)),
                 json_number_value(json_array_get(theirs, r)));
}

static double total_moves(const json_t *row)
{
    return result_number(row, "moves") + result_number(row, "base_moves");
}

static void pair_with_baseline(AllocatorTally *tally, const json_t *row, const json_t *baseline)
{
    double size = result_number(baseline, "instructions");
    double ours = result_total_cost(row), theirs = result_total_cost(baseline);
    tally->paired++;
    tally->worse += ratio_is_worse(ours, theirs);
    if (result_is_executed(row)) {
        ratio_add_executed(&tally->cost, ours, theirs);
        ratio_add_executed(&tally->moves, total_moves(row), total_moves(baseline));
    } else {
        ratio_add(&tally->cost, ours, theirs, size);
        ratio_add(&tally->moves, total_moves(row), total_moves(baseline), size);
    }
    if (json_object_get(row, "bytes") && json_object_get(baseline, "bytes"))
        add_pair(&tally->sizes, result_number(row, "bytes"), result_number(baseline, "bytes"));
    if (json_object_get(row, "calls") && json_object_get(baseline, "calls"))
        add_pair(&tally->runs, run_cost_of(row), run_cost_of(baseline));
}

static void pair_with_bound(AllocatorTally *tally, const json_t *row, const json_t *rows)
{
    double cost = result_total_cost(row);
    tally->bounded++;
    tally->optimal += gap_is_closed(row);
    tally->below_bound += gap_is_negative(row);
    double gap = result_number(row, "gap");
    double size = result_number(row, "instructions");
    ratio_add(&tally->gap, cost, cost - gap, size);
    ratio_add(&tally->least_gap, cost,
              cost - gap + fmin(gap_of_best_allocation(rows, row), fmax(gap, 0)), size);
}

static void count_row(AllocatorTally *tally, const json_t *row, const json_t *baseline,
                      const json_t *rows, Arena *arena)
{
    tally->functions++;
    tally->failed += result_failed(row);
    tally->unchecked += result_has_status(row, "unchecked");
    tally->fallbacks += json_object_get(row, "fallback") != NULL;
    if (!result_is_scored(row))
        return;
    tally->instructions += (uint64_t)result_number(row, "instructions");
    for (int s = 0; s < TALLY_SUMS; s++)
        tally->sums[s] += result_number(row, SUMMED[s]);
    tally->bytes += result_number(row, "bytes");
    tally->run_cost += run_cost_of(row);
    if (result_is_scored(baseline)) {
        pair_with_baseline(tally, row, baseline);
        pair_times(tally, row, baseline, arena);
    }
    if (json_object_get(row, "gap"))
        pair_with_bound(tally, row, rows);
}

void summary_add(Summary *summary, const json_t *rows)
{
    const json_t *baseline = baseline_of(summary, rows), *row;
    SummaryGroup *group = group_of(summary, baseline);
    group->functions++;
    group->instructions += (uint64_t)result_number(baseline, "instructions");
    size_t r;
    json_array_foreach (rows, r, row)
        count_row(tally_of(summary, group, row), row, counterpart_of(row, baseline, rows), rows,
                  summary->arena);
    ranking_add(&summary->ranking, rows, baseline, summary->arena);
}

void summary_release(Summary *summary)
{
    ranking_release(&summary->ranking);
}

/* NAN if there is nothing to divide by. */
static double ratio_of_sums(PairedSums sums)
{
    return sums.theirs > 0 ? sums.ours / sums.theirs : NAN;
}

/* As ratio_margin, with each repeat of the run as a sample: of the ratio of times, or else of the
 * allocator's own time. */
static double time_margin(const AllocatorTally *tally, bool of_ratio, Arena *arena)
{
    uint32_t count = tally->repeats.count;
    if (count < 2 || tally->repeated < tally->paired)
        return NAN;
    double *logarithms = arena_array(arena, double, count);
    for (uint32_t r = 0; r < count; r++)
        logarithms[r] =
            log(of_ratio ? ratio_of_sums(tally->repeats.items[r]) : tally->repeats.items[r].ours);
    return exp(student_mean(logarithms, count).margin);
}

static json_t *real_if(bool known, double value)
{
    return known && isfinite(value) ? json_real(value) : json_null();
}

static json_t *interval_to_json(double value, double margin)
{
    return isfinite(value * margin) ? json_pack("[ff]", value / margin, value * margin)
                                    : json_null();
}

static json_t *tally_to_json(const SummaryGroup *group, const AllocatorTally *tally, Arena *arena)
{
    json_t *object =
        json_pack("{ss ss ss sI sI sI sI}", "target", group->target, "allocator", tally->allocator,
                  "baseline", group->baseline, "functions", (json_int_t)tally->functions, "failed",
                  (json_int_t)tally->failed, "unchecked", (json_int_t)tally->unchecked, "fallbacks",
                  (json_int_t)tally->fallbacks);
    for (int s = 0; s < TALLY_SUMS; s++)
        json_object_set_new(object, SUMMED[s],
                            s < COST_SUM ? json_integer((json_int_t)tally->sums[s])
                                         : real_if(true, tally->sums[s]));
    json_object_update_new(
        object, json_pack("{so so so so so so sI sI sI}", "cost_ratio",
                          real_if(tally->paired, ratio_value(tally->cost)), "moves_ratio",
                          real_if(tally->paired, ratio_value(tally->moves)), "time_ratio",
                          real_if(true, ratio_of_sums(tally->seconds)), "worse",
                          real_if(tally->paired, (double)tally->worse / (double)tally->paired),
                          "gap", real_if(tally->bounded, ratio_value(tally->gap) - 1), "least_gap",
                          real_if(tally->bounded, ratio_value(tally->least_gap) - 1), "bounded",
                          (json_int_t)tally->bounded, "optimal", (json_int_t)tally->optimal,
                          "below_bound", (json_int_t)tally->below_bound));
    json_object_set_new(object, "cost_interval",
                        interval_to_json(ratio_value(tally->cost), ratio_margin(tally->cost)));
    json_object_set_new(object, "moves_interval",
                        interval_to_json(ratio_value(tally->moves), ratio_margin(tally->moves)));
    if (tally->repeats.count)
        json_object_update_new(
            object,
            json_pack(
                "{so so}", "seconds_interval",
                interval_to_json(tally->sums[SECONDS_SUM], time_margin(tally, false, arena)),
                "time_interval",
                interval_to_json(ratio_of_sums(tally->seconds), time_margin(tally, true, arena))));
    if (tally->bytes > 0)
        json_object_update_new(
            object, json_pack("{so so}", "bytes", json_integer((json_int_t)tally->bytes),
                              "bytes_ratio", real_if(true, ratio_of_sums(tally->sizes))));
    if (tally->run_cost > 0)
        json_object_update_new(object,
                               json_pack("{so so}", "run_cost", real_if(true, tally->run_cost),
                                         "run_ratio", real_if(true, ratio_of_sums(tally->runs))));
    if (tally->point)
        json_object_update_new(
            object, json_pack("{ss ss}", "series", tally->series, "point", tally->point));
    return object;
}

json_t *summary_to_json(const Summary *summary)
{
    json_t *all = json_array();
    for (uint32_t g = 0; g < summary->groups.count; g++) {
        const SummaryGroup *group = &summary->groups.items[g];
        for (uint32_t t = 0; t < group->tallies.count; t++)
            json_array_append_new(all,
                                  tally_to_json(group, &group->tallies.items[t], summary->arena));
    }
    return all;
}

static void add_if(Table *table, bool shown, const char *format, double value)
{
    table_add(table, shown ? arena_printf(table->arena, format, value) : "");
}

static void add_interval(Table *table, double value, double margin)
{
    const char *format = value < 100 ? "%.2f-%.2f" : "%.0f-%.0f";
    table_add(table,
              margin > 1 ? arena_printf(table->arena, format, value / margin, value * margin) : "");
}

/* The optimum lies between the best allocation and the bound, so the distance from it is a range.
 */
static const char *gap_range(const AllocatorTally *tally, Arena *arena)
{
    const char *least = arena_printf(arena, "%.1f%%", 100 * (ratio_value(tally->least_gap) - 1));
    const char *most = arena_printf(arena, "%.1f%%", 100 * (ratio_value(tally->gap) - 1));
    return strcmp(least, most) == 0 ? most : arena_printf(arena, "%s to %s", least, most);
}

static void add_tally(Table *table, const AllocatorTally *tally)
{
    table_add(table, tally->allocator);
    add_if(table, tally->failed, "%.0f", (double)tally->failed);
    add_if(table, tally->unchecked, "%.0f", (double)tally->unchecked);
    add_if(table, tally->fallbacks, "%.0f", (double)tally->fallbacks);
    for (int s = 0; s < COST_SUM; s++)
        table_addf(table, "%.0f", tally->sums[s]);
    table_add_amount(table, tally->sums[COST_SUM]);
    add_if(table, tally->run_cost > 0, "%.4g", tally->run_cost);
    add_if(table, tally->bytes > 0, "%.0f", tally->bytes);
    table_addf(table, "%.5f", tally->sums[SECONDS_SUM]);
    double spread = time_margin(tally, false, table->arena);
    add_if(table, isfinite(spread), "%.1f%%", 100 * (spread - 1));
    add_if(table, tally->paired, "%.3f", ratio_value(tally->cost));
    add_interval(table, ratio_value(tally->cost), ratio_margin(tally->cost));
    add_if(table, tally->runs.theirs > 0, "%.3f", ratio_of_sums(tally->runs));
    add_if(table, tally->paired, "%.3f", ratio_value(tally->moves));
    add_if(table, tally->sizes.theirs > 0, "%.3f", ratio_of_sums(tally->sizes));
    double time = ratio_of_sums(tally->seconds);
    add_if(table, !isnan(time), time < 100 ? "%.2f" : "%.0f", time);
    add_interval(table, time, time_margin(tally, true, table->arena));
    add_if(table, tally->worse, "%.1f%%", 100.0 * (double)tally->worse / (double)tally->paired);
    table_add(table, tally->bounded ? gap_range(tally, table->arena) : "");
    add_if(table, tally->bounded, "%.0f", (double)tally->optimal);
}

static void print_group(FILE *out, const SummaryGroup *group, TableStyle style, Arena *arena)
{
    Table table = {.arena = arena};
    table.title = arena_printf(arena, "%s: %llu function%s, %llu instructions; ratios (x) to %s",
                               group->target, (unsigned long long)group->functions,
                               group->functions == 1 ? "" : "s",
                               (unsigned long long)group->instructions, group->baseline);
    table_add_columns(&table, (const char *[]){"<allocator", "failed",   "unchecked", "fell back",
                                               "copies",     "spills",   "reloads",   "remats",
                                               "cost",       "run cost", "bytes",     "seconds",
                                               "+/-",        "x cost",   "95%",       "x run",
                                               "x moves",    "x bytes",  "x time",    "95%",
                                               "worse",      "gap",      "optimal",   NULL});
    for (uint32_t t = 0; t < group->tallies.count; t++)
        add_tally(&table, &group->tallies.items[t]);
    table_print(out, &table, style);
}

static void print_notes(FILE *out, const SummaryGroup *group, TableStyle style, Arena *arena)
{
    for (uint32_t t = 0; t < group->tallies.count; t++) {
        const AllocatorTally *tally = &group->tallies.items[t];
        if (tally->below_bound)
            fprintf(out,
                    "%s is below the bound in %llu of these; each result's \"note\" says why.\n\n",
                    text_escape(tally->allocator, style, arena),
                    (unsigned long long)tally->below_bound);
    }
}

void summary_print(FILE *out, const Summary *summary, TableStyle style)
{
    for (uint32_t g = 0; g < summary->groups.count; g++) {
        print_group(out, &summary->groups.items[g], style, summary->arena);
        print_notes(out, &summary->groups.items[g], style, summary->arena);
    }
    ranking_print(out, &summary->ranking, style, summary->arena);
}
