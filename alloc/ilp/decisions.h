/* What keeps a nearly whole solution from being whole.
 *
 * To forbid a reload only sends it to the next gap. So where a value is half in a register, the
 * decision is whether it is there at the step where lanes are dearest, and its edits follow.
 */
#pragma once

#include "alloc/ilp/model/model.h"
#include "alloc/ilp/solver/solver.h"

static const double BLURRED = 0.05; /* a column this far from whole */

typedef struct {
    ColumnId column;
    double value;
    double stake; /* roughly, the cost that hangs on it */
} Decision;

typedef VEC(Decision) Decisions;

/* Adds to the solver's surcharges. A repeat that only a sliver of its inputs stands behind would
 * be a move for nothing, so each beyond that sliver pays for a move. */
void decisions_charge_bare_repeats(const Model *model, LinearSolver *solver);

/* Those of the frame first, and then by stake. There is at most one for each web. */
Decisions decisions_list(const Model *model, const LinearSolver *solver, Arena *arena);
