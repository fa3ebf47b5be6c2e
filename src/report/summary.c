#include "report/summary.h"

#include "report/demangle.h"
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

static AllocatorTally *tally_of(Summary *summary, SummaryGroup *group, const char *allocator)
{
    for (uint32_t t = 0; t < group->tallies.count; t++)
        if (strcmp(group->tallies.items[t].allocator, allocator) == 0)
            return &group->tallies.items[t];
    AllocatorTally *tally = vec_add(summary->arena, &group->tallies);
    *tally = (AllocatorTally){.allocator = keep(summary, allocator)};
    return tally;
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
    tally->seconds += result_number(row, "seconds");
    tally->baseline_seconds += result_number(baseline, "seconds");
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
              cost - gap + fmin(gap_of_best_allocation(rows), fmax(gap, 0)), size);
}

static void count_row(AllocatorTally *tally, const json_t *row, const json_t *baseline,
                      const json_t *rows)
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
    if (result_is_scored(baseline))
        pair_with_baseline(tally, row, baseline);
    if (json_object_get(row, "gap"))
        pair_with_bound(tally, row, rows);
}

static double gain_of(const Opportunity *opportunity)
{
    return result_number(opportunity->baseline_row, "cost") - opportunity->best_cost;
}

/* By what is shown to be possible: a weak bound would only pick the largest functions. */
static void rank_opportunity(Summary *summary, const json_t *rows, const json_t *baseline)
{
    const json_t *bounding = gap_bounding_row(rows);
    if (!bounding || !result_is_scored(bounding) ||
        result_number(baseline, "gap") <= result_number(bounding, "gap") ||
        !json_object_get(baseline, "gap"))
        return;
    Opportunity found = {json_incref((json_t *)baseline), result_number(bounding, "cost"),
                         result_number(bounding, "lower_bound")};
    vec_push(summary->arena, &summary->opportunities, found);
    Opportunity *ranked = summary->opportunities.items;
    uint32_t place = summary->opportunities.count - 1;
    for (; place > 0 && gain_of(&ranked[place - 1]) < gain_of(&found); place--)
        ranked[place] = ranked[place - 1];
    ranked[place] = found;
    if (summary->opportunities.count > summary->opportunities_wanted)
        json_decref(ranked[--summary->opportunities.count].baseline_row);
}

void summary_add(Summary *summary, const json_t *rows)
{
    const json_t *baseline = baseline_of(summary, rows), *row;
    SummaryGroup *group = group_of(summary, baseline);
    group->functions++;
    group->instructions += (uint64_t)result_number(baseline, "instructions");
    size_t r;
    json_array_foreach (rows, r, row)
        count_row(tally_of(summary, group, result_text(row, "allocator")), row, baseline, rows);
    rank_opportunity(summary, rows, baseline);
}

void summary_release(Summary *summary)
{
    while (summary->opportunities.count)
        json_decref(summary->opportunities.items[--summary->opportunities.count].baseline_row);
}

static bool has_time_ratio(const AllocatorTally *tally)
{
    return tally->baseline_seconds > 0;
}

static json_t *real_if(bool known, double value)
{
    return known && isfinite(value) ? json_real(value) : json_null();
}

static json_t *interval_to_json(MeanRatio mean)
{
    double margin = ratio_margin(mean), value = ratio_value(mean);
    return isfinite(value * margin) ? json_pack("[ff]", value / margin, value * margin)
                                    : json_null();
}

static json_t *tally_to_json(const SummaryGroup *group, const AllocatorTally *tally)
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
        object,
        json_pack("{so so so so so so sI sI sI}", "cost_ratio",
                  real_if(tally->paired, ratio_value(tally->cost)), "moves_ratio",
                  real_if(tally->paired, ratio_value(tally->moves)), "time_ratio",
                  real_if(has_time_ratio(tally), tally->seconds / tally->baseline_seconds), "worse",
                  real_if(tally->paired, (double)tally->worse / (double)tally->paired), "gap",
                  real_if(tally->bounded, ratio_value(tally->gap) - 1), "least_gap",
                  real_if(tally->bounded, ratio_value(tally->least_gap) - 1), "bounded",
                  (json_int_t)tally->bounded, "optimal", (json_int_t)tally->optimal, "below_bound",
                  (json_int_t)tally->below_bound));
    json_object_set_new(object, "cost_interval", interval_to_json(tally->cost));
    json_object_set_new(object, "moves_interval", interval_to_json(tally->moves));
    return object;
}

json_t *summary_to_json(const Summary *summary)
{
    json_t *all = json_array();
    for (uint32_t g = 0; g < summary->groups.count; g++) {
        const SummaryGroup *group = &summary->groups.items[g];
        for (uint32_t t = 0; t < group->tallies.count; t++)
            json_array_append_new(all, tally_to_json(group, &group->tallies.items[t]));
    }
    return all;
}

static void add_if(Table *table, bool shown, const char *format, double value)
{
    table_add(table, shown ? arena_printf(table->arena, format, value) : "");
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
    table_addf(table, "%.5f", tally->sums[SECONDS_SUM]);
    add_if(table, tally->paired, "%.3f", ratio_value(tally->cost));
    double cost = ratio_value(tally->cost), margin = ratio_margin(tally->cost);
    table_add(table, margin > 1
                         ? arena_printf(table->arena, "%.2f-%.2f", cost / margin, cost * margin)
                         : "");
    add_if(table, tally->paired, "%.3f", ratio_value(tally->moves));
    double time = tally->seconds / tally->baseline_seconds;
    add_if(table, has_time_ratio(tally), time < 100 ? "%.2f" : "%.0f", time);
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
    table_add_columns(&table, (const char *[]){"<allocator", "failed", "unchecked", "fell back",
                                               "copies", "spills", "reloads", "remats", "cost",
                                               "seconds", "x cost", "95%", "x moves", "x time",
                                               "worse", "gap", "optimal", NULL});
    for (uint32_t t = 0; t < group->tallies.count; t++)
        add_tally(&table, &group->tallies.items[t]);
    table_print(out, &table, style);
}

static void print_opportunities(FILE *out, const Summary *summary, TableStyle style)
{
    Table table = {.arena = summary->arena, .title = "Most to gain"};
    table_add_columns(&table, (const char *[]){"<allocator", "cost", "best found", "bound",
                                               "<target", "<file", "<function", NULL});
    for (uint32_t o = 0; o < summary->opportunities.count; o++) {
        const Opportunity *opportunity = &summary->opportunities.items[o];
        const json_t *row = opportunity->baseline_row;
        table_add(&table, result_text(row, "allocator"));
        table_add_amount(&table, result_number(row, "cost"));
        table_add_amount(&table, opportunity->best_cost);
        table_add_amount(&table, opportunity->bound);
        table_add(&table, result_text(row, "target"));
        table_add(&table, result_text(row, "file"));
        table_add(&table, demangled(result_text(row, "function"), table.arena));
    }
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
    print_opportunities(out, summary, style);
}
