/* All that `measure` found, as tables and as a report. */
#pragma once

#include "cli/measure/tally.h"
#include "cli/measure/timing.h"
#include "report/table.h"

typedef struct {
    Program program;
    uint32_t build_count;
    /* One of each for each allocator, the baseline's first */
    Build *builds;
    ExecutionTally *tallies;
    BuildTime *times; /* NULL unless they were timed */
    TimingPlan timing;
    SourceLines lines;
    int exit_status;
    json_t *counts; /* NULL unless edges were counted */
} Measurement;

/* With the `top` dearest functions and lines. */
void measurement_print(FILE *out, const Measurement *measurement, uint64_t top, TableStyle style,
                       Arena *arena);

/* In the form of `compare`'s reports, with a few more members. */
void measurement_write_report(FILE *out, const Measurement *measurement, Arena *arena);
