/* One model, solved for a bound or for allocations: cuts, a dive, then branch and bound. */
#pragma once

#include "alloc/ilp/model/scope.h"
#include "alloc/ilp/search.h"

typedef struct {
    Scope scope;
    const char *purpose; /* for the log */
    double deadline;
    double ceiling; /* the best allocation costs this much in the model's terms */
    uint32_t most_rows;
    uint32_t perturbations; /* other solutions to try, if the first cannot be rounded */
    bool only_relaxes;
    bool starts_generously; /* with every callee-saved register, which pays if some are needed */
    bool proves;            /* its bound holds for the whole function */
    bool only_bounds;       /* its solutions cannot be made into allocations */
    /* Results */
    double bound;
    bool finished; /* more time would bring nothing */
    bool relaxed;  /* the relaxation was solved */
    bool too_large;
    double rows_in_a_second; /* that GLPK would have solved, at the pace of the relaxation */
} Subproblem;

void subproblem_run(IlpSearch *search, Subproblem *subproblem);

/* A subproblem over the whole function, with pooled lanes. */
Subproblem subproblem_of_whole(IlpSearch *search, const char *purpose, double share_of_time);

/* How many rows GLPK gets through in the time that is left, if it does so many in a second. */
uint32_t subproblem_rows_in_time(const IlpSearch *search, double rows_in_a_second);
