/* Shortest augmenting paths from each node with excess in turn. Nodes that a failed search reached
 * can never reach the sink again, so they join the source side and are not searched twice. */
#include "alloc/shared/min_cut.h"

static const CutNode FRESH_NODE = {0, NONE, NONE, 0, NONE};

void min_cut_reset(MinCut *cut, uint32_t node_count)
{
    cut->nodes.count = cut->arcs.count = 0;
    cut->cost = 0;
    vec_reserve(cut->arena, &cut->nodes, node_count);
    while (cut->nodes.count < node_count)
        cut->nodes.items[cut->nodes.count++] = FRESH_NODE;
}

static inline double smaller(double a, double b)
{
    return a < b ? a : b;
}

/* Returns the first node with a deficit that it queues, or NONE. */
static inline uint32_t queue_neighbours(MinCut *cut, uint32_t first_arc, uint32_t end_arc,
                                        uint32_t visit)
{
    const CutArc *arcs = cut->arcs.items;
    for (uint32_t a = first_arc; a != end_arc; a = arcs[a].next) {
        CutNode *next = &cut->nodes.items[arcs[a].to];
        if (arcs[a].capacity <= 0 || next->visit >= visit)
            continue;
        next->visit = visit;
        next->arrived_by = a;
        if (next->excess < 0)
            return arcs[a].to;
        cut->queue.items[cut->queue.count++] = arcs[a].to;
    }
    return NONE;
}

/* Leaves the nodes that it reached in the queue. */
static uint32_t find_deficit(MinCut *cut, uint32_t start, uint32_t visit)
{
    CutNode *nodes = cut->nodes.items;
    cut->queue.items[0] = start;
    cut->queue.count = 1;
    nodes[start].visit = visit;
    for (uint32_t head = 0; head < cut->queue.count; head++) {
        CutNode *node = &nodes[cut->queue.items[head]];
        uint32_t found = queue_neighbours(cut, node->resume, NONE, visit);
        if (found == NONE)
            found = queue_neighbours(cut, node->first_arc, node->resume, visit);
        if (found != NONE) {
            node->resume = nodes[found].arrived_by;
            return found;
        }
    }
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
        while (nodes[start].excess > 0 && !min_cut_on_source_side(cut, start)) {
            if (cut->cost >= limit)
                return cut->cost;
            uint32_t end = find_deficit(cut, start, ++visit);
            if (end != NONE) {
                augment(cut, start, end);
                continue;
            }
            for (uint32_t q = 0; q < cut->queue.count; q++)
                nodes[cut->queue.items[q]].visit = ON_SOURCE_SIDE;
        }
    }
    return cut->cost;
}
