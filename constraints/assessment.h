/* Checks an allocation, then scores it. */
#pragma once

#include "constraints/checker.h"
#include "constraints/cost.h"

typedef struct {
    Violations violations;
    bool is_scored; /* a wrong allocation has a score too, unless it is malformed */
    Score score;
} Assessment;

/* The violations live in `arena`; `scratch` is rewound. */
Assessment assess_allocation(const Function *function, const Allocation *allocation,
                             const Weights *weights, Arena *arena, Arena *scratch);
