/* The flow network: each value's live range, cut down to the places where something can matter to
 * it.
 *
 * A node is such a place: an operand of the value or of its family, a step that is short of lanes,
 * a call, a fork or a join. An arc leads from one node to the next. Nothing constrains the value
 * along an arc, so all edits there can be made in one gap, the arc's coldest.
 *
 *   %a = LOAD         node, defined
 *   ...               arc
 *   CALL              node, limited by pools
 *   ...               arc
 *   STORE %a          node, read
 *
 * A value of several lanes, which is a primed one, has nodes and arcs for each lane, and those of
 * lane k are numbered k after those of lane 0.
 */
#pragma once

#include "alloc/ilp/model/pools.h"

typedef enum {
    NODE_DEFINED = 1 << 0,
    NODE_READ = 1 << 1,
    NODE_ENTERS = 1 << 2,       /* at the point outside the window from which the value comes */
    NODE_LEAVES = 1 << 3,       /* at the point outside to which it goes */
    NODE_FILE_LIMITED = 1 << 4, /* it counts against the lanes of its file */
    NODE_POOL_LIMITED = 1 << 5, /* and against those of each pool */
    /* The value only passes through. One node may stand for a run of such steps, and then tells
     * only what lasts through all of them. */
    NODE_TRANSPARENT = 1 << 6,
    NODE_CALL = 1 << 7,
    NODE_LAST = 1 << 8,       /* the value is dead after it */
    NODE_REQUIRED = 1 << 9,   /* some later use has no other way to get the value */
    NODE_WANTED = 1 << 10,    /* some later use needs it, if need be by a repeat */
    NODE_FANS_OUT = 1 << 11,  /* on an edge, where it feeds several values that each take a copy */
    NODE_TIED = 1 << 12,      /* read by an operand that is overwritten */
    NODE_REPEATED = 1 << 13,  /* read in two lanes of one operand */
    NODE_IN_MEMORY = 1 << 14, /* an operand here may be in its slot */
} NetNodeFlag;

typedef struct {
    ValueId value;
    Point from, to; /* the points that it covers: none outside the window or on an edge */
    uint16_t flags;
    uint8_t lane;
    uint8_t width; /* the fewest bytes that any later use reads */
} NetNode;

typedef struct {
    Point from, to;
} ArcSpan;

typedef struct {
    uint32_t from, to; /* nodes; their values differ if `to` is a merge */
    Place place;       /* of its gap; NONE if it cannot be edited */
    double frequency;  /* of its gap */
    Point gap;         /* the point that its gap precedes */
    uint32_t site;     /* of the prologue: that of its last gap, which is the deepest */
    bool is_idle_edge; /* to a block with no other way in, whose first gap can do all that it could
                        */
    uint32_t first_span, span_count; /* the points between the nodes, in the order passed */
} NetArc;

typedef struct {
    const Scope *scope;
    const LanePools *pools;
    const bool *conflicted; /* by value that stands for a family */
    VEC(NetNode) nodes;
    VEC(NetArc) arcs;
    VEC(ArcSpan) spans;
    Lists arcs_in, arcs_out; /* by node */
    Lists value_arcs;
    Lists step_nodes;     /* by step, from the window's first */
    uint32_t *lane_nodes; /* parallel to the liveness's `lane_values`, or NONE */
} Network;

static inline uint32_t arc_tail(const Network *network, uint32_t arc)
{
    return network->arcs.items[arc].from;
}

static inline uint32_t arc_head(const Network *network, uint32_t arc)
{
    return network->arcs.items[arc].to;
}

/* The value that it carries, which at its head may become a merge. */
static inline ValueId arc_value(const Network *network, uint32_t arc)
{
    return network->nodes.items[arc_tail(network, arc)].value;
}

#define for_each_node_at(node, network, step)                                                      \
    for_each_in (node, (network)->step_nodes, (step) - (network)->scope->first_step)

/* NONE for a lane that is undefined. */
static inline uint32_t operand_node(const Network *network, uint32_t operand, uint32_t lane)
{
    return network->lane_nodes[network->scope->instance->liveness->operand_lanes[operand] + lane];
}

/* Whether it leads forward within one block, and within the window. */
static inline bool arc_stays_in_block(const Network *network, uint32_t arc)
{
    const Liveness *liveness = network->scope->instance->liveness;
    const NetNode *tail = &network->nodes.items[arc_tail(network, arc)];
    const NetNode *head = &network->nodes.items[arc_head(network, arc)];
    uint32_t block = block_of_point(liveness, tail->from);
    return tail->from < head->from && head->from < block_end(liveness, block) &&
           !((tail->flags | head->flags) & (NODE_ENTERS | NODE_LEAVES | NODE_FANS_OUT));
}

/* The node's only arc in, or out; else NONE. */
static inline uint32_t only_arc(Lists lists, uint32_t node)
{
    return lists.first[node + 1] - lists.first[node] == 1 ? lists.items[lists.first[node]] : NONE;
}

static inline bool node_covers(const NetNode *node, Point point)
{
    return node->from <= point && point < node->to;
}

/* What the outside holds of a node that enters or leaves. Without an arena, only how many. */
Holds node_holds(const Network *network, const NetNode *node, Arena *arena);

/* The arc of the value's lane 0 that passes a gap, or NONE. An arc of a value that is repeated
 * from inputs always lies within one arc of each. */
uint32_t network_arc_at(const Network *network, ValueId value, Point gap);

/* Edges have points of their own here, after those of the steps. */
static inline Point edge_point(const Liveness *liveness, uint32_t edge)
{
    return read_point(liveness->step_count) + edge;
}
