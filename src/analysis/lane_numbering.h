/* The first pass toward a LaneGraph. A variable is one lane of a virtual or physical register. Each
 * block is numbered by itself, with a stand-in node for whatever it reads before writing. */
#pragma once

#include "analysis/lane_graph.h"

typedef struct {
    uint32_t stamp; /* twice one more than the block in which `node` holds, plus 1 if it wrote it */
    NodeId node;
    uint32_t last_write, last_read; /* heads of lists in `accesses`; 0 ends a list */
} LaneVariable;

/* A write gives the node that a block leaves; a read gives the stand-in for its start or end. */
typedef struct {
    uint32_t block;
    NodeId node;
    uint32_t earlier;
    bool at_end;
} LaneAccess;

typedef struct {
    LaneVariable *variables; /* physical lanes come first */
    uint32_t variable_count;
    uint64_t *is_read; /* by variable: it has a stand-in, and then all its writes are listed */
    VEC(LaneAccess) accesses;
    IndexVec merges;
} LaneNumbering;

/* Fills the steps and `operand_lanes` of `liveness`, and the graph but for its stand-ins. */
LaneNumbering lane_numbering_build(LaneGraph *graph, Liveness *liveness, LaneGrouping grouping,
                                   Arena *arena, Arena *scratch);

/* Makes a node a merge of the block, with room for its arguments. */
static inline void lane_numbering_add_merge(LaneNumbering *numbering, LaneGraph *graph, NodeId id,
                                            uint32_t block, Arena *arena)
{
    IndexVec *arguments = &graph->arguments;
    graph->nodes.items[id] =
        (LaneNode){id, graph->liveness->entry_step[block], NONE, arguments->count, .cls = NO_CLASS};
    uint32_t count = arguments->count + graph->function->blocks.items[block].predecessor_count;
    vec_reserve(arena, arguments, count);
    arguments->count = count;
    vec_push(arena, &numbering->merges, id);
}

static inline void link_lanes(LaneNode *nodes, NodeId low, NodeId high)
{
    nodes[low].next = high;
    nodes[high].previous = low;
}
