/* A report row that lists the allocation's edits, each with its cost and its cause. */
#pragma once

#include "report/result.h"

#include <stdio.h>

/* As result_of_phase, checked, with "edits" and "causes" added. `best` is the ILP's outcome for
 * the same function, from which each edit gets a "verdict"; it may be NULL. */
json_t *explanation_of_phase(const Function *function, const char *allocator,
                             const Outcome *outcome, const Outcome *best, const Weights *weights,
                             Arena *scratch);

void explanation_print(FILE *out, const json_t *explanation, Arena *arena);
