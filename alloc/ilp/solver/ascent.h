/* Prices for the rows of a program that is too large for the simplex, in time that grows only with
 * its terms. */
#pragma once

#include "alloc/ilp/solver/solver_state.h"

void ascent_open(LinearSolver *solver);

/* Moves the solver's duals and solution on. They count as optimal once their error is small beside
 * the distance to `limits.enough`. It cannot tell that there is no solution: the bound then rises
 * without end. */
Solved ascent_run(LinearSolver *solver, SolveLimits limits);
