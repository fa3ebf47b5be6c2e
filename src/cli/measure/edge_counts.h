/* How often each block and edge runs that the allocators see; see llvm/counts.h. */
#pragma once

#include "cli/measure/run.h"

/* Runs the build that has marks. `*counts` becomes a report's member of that name, which the caller
 * owns. */
bool count_edges(const Program *program, const Build *marked, ProgramRun *run, json_t **counts,
                 Arena *arena, Diagnostic *diagnostic);
