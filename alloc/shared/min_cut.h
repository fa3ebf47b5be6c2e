/* The cheapest way to separate nodes that pull toward a source from nodes that pull toward a sink.
 * One MinCut is reused for many small graphs. Capacities may be INFINITY. */
#pragma once

#include "support/vec.h"

#include <stdbool.h>

typedef struct {
    double excess; /* above zero: pull toward the source; below: toward the sink */
    uint32_t first_arc, arrived_by, visit;
    bool on_source_side;
} CutNode;

typedef struct {
    double capacity;
    uint32_t to, next;
} CutArc;

typedef struct {
    Arena *arena;
    VEC(CutNode) nodes;
    VEC(CutArc) arcs; /* in pairs, each followed by its reverse */
    IndexVec queue;
    double cost;
} MinCut;

/* Starts a graph of `node_count` nodes. */
void min_cut_reset(MinCut *cut, uint32_t node_count);
uint32_t min_cut_add_node(MinCut *cut);

/* `forward` is paid if `from` is on the source side and `to` is not; `backward` the other way. */
static inline void min_cut_connect(MinCut *cut, uint32_t from, uint32_t to, double forward,
                                   double backward)
{
    uint32_t arc = cut->arcs.count;
    vec_reserve(cut->arena, &cut->arcs, arc + 2);
    cut->arcs.count += 2;
    cut->arcs.items[arc] = (CutArc){forward, to, cut->nodes.items[from].first_arc};
    cut->nodes.items[from].first_arc = arc;
    cut->arcs.items[arc + 1] = (CutArc){backward, from, cut->nodes.items[to].first_arc};
    cut->nodes.items[to].first_arc = arc + 1;
}

/* `price` is paid if the node ends on the sink side. */
void min_cut_pull_to_source(MinCut *cut, uint32_t node, double price);
/* `price` is paid if the node ends on the source side. */
void min_cut_pull_to_sink(MinCut *cut, uint32_t node, double price);

/* Finds the cheapest cut with the smallest source side and returns its cost. Once the cost reaches
 * `limit` it stops, and the sides mean nothing. */
double min_cut_solve(MinCut *cut, double limit);

static inline bool min_cut_on_source_side(const MinCut *cut, uint32_t node)
{
    return cut->nodes.items[node].on_source_side;
}
