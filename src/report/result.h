/* One row of a report: what one allocator made of one function. */
#pragma once

#include "alloc/allocator.h"
#include "constraints/checker.h"

#include <jansson.h>

/* Checks (unless `check` is false) and scores an outcome for one phase, as a row of the report with
 * everything but "file". The caller owns the row, and may add to it. */
json_t *result_of_phase(const Function *function, const char *allocator, const Outcome *outcome,
                        const Weights *weights, bool check, Arena *scratch);

/* Adds a later phase of the same function to `total`. */
void result_add_phase(json_t *total, const json_t *phase);
