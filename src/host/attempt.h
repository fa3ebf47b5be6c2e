/* One allocator's try at one function: allocate, check, score. */
#pragma once

#include "alloc/allocator.h"
#include "constraints/assessment.h"
#include "constraints/what_if.h"

typedef struct {
    Outcome outcome;
    Assessment assessment; /* all zeros without an allocation */
    /* NULL for a legal allocation; else a kind of violation, "infeasible" or "gave-up". */
    const char *failure;
    const char *message;
} Attempt;

Attempt attempt_allocation(const Allocator *allocator, const Function *function,
                           const AllocatorOptions *options, Arena *arena, Arena *scratch);

/* How long to wait for an attempt. A user's allocator is stopped after twice the time limit. */
static inline double attempt_patience(double timeout, const AllocatorOptions *options)
{
    return timeout + 2 * options->time_limit;
}

/* allocator_run for a function that what_if_apply has changed. `what_if` may be NULL. */
Outcome allocator_run_if(const WhatIf *what_if, const Allocator *allocator,
                         const Function *function, const AllocatorOptions *options, Arena *arena,
                         Arena *scratch);
