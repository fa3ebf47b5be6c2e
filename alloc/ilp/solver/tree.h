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
    /* A column with a fraction to branch on, or NONE for the tree to choose. It may be NULL. */
    ColumnId (*find_branch)(void *context);
    uint32_t most_nodes; /* 0 for any number */
} TreeGuide;

typedef struct {
    double bound;  /* infinite if there is no solution */
    bool finished; /* no node is left */
    uint32_t nodes;
} TreeResult;

typedef struct Tree Tree;

/* `bound` is known already. `arena` is the tree's alone. */
Tree *tree_open(LinearSolver *solver, double bound, Arena *arena);

/* Goes on from where the last call ended, and leaves the solver's bounds wide. */
TreeResult tree_search(Tree *tree, const TreeGuide *guide);
