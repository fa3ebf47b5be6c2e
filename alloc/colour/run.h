/* A run of steps with no edit between them, as a constraint problem: what pins.c searches. */
#pragma once

#include "alloc/colour/pins.h"

/* A value that has to be in a choice's register over some points. */
typedef struct {
    ValueId value;
    Point from, to;
    uint8_t lane; /* within the register */
} Claim;

/* An operand, or a merge that cannot start in memory, in need of a register. */
typedef struct {
    uint32_t step;
    uint32_t operand; /* NONE for a merge */
    ValueId merge;
    uint32_t first_claim, end_claim;
} Choice;

typedef struct {
    FileView *view;
    IndexVec steps;
    bool crosses_edges;
    VEC(Choice) choices;
    VEC(Claim) claims;
} Run;

/* Gathers the run around `step`, and marks its steps in `state`. */
Run run_around(FileView *view, uint32_t step, uint8_t *state);
