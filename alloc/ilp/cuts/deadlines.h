/* An instruction that can be erased may run anywhere after its place. It has a deadline if its own
 * block needs the result: it then runs, as the original or as a repeat, before that step reads.
 *
 *   %a = remat ADD ...      has the deadline of %b
 *   %b = remat MUL %a       has the STORE
 *   STORE %b
 */
#pragma once

#include "alloc/ilp/model/network.h"

/* By step, from the window's first: the step that is its deadline, or NONE. Those whose place the
 * model does not follow have none. */
uint32_t *deadlines_find(const Scope *scope, Arena *arena);
