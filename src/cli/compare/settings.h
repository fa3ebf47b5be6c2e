/* The options of `ralab compare`, and the steps that turn them into a plan. */
#pragma once

#include "cli/compare/journal.h"
#include "cli/publish.h"
#include "cli/what_if_options.h"

/* ilp uses all the time that it gets; a user's allocator is stopped when it runs out. */
#define SEARCH_SECONDS "0.25"
#define VISITOR_SECONDS "10"

typedef struct {
    Plan plan;
    Publisher publisher;
    WhatIfOptions what_ifs;
    Strings allocators, sweeps;
    const char *baseline, *shard, *time_limit;
    bool restart;
} CompareSettings;

/* Fills the plan's contenders and time limits, and settles the baseline. Sources come first. */
bool contenders_enter(CompareSettings *settings, Arena *arena, Diagnostic *diagnostic);

/* By contender: the "allocator" that it is, and the "parameters" in force in that. */
json_t *contenders_describe(const Plan *plan);

/* All that decides the results, and so neither -j nor where they are written. */
json_t *header_make(const CompareSettings *settings, const char *llvm_version);

/* Work is resumed only by the same options, programs and files that those name. */
Fingerprint header_fingerprint(const Plan *plan, const json_t *header, Arena *arena);
