/* From a solution of the model to an allocation, in three steps.
 *
 * 1. trace.c follows a copy back from each use, until it meets another, a definition, or an edit
 * that the solution pays for. Where none of that is possible, it adds an edit of its own.
 * 2. colour.c gives the resulting fabric lanes, and cuts it with further moves if it must.
 * 3. emit.c orders the edits of each gap.
 *
 * The first two make choices at random, so they are worth repeating.
 */
#pragma once

#include "alloc/ilp/fabric.h"
#include "alloc/ilp/model.h"
#include "support/random.h"

/* The solution, as whole numbers, and what is learnt from one attempt to the next. */
typedef struct {
    const Model *model;
    const double *solution;
    /* By link. A repeat's inputs are brought no later than it, so gaps may move up. */
    Point *gaps;
    Place *places;
    Tick *remat_ticks; /* by link: when its first repeat reads */
    uint32_t remat_count;
    double *urgency; /* by lane of a use: what tracing it has cost in extra edits */
    Random random;
} Guide;

Guide guide_build(const Model *model, const double *solution, uint64_t seed, Arena *arena);

static inline uint32_t guide_count(const Guide *guide, Column column)
{
    return (uint32_t)(column_value(guide->solution, column) + 0.5);
}

/* An operand's part, whose base is its first lane. */
typedef struct {
    uint32_t part;      /* NONE for a reserved register */
    const Shape *shape; /* NULL for a physical register */
} Berth;

/* One run of an instruction: the original, or a repeat. */
typedef struct {
    uint32_t step;
    Place place; /* of a repeat; else NONE */
    Tick read;   /* it writes at the next tick that is its own */
    Berth *berths;
} Run;

/* A lane that lies at a distance from a part's base. */
typedef struct {
    uint32_t part;
    int32_t offset;
} Spot;

/* A copy that a link has after its gap. */
typedef struct {
    uint32_t link;
    Spot to, from; /* `from.part` is NONE if it is repeated */
    Tick tick;     /* from which it is there */
    uint8_t width;
    bool passes;    /* no edit is meant, but one is made if the two get different lanes */
    uint32_t spent; /* what it takes of the solution's edits, or NONE */
    uint32_t next;  /* on the link */
} Arrival;

typedef struct {
    Guide *guide;
    const Routes *routes;
    Arena *arena;
    Fabric fabric;
    VEC(Run) runs;
    VEC(Arrival) arrivals;
    uint8_t *shape_of_class; /* the one that this attempt prefers, plus one */
    LaneSet **shape_bases;   /* by class, then shape: without reserved lanes; NULL until asked */
    Point first_shadow;      /* a point for each run, where early-clobbers meet uses */
    uint32_t most_runs;
} Weave;

bool weave_build(Weave *weave, Guide *guide, Arena *arena);

/* Adds parts for the step's operands, with their ties, early-clobbers and results. */
bool weave_add_run(Weave *weave, uint32_t step, Place place, Tick read);

Spot run_spot(const Weave *weave, const Run *run, uint32_t operand, uint32_t lane);

static inline uint32_t claim_owner(ValueId value, uint32_t lane)
{
    return value * MAX_REGISTER_LANES + lane;
}

/* By part: its base lane. NULL if that fails. */
LaneId *weave_colour(const Weave *weave);

/* Outside the window, the allocation is the scope's. False if the two cannot be joined. */
bool weave_emit(const Weave *weave, const LaneId *bases, Allocation *allocation);
