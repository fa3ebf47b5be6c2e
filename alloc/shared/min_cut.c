/* Shortest augmenting paths from each node with excess in turn. Nodes that a failed search reached
 * can never reach the sink again, so they join the source side and are not searched twice. */
#include "alloc/shared/min_cut.h"

#include <math.h>

static const CutNode FRESH_NODE = {0, NONE, NONE, 0, false};

void min_cut_reset(MinCut *cut, uint32_t node_count)
{
    cut->nodes.count = cut->arcs.count = 0;
    cut->cost = 0;
    vec_reserve(cut->arena, &cut->nodes, node_count);
    while (cut->nodes.count < node_count)
        cut->nodes.items[cut->nodes.count++] = FRESH_NODE;
}

uint32_t min_cut_add_node(MinCut *cut)
{
    *vec_add(cut->arena, &cut->nodes) = FRESH_NODE;
    return cut->nodes.count - 1;
}

static inline double smaller(double a, double b)
{
    return a < b ? a : b;
}

/* Opposite pulls on one node cancel, and the smaller is paid whichever side it takes. */
static inline void pull(MinCut *cut, uint32_t node, double amount)
{
    double *excess = &cut->nodes.items[node].excess;
    if (*excess * amount < 0)
        cut->cost += smaller(fabs(*excess), fabs(amount));
    *excess = *excess == -amount ? 0 : *excess + amount;
}

void min_cut_pull_to_source(MinCut *cut, uint32_t node, double price)
{
    pull(cut, node, price);
}

void min_cut_pull_to_sink(MinCut *cut, uint32_t node, double price)
{
    pull(cut, node, -price);
}

/* Leaves the nodes that it reached in the queue. */
static uint32_t find_deficit(MinCut *cut, uint32_t start, uint32_t visit)
{
    CutNode *nodes = cut->nodes.items;
    const CutArc *arcs = cut->arcs.items;
    uint32_t *queue = cut->queue.items;
    uint32_t count = 0;
    queue[count++] = start;
    nodes[start].visit = visit;
    for (uint32_t head = 0; head < count; head++) {
        for (uint32_t a = nodes[queue[head]].first_arc; a != NONE; a = arcs[a].next) {
            CutNode *next = &nodes[arcs[a].to];
            if (arcs[a].capacity <= 0 || next->visit == visit || next->on_source_side)
                continue;
            next->visit = visit;
            next->arrived_by = a;
            if (next->excess < 0)
                return arcs[a].to;
            queue[count++] = arcs[a].to;
        }
    }
    cut->queue.count = count;
    return NONE;
}

static void augment(MinCut *cut, uint32_t start, uint32_t end)
{
    CutNode *nodes = cut->nodes.items;
    CutArc *arcs = cut->arcs.items;
    double flow = smaller(nodes[start].excess, -nodes[end].excess);
    for (uint32_t node = end; node != start; node = arcs[nodes[node].arrived_by ^ 1].to)
        flow = smaller(flow, arcs[nodes[node].arrived_by].capacity);
    cut->cost += flow;
    if (isinf(flow))
        return;
    for (uint32_t node = end; node != start; node = arcs[nodes[node].arrived_by ^ 1].to) {
        arcs[nodes[node].arrived_by].capacity -= flow;
        arcs[nodes[node].arrived_by ^ 1].capacity += flow;
    }
    nodes[start].excess -= flow;
    nodes[end].excess += flow;
}

double min_cut_solve(MinCut *cut, double limit)
{
    CutNode *nodes = cut->nodes.items;
    cut->queue.count = 0;
    vec_reserve(cut->arena, &cut->queue, cut->nodes.count);
    uint32_t visit = 0;
    for (uint32_t start = 0; start < cut->nodes.count; start++) {
        while (nodes[start].excess > 0 && !nodes[start].on_source_side) {
            if (cut->cost >= limit)
                return cut->cost;
            uint32_t end = find_deficit(cut, start, ++visit);
            if (end != NONE) {
                augment(cut, start, end);
                continue;
            }
            for (uint32_t q = 0; q < cut->queue.count; q++)
                nodes[cut->queue.items[q]].on_source_side = true;
        }
    }
    return cut->cost;
}
