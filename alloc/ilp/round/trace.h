/* Follows a wanted copy back through nodes and arcs. At a node it joins a copy that is there, or
 * becomes a new one. On an arc it passes, or takes an edit. A way that fails is wound back. */
#pragma once

#include "alloc/ilp/round/rounding.h"

enum {
    /* Besides a location of the value's web, a copy may be wanted in: */
    ANY_REGISTER = NO_LOCATION,
    A_SLOT = NO_LOCATION - 1
};

typedef struct {
    RangeLane at;
    uint16_t location;
    uint8_t width; /* the bytes that must survive on the way */
} WantedCopy;

typedef struct {
    WantedCopy is;
    uint32_t node;
    uint32_t next; /* at the node */
} TracedCopy;

enum {
    MOST_OWN_EDITS = 3 /* in a row, between a use and a definition */
};

/* What could not be had at a node. Without this, each fork on the way would double the search. */
typedef struct {
    uint32_t attempt;
    uint32_t locations; /* a bit for each, modulo 32 */
} DeadEnd;

typedef struct {
    Rounding *rounding;
    RoundingPlan *plan;
    const Model *model;
    const Network *network;
    const Liveness *liveness;
    RangeGraph *graph;
    VEC(TracedCopy) copies;
    uint32_t *first_copy;    /* by node */
    uint32_t *first_arrival; /* by arc */
    uint32_t *tracing; /* by node, twice: the copies there, and slots, still on their way back */
    LaneSet file_lanes[MAX_FILES];
    /* Of the use in hand */
    int64_t fuel;
    int64_t free_fuel;  /* dead ends count only below this, as another way there may do better */
    bool lenient;       /* the solution's locations no longer bind */
    bool must_copy;     /* the first gap on the way may not be passed */
    double allowance;   /* edits may be added in gaps of up to this frequency */
    uint32_t own_edits; /* on the way to where it stands */
    uint32_t attempt;
    DeadEnd *dead_ends; /* by node, then by `own_edits` */
    double refused;     /* the coldest gap above that which would have helped */
} UseTracer;

static inline const NetNode *node_at(const UseTracer *tracer, uint32_t index)
{
    return &tracer->network->nodes.items[index];
}

static inline const Value *value_at(const UseTracer *tracer, uint32_t node)
{
    return &tracer->liveness->values[node_at(tracer, node)->value];
}

/* How many copies the solution has at the node, in a location, in A_SLOT or in ANY_REGISTER. */
uint32_t tracer_copies_planned(const UseTracer *tracer, uint32_t node, uint32_t location);

void tracer_add_copy(UseTracer *tracer, uint32_t node, WantedCopy is);

typedef struct {
    RangeGraphMark graph;
    uint32_t copies, arrivals, executions;
} TraceMark;

TraceMark tracer_mark(const UseTracer *tracer);

/* Returns `succeeded`, having wound back to the mark if it is false. */
bool tracer_keep_if(UseTracer *tracer, TraceMark mark, bool succeeded);

/* Has the node's value in the wanted lane. If that fails, nothing has changed. */
bool tracer_supply(UseTracer *tracer, uint32_t node, WantedCopy want);
