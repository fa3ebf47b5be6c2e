/* Shrinks a function while a property holds, by delta debugging over several kinds of cut. */
#pragma once

#include "ir/function.h"

/* Called only on valid functions, which last until it returns. */
typedef bool Property(void *context, const Function *function);

/* A function that has the property, as `function` must, and that loses it by any single cut. It
 * lives in `arena`, and shares names and clobbers with `function`. */
Function reduce_function(const Function *function, Property *property, void *context, Arena *arena);
