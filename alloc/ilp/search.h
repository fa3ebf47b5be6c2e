/* What one thread of the worker knows while it solves a function. */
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
    Arena lasting, of_pooled, of_best, of_subproblem, of_restriction, of_restricted_tree, scratch,
        checking;
    const Instance *instances[LANES_APART + 1][INPUTS_FORBID + 1]; /* those built so far */
    uint64_t seed;
    const char *model_path; /* where the whole function's model goes, or NULL */
    double exported_bound;  /* of the one that is there */
} IlpSearch;

/* Costs this close to a bound meet it. It is well above GLPK's tolerances. */
static inline double bound_tolerance(double cost)
{
    return 1e-6 * (cost > 1 ? cost : 1);
}

/* Makes all its arenas jump there when memory runs out. */
void search_set_exhausted(IlpSearch *search, jmp_buf *exhausted);
void search_free(IlpSearch *search);

const Instance *search_instance(IlpSearch *search, LaneGrouping grouping, RepeatInputs inputs);

bool search_is_over(const IlpSearch *search);

/* When this share of the time that is left will have passed. */
double search_deadline(const IlpSearch *search, double share);

/* Whether the best allocation adds any callee-saved register. */
bool search_saves_registers(IlpSearch *search);

/* Makes a legal allocation the best. False if there is no room for it, or another thread has a
 * better one. */
bool search_record(IlpSearch *search, const Allocation *allocation, double cost);

/* Takes over what another thread has found. */
void search_catch_up(IlpSearch *search);

__attribute__((format(printf, 3, 4))) void search_log(const IlpSearch *search, const char *purpose,
                                                      const char *format, ...);
