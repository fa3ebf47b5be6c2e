/* Every allocator, stage and parameter that a user can name. */
#pragma once

#include "cli/words.h"

#include <jansson.h>

/* An object with these lists, whose items all have a `name` and a `summary`:
 *
 *   allocators   `parameters`, with their values, for the built-in ones
 *   stages       `decision`, the parameter that chooses it, and `parameters`, the names of its own
 *   parameters   `default`, `range`, and `of`, the allocators and stages that have it
 */
json_t *catalogue_make(Arena *arena);

/* The names of ralab's and LLVM's allocators. */
Strings catalogue_allocator_names(Arena *arena);
