/* What changed between two reports. */
#pragma once

#include "report/ratio.h"
#include "report/result.h"
#include "report/table.h"
#include "support/hash_table.h"

/* What a diff needs of one result. */
typedef struct {
    const char *file, *function, *target, *allocator, *status;
    double value, instructions;
    bool failed, scored, executed;
    bool unsettled; /* a search that its time limit cut short */
} Figure;

/* All zeros is empty. */
typedef struct {
    VEC(Figure) rows;
    HashTable names; /* so that each text is kept once */
    VEC(const char *) texts;
} Figures;

/* `metric` is a member of the row. Cost and moves include what every allocation pays. */
void figures_add(Figures *figures, const json_t *row, const char *metric, Arena *arena);

/* If each side has just one allocator, gives both the name "OLD -> NEW". */
void figures_pair_sole_allocators(Figures *before, Figures *after, Arena *arena);

typedef struct {
    const char *metric;
    double function_percent, mean_percent;
} Gate;

typedef struct {
    const Figure *before, *after; /* `after` is NULL for a result that is gone */
    double percent;               /* infinite where only one side is allocated */
    bool past_gate;
} Change;

typedef VEC(Change) ChangeList;

typedef struct {
    const char *target, *allocator;
    uint64_t matched, gains, regressions;
    double before, after;
    MeanRatio mean, settled_mean;
    bool past_gate;
} Trend;

typedef struct {
    Gate gate;
    ChangeList gains, regressions; /* the largest first */
    VEC(Trend) trends;
    uint64_t matched, added, past_gate;
} Changes;

/* If the reports share no file name, as when they were made in two folders, files pair up by their
 * paths below each report's common folder. Allocators that `after` did not run are left out. */
Changes changes_between(const Figures *before, const Figures *after, const Gate *gate,
                        Arena *arena);

/* At most `top` gains and regressions; 0 for all. */
void changes_print(FILE *out, const Changes *changes, uint64_t top, TableStyle style, Arena *arena);
