/* A value never changes, so one store on each path from its definition to a reload is enough. The
 * intervals between the two form a graph, in which a store can cut an interval or an edge wherever
 * the value is in a register. The minimum cut, by frequency, is where the stores go.
 *
 * stores.c finds the graph and store_cuts.c cuts it, one slot group at a time.
 */
#pragma once

#include "alloc/realize/slots.h"
#include "alloc/shared/min_cut.h"

typedef struct {
    uint32_t interval;
    Point first_need; /* the store must be in a gap at or before it */
    uint32_t in_cut;  /* in its group's graph: this one at its start, the next at its first need */
    bool needed;      /* a reload in this interval depends on it */
    bool changed;     /* since its group was last cut */
} StoreNode;

/* A store from a piece into the slot of `owner`. */
typedef struct {
    uint32_t piece;
    ValueId owner;
    TransferSite site;
} Store;

/* A place for a store, between a node and the one that it leads to. */
typedef struct {
    uint32_t before, after; /* `before` is NONE at a definition */
    Store store;
} Candidate;

typedef struct {
    Realizer *realizer;
    const Liveness *liveness;
    SlotGroups groups;
    uint32_t *node_of; /* by interval */
    VEC(StoreNode) nodes;
    uint32_t nodes_seen;
    bool *has_own_store; /* by argument of a merge that starts in memory */
    float *demand;       /* by value */
    Inflows traced;
    bool *stale;               /* by leader: its group has to be cut again */
    VEC(uint64_t) stale_nodes; /* sort entries, by leader */
    MinCut cut;
    VEC(Candidate) candidates;
    VEC(Store) chosen;
} Stores;

/* Chooses the stores afresh for each group with a changed node, and requires their pieces. */
void stores_cut(Stores *stores);

static inline Inflow inflow_to(const Liveness *liveness, const Interval *interval, uint32_t nth)
{
    return inflow_of(liveness, interval->value, block_of_point(liveness, interval->from), nth);
}

static inline uint32_t inflow_count(const Liveness *liveness, const Interval *interval)
{
    if (interval->from % 2)
        return 0;
    return liveness->function->blocks.items[block_of_point(liveness, interval->from)]
        .predecessor_count;
}

static inline const Gaps *gaps_of(const Stores *stores, ValueId value)
{
    return &stores->realizer->gaps[stores->liveness->values[value].file];
}

static inline bool needs_own_store(Stores *stores, ValueId merge, Inflow inflow)
{
    return inflow.value != NONE && inflow.value != merge &&
           !slot_groups_share(&stores->groups, merge, inflow.value);
}

static inline bool has_own_store(const Stores *stores, const Interval *interval, uint32_t nth)
{
    const Value *value = &stores->liveness->values[interval->value];
    return interval->from / 2 == value->step && stores->has_own_store[value->first_argument + nth];
}
