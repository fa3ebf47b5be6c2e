/* A report as the variables and data blocks that the scripts in plots/ draw. plots/common.gp lists
 * them. Ratios are the summary's, so that a plot and a table of one report agree. */
#pragma once

#include "report/summary.h"

typedef struct {
    double instructions, seconds;
} Timing;

typedef struct {
    const char *allocator;
    uint64_t contests;   /* functions that cost some allocator something */
    VEC(double) to_best; /* its cost ratio to the best, in those that it allocated */
    VEC(Timing) timings;
} Series;

/* Set up the summary, and leave the rest zero. */
typedef struct {
    Summary summary;
    VEC(Series) series;
    const char *swept; /* "registers="; points of any other sweep are left out */
} PlotData;

/* NULL if it has no row yet. The points of a sweep are no series of their own. */
Series *plot_data_series(const PlotData *data, const char *allocator);

/* `rows` are all those of one function. */
void plot_data_add(PlotData *data, const json_t *rows);

bool plot_data_has_bounds(const PlotData *data);
bool plot_data_has_timings(const PlotData *data);
bool plot_data_has_sweep(const PlotData *data);

void plot_data_write(FILE *out, PlotData *data);
