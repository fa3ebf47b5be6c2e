/* What the worker knows while it solves one function. */
#pragma once

#include "alloc/ilp/model/instance.h"
#include "alloc/ilp/progress.h"
#include "alloc/ilp/settings.h"
#include "constraints/cost.h"

typedef struct {
    const Function *function;
    const Weights *weights;
    const Prices *prices; /* made from those */
    const IlpSettings *settings;
    SharedProgress *progress;
    const Allocation *best; /* NULL if there is none yet */
    double cost;            /* of that, or infinite */
    double (*clock)(void);
    double deadline;
    /* The rest starts as all zeros. Each arena is reset more often than the one before. */
    Arena lasting, of_subproblem, scratch, checking;
    Instance instance;
    uint64_t seed;
    const char *model_path; /* where the whole function's model goes, or NULL */
    double exported_bound;  /* of the one that is there */
} IlpSearch;

/* Costs this close to a bound meet it. It is well above GLPK's tolerances. */
static inline double bound_tolerance(double cost)
{
    return 1e-6 * (cost > 1 ? cost : 1);
}

static inline bool search_is_over(const IlpSearch *search)
{
    return search->progress->infeasible || search->clock() >= search->deadline ||
           (search->best &&
            search->progress->bound >= search->cost - bound_tolerance(search->cost));
}

/* Whether the best allocation adds any callee-saved register. */
static inline bool search_saves_registers(IlpSearch *search)
{
    return search->best &&
           cost_of_allocation(search->function, search->best, search->weights, &search->checking)
               .callee_saved;
}

static inline void search_raise_bound(IlpSearch *search, double bound)
{
    if (bound > search->progress->bound)
        search->progress->bound = bound;
}
