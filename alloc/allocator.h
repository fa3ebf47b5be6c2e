/* The interface behind which allocators are interchangeable. */
#pragma once

#include "analysis/interference.h"
#include "constraints/cost.h"

typedef struct {
    Weights weights;
    double time_limit; /* in seconds, for allocators that search */
} AllocatorOptions;

/* What an allocator is handed. Analyses are built on first use, so they count toward its time. */
typedef struct {
    const Function *function;
    const AllocatorOptions *options;
    Arena *arena;   /* for the outcome */
    Arena *scratch; /* rewound when the allocator returns */
    const Liveness *liveness;
    const Interference *interference;
} Problem;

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
    bool has_bound, optimal;
    double lower_bound; /* on the cost of every legal allocation */
    double seconds;     /* an allocator adds here only what it spent in other processes */
} Outcome;

/* The steps of greedy that can be switched off, to see what each is worth. */
typedef enum {
    STEP_COALESCE = 1 << 0,
    STEP_REMAT = 1 << 1,
    STEP_SPILL_CUT = 1 << 2,
    STEP_CALLEE_SAVED = 1 << 3,
    STEP_SHRINK_WRAP = 1 << 4,
    STEP_EVICT = 1 << 5,
    STEP_RECOLOUR = 1 << 6,
    STEP_KEEP_COPIES = 1 << 7,
    STEP_PARK = 1 << 8,
    STEP_PASSAGES = 1 << 9,
    STEP_SINK = 1 << 10,
} StepFlag;

typedef struct {
    const char *name; /* "greedy:no-NAME" switches it off */
    StepFlag flag;
    const char *summary;
} AllocatorStep;

/* NULL past the last one. */
const AllocatorStep *allocator_step(uint32_t index);

typedef struct Allocator Allocator;

struct Allocator {
    const char *name; /* as the user wrote it */
    /* `outcome` starts as all zeros. Must be safe to call from several threads at once. */
    void (*run)(const Allocator *allocator, Problem *problem, Outcome *outcome);
    uint32_t disabled_steps; /* from a name such as "greedy:no-recolour:no-remat" */
    const void *state;
};

/* Resolves a name from the command line. What it needs lives in `arena`. */
bool allocator_find(const char *name, Arena *arena, Allocator *allocator, Diagnostic *diagnostic);

/* Runs and times an allocator on a valid function. Running out of memory is OUTCOME_GAVE_UP.
 * Reuse `scratch` from one function to the next: fresh pages cost more than allocating does. */
Outcome allocator_run(const Allocator *allocator, const Function *function,
                      const AllocatorOptions *options, Arena *arena, Arena *scratch);
