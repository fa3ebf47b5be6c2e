/* One attempt to give a solution lanes. The steps of round.h fill it in, in their order. */
#pragma once

#include "alloc/ilp/round/plan.h"
#include "alloc/ilp/round/ranges.h"

/* An operand's range, whose base is its first lane. */
typedef struct {
    uint32_t range;     /* NONE for a reserved register */
    const Shape *shape; /* NULL for a physical register, and in memory */
} OperandShape;

/* One execution of an instruction: the original, or a repeat. */
typedef struct {
    uint32_t step;
    Place place;              /* of a repeat; else NONE */
    Tick read;                /* it writes at the next tick that is its own */
    const Liveness *liveness; /* whose function has it in its form */
    OperandShape *operands;
} Execution;

/* A lane that lies at a distance from a range's base. */
typedef struct {
    uint32_t range;
    int32_t offset;
} RangeLane;

/* A copy that an arc has after its gap. */
typedef struct {
    uint32_t arc;
    RangeLane to, from; /* `from.range` is NONE if it is repeated */
    Tick tick;          /* from which it is there */
    uint8_t width;
    bool passes;    /* no edit is meant, but one is made if the two get different lanes */
    uint32_t spent; /* what it takes of the solution's edits, or NONE */
    uint32_t next;  /* on the arc */
} CopyArrival;

typedef struct {
    RoundingPlan *plan;
    const Network *network;
    Arena *arena;
    RangeGraph graph;
    VEC(Execution) executions;
    VEC(CopyArrival) arrivals;
    uint8_t *shape_of_class; /* the one that this attempt prefers, plus one */
    LaneSet **shape_bases;   /* by class, then shape: without reserved lanes; NULL until asked */
    Point first_shadow;      /* a point for each execution, where early-clobbers meet uses */
    uint32_t most_executions;
    /* It keeps only the bytes that the model does. A variable that is narrow on one path only makes
     * those too few, so that other attempts keep all that is read. */
    bool trusts_widths;
} Rounding;

static inline bool execution_has_in_memory(const Rounding *rounding, const Execution *execution,
                                           uint32_t operand)
{
    return execution->place == NONE && rounding->plan->in_memory[operand];
}

static inline double price_of_move_on(const Network *network, uint32_t arc)
{
    const Value *value = &network->scope->instance->liveness->values[arc_value(network, arc)];
    return network->arcs.items[arc].frequency *
           price_move(&network->scope->prices->files[value->file], value->lane_count);
}

static inline uint32_t segment_owner(ValueId value, uint32_t lane)
{
    return value * MAX_REGISTER_LANES + lane;
}
