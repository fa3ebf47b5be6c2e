#include "report/plot_data.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    PROFILE_POINTS = 500,
    SIZES_PER_DOUBLING = 2
};

Series *plot_data_series(const PlotData *data, const char *allocator)
{
    for (uint32_t s = 0; s < data->series.count; s++)
        if (strcmp(data->series.items[s].allocator, allocator) == 0)
            return &data->series.items[s];
    return NULL;
}

static Series *series_of(PlotData *data, const json_t *row)
{
    const char *name = result_text(row, "allocator");
    Arena *arena = data->summary.arena;
    if (!plot_data_series(data, name))
        vec_push(arena, &data->series, {.allocator = arena_string(arena, name, strlen(name))});
    return plot_data_series(data, name);
}

void plot_data_add(PlotData *data, const json_t *rows)
{
    double best = INFINITY;
    bool contested = false;
    const json_t *row;
    size_t r;
    summary_add(&data->summary, rows);
    json_array_foreach (rows, r, row) {
        if (result_is_swept(row))
            continue;
        best = result_is_scored(row) ? fmin(best, result_total_cost(row)) : best;
        contested |= result_failed(row) || result_total_cost(row) > 0;
    }
    json_array_foreach (rows, r, row) {
        const char *point = result_text(row, "point");
        if (result_is_swept(row) && !data->swept)
            data->swept = arena_string(data->summary.arena, point, strcspn(point, "=") + 1);
        if (result_is_swept(row))
            continue;
        Series *series = series_of(data, row);
        Timing timing = {result_number(row, "instructions"), result_number(row, "seconds")};
        series->contests += contested;
        if (contested && result_is_scored(row))
            vec_push(data->summary.arena, &series->to_best, ratio_of(result_total_cost(row), best));
        if (result_is_scored(row) && timing.instructions > 0 && timing.seconds > 0)
            vec_push(data->summary.arena, &series->timings, timing);
    }
}

bool plot_data_has_bounds(const PlotData *data)
{
    for (uint32_t g = 0; g < data->summary.groups.count; g++)
        for (uint32_t t = 0; t < data->summary.groups.items[g].tallies.count; t++)
            if (data->summary.groups.items[g].tallies.items[t].bounded)
                return true;
    return false;
}

bool plot_data_has_timings(const PlotData *data)
{
    for (uint32_t s = 0; s < data->series.count; s++)
        if (data->series.items[s].timings.count)
            return true;
    return false;
}

bool plot_data_has_sweep(const PlotData *data)
{
    return data->swept != NULL;
}

/* gnuplot runs what is between backquotes, even in a string, and draws a newline as one. It undoes
 * escapes after it has looked for commands. */
static void write_string(FILE *out, const char *array, uint32_t index, const char *text)
{
    fprintf(out, "%s[%u] = \"", array, index + 1);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        fprintf(out, isalnum(*byte) || strchr(" -_.:/", *byte) ? "%c" : "\\0%03o",
                *byte < ' ' ? ' ' : *byte);
    fputs("\"\n", out);
}

static void write_names(FILE *out, const PlotData *data)
{
    uint32_t group_count = data->summary.groups.count;
    fprintf(out, "array Allocator[%u]\n", data->series.count);
    for (uint32_t s = 0; s < data->series.count; s++)
        write_string(out, "Allocator", s, data->series.items[s].allocator);
    fprintf(out, "array Target[%u]\narray Baseline[%u]\n", group_count, group_count);
    for (uint32_t g = 0; g < group_count; g++) {
        write_string(out, "Target", g, data->summary.groups.items[g].target);
        write_string(out, "Baseline", g, data->summary.groups.items[g].baseline);
    }
}

static double figure_of(const json_t *tally, const char *key)
{
    return json_is_number(json_object_get(tally, key)) ? result_number(tally, key) : NAN;
}

