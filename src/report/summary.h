/* A report boiled down to a table for each target, in memory that does not grow with the report. */
#pragma once

#include "report/ranking.h"
#include "report/ratio.h"
#include "report/result.h"
#include "report/table.h"

enum {
    TALLY_SUMS = 6
};

typedef struct {
    double ours, theirs;
} PairedSums;

/* One allocator on one group of functions. */
typedef struct {
    const char *allocator;
    const char *series, *point; /* NULL outside a sweep */
    uint64_t functions, failed, unchecked, fallbacks;
    uint64_t instructions; /* of the functions that are in the sums */
    double sums[TALLY_SUMS], bytes, run_cost;
    /* Over the functions that both it and the baseline allocated */
    uint64_t paired, worse;
    MeanRatio cost, moves;
    PairedSums seconds, sizes, runs; /* the last two where both rows have bytes, or calls */
    uint64_t repeated;               /* of the paired functions: both have as many times as these */
    VEC(PairedSums) repeats;
    /* Over the functions that have a bound */
    uint64_t bounded, optimal, below_bound;
    MeanRatio least_gap, gap; /* to the best allocation known, and to the bound */
} AllocatorTally;

/* The functions of one target that have the same baseline, so that their sums compare. */
typedef struct {
    const char *target, *baseline;
    uint64_t functions, instructions;
    VEC(AllocatorTally) tallies;
} SummaryGroup;

/* Set the first two and how many functions to rank, and leave the rest zero. */
typedef struct {
    Arena *arena;
    const char *baseline; /* a function without its row takes its first allocator instead */
    Ranking ranking;
    VEC(SummaryGroup) groups;
} Summary;

/* `rows` are all those of one function. */
void summary_add(Summary *summary, const json_t *rows);

/* An array with an object for each target and allocator. */
json_t *summary_to_json(const Summary *summary);

void summary_print(FILE *out, const Summary *summary, TableStyle style);

void summary_release(Summary *summary);
