/* Programs for a small GPU, and a machine that runs them thread by thread.
 *
 * Control flow is that of AMDGPU. A wave runs both ways of a branch, and an exec mask says which
 * threads take part. A vector instruction or edit touches only those; a scalar one ignores the
 * mask. Threads come in pairs, which stand for a pixel shader's quads, and some are only helpers.
 *
 *   %saved = S_AND_SAVEEXEC %condition
 *   S_CBRANCH_EXECZ join
 *   ...
 * join:
 *   S_OR_EXEC %saved
 */
#pragma once

#include "ir/allocation.h"

/* Each is a way to write the mask, or to reach past it, beside branches and loops. */
typedef enum {
    WAVE_INIT = 1 << 0,      /* the entry switches threads on that have arguments */
    WAVE_QUADS = 1 << 1,     /* helpers go on and off, and samples read them */
    WAVE_DEMOTES = 1 << 2,   /* with WAVE_QUADS: demotes and kills */
    WAVE_STRICT = 1 << 3,    /* regions in which all threads, or whole quads, run */
    WAVE_LANES = 1 << 4,     /* reads from a thread that may be off */
    WAVE_ARBITRARY = 1 << 5, /* the program's own writes */
    WAVE_ALL = (1 << 6) - 1,
} WaveMode;

/* As .ra text, with more values than registers. It closes only the places among terminators. */
const char *wave_program(uint64_t seed, unsigned modes, Arena *arena);

/* Closes places and adds edges as the plugin does, from what the opcodes do. It overlooks those of
 * other modes. */
void wave_describe(Function *function, unsigned modes, Arena *arena);

/* A digest of what each thread stores. With no allocation, it runs on the virtual registers. */
uint64_t wave_run(const Function *function, const Allocation *allocation, Arena *arena);