static void write_summary(FILE *out, const PlotData *data)
{
    json_t *tallies = summary_to_json(&data->summary);
    size_t next = 0;
    fputs("$summary << END\n", out);
    for (uint32_t g = 0; g < data->summary.groups.count; g++) {
        const SummaryGroup *group = &data->summary.groups.items[g];
        for (uint32_t t = 0; t < group->tallies.count; t++) {
            const json_t *tally = json_array_get(tallies, next++);
            const Series *series = plot_data_series(data, result_text(tally, "allocator"));
            if (!series)
                continue;
            double bounded = figure_of(tally, "bounded");
            double instructions = (double)group->tallies.items[t].instructions;
            fprintf(out, "%u %td %g %g %g %g %g %g %g\n", g + 1, series - data->series.items + 1,
                    figure_of(tally, "failed"), figure_of(tally, "cost_ratio"),
                    figure_of(tally, "moves_ratio"), figure_of(tally, "time_ratio"),
                    instructions > 0 ? 1000 * figure_of(tally, "copies") / instructions : NAN,
                    100 * figure_of(tally, "gap"),
                    bounded > 0 ? 100 * figure_of(tally, "optimal") / bounded : NAN);
        }
    }
    fputs("END\n", out);
    json_decref(tallies);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The corners of a staircase, thinned to what the eye can tell apart. */
static void write_profile(FILE *out, uint32_t number, Series *series)
{
    double *ratios = series->to_best.items;
    uint32_t count = series->to_best.count;
    uint32_t written = 0;
    if (count)
        qsort(ratios, count, sizeof *ratios, ascending);
    fprintf(out, "%u 1 0\n", number);
    for (uint32_t within = 1; within <= count; within++) {
        if (within < count && (ratios[within] - ratios[within - 1] < 1e-9 ||
                               within - written < count / PROFILE_POINTS))
            continue;
        fprintf(out, "%u %g %g\n", number, ratios[within - 1],
                100.0 * within / (double)series->contests);
        written = within;
    }
    fprintf(out, "%u 1e9 %g\n\n\n", number, count ? 100.0 * count / (double)series->contests : 0);
}

static long size_class(const Timing *timing)
{
    return lround(SIZES_PER_DOUBLING * log2(timing->instructions));
}

static int by_size_then_time(const void *left, const void *right)
{
    const Timing *a = left;
    const Timing *b = right;
    long difference = size_class(a) - size_class(b);
    return difference ? (int)difference : ascending(&a->seconds, &b->seconds);
}

static void write_scaling(FILE *out, uint32_t number, Series *series)
{
    Timing *timings = series->timings.items;
    uint32_t count = series->timings.count;
    if (count)
        qsort(timings, count, sizeof *timings, by_size_then_time);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        double instructions = 0;
        for (; end < count && size_class(&timings[end]) == size_class(&timings[first]); end++)
            instructions += timings[end].instructions;
        uint32_t tenth = (end - first) / 10;
        fprintf(out, "%u %g %g %g %g\n", number, instructions / (end - first),
                timings[(first + end) / 2].seconds, timings[first + tenth].seconds,
                timings[end - 1 - tenth].seconds);
    }
    fprintf(out, "%u nan nan nan nan\n\n\n", number); /* an empty block would not be counted */
}

/* The tally's value of what is swept; NULL if it is no point of that sweep. */
static const char *value_of(const PlotData *data, const json_t *tally)
{
    const char *point = result_text(tally, "point");
    size_t length = strlen(data->swept);
    return strncmp(point, data->swept, length) == 0 ? point + length : NULL;
}

typedef struct {
    VEC(const char *) values; /* each once, in the order of the report */
    bool has_labels;          /* not all of them are numbers */
} SweepAxis;

static uint32_t place_on_axis(const SweepAxis *axis, const char *value)
{
    uint32_t place = 0;
    while (place < axis->values.count && strcmp(axis->values.items[place], value) != 0)
        place++;
    return place;
}

