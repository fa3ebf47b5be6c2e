/* A subproblem's relaxation and its cuts, on whichever solver has it at the moment. */
#pragma once

#include "alloc/ilp/solver/restriction.h"
#include "alloc/ilp/subproblem.h"

/* The model, or a restriction of it, while it is solved. */
typedef struct {
    Subproblem *subproblem;
    IlpSearch *search;
    LinearSolver *solver;
    RestrictedProgram *restriction; /* NULL for the model itself */
    double deadline;
    double *least_solution; /* what it has to beat; NULL if one as good is as welcome */
    bool offered;           /* a solution has been rounded */
    bool found;             /* the best allocation comes from here */
    bool tidies;            /* it is as good as it gets, and only fewer edits are sought */
} Solving;

#define note(solving, ...)                                                                         \
    search_log((solving)->search, (solving)->subproblem->purpose, __VA_ARGS__)

Solving solving_start(Subproblem *subproblem, double deadline);

/* These two take a Solving, and are fit for a TreeGuide. */
SolveLimits solving_limits(void *context);
bool solving_add_cuts(void *context);

/* Nothing that the subproblem could find would be better. */
bool solving_is_settled(const Solving *solving);

/* The solver's solution, in the model's columns. */
const double *solving_solution(Solving *solving);

/* Infinite if there is no solution. That of a restriction is ignored. */
void solving_take_bound(Solving *solving, double bound);

/* False unless the relaxation is solved, and breaks no cut or has ceased to gain by them. */
bool solving_relax(Solving *solving);
