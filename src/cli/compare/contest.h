/* One function before the contenders. */
#pragma once

#include "cli/compare/plan.h"
#include "ir/text.h"
#include "report/result.h"

typedef struct {
    const Plan *plan;
    const char *file;
    Module phases;
    const json_t *llvm_row; /* LLVM's greedy on it; NULL unless it came through llc */
    Arena *arena, *scratch;
    uint32_t cores; /* that no other function needs */
} Contest;

/* Whether it passes the filter, the limits on size and the sample. */
bool contest_is_selected(const Contest *contest);

/* Allocates, checks and scores all phases. NULL if the contender does not apply to the function. */
json_t *contest_run(const Contest *contest, const Contender *contender);

/* The row of a contender that could not run. */
json_t *contest_forfeit(const Contest *contest, const Contender *contender, const char *reason);
