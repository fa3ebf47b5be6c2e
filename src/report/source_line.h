/* Where a function's edits come from, by the compiler's debug information. */
#pragma once

#include "ir/allocation.h"

/* That of the nearest instruction that has one: after the place in its block, or else before it,
 * up to the block's predecessors. An edge counts as the end of the block that it leaves. NULL if
 * there is none. */
const SourceLine *place_source(const Function *function, Place place);

/* "a.c:12", or "vector.h:80, inlined at a.c:12". */
const char *source_describe(const SourceLine *source, Arena *arena);
