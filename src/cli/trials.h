/* What `fuzz` and `reduce` share. */
#pragma once

#include "cli/setup.h"
#include "host/attempt.h"

typedef VEC(Allocator) Allocators;

bool allocators_find(const Setup *setup, Strings names, Arena *arena, Allocators *allocators,
                     Diagnostic *diagnostic);

/* Writes a file with this one function, under a comment. */
void print_case(FILE *out, const char *comment, const Function *function, Arena *arena);
