/* SSA form on single lanes: the first half of building a Liveness. */
#pragma once

#include "analysis/values.h"

typedef uint32_t NodeId;

/* Node 0 stands for undefined contents. */
enum {
    UNDEFINED_NODE = 0
};

/* What one definition or merge leaves in one lane. */
typedef struct {
    NodeId same_as;          /* itself, unless it turned out to be another node */
    uint32_t step;           /* that defines it */
    uint32_t operand;        /* that defines it, or NONE */
    uint32_t first_argument; /* of a merge, or NONE */
    NodeId previous, next;   /* neighbouring lanes of the same value, or UNDEFINED_NODE */
    ClassId cls;             /* on the first lane of a run: registers that can hold the run */
    uint8_t operand_lane;
    uint8_t width; /* 0 until something reads it */
    FileId file;
    bool primed, repeatable;
} LaneNode;

/* An operand of an ordinary instruction that reads lanes which are not reserved. */
typedef struct {
    uint32_t step, operand;
    uint32_t first_lane; /* in `operand_nodes` */
    uint8_t lane_count;
} Read;

typedef struct {
    const Function *function;
    const Liveness *liveness;
    VEC(LaneNode) nodes;
    IndexVec arguments;      /* of merges, one node for each incoming edge */
    IndexVec operand_nodes;  /* laid out as Liveness.lane_values */
    VEC(Read) reads;         /* in program order */
    IndexVec merges;         /* those that something reads */
    IndexVec tuple_operands; /* operands of ordinary instructions with several lanes */
    uint32_t defined_count;  /* of the nodes that operands define */
    uint32_t *read_counts;   /* by node */
    FileMask files_read;
} LaneGraph;

/* Fills the steps and `operand_lanes` of `liveness`, whose flow is built already. Afterwards
 * operands and the arguments of `merges` name only nodes that are their own `same_as`. The graph
 * itself is in `scratch`. */
LaneGraph lane_graph_build(Liveness *liveness, LaneGrouping grouping, Arena *arena, Arena *scratch);

/* Drops the merges that merge only one node or that nothing reads, and gives each node that is read
 * its width, its file and its count of reads. */
void lane_graph_prune(LaneGraph *graph, const IndexVec *all_merges, Arena *arena);

/* Turns the candidate links in `previous` and `next` into runs that always travel together. */
void lane_graph_join_runs(LaneGraph *graph, Arena *scratch);

static inline uint32_t merge_argument_count(const LaneGraph *graph, const LaneNode *merge)
{
    uint32_t block = graph->liveness->steps[merge->step].block;
    return graph->function->blocks.items[block].predecessor_count;
}
