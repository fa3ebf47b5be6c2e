/* The built-in allocators and stages, by name.
 *
 * To list everything, walk each allocator's parameters, and the parameters of their choices.
 * What a name came to is in its Allocator's `configuration`.
 */
#pragma once

#include "alloc/allocator.h"

/* NULL past the last one. */
const BuiltinAllocator *builtin_allocator(uint32_t index);

/* The one that a name such as "greedy:no-remat" starts with, or NULL. */
const BuiltinAllocator *builtin_allocator_named(const char *name);

/* Resolves such a name. What it needs lives in `arena`. */
bool builtin_allocator_find(const char *name, Arena *arena, Allocator *allocator,
                            Diagnostic *diagnostic);
