#include "cli/measure/measurement.h"
#include "report/ratio.h"
#include "report/result.h"

#include <inttypes.h>
#include <stdlib.h>

/* Starting a process takes a noticeable part of anything shorter. */
static const double SHORTEST_GOOD_RUN = 0.01;

static Table start_table(const char *title, Arena *arena)
{
    Table table = {.arena = arena, .title = title};
    table_add_columns(&table, (const char *[]){"<allocator", NULL});
    for (ExecutedFigure f = 0; f < FIGURE_COUNT; f++)
        table_add_columns(&table, (const char *[]){FIGURE_NAMES[f], NULL});
    return table;
}

static void add_row(Table *table, const Build *build, ExecutedFigures figures)
{
    table_add(table, build->allocator);
    for (ExecutedFigure f = 0; f < FIGURE_COUNT; f++)
        table_addf(table, "%.0f", figures.of[f]);
}

static const char *count_fallbacks(const Build *build, Arena *arena)
{
    uint32_t count = 0;
    for (size_t f = 0; f < json_array_size(build->notes); f++)
        count += json_object_get(json_array_get(build->notes, f), "fallback") != NULL;
    return count ? arena_printf(arena, "%u", count) : "";
}

static void print_totals(FILE *out, const Measurement *measurement, TableStyle style, Arena *arena)
{
    const Build *builds = measurement->builds;
    Table totals = start_table(arena_printf(arena, "Executed on %s, in the program's own functions",
                                            measurement->program.machine->name),
                               arena);
    Table ratios = start_table(arena_printf(arena, "As ratios to %s", builds->allocator), arena);
    table_add_columns(&totals, (const char *[]){"fell back", NULL});
    for (uint32_t b = 0; b < measurement->build_count; b++) {
        ExecutedFigures total = measurement->tallies[b].total;
        add_row(&totals, &builds[b], total);
        table_add(&totals, count_fallbacks(&builds[b], arena));
        if (b)
            table_add(&ratios, builds[b].allocator);
        for (ExecutedFigure f = 0; b && f < FIGURE_COUNT; f++)
            table_addf(&ratios, "%.3f", ratio_of(total.of[f], measurement->tallies->total.of[f]));
    }
    table_print(out, &totals, style);
    table_print(out, &ratios, style);
}

static const char *verdict_on(BuildTime time)
{
    return time_is_within_noise(time) ? "within the noise" : time.ratio < 1 ? "faster" : "slower";
}

static void print_times(FILE *out, const Measurement *measurement, TableStyle style, Arena *arena)
{
    Table table = {
        .arena = arena,
        .title = arena_printf(
            arena, "Processor time on this machine, over %" PRIu64 " layouts of %" PRIu64 " runs",
            measurement->timing.layouts, 2 * measurement->timing.rounds)};
    table_add_columns(
        &table, (const char *[]){"<allocator", "seconds", "ratio", "95% interval", "<", NULL});
    for (uint32_t b = 0; b < measurement->build_count; b++) {
        BuildTime time = measurement->times[b];
        table_add(&table, measurement->builds[b].allocator);
        table_addf(&table, "%.4f", time.seconds);
        table_add(&table, b ? arena_printf(arena, "%.3f", time.ratio) : "");
        table_add(&table, b ? arena_printf(arena, "%.3f to %.3f", time.low, time.high) : "");
        table_add(&table, b ? verdict_on(time) : "");
    }
    table_print(out, &table, style);
    if (measurement->times->seconds < SHORTEST_GOOD_RUN)
        fputs("These runs are so short that starting the process hides any difference. Give the "
              "program more work.\n\n",
              out);
}

/* A function or a line, with the most that any build has there. */
typedef struct {
    uint32_t index;
    double cost, executed;
} RankedPart;

static int dearest_first(const void *left, const void *right)
{
    const RankedPart *a = left, *b = right;
    if (a->cost != b->cost)
        return a->cost < b->cost ? 1 : -1;
    if (a->executed != b->executed)
        return a->executed < b->executed ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

typedef FiguresList PartsOf(const ExecutionTally *tally);

static FiguresList functions_of(const ExecutionTally *tally)
{
    return tally->by_function;
}

static FiguresList lines_of(const ExecutionTally *tally)
{
    return tally->by_line;
}

static Table dearest_parts(const Measurement *measurement, const char *kind, Strings names,
                           PartsOf *parts_of, uint64_t top, Arena *arena)
{
    VEC(RankedPart) ranks = {0};
    for (uint32_t index = 0; index < names.count; index++) {
        RankedPart rank = {index, 0, 0};
        for (uint32_t b = 0; b < measurement->build_count; b++) {
            ExecutedFigures figures = figures_at(parts_of(&measurement->tallies[b]), index);
            rank.cost = fmax(rank.cost, figures.of[FIGURE_COST]);
            rank.executed = fmax(rank.executed, figures.of[FIGURE_EXECUTED]);
        }
        if (rank.executed > 0)
            vec_push(arena, &ranks, rank);
    }
    if (ranks.count)
        qsort(ranks.items, ranks.count, sizeof *ranks.items, dearest_first);
    uint32_t shown = top && top < ranks.count ? (uint32_t)top : ranks.count;
    Table table = start_table(arena_printf(arena, "By %s, the dearest first: %u of the %u that ran",
                                           kind, shown, ranks.count),
                              arena);
    table_add_columns(&table, (const char *[]){arena_printf(arena, "<%s", kind), NULL});
    for (const RankedPart *rank = ranks.items; rank != ranks.items + shown; rank++)
        for (uint32_t b = 0; b < measurement->build_count; b++) {
            add_row(&table, &measurement->builds[b],
                    figures_at(parts_of(&measurement->tallies[b]), rank->index));
            table_add(&table, b ? "" : names.items[rank->index]);
        }
    return table;
}

static Strings function_names(const Program *program, Arena *arena)
{
    Strings names = {0};
    for (uint32_t f = 0; f < program->functions.count; f++) {
        const ProgramFunction *function = &program->functions.items[f];
        vec_push(arena, &names,
                 program->sources.count == 1
                     ? function->name
                     : arena_printf(arena, "%s (%s)", function->name,
                                    program->sources.items[function->source].path));
    }
    return names;
}

void measurement_print(FILE *out, const Measurement *measurement, uint64_t top, TableStyle style,
                       Arena *arena)
{
    Table functions =
        dearest_parts(measurement, "function", function_names(&measurement->program, arena),
                      functions_of, top, arena);
    Table lines =
        dearest_parts(measurement, "line", measurement->lines.places, lines_of, top, arena);
    table_print(out, &functions, style);
    table_print(out, &lines, style);
    print_totals(out, measurement, style, arena);
    if (measurement->times)
        print_times(out, measurement, style, arena);
}
