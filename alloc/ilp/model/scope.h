/* The part of a function that one model covers, and how finely it tells lanes apart. */
#pragma once

#include "alloc/ilp/model/holdings.h"
#include "alloc/ilp/model/instance.h"
#include "constraints/prices.h"

typedef struct {
    const Instance *instance;
    const Prices *prices;
    Arena *arena;
    uint32_t first_step, end_step;
    double least_frequency; /* colder blocks are outside too; only for a bound */
    /* Values cross the window's border where these have them. With NULL they cross anywhere. */
    const Holdings *outside;
    double outside_balance; /* of rematerializations, less erased originals */
    uint32_t outside_site;  /* of the prologue, which stays there */
    LaneSet costly;
    double callee_saved_share; /* of their price: windows whose bounds are added split it */
    bool free_remats;          /* such windows cannot tell how much credit the others have */
    /* Moves are left out: all that counts is which values are in registers. */
    bool coarse;
    uint32_t most_steps; /* if not 0: count only so many steps of each file, the worst of their
                               blocks */
    /* Callee-saved pools are counted between calls too, wherever a value might enter or leave. */
    bool thorough;
    FileMask named_files; /* in these, each lane is a pool of its own */
} Scope;

static inline bool scope_has_step(const Scope *scope, uint32_t step)
{
    return scope->first_step <= step && step < scope->end_step &&
           step_frequency(scope->instance->liveness, step) >= scope->least_frequency;
}

/* Whether it is no window. Cold blocks may be left out even so. */
static inline bool scope_spans_function(const Scope *scope)
{
    return !scope->first_step && scope->end_step == scope->instance->liveness->step_count;
}

/* Whether the step is in the window and can run. */
static inline bool scope_runs_step(const Scope *scope, uint32_t step)
{
    const Liveness *liveness = scope->instance->liveness;
    return scope_has_step(scope, step) &&
           flow_reaches(&liveness->flow, liveness->steps[step].block);
}

/* By place: whether the window decides its edits. That includes the gaps on its border. */
bool *scope_own_places(const Scope *scope, Arena *arena);
