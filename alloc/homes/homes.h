/* Turns the lanes that a textbook allocator picks into a placement that obeys every constraint.
 *
 * A home is a piece that need only keep clear of other values' homes. Where an operand cannot use a
 * value at home (it is fixed, tied to a live value, part of a tuple that lies otherwise, or the
 * value has no home), it gets a register of its own for that moment. A value whose home is taken
 * so, or is clobbered, steps aside to a free lane or else to memory, and then returns.
 */
#pragma once

#include "alloc/placement.h"

/* Whether the lanes from `lane` on are unreserved and form a register that can hold the value. */
bool homes_fit(const Liveness *liveness, ValueId value, uint32_t lane);

/* Homes lie within their values' intervals, and fit them. Returns why there is no
 * placement, or NULL. */
const char *homes_settle(Problem *problem, const Piece *homes, uint32_t count,
                         Placement *placement);
