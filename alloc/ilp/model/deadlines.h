/* An instruction that can be erased may run anywhere after its place. It has a deadline if its own
 * block needs the result: it then runs, as the original or as a repeat, before that step reads.
 *
 *   %a = remat ADD ...      has the deadline of %b
 *   %b = remat MUL %a       has the STORE
 *   STORE %b
 */
#pragma once

#include "alloc/ilp/model/network.h"

/* NONE where there is none, or the model does not follow the instruction's place. */
typedef struct {
    uint32_t *of_step; /* from the window's first */
    uint32_t *of_value;
} Deadlines;

Deadlines deadlines_find(const Scope *scope, Arena *arena);
