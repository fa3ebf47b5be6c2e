#pragma once

#include "alloc/ilp/model/model.h"
#include "alloc/ilp/round/ticks.h"
#include "support/random.h"

/* The solution, as whole numbers, and what is learnt from one attempt to the next. */
typedef struct {
    const Model *model;
    const double *solution;
    /* By arc. A repeat's inputs are brought no later than it, so gaps may move up. */
    Point *gaps;
    Place *places;
    Tick *reload_ticks; /* by arc; NONE if its gap has no repeat */
    Tick *remat_ticks;  /* by arc: when its first repeat reads */
    bool *evicted;      /* by arc: its value leaves its register while the gap's repeats run */
    bool *is_crowded;   /* by arc: its repeat has needed that */
    uint32_t remat_count, attempts;
    uint32_t site;   /* of the prologue; NONE if its place does not change the cost */
    double *urgency; /* by lane of a use: what tracing it has cost in extra edits */
    uint8_t *forms;  /* by instruction */
    bool *in_memory; /* by operand */
    /* The instance's, but of the function in those forms, and as it is written. */
    const Liveness *in_forms, *as_written;
    Random random;
} RoundingPlan;

/* Its gaps are the model's, until the repeats are scheduled. */
RoundingPlan plan_build(const Model *model, const double *solution, uint64_t seed, Arena *arena);

/* Comes before each attempt. Where the model cannot tell forms apart, some choices turn lanes round
 * a loop. So it keeps those of `example`, if there is one, wherever they do as well. */
void plan_take_forms(RoundingPlan *plan, const Allocation *example, Arena *arena);

static inline uint32_t plan_count(const RoundingPlan *plan, ColumnId column)
{
    return (uint32_t)(column_value(plan->solution, column) + 0.5);
}
