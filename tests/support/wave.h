/* Divergent programs for a small GPU, and a machine that runs them thread by thread.
 *
 * Control flow is that of AMDGPU. A wave runs both ways of a branch, and an exec mask says which
 * threads take part. A vector instruction or edit touches only those; a scalar one ignores the
 * mask.
 *
 *   %saved = S_AND_SAVEEXEC %condition
 *   S_CBRANCH_EXECZ join         no vector edit before this, nor on its edge to `join`
 *   ...
 * join:
 *   S_RESTORE_EXEC %saved        no vector edit before this
 */
#pragma once

#include "ir/allocation.h"

/* As .ra text: nested divergent branches and loops, with more values than registers. */
const char *wave_program(uint64_t seed, Arena *arena);

/* A digest of what each thread stores. With no allocation, it runs on the virtual registers. */
uint64_t wave_run(const Function *function, const Allocation *allocation, Arena *arena);
