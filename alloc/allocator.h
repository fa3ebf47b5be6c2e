/* The interface behind which allocators are interchangeable. */
#pragma once

#include "alloc/parameters.h"
#include "analysis/interference.h"
#include "constraints/cost.h"

typedef struct {
    Weights weights;
    double time_limit; /* in seconds, for allocators that search */
    uint32_t cores;    /* that they may keep busy with one function; 0 is as 1 */
} AllocatorOptions;

/* What an allocator is handed. Analyses are built on first use, so they count toward its time. */
typedef struct {
    const Function *function;
    const AllocatorOptions *options;
    Prices prices;
    Configuration configuration; /* the allocator's */
    Arena *arena;                /* for the outcome */
    Arena *scratch;              /* rewound when the allocator returns */
    const Liveness *liveness;
    const Interference *interference;
} Problem;

/* With every parameter at its initial value. */
Problem problem_make(const Function *function, const AllocatorOptions *options, Arena *arena,
                     Arena *scratch);

const Liveness *problem_liveness(Problem *problem);
const Interference *problem_interference(Problem *problem);

typedef enum {
    OUTCOME_ALLOCATED,
    OUTCOME_INFEASIBLE, /* proven: no legal allocation exists */
    OUTCOME_GAVE_UP,
} OutcomeStatus;

typedef struct {
    OutcomeStatus status;
    Allocation allocation;
    const char *message;  /* why there is no allocation, or what else the user should know */
    const char *fallback; /* the allocator whose work this is, if not the one that was asked */
    IndexVec clashing;    /* the instructions whose demands could not be met, where that is known */
    bool has_bound, optimal;
    double lower_bound; /* on the cost of every legal allocation */
    double seconds;     /* an allocator adds here only what it spent in other processes */
} Outcome;

typedef struct Allocator Allocator;

struct Allocator {
    const char *name; /* as the user wrote it */
    /* `outcome` starts as all zeros. Must be safe to call from several threads at once. */
    void (*run)(const Allocator *allocator, Problem *problem, Outcome *outcome);
    Configuration configuration; /* what the name comes to; empty for a user's allocator */
    const void *state;
};

typedef struct {
    const char *name, *summary;
    void (*run)(const Allocator *allocator, Problem *problem, Outcome *outcome);
    const Parameter *const *parameters; /* NULL, or ends with NULL */
    const char *recipe;                 /* NULL, or settings that come before the name's own */
} BuiltinAllocator;

/* Applies the settings in `name`, such as "greedy:no-remat". What it needs lives in `arena`. */
bool allocator_configure(const BuiltinAllocator *builtin, const char *name, Arena *arena,
                         Allocator *allocator, Diagnostic *diagnostic);

/* Runs and times an allocator on a valid function. Running out of memory is OUTCOME_GAVE_UP.
 * Reuse `scratch` from one function to the next: fresh pages cost more than allocating does. */
Outcome allocator_run(const Allocator *allocator, const Function *function,
                      const AllocatorOptions *options, Arena *arena, Arena *scratch);
