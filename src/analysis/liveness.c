#include "analysis/liveness.h"

#include "analysis/intervals.h"
#include "analysis/lane_graph.h"

/* A definition that nothing reads takes these from its operand. */
static void describe_dead(Liveness *liveness, Value *value)
{
    const Operand *dead = &liveness->function->operands.items[value->operand];
    value->width = operand_width(liveness->function->target, dead);
    value->file = operand_file(liveness->function->target, dead);
    liveness->files |= (FileMask)(1 << value->file);
}

static inline void make_value(Liveness *liveness, const LaneGraph *graph, NodeId head, ValueId id,
                              ValueId *value_of_node)
{
    const LaneNode *nodes = graph->nodes.items;
    const LaneNode *node = &nodes[head];
    Value *value = &liveness->values[id];
    liveness->first_use[id + 1] = graph->read_counts[head];
    value_of_node[head] = id;
    uint8_t lanes = 1;
    for (NodeId lane = node->next; lane; lane = nodes[lane].next, lanes++)
        value_of_node[lane] = id;
    Step *step = &liveness->steps[node->step];
    *value = (Value){
        node->step,         node->operand,   node->first_argument, lanes > 1 ? node->cls : NO_CLASS,
        node->operand_lane, lanes,           node->width,          node->file,
        node->primed,       node->repeatable};
    if (!value->width)
        describe_dead(liveness, value);
    step->writes |= (FileMask)(1 << value->file);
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
            make_value(liveness, graph, id, --first[liveness->steps[nodes[id].step].block],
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

static void list_feeds(Liveness *liveness, Arena *arena)
{
    const Function *function = liveness->function;
    uint32_t *first = liveness->first_feed = arena_nones(arena, uint32_t, liveness->value_count);
    liveness->feeds = arena_array(arena, Feed, liveness->argument_count);
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        const Value *merge = &liveness->values[v];
        const Block *block = &function->blocks.items[liveness->steps[merge->step].block];
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            uint32_t index = merge->first_argument + nth;
            ValueId argument = liveness->arguments[index];
            if (argument == NONE)
                continue;
            liveness->feeds[index] =
                (Feed){v, block_incoming(function, block, nth), first[argument]};
            first[argument] = index;
        }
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

/* `first_use` holds each value's count, one place up. */
static void list_uses(Liveness *liveness, const LaneGraph *graph, const ValueId *value_of_node,
                      Arena *arena)
{
    const NodeId *operand_nodes = graph->operand_nodes.items;
    ValueId *values = liveness->lane_values =
        arena_array(arena, ValueId, graph->operand_nodes.count);
    for (uint32_t i = 0, count = graph->operand_nodes.count; i < count; i++)
        values[i] = value_of_node[operand_nodes[i]];
    uint32_t *next = liveness->first_use + 1;
    uint32_t count = 0;
    for (uint32_t *first = next, *end = next + liveness->value_count; first < end; first++) {
        uint32_t own = *first;
        *first = count;
        count += own;
    }
    Use *uses = liveness->uses = arena_array(arena, Use, count);
    for (const Read *read = graph->reads.items, *end = read + graph->reads.count; read < end;
         read++) {
        const ValueId *lanes = values + read->first_lane;
        if (lanes[0] != NONE)
            uses[next[lanes[0]]++] = (Use){read->step, read->operand, 0};
        for (uint32_t lane = 1; lane < read->lane_count; lane++)
            if (lanes[lane] != NONE &&
                !graph->nodes.items[operand_nodes[read->first_lane + lane]].previous)
                uses[next[lanes[lane]]++] = (Use){read->step, read->operand, (uint8_t)lane};
    }
}

static void find_passages(Liveness *liveness, double rare_share, Arena *arena)
{
    uint32_t count = liveness->function->blocks.count;
    FileMask all = target_file_mask(liveness->function->target);
    liveness->with_gap = arena_array(arena, FileMask, count);
    for (uint32_t b = 0; b < count; b++) {
        FileMask editable = 0;
        for (uint32_t step = liveness->entry_step[b] + 1;
             step < liveness->entry_step[b + 1] && all & ~editable; step++)
            editable |= liveness->steps[step].editable;
        liveness->with_gap[b] = editable;
    }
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
    liveness.values = arena_array(arena, Value, graph.defined_count + graph.merges.count);
    liveness.first_use = arena_array(arena, uint32_t, graph.defined_count + graph.merges.count + 1);
    liveness.first_use[0] = 0;
    liveness.files = graph.files_read;
    ValueId count = 0;
    for (NodeId id = 0; id < graph.nodes.count; id++)
        if (nodes[id].operand != NONE && !nodes[id].previous)
            make_value(&liveness, &graph, id, count++, value_of_node);
    liveness.value_count = count;
    make_merges(&liveness, &graph, value_of_node, arena);
    translate_arguments(&liveness, &graph, value_of_node, arena);
    list_feeds(&liveness, arena);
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
