/* Keeps stack slots right for the second return of a call such as setjmp.
 *
 * That return finds the callee-saved registers as they were at the call, but the stack as some
 * later point left it. So a slot that is live across the call, and may be written after it, is
 * copied before the call to a slot that nothing else writes, and copied back after each return. */
#pragma once

#include "ir/allocation.h"

/* `calls` are instructions, in ascending order. The copies pass through a register that the call
 * destroys and that is not in `reserved`. False if there is none. */
bool second_return_protect(const Function *function, const IndexVec *calls, const LaneSet *reserved,
                           Allocation *allocation, Arena *arena);
