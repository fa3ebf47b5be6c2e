/* The blocks at whose end values are live, for 64 values at a time, as one bit each of a word. */
#pragma once

#include "analysis/values.h"

enum {
    LIVE_OUT_BATCH = 64
};

/* A value's list names, in order, the blocks at which being live-out starts and stops by turns. */
typedef struct {
    uint32_t block, next;
} Toggle;

typedef struct {
    const Liveness *liveness;
    Arena *arena;
    VEC(Toggle) toggles;
    uint32_t first_toggle[LIVE_OUT_BATCH]; /* by position in the batch, or NONE */
    /* Private, and all clear between batches. */
    struct BlockBits {
        uint64_t in, out, defined;
    } *bits;
    uint64_t *touched, *pending;
    uint32_t lowest, highest;
    uint32_t *first_source, *sources; /* by block, and one more: its reachable predecessors */
} LiveOut;

LiveOut live_out_prepare(const Liveness *liveness, Arena *arena);

/* Replaces the toggles by those of up to LIVE_OUT_BATCH values. */
void live_out_solve(LiveOut *live, const ValueId *values, uint32_t count);
