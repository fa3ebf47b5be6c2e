/* The relaxation of a LinearProgram, within bounds that a search may narrow.
 *
 * GLPK's simplex solves it to a vertex, in time that grows with the square of the rows. A large one
 * is priced by ascent.c instead, and GLPK gets only the part that those prices leave open. Either
 * way the bound is worked out from the duals, so it is true however the solver ends.
 */
#pragma once

#include "alloc/ilp/solver/program.h"

typedef enum {
    SOLVED_OPTIMAL,
    SOLVED_INFEASIBLE,
    SOLVED_CUT_OFF, /* the bound has reached `enough` */
    SOLVED_PARTLY,  /* time ran out, or the numbers went wrong */
} Solved;

typedef struct {
    double (*clock)(void);
    double deadline;
    double enough;        /* a bound this high ends the search */
    uint32_t most_pivots; /* 0 for any number */
} SolveLimits;

typedef enum {
    BY_SIMPLEX,
    BY_ASCENT
} SolveMethod;

typedef struct {
    const LinearProgram *program;
    struct glp_prob *problem; /* NULL for the ascent */
    struct Ascent *ascent;    /* NULL for the simplex */
    double *lower, *upper;    /* by column */
    double unit;              /* of the costs of whole solutions; 0 if they have none */
    /* Of the last call */
    VEC(double) duals;     /* by row; not negative, unless the row is exact */
    double *reduced_costs; /* by column */
    double dual_value;     /* what those prove */
    double bound;          /* the same, raised to a multiple of the unit */
    double *solution;      /* if `has_solution`; the ascent's is approximate, and no vertex */
    bool has_solution, is_integral;
    bool perturbed, primal_is_feasible;
    uint32_t iterations; /* in all */
} LinearSolver;

LinearSolver solver_open(const LinearProgram *program, SolveMethod method);
void solver_close(LinearSolver *solver);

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
