/* One model of a function or a window, solved for a bound or for allocations. */
#pragma once

#include "alloc/ilp/model/model.h"
#include "alloc/ilp/search.h"
#include "alloc/ilp/solver/tree.h"

typedef struct {
    IlpSearch *search;
    Scope scope;
    const char *purpose; /* for the log */
    double ceiling;      /* the best allocation costs this much in the model's terms */
    uint32_t most_rows;
    uint32_t perturbations; /* other solutions to try, if the best cannot be rounded */
    bool only_relaxes;
    bool proves;      /* its bound holds for the whole function */
    bool only_bounds; /* its solutions cannot be made into allocations */
    /* Results */
    double bound;
    double least_solution; /* the cost of the best whole solution that breaks no cut */
    bool too_large;
    bool relaxed;  /* the relaxation was solved */
    bool finished; /* the bound can rise no more */
    /* While it is open, and so must not move */
    LanePools pools;
    Network network;
    Model model;
    LinearSolver solver;
    LinearSolver spares[2];     /* ascents for descent.c, once it needs them */
    double sharpening_strength; /* that the next descent starts with */
    Tree *tree;                 /* NULL until it branches */
    Arena of_tree;
    IndexVec crowded_arcs; /* whose repeats rounding had to evict other values for */
    double elsewhere;      /* the part of the best cost that the model does not see */
} Subproblem;

/* Over the whole function, with pooled lanes, and as large as that share of the time left allows.
 */
Subproblem subproblem_of_whole(IlpSearch *search, const Instance *instance, const char *purpose,
                               double share_of_time);

/* Builds the model, unless it is too large. It has to be closed either way. */
void subproblem_open(Subproblem *subproblem);
void subproblem_close(Subproblem *subproblem);
