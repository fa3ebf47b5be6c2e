#include "analysis/liveness.h"

#include "analysis/intervals.h"
#include "analysis/lane_graph.h"

static inline void make_value(Liveness *liveness, const LaneNode *nodes, NodeId head, ValueId id,
                              ValueId *value_of_node)
{
    const LaneNode *node = &nodes[head];
    Value *value = &liveness->values[id];
    *value =
        (Value){node->step, node->operand, node->first_argument, NO_CLASS,     node->operand_lane,
                0,          node->width,   node->file,           node->primed, node->repeatable};
    for (NodeId lane = head; lane; lane = nodes[lane].next) {
        value_of_node[lane] = id;
        value->lane_count++;
    }
    if (value->lane_count > 1)
        value->cls = node->cls;
    if (!value->width) {
        const Operand *dead = &liveness->function->operands.items[node->operand];
        value->width = operand_width(liveness->function->target, dead);
        value->file = operand_file(liveness->function->target, dead);
        liveness->files |= (FileMask)(1 << value->file);
    }
    liveness->steps[value->step].writes |= (FileMask)(1 << value->file);
}

static void make_merges(Liveness *liveness, const LaneGraph *graph, ValueId *value_of_node,
                        Arena *arena)
{
    const LaneNode *nodes = graph->nodes.items;
    uint32_t block_count = liveness->function->blocks.count;
    uint32_t *first = liveness->first_merge = arena_zeros(arena, uint32_t, block_count + 1);
    for (uint32_t m = 0; m < graph->merges.count; m++) {
        const LaneNode *merge = &nodes[graph->merges.items[m]];
        if (merge->previous)
            continue;
        first[liveness->steps[merge->step].block]++;
        liveness->argument_count += merge_argument_count(graph, merge);
    }
    for (uint32_t b = 0; b <= block_count; b++)
        first[b] = liveness->value_count += first[b];
    for (uint32_t m = graph->merges.count; m-- > 0;) {
        NodeId id = graph->merges.items[m];
        if (!nodes[id].previous)
            make_value(liveness, nodes, id, --first[liveness->steps[nodes[id].step].block],
                       value_of_node);
    }
}

static void translate_arguments(Liveness *liveness, const LaneGraph *graph,
                                const ValueId *value_of_node, Arena *arena)
{
    liveness->arguments = arena_array(arena, ValueId, liveness->argument_count);
    uint32_t next = 0;
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        Value *merge = &liveness->values[v];
        const NodeId *nodes = graph->arguments.items + merge->first_argument;
        uint32_t block = liveness->steps[merge->step].block;
        merge->first_argument = next;
        for (uint32_t nth = 0; nth < graph->function->blocks.items[block].predecessor_count; nth++)
            liveness->arguments[next++] = value_of_node[nodes[nth]];
    }
}

/* A run that only merges read takes its class from a merge that has one. */
static void spread_classes(Liveness *liveness)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
            Value *merge = &liveness->values[v];
            if (merge->lane_count == 1)
                continue;
            const Block *block =
                &liveness->function->blocks.items[liveness->steps[merge->step].block];
            for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
                ValueId argument = liveness->arguments[merge->first_argument + nth];
                if (argument == NONE)
                    continue;
                ClassId *cls = &liveness->values[argument].cls;
                changed |= (*cls == NO_CLASS) != (merge->cls == NO_CLASS);
                if (*cls == NO_CLASS)
                    *cls = merge->cls;
                else if (merge->cls == NO_CLASS)
                    merge->cls = *cls;
            }
        }
    }
}

/* Whether a lane of an operand is the first of a value. */
static inline bool starts_value(const LaneGraph *graph, uint32_t operand_lane)
{
    NodeId node = graph->operand_nodes.items[operand_lane];
    return node != UNDEFINED_NODE && !graph->nodes.items[node].previous;
}

static void list_uses(Liveness *liveness, const LaneGraph *graph, const ValueId *value_of_node,
                      Arena *arena)
{
    ValueId *values = liveness->lane_values =
        arena_array(arena, ValueId, graph->operand_nodes.count);
    for (uint32_t i = 0, count = graph->operand_nodes.count; i < count; i++)
        values[i] = value_of_node[graph->operand_nodes.items[i]];
    uint32_t *first = liveness->first_use = arena_zeros(arena, uint32_t, liveness->value_count + 1);
    const Read *end = graph->reads.items + graph->reads.count;
    for (const Read *read = graph->reads.items; read < end; read++) {
        if (values[read->first_lane] != NONE)
            first[values[read->first_lane]]++;
        for (uint32_t lane = 1; lane < read->lane_count; lane++)
            if (starts_value(graph, read->first_lane + lane))
                first[values[read->first_lane + lane]]++;
    }
    uint32_t count = 0;
    for (ValueId v = 0, values_end = liveness->value_count; v <= values_end; v++)
        count = first[v] += count;
    Use *uses = liveness->uses = arena_array(arena, Use, count);
    for (const Read *read = end; read-- > graph->reads.items;) {
        for (uint32_t lane = read->lane_count; --lane > 0;)
            if (starts_value(graph, read->first_lane + lane))
                uses[--first[values[read->first_lane + lane]]] =
                    (Use){read->step, read->operand, (uint8_t)lane};
        if (values[read->first_lane] != NONE)
            uses[--first[values[read->first_lane]]] = (Use){read->step, read->operand, 0};
    }
}

static void find_passages(Liveness *liveness, double rare_share, Arena *arena)
{
    liveness->with_gap = arena_zeros(arena, FileMask, liveness->function->blocks.count);
    for (const Step *step = liveness->steps; step < liveness->steps + liveness->step_count; step++)
        liveness->with_gap[step->block] |= step->editable;
    liveness->passages = passages_find(liveness->function, &liveness->flow, rare_share, arena);
}

static Liveness build(const Function *function, LaneGrouping grouping, const double *rare_share,
                      Arena *arena)
{
    Liveness liveness = {.function = function, .flow = flow_build(function, arena)};
    Arena *scratch = arena_borrow(arena);
    LaneGraph graph = lane_graph_build(&liveness, grouping, arena, scratch);
    lane_graph_join_runs(&graph, scratch);

    const LaneNode *nodes = graph.nodes.items;
    ValueId *value_of_node = arena_array(scratch, ValueId, graph.nodes.count);
    value_of_node[UNDEFINED_NODE] = NONE;
    liveness.values = arena_array(arena, Value, graph.defined.count + graph.merges.count);
    liveness.files = graph.files_read;
    for (const NodeId *id = graph.defined.items; id < graph.defined.items + graph.defined.count;
         id++)
        if (!nodes[*id].previous)
            make_value(&liveness, nodes, *id, liveness.value_count++, value_of_node);
    make_merges(&liveness, &graph, value_of_node, arena);
    translate_arguments(&liveness, &graph, value_of_node, arena);
    if (graph.tuple_operands.count)
        spread_classes(&liveness);
    list_uses(&liveness, &graph, value_of_node, arena);
    arena_reset(scratch);
    if (rare_share && function->blocks.count > 2)
        find_passages(&liveness, *rare_share, arena);
    intervals_build(&liveness, arena, scratch);
    arena_give_back(arena);
    return liveness;
}

Liveness liveness_build(const Function *function, LaneGrouping grouping, Arena *arena)
{
    return build(function, grouping, NULL, arena);
}

Liveness liveness_build_sparse(const Function *function, double rare_share, Arena *arena)
{
    return build(function, LANES_JOINED, &rare_share, arena);
}
