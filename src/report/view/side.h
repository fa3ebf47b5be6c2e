/* What the page's script is told about one allocator's work on one function. */
#pragma once

#include "alloc/allocator.h"

#include <jansson.h>

/* {"result": a report's row, "rows", "values", "locations", "stays"}. Code without an allocation
 * has only its rows. */
json_t *side_describe(const Function *function, const char *allocator, const Outcome *outcome,
                      const Weights *weights, Arena *arena, Arena *scratch);
