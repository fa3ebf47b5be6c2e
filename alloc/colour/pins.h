/* Exact search for the operands of a run of steps between which nothing can be edited.
 *
 * With everything else in memory such runs are independent, so the function can be allocated if and
 * only if each of them can. The heuristics call this only where they get stuck, and then treat the
 * answer as fixed registers.
 */
#pragma once

#include "alloc/placement.h"
#include "alloc/shared/file_view.h"

typedef enum {
    STEP_FREE,
    STEP_PINNED,        /* in a run within one block */
    STEP_PINNED_WIDELY, /* in a run that crosses frozen edges */
} PinState;

typedef struct {
    uint8_t *state;    /* by step; NULL until something is pinned */
    VEC(Piece) pieces; /* with lanes that count from the file's first */
    RegId *registers;  /* by operand: where answers go */
    Outcome *outcome;  /* where a run with no answer is reported */
    Arena *arena;      /* for the outcome */
    uint32_t run_count;
    bool failed;
} Pins;

static inline bool step_is_pinned(const Pins *pins, uint32_t step)
{
    return pins->state && pins->state[step];
}

/* Pins the run that contains `step`. */
void pins_add(Pins *pins, FileView *view, uint32_t step);
