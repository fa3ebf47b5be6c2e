/* The relaxation of a LinearProgram, within bounds that a search may narrow.
 *
 * GLPK's simplex solves it to a vertex, in time that grows with the square of the rows. A large one
 * is priced by ascent.c instead, and GLPK gets only the part that those prices leave open. Either
 * way the bound is worked out from the duals, so it is true however the solver ends.
 */
#pragma once

#include "alloc/ilp/solver/solver_state.h"

LinearSolver solver_open(const LinearProgram *program, SolveMethod method);
void solver_close(LinearSolver *solver);

/* Has an ascent go on from where another solver of the same program stands. */
void solver_follow(LinearSolver *solver, const LinearSolver *leader);

/* Back to the program's own bounds. */
void solver_widen(LinearSolver *solver);

/* Takes in the program's new rows, and goes on from where the last call ended. */
Solved solver_relax(LinearSolver *solver, SolveLimits limits);

/* Follows a solver_relax that was optimal, and rounds column after column without going back. False
 * if that finds no solution. */
bool solver_dive(LinearSolver *solver, SolveLimits limits);

/* How far the solution's column is from a whole number; 0 if it need not be one, or nearly is. */
double solver_fraction(const LinearSolver *solver, ColumnId column);

/* The least that a whole solution costs, if none costs less than `value`. */
double solver_round_up(const LinearSolver *solver, double value);
