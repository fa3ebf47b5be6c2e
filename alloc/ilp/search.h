/* The worker's side: which models are solved, in what order, and for how long. */
#pragma once

#include "alloc/ilp/ledger.h"
#include "alloc/ilp/model.h"
#include "alloc/ilp/solver.h"

typedef struct {
    const Function *function;
    const Weights *weights;
    const IlpSettings *settings;
    Ledger *ledger;
    const Allocation *best; /* NULL if there is none yet */
    double cost;            /* of that, or infinite */
    double (*clock)(void);
    double deadline;
    /* The rest starts as all zeros. Each arena is reset more often than the one before. */
    Arena lasting, staged, scratch, checking;
    Survey survey;
    uint64_t seed;
    const char *model_path; /* where the whole function's model goes, or NULL */
    double exported_bound;  /* of the one that is there */
} Search;

/* Costs this close to a bound meet it. It is well above GLPK's tolerances. */
static inline double bound_tolerance(double cost)
{
    return 1e-6 * (cost > 1 ? cost : 1);
}

void search_run(Search *search);

/* One model, and what it is solved for. */
typedef struct {
    Scope scope;
    const char *purpose; /* for the log */
    double deadline;
    double ceiling; /* the best allocation costs this much in the model's terms */
    uint32_t most_rows;
    uint32_t shakes; /* how many other solutions to try, if the first cannot be given lanes */
    bool only_relaxes;
    bool proves;      /* its bound holds for the whole function */
    bool only_bounds; /* its solutions cannot be made into allocations */
    /* Results */
    double bound;
    bool finished; /* more time would bring nothing */
    bool relaxed;  /* the relaxation was solved */
    bool too_large;
} Stage;

void stage_run(Search *search, Stage *stage);

/* A stage over the whole function, with pooled lanes. */
Stage stage_of_whole(Search *search, const char *purpose, double share_of_time);

bool search_is_over(const Search *search);
void search_raise_bound(Search *search, double bound);

/* Adds up the bounds of windows that do not overlap. */
void windows_bound(Search *search, double share_of_time);

/* Solves the dearest windows again, each with the rest of the best allocation fixed. */
void windows_improve(Search *search);
