/* Branch and cut, on either kind of solver. It takes the open node with the least bound, and goes
 * down from there while that looks promising. */
#pragma once

#include "alloc/ilp/solver/solver.h"

typedef struct {
    void *context;
    /* Asked again and again, since `enough` falls as solutions are found. */
    SolveLimits (*limits)(void *context);
    /* Adds rows that the solver's solution breaks, and says whether there were any. */
    bool (*separate)(void *context);
    /* Is shown each node's solution, and what has been proved by then. A whole one breaks no cut.
     */
    void (*visit)(void *context, double bound);
    uint32_t most_nodes; /* 0 for any number */
} TreeGuide;

typedef struct {
    double bound;  /* infinite if there is no solution */
    bool finished; /* no node is left */
    uint32_t nodes;
} TreeResult;

/* `bound` is known already. Leaves the solver's bounds wide, and rewinds `scratch`. */
TreeResult tree_search(LinearSolver *solver, const TreeGuide *guide, double bound, Arena *scratch);
