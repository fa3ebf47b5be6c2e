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

/* Writes a file with this one function, under a comment. */
void print_case(FILE *out, const char *comment, const Function *function, Arena *arena);