static SweepAxis write_axis(FILE *out, const PlotData *data, const json_t *tallies)
{
    Arena *arena = data->summary.arena;
    SweepAxis axis = {0};
    for (size_t t = 0; t < json_array_size(tallies); t++) {
        const char *value = value_of(data, json_array_get(tallies, t));
        if (!value || place_on_axis(&axis, value) < axis.values.count)
            continue;
        vec_push(arena, &axis.values, value);
        char *end;
        axis.has_labels |= !isfinite(strtod(value, &end)) || end == value || *end;
    }
    fprintf(out, "has_labels = %d\narray Swept[1]\narray Value[%u]\n", axis.has_labels,
            axis.values.count);
    write_string(out, "Swept", 0, arena_string(arena, data->swept, strlen(data->swept) - 1));
    for (uint32_t v = 0; v < axis.values.count; v++)
        write_string(out, "Value", v, axis.values.items[v]);
    return axis;
}

typedef struct {
    double position;
    const json_t *tally;
} CurvePoint;

static int by_position(const void *left, const void *right)
{
    return ascending(&((const CurvePoint *)left)->position, &((const CurvePoint *)right)->position);
}

static double end_of(const json_t *tally, const char *interval, size_t end)
{
    const json_t *value = json_array_get(json_object_get(tally, interval), end);
    return value ? json_number_value(value) : NAN;
}

static void write_curve(FILE *out, const PlotData *data, const json_t *tallies,
                        const SweepAxis *axis, uint32_t g, uint32_t s)
{
    const SummaryGroup *group = &data->summary.groups.items[g];
    VEC(CurvePoint) points = {0};
    for (size_t t = 0; t < json_array_size(tallies); t++) {
        const json_t *tally = json_array_get(tallies, t);
        const char *value = value_of(data, tally);
        if (value && strcmp(result_text(tally, "target"), group->target) == 0 &&
            strcmp(result_text(tally, "baseline"), group->baseline) == 0 &&
            strcmp(result_text(tally, "series"), data->series.items[s].allocator) == 0)
            vec_push(
                data->summary.arena, &points,
                {axis->has_labels ? place_on_axis(axis, value) + 1 : strtod(value, NULL), tally});
    }
    if (points.count)
        qsort(points.items, points.count, sizeof *points.items, by_position);
    for (uint32_t p = 0; p < points.count; p++) {
        const json_t *tally = points.items[p].tally;
        fprintf(out, "%u %u %g %g %g %g %g %g %g %g %g\n", g + 1, s + 1, figure_of(tally, "failed"),
                figure_of(tally, "cost_ratio"), figure_of(tally, "moves_ratio"),
                figure_of(tally, "time_ratio"), points.items[p].position,
                end_of(tally, "cost_interval", 0), end_of(tally, "cost_interval", 1),
                end_of(tally, "time_interval", 0), end_of(tally, "time_interval", 1));
    }
    fprintf(out, "%u %u 0 nan nan nan nan nan nan nan nan\n\n\n", g + 1, s + 1);
}

static void write_sweep(FILE *out, const PlotData *data)
{
    json_t *tallies = summary_to_json(&data->summary);
    SweepAxis axis = write_axis(out, data, tallies);
    fputs("$sweep << END\n", out);
    for (uint32_t g = 0; g < data->summary.groups.count; g++)
        for (uint32_t s = 0; s < data->series.count; s++)
            write_curve(out, data, tallies, &axis, g, s);
    fputs("END\n", out);
    json_decref(tallies);
}

void plot_data_write(FILE *out, PlotData *data)
{
    write_names(out, data);
    write_summary(out, data);
    if (data->swept)
        write_sweep(out, data);
    fputs("$profile << END\n", out);
    for (uint32_t s = 0; s < data->series.count; s++)
        write_profile(out, s + 1, &data->series.items[s]);
    fputs("END\n$scaling << END\n", out);
    for (uint32_t s = 0; s < data->series.count; s++)
        write_scaling(out, s + 1, &data->series.items[s]);
    fputs("END\n", out);
}
