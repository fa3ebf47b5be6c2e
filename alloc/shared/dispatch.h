/* Routes many-to-many edges that take no edit through one empty block, as a computed goto has them
 * after its dispatch is copied into every handler:
 *
 *   a -> x, y, z                a -> hub
 *   b -> x, y, z     becomes    b -> hub      hub -> x, y, z
 *
 * The paths are the same. But a variable now has one merge, not one for each handler that would all
 * need registers of their own before every jump, and the edges grow in a sum, not a product. */
#pragma once

#include "ir/allocation.h"

typedef struct {
    Function function;
    const Function *original;
    const uint32_t *original_edge; /* NULL if nothing is routed */
} FactoredDispatch;

FactoredDispatch dispatch_factor(const Function *original, Arena *arena);

/* Turns an allocation of the factored function into one of the original. */
void dispatch_restore(const FactoredDispatch *factored, Allocation *allocation);
