/* The cheapest way to separate nodes that pull toward a source from nodes that pull toward a sink.
 * One MinCut is reused for many small graphs. Capacities may be INFINITY. */
#pragma once

#include "support/vec.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    double excess; /* above zero: pull toward the source; below: toward the sink */
    uint32_t first_arc, arrived_by, visit;
    uint32_t resume; /* the arc that last led to the sink, where the next search starts */
} CutNode;

/* As a visit number: later than any search. */
#define ON_SOURCE_SIDE UINT32_MAX

typedef struct {
    double capacity;
    uint32_t to, next;
} CutArc;

/* A node in a search's queue, and the first of its arcs that is still to be followed. */
typedef struct {
    uint32_t node, arc;
} CutVisit;

typedef struct {
    Arena *arena;
    VEC(CutNode) nodes;
    VEC(CutArc) arcs; /* in pairs, each followed by its reverse */
    VEC(CutVisit) queue;
    double cost;
} MinCut;

/* Starts a graph of `node_count` nodes. */
void min_cut_reset(MinCut *cut, uint32_t node_count);

/* Opposite pulls on one node cancel, and the smaller is paid whichever side it takes. */
static inline void min_cut_pull(MinCut *cut, uint32_t node, double amount)
{
    double *excess = &cut->nodes.items[node].excess;
    if (*excess * amount < 0) {
        cut->cost += fabs(*excess) < fabs(amount) ? fabs(*excess) : fabs(amount);
        *excess = *excess == -amount ? 0 : *excess + amount;
    } else {
        *excess += amount;
    }
}

/* `price` is paid if the node ends on the sink side. */
static inline void min_cut_pull_to_source(MinCut *cut, uint32_t node, double price)
{
    min_cut_pull(cut, node, price);
}

/* `price` is paid if the node ends on the source side. */
static inline void min_cut_pull_to_sink(MinCut *cut, uint32_t node, double price)
{
    min_cut_pull(cut, node, -price);
}

/* `forward` is paid if `from` is on the source side and `to` is not; `backward` the other way. A
 * node with an infinite pull needs no arcs, so it is quickest to give those pulls first. */
static inline void min_cut_connect(MinCut *cut, uint32_t from, uint32_t to, double forward,
                                   double backward)
{
    CutNode *nodes = cut->nodes.items;
    if (fabs(nodes[from].excess) == INFINITY) {
        min_cut_pull(cut, to, nodes[from].excess > 0 ? forward : -backward);
        return;
    }
    if (fabs(nodes[to].excess) == INFINITY) {
        min_cut_pull(cut, from, nodes[to].excess > 0 ? backward : -forward);
        return;
    }
    uint32_t arc = cut->arcs.count;
    vec_reserve(cut->arena, &cut->arcs, arc + 2);
    cut->arcs.count += 2;
    cut->arcs.items[arc] = (CutArc){forward, to, nodes[from].first_arc};
    nodes[from].first_arc = arc;
    cut->arcs.items[arc + 1] = (CutArc){backward, from, nodes[to].first_arc};
    nodes[to].first_arc = arc + 1;
}

/* Finds the cheapest cut with the smallest source side and returns its cost. Once the cost reaches
 * `limit` it stops, and the sides mean nothing. */
double min_cut_solve(MinCut *cut, double limit);

static inline bool min_cut_on_source_side(const MinCut *cut, uint32_t node)
{
    return cut->nodes.items[node].visit == ON_SOURCE_SIDE;
}
