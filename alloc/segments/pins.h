/* Where the heuristics get stuck, the exact search settles the run of steps around that place. Its
 * answer is then treated as fixed registers. */
#pragma once

#include "alloc/exact/run.h"
#include "alloc/placement.h"

typedef struct {
    uint8_t *state;    /* a RunMark by step; NULL until something is pinned */
    VEC(Piece) pieces; /* with lanes that count from the file's first */
    RegId *registers;  /* by operand: where answers go */
    Outcome *outcome;  /* where a run with no answer is reported */
    uint32_t run_count;
    bool failed;
} Pins;

static inline bool step_is_pinned(const Pins *pins, uint32_t step)
{
    return pins->state && pins->state[step];
}

/* Pins the run that contains `step`. */
void pins_add(Pins *pins, FileView *view, uint32_t step);
