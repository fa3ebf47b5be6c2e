/* Prices for the rows of a program that is too large for the simplex, in time that grows only with
 * its terms. */
#pragma once

#include "alloc/ilp/solver/solver_state.h"

void ascent_open(LinearSolver *solver);

/* Takes over the duals and steps that another solver of the same program has come to. */
void ascent_follow(LinearSolver *solver, const LinearSolver *leader);

/* `dual_value` must be that of the solver's duals.
 * Moves the solver's duals and solution on. They count as optimal once their error is small beside
 * the distance to `limits.enough`. It cannot tell that there is no solution: the bound then rises
 * without end. */
Solved ascent_run(LinearSolver *solver, SolveLimits limits);
