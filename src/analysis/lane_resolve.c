/* Each variable's stand-ins are resolved by walking up the control flow, and then the merges that
 * merge nothing are dropped. */
#include "analysis/lane_graph.h"

#include "analysis/lane_numbering.h"

/* What is known in one block about the variable being resolved. */
typedef struct {
    uint32_t written, entered; /* one more than the variable for which the nodes below hold */
    NodeId at_end, at_start;
    uint32_t merged; /* one more than the variable that `merge` merges */
    NodeId merge;
} BlockNodes;

typedef struct {
    LaneGraph graph;
    LaneNumbering numbering;
    const Liveness *liveness;
    const Function *function;
    Arena *arena;
    IndexVec pending;
    BlockNodes *block_nodes;
} Builder;

static uint32_t nth_predecessor(const Function *function, uint32_t block, uint32_t nth)
{
    return function->edges.items[block_incoming(function, &function->blocks.items[block], nth)]
        .from;
}

static NodeId merge_variable(Builder *builder, uint32_t index, uint32_t block)
{
    BlockNodes *known = &builder->block_nodes[block];
    NodeId merge = builder->graph.nodes.count;
    (void)vec_add(builder->arena, &builder->graph.nodes);
    lane_numbering_add_merge(&builder->numbering, &builder->graph, merge, block, builder->arena);
    /* Only a candidate: lane_graph_join_runs cuts the links that no operand bears out. */
    if (known->merged == index && known->merge)
        link_lanes(builder->graph.nodes.items, known->merge, merge);
    known->merged = index + 1;
    known->merge = merge;
    vec_push(builder->arena, &builder->pending, merge);
    return merge;
}

static inline NodeId node_in_block(Builder *builder, uint32_t index, uint32_t start, bool at_end)
{
    const Function *function = builder->function;
    BlockNodes *known = builder->block_nodes;
    if (!flow_reaches(&builder->liveness->flow, start))
        return UNDEFINED_NODE;
    if (at_end && known[start].written == index + 1)
        return known[start].at_end;
    NodeId node = UNDEFINED_NODE;
    uint32_t b = start;
    while (b != 0) {
        if (known[b].entered == index + 1) {
            node = known[b].at_start;
            break;
        }
        if (function->blocks.items[b].predecessor_count > 1) {
            node = merge_variable(builder, index, b);
            break;
        }
        uint32_t from = nth_predecessor(function, b, 0);
        if (known[from].written == index + 1) {
            node = known[from].at_end;
            break;
        }
        b = from;
    }
    for (uint32_t passed = start;; passed = nth_predecessor(function, passed, 0)) {
        known[passed].entered = index + 1;
        known[passed].at_start = node;
        if (passed == b)
            return node;
    }
}

static void resolve_variable(Builder *builder, uint32_t index)
{
    const LaneVariable *variable = &builder->numbering.variables[index];
    const LaneAccess *accesses = builder->numbering.accesses.items;
    const LaneAccess *last = &accesses[variable->last_write];
    for (const LaneAccess *write = last; write != accesses; write = &accesses[write->earlier]) {
        builder->block_nodes[write->block].written = index + 1;
        builder->block_nodes[write->block].at_end = write->node;
    }
    for (uint32_t r = variable->last_read; r; r = accesses[r].earlier) {
        const LaneAccess *read = &accesses[r];
        NodeId node = last->node;
        if (last != accesses &&
            (last->earlier || last->block == read->block ||
             !flow_dominates(&builder->liveness->flow, last->block, read->block)))
            node = node_in_block(builder, index, read->block, read->at_end);
        builder->graph.nodes.items[read->node].same_as = node;
    }
    while (builder->pending.count) {
        LaneNode merge =
            builder->graph.nodes.items[builder->pending.items[--builder->pending.count]];
        uint32_t block = builder->liveness->steps[merge.step].block;
        for (uint32_t nth = 0; nth < merge_argument_count(&builder->graph, &merge); nth++) {
            uint32_t from = nth_predecessor(builder->function, block, nth);
            NodeId node = node_in_block(builder, index, from, true);
            builder->graph.arguments.items[merge.first_argument + nth] = node;
        }
    }
}

LaneGraph lane_graph_build(Liveness *liveness, LaneGrouping grouping, Arena *arena, Arena *scratch)
{
    const Function *function = liveness->function;
    Builder builder = {{.function = function, .liveness = liveness},
                       .liveness = liveness,
                       .function = function,
                       .arena = scratch,
                       .block_nodes = arena_zeros(scratch, BlockNodes, function->blocks.count)};
    builder.numbering = lane_numbering_build(&builder.graph, liveness, grouping, arena, scratch);
    for (uint32_t word = 0; word < bits_words(builder.numbering.variable_count); word++)
        for (uint64_t left = builder.numbering.is_read[word]; left; left &= left - 1)
            resolve_variable(&builder, 64 * word + (uint32_t)__builtin_ctzll(left));
    lane_graph_prune(&builder.graph, &builder.numbering.merges, scratch);
    return builder.graph;
}
