/* What a run executed in the program's own functions, from its trace and the disassembly. */
#pragma once

#include "cli/measure/run.h"

typedef enum {
    FIGURE_EXECUTED,
    FIGURE_MEMORY,
    FIGURE_MOVES,
    FIGURE_SPILLS,
    FIGURE_RELOADS,
    FIGURE_COST,
    FIGURE_BYTES,
    FIGURE_COUNT
} ExecutedFigure;

extern const char *const FIGURE_NAMES[FIGURE_COUNT];

/* Doubles count exactly up to 2^53. */
typedef struct {
    double of[FIGURE_COUNT];
    uint32_t instructions; /* in the code, whether or not they ran */
} ExecutedFigures;

typedef VEC(ExecutedFigures) FiguresList;

/* The lines of all builds, as "file.c:12". All zeros is empty. */
typedef struct {
    Strings places;
    HashTable numbers;
} SourceLines;

typedef struct {
    ExecutedFigures total;
    FiguresList by_function, by_line; /* read them with figures_at */
} ExecutionTally;

/* A list lacks what only later builds have. */
static inline ExecutedFigures figures_at(FiguresList list, uint32_t index)
{
    return index < list.count ? list.items[index] : (ExecutedFigures){0};
}

/* Takes only the functions that pass --filter. The tally lives in the program's arena. */
bool tally_run(Program *program, const Build *build, const ProgramRun *run, SourceLines *lines,
               ExecutionTally *tally, Arena *scratch, Diagnostic *diagnostic);

/* Whether two runs of one build executed each of the program's own instructions equally often. If
 * not, `*function` is the first that differs; else NONE. */
bool tally_compare_runs(const Program *program, const Build *build, const ProgramRun runs[2],
                        uint32_t *function, Arena *scratch, Diagnostic *diagnostic);
