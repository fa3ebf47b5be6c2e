/* Whether each edit was forced, judged by the best allocation that the ILP finds.
 *
 * The best allocation's edits are a budget. An edit draws first on those of its kind that carry the
 * same definition, then on those with the same cause, and last on whatever is left. */
#pragma once

#include "alloc/allocator.h"
#include "explain/causes.h"

typedef enum {
    VERDICT_FORCED,    /* the proven optimum has such an edit too */
    VERDICT_TRADED,    /* the best allocation does without it, but pays as much for others */
    VERDICT_AVOIDABLE, /* the best allocation saves all or part of its cost */
    VERDICT_UNKNOWN,   /* the best allocation has it too, but is not proven optimal */
} VerdictKind;

typedef struct {
    VerdictKind kind;
    double avoidable_cost;
} Verdict;

const char *verdict_kind_name(VerdictKind kind);

/* By edit. `best` is an allocation of the same function. */
Verdict *verdicts_find(const Function *function, const Allocation *allocation, const Cause *causes,
                       const Outcome *best, const Weights *weights, Arena *arena, Arena *scratch);
