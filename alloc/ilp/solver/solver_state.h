/* What solver.h shares with its two methods. */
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
    double *surcharges;       /* likewise, or NULL: the ascent adds them to the costs */
    double unit;              /* of the costs of whole solutions; 0 if they have none */
    /* Of the last call */
    VEC(double) duals;     /* by row; not negative, unless the row is exact */
    double *reduced_costs; /* by column */
    double dual_value;     /* what those prove */
    double bound;          /* the same, raised to a multiple of the unit */
    double estimate;       /* of the optimum, by the ascent: nearer than the bound, but no proof */
    double *solution;      /* if `has_solution`; the ascent's is approximate, and no vertex */
    bool has_solution, is_integral;
    bool perturbed, primal_is_feasible;
    uint32_t iterations; /* in all */
} LinearSolver;
