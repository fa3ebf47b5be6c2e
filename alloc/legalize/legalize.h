/* The legalize stage: turns the lanes that a textbook allocator picks into a placement that obeys
 * every constraint.
 *
 * A home is a piece that need only keep clear of other values' homes. Where the homes do not serve
 * a run of steps (an operand is fixed, tied to a live value, part of a tuple that lies otherwise,
 * or has no home; a call clobbers one; a value changes lanes where nothing can be edited), the
 * exact search finds registers for that run. A value whose home is taken so steps aside to a free
 * lane, or else to memory, and then returns:
 *
 *   homes      a in r1 over [3, 12)       b in r0 over [5, 12)      step 4 reads a from $r0
 *   placement  a also in r0 over [8, 9)   b in r2 over [8, 10), and in r0 before and after
 *
 * So whether it succeeds does not depend on the homes, and with none it allocates by itself.
 */
#pragma once

#include "alloc/placement.h"
#include "alloc/shared/file_view.h"

/* Whether the lanes from `lane` on are unreserved and form a register that can hold the value. */
bool home_fits(const Liveness *liveness, ValueId value, uint32_t lane);

/* Adds the file's pieces and its operands' registers to the placement, or says in `outcome` why
 * there are none. Each home fits its value and lies within one of its intervals. They may come in
 * any order, and those of other files are ignored. It borrows from the view's `scratch`. */
bool legalize(FileView *view, const Piece *homes, uint32_t count, Placement *placement,
              Outcome *outcome);

/* The same for all files, over the problem's own liveness. It starts the placement. */
bool legalize_function(Problem *problem, const Piece *homes, uint32_t count, Placement *placement,
                       Outcome *outcome);
