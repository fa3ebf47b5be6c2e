/* Gives each instruction of a finished allocation its cheapest form, and lets forms take over the
 * edits next to them. It works on registers alone, so it serves every allocator.
 *
 *   + move r1 <- r0                            + reload r1 <- slot.0
 *   r1 = ADD r1, r2     r1 = LEA r0, r2        r2 = ADD r2, r1        r2 = ADD r2, slot.0
 *
 * The same goes for a move or a spill of the result. The cost never rises. */
#pragma once

#include "constraints/prices.h"

/* The allocation may name forms or not; an instruction whose registers fit no form is left alone.
 * It must be well formed, with sorted edits, and its arrays are changed in place. */
void forms_settle(const Function *function, const Prices *prices, Allocation *allocation,
                  Arena *arena, Arena *scratch);
