/* The small program that an approximate solution of a large one leaves open.
 *
 * Columns that are nearly whole are fixed, and those that a tight row makes equal become one. What
 * is left usually has the same optimum, and GLPK finds a vertex of it. Its solutions are solutions
 * of the whole, but its bounds prove nothing.
 */
#pragma once

#include "alloc/ilp/solver/solver.h"

typedef enum {
    ROWS_HOLD,
    ROWS_GIVE_WAY /* as far as the approximate solution breaks them: fit only for choosing branches
                   */
} RestrictedRows;

typedef struct {
    const LinearProgram *whole;
    LinearProgram program; /* its objective includes the fixed columns */
    ColumnId *columns;     /* by column of the whole: its own here, or NONE if it is fixed */
    double *values;        /* likewise */
    IndexVec origins;      /* by column here: one of the whole, of the highest rank */
    uint32_t taken_rows;
    RestrictedRows rows;
} RestrictedProgram;

/* Fixes what is within `tolerance` of a whole number. `arena` must not be the solver's program's.
 */
RestrictedProgram restriction_around(const LinearSolver *solver, double tolerance,
                                     RestrictedRows rows, Arena *arena);

/* Takes in the rows that the whole has gained. */
void restriction_update(RestrictedProgram *restriction);

/* The solution of the whole that one of the restriction stands for. It lasts until the next call.
 */
const double *restriction_expand(RestrictedProgram *restriction, const double *solution);
