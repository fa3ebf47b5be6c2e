/* The interference graph of groups, from which nodes are removed one by one.
 *
 * With classes and aligned tuples, a node's degree is the most of its colours that its neighbours
 * can block, after Smith, Ramsey and Holloway. An aligned pair has half as many colours as the file
 * has lanes; it blocks two colours of a single lane, which blocks one of the pair's. A node whose
 * degree is below its count of colours is insignificant: it gets one, whatever the others get.
 */
#pragma once

#include "alloc/webs/groups.h"
#include "support/heap.h"

/* What a degree depends on. */
typedef struct {
    uint64_t reach;   /* which 64ths of the file it may touch */
    uint16_t colours; /* its suitable bases within the budget of callee-saved lanes */
    uint16_t width;
    uint16_t alignment; /* a power of two that divides every lane at which it may start */
} Silhouette;

typedef struct {
    Silhouette silhouette;
    uint32_t degree;
    float spill_price;
    bool can_gain; /* spilling it would free a lane somewhere */
    bool is_removed;
} Node;

typedef struct {
    const Groups *groups;
    const Interference *edges; /* between webs */
    Arena *arena;
    Node *nodes;       /* by leader */
    IndexVec relieved; /* those that have become insignificant; for the caller to empty */
    IndexVec *lists;   /* by leader: its neighbours when they were last kept, or no items */
    /* Private */
    uint64_t affordable[MASK_WORDS];
    IndexVec found;
    uint32_t *seen, stamp;
    Heap by_spill_price;
} Graph;

/* Builds `edges`, unless that is done. False if there are too many, which it says in `outcome`. */
bool webs_find_interference(Webs *webs, Outcome *outcome);

/* With every group as a node. The webs must have their edges. */
Graph graph_build(const Groups *groups);

Silhouette graph_silhouette(const Graph *graph, const WebGroup *group, const uint64_t *suitable);

/* How many colours of `own` a neighbour can block. */
static inline uint32_t colours_blocked(const Silhouette *own, const Silhouette *other)
{
    if (!(own->reach & other->reach))
        return 0;
    uint32_t grain = own->alignment < other->alignment ? own->alignment : other->alignment;
    uint32_t lanes = ((own->width + grain - 1) & -grain) + ((other->width - 1U) & -grain);
    return (lanes + own->alignment - 1) >> __builtin_ctz(own->alignment);
}

static inline bool node_is_significant(const Node *node)
{
    return node->degree >= node->silhouette.colours;
}

static inline void graph_set_degree(Graph *graph, uint32_t index, uint32_t degree)
{
    Node *node = &graph->nodes[index];
    if (node_is_significant(node) && degree < node->silhouette.colours)
        vec_push(graph->arena, &graph->relieved, index);
    node->degree = degree;
}

static inline bool graph_has(const Graph *graph, uint32_t web)
{
    return graph->groups->leader[web] == web && !graph->nodes[web].is_removed;
}

/* The neighbours that are left, each once. The list lasts until the next call. */
const IndexVec *graph_neighbours(Graph *graph, uint32_t node);

/* The same, but the list is the node's own, and speeds up later calls. Who merges two nodes must
 * add the one's list to the other's. */
IndexVec *graph_keep_neighbours(Graph *graph, uint32_t node);

void graph_remove(Graph *graph, uint32_t node);

/* Chaitin's choice: the node that is left with the lowest spill price for its degree, or NONE.
 * The caller must remove it. */
uint32_t graph_spill_candidate(Graph *graph);
