/* One allocator's try at one function, checked and scored: what `fuzz` and `reduce` judge. */
#pragma once

#include "alloc/allocator.h"
#include "cli/options.h"

typedef VEC(Allocator) Allocators;

bool allocators_find(Strings names, Arena *arena, Allocators *allocators, Diagnostic *diagnostic);

typedef struct {
    /* NULL for a legal allocation; else a kind of violation, "infeasible" or "gave-up". */
    const char *failure;
    const char *message;
    Outcome outcome;
    double cost;
} Attempt;

Attempt attempt_allocation(const Allocator *allocator, const Function *function,
                           const AllocatorOptions *options, Arena *arena, Arena *scratch);

/* How long to wait for an attempt. A user's allocator stops itself after twice the time limit. */
static inline double attempt_patience(double timeout, const AllocatorOptions *options)
{
    return timeout + 2 * options->time_limit;
}

/* Writes a file with this one function, under a comment. */
void print_case(FILE *out, const char *comment, const Function *function, Arena *arena);
