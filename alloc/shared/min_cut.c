/* Flow is sought from whichever kind of terminal is scarcer, since the other kind is then near. One
 * breadth-first search feeds every terminal that it meets. Nodes that a search reached in vain can
 * never be of use again, and are not searched twice. */
#include "alloc/shared/min_cut.h"

#include "support/numbers.h"

/* A node with more arcs goes to the back of the queue for the rest, so that a search through a big
 * switch does not enter every case before it looks into the first. */
enum {
    ARCS_PER_TURN = 4
};

static const CutNode FRESH_NODE = {0, NONE, NONE, 0, NONE};

void min_cut_reset(MinCut *cut, uint32_t node_count)
{
    cut->nodes.count = cut->arcs.count = 0;
    cut->cost = 0;
    vec_reserve(cut->arena, &cut->nodes, node_count);
    while (cut->nodes.count < node_count)
        cut->nodes.items[cut->nodes.count++] = FRESH_NODE;
}

/* Searching from the sink's side swaps each arc with its reverse, and the sign of every excess. */
typedef struct {
    MinCut *cut;
    uint32_t reverse;
    double sign;
    uint32_t visit;
} Search;

/* Sends what still fits along the search tree. Returns false once the tree is blocked. */
static bool augment(const Search *search, uint32_t start, uint32_t end)
{
    CutNode *nodes = search->cut->nodes.items;
    CutArc *arcs = search->cut->arcs.items;
    double flow = lesser(search->sign * nodes[start].excess, -search->sign * nodes[end].excess);
    double narrowest = INFINITY;
    for (uint32_t node = end; node != start; node = arcs[nodes[node].arrived_by ^ 1].to)
        narrowest = lesser(narrowest, arcs[nodes[node].arrived_by ^ search->reverse].capacity);
    flow = lesser(flow, narrowest);
    search->cut->cost += flow;
    if (isinf(flow))
        return false;
    for (uint32_t node = end; node != start; node = arcs[nodes[node].arrived_by ^ 1].to) {
        arcs[nodes[node].arrived_by ^ search->reverse].capacity -= flow;
        arcs[nodes[node].arrived_by ^ search->reverse ^ 1].capacity += flow;
    }
    nodes[start].excess -= search->sign * flow;
    nodes[end].excess += search->sign * flow;
    return flow < narrowest && nodes[start].excess != 0;
}

static inline void enqueue(const Search *search, uint32_t index)
{
    MinCut *cut = search->cut;
    CutNode *node = &cut->nodes.items[index];
    node->visit = search->visit;
    if (node->resume == NONE)
        node->resume = node->first_arc;
    cut->queue.items[cut->queue.count++] = (CutVisit){index, node->resume};
}

static void remember_path(const Search *search, uint32_t start, uint32_t end)
{
    CutNode *nodes = search->cut->nodes.items;
    for (uint32_t node = end; node != start;) {
        uint32_t arc = nodes[node].arrived_by;
        node = search->cut->arcs.items[arc ^ 1].to;
        nodes[node].resume = arc;
    }
}

/* Follows a node's arcs round from `resume`. Returns false when the search has to end. */
static inline bool scan_arcs(const Search *search, uint32_t start, CutVisit at)
{
    MinCut *cut = search->cut;
    const CutArc *arcs = cut->arcs.items;
    const CutNode *node = &cut->nodes.items[at.node];
    for (uint32_t turn = 0; turn < ARCS_PER_TURN; turn++) {
        const CutArc *arc = &arcs[at.arc];
        CutNode *next = &cut->nodes.items[arc->to];
        if (arcs[at.arc ^ search->reverse].capacity > 0 && next->visit < search->visit) {
            next->arrived_by = at.arc;
            if (search->sign * next->excess < 0 && !augment(search, start, arc->to)) {
                remember_path(search, start, arc->to);
                return false;
            }
            enqueue(search, arc->to);
        }
        at.arc = arc->next == NONE ? node->first_arc : arc->next;
        if (at.arc == node->resume)
            return true;
    }
    cut->queue.items[cut->queue.count++] = at;
    return true;
}

static void search_from(Search *search, uint32_t start)
{
    MinCut *cut = search->cut;
    cut->queue.count = 0;
    search->visit++;
    enqueue(search, start);
    for (uint32_t head = 0; head < cut->queue.count; head++)
        if (!scan_arcs(search, start, cut->queue.items[head]))
            return;
    for (uint32_t q = 0; q < cut->queue.count; q++)
        cut->nodes.items[cut->queue.items[q].node].visit = ON_SOURCE_SIDE;
}

static void drain(Search *search, double limit)
{
    MinCut *cut = search->cut;
    for (uint32_t start = 0; start < cut->nodes.count; start++) {
        CutNode *node = &cut->nodes.items[start];
        if (node->first_arc == NONE && search->sign * node->excess > 0)
            node->visit = ON_SOURCE_SIDE;
        while (search->sign * node->excess > 0 && node->visit != ON_SOURCE_SIDE &&
               cut->cost < limit)
            search_from(search, start);
    }
}

double min_cut_solve(MinCut *cut, double limit)
{
    cut->queue.count = 0;
    vec_reserve(cut->arena, &cut->queue, cut->nodes.count + cut->arcs.count / ARCS_PER_TURN);
    int32_t balance = 0;
    for (const CutNode *node = cut->nodes.items; node < cut->nodes.items + cut->nodes.count; node++)
        if (node->first_arc != NONE)
            balance += (node->excess > 0) - (node->excess < 0);
    if (balance > 0) {
        drain(&(Search){cut, 1, -1, 0}, limit);
        for (uint32_t node = 0; node < cut->nodes.count; node++)
            cut->nodes.items[node].visit = 0;
    }
    drain(&(Search){cut, 0, 1, 0}, limit);
    return cut->cost;
}
