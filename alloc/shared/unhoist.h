/* Takes back the hoisting of cheap values that would only crowd the registers.
 *
 * Loop-invariant code motion lifts `a + 1`, `a + 2`, ... out of every case of a switch, though each
 * is needed in one case alone. Where many values derive from one base, or from constants, and are
 * not used much more often than they are made, each gets a copy of its definition before each use.
 * Only the base then stays live. In the allocation, those copies are rematerializations. */
#pragma once

#include "constraints/prices.h"
#include "ir/allocation.h"

typedef struct {
    Function function;
    const Function *original;
    /* By instruction, or NULL if nothing changed: the original's that it is, or is a copy of. */
    const uint32_t *source;
    const bool *is_copy;
} Unhoisted;

Unhoisted unhoist(const Function *original, const Prices *prices, Arena *arena);

/* Turns an allocation of the new function, with sorted edits, into one of the original. */
void unhoist_restore(const Unhoisted *unhoisted, Allocation *allocation, Arena *arena);
