/* Allocators that users bring: a shared object ("./mine.so") or a program ("exec:COMMAND").
 * Both work through the public API, in a child process for each function. */
#pragma once

#include "alloc/allocator.h"

bool external_allocator_named(const char *name);

/* What follows "exec:"; NULL for any other name. */
const char *external_allocator_command(const char *name);

/* Fails for a shared object that does not load. */
bool external_allocator_find(const char *name, Arena *arena, Allocator *allocator,
                             Diagnostic *diagnostic);
