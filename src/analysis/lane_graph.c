/* A variable is one lane of a virtual or physical register. Each block is numbered by itself, with
 * a stand-in node for whatever it reads before writing. Then each variable's stand-ins are resolved
 * by walking up the control flow, and merges that merge nothing are dropped. */
#include "analysis/lane_graph.h"

typedef struct {
    uint32_t block; /* one more than the block in which `node` holds */
    NodeId node;
    uint32_t last_write, last_read; /* heads of lists in `accesses`; 0 ends a list */
} Variable;

/* A write gives the node that a block leaves; a read gives the stand-in for its start or end. */
typedef struct {
    uint32_t block;
    NodeId node;
    uint32_t earlier;
    bool at_end;
} Access;

/* What is known in one block about the variable being resolved. */
typedef struct {
    uint32_t written, entered; /* one more than the variable for which the nodes below hold */
    NodeId at_end, at_start;
    uint32_t merged; /* one more than the variable that `merge` merges */
    NodeId merge;
} BlockNodes;

typedef struct {
    LaneGraph graph;
    Liveness *liveness;
    const Function *function;
    Arena *arena;
    LaneGrouping grouping;
    uint32_t *first_variable; /* by virtual register; physical lanes come first */
    Variable *variables;
    VEC(Access) accesses;
    IndexVec all_merges, pending;
    BlockNodes *block_nodes;
    uint32_t block;
    uint32_t lane_room;
} Builder;

static inline NodeId add_node(Builder *builder, uint32_t step, uint32_t operand)
{
    NodeId id = builder->graph.nodes.count;
    *vec_add(builder->arena, &builder->graph.nodes) =
        (LaneNode){id, step, operand, .first_argument = NONE, .cls = NO_CLASS};
    return id;
}

static NodeId add_merge(Builder *builder, uint32_t block)
{
    IndexVec *arguments = &builder->graph.arguments;
    NodeId id = add_node(builder, builder->liveness->entry_step[block], NONE);
    builder->graph.nodes.items[id].first_argument = arguments->count;
    uint32_t count = arguments->count + builder->function->blocks.items[block].predecessor_count;
    vec_reserve(builder->arena, arguments, count);
    arguments->count = count;
    vec_push(builder->arena, &builder->all_merges, id);
    return id;
}

static inline void link_lanes(Builder *builder, NodeId low, NodeId high)
{
    builder->graph.nodes.items[low].next = high;
    builder->graph.nodes.items[high].previous = low;
}

static inline uint32_t variable_of(const Builder *builder, const Operand *operand, uint32_t lane)
{
    if (operand->flags & OPERAND_PHYSICAL)
        return builder->function->target->registers[operand->reg].lanes[lane];
    return builder->first_variable[operand->reg] + operand->first_lane + lane;
}

static NodeId add_stand_in(Builder *builder, uint32_t index, uint32_t block, bool at_end)
{
    Variable *variable = &builder->variables[index];
    NodeId node = add_node(builder, 0, NONE);
    vec_push(builder->arena, &builder->accesses, {block, node, variable->last_read, at_end});
    variable->last_read = builder->accesses.count - 1;
    return node;
}

static inline NodeId read_lane(Builder *builder, const Operand *operand, uint32_t lane)
{
    if (operand->flags & OPERAND_UNDEF)
        return UNDEFINED_NODE;
    uint32_t index = variable_of(builder, operand, lane);
    Variable *variable = &builder->variables[index];
    if (variable->block != builder->block + 1) {
        variable->block = builder->block + 1;
        variable->node = add_stand_in(builder, index, builder->block, false);
    }
    return variable->node;
}

static inline void write_variable(Builder *builder, uint32_t index, NodeId node)
{
    Variable *variable = &builder->variables[index];
    variable->block = builder->block + 1;
    variable->node = node;
    Access *last = &builder->accesses.items[variable->last_write];
    if (last->block == builder->block) {
        last->node = node;
        return;
    }
    vec_push(builder->arena, &builder->accesses,
             {builder->block, node, variable->last_write, true});
    variable->last_write = builder->accesses.count - 1;
}

static inline void forget_other_lanes(Builder *builder, const Operand *definition)
{
    if ((definition->flags & (OPERAND_UNDEF | OPERAND_PHYSICAL)) != OPERAND_UNDEF)
        return;
    const uint32_t *first = &builder->first_variable[definition->reg];
    for (uint32_t index = first[0]; index < first[1]; index++)
        write_variable(builder, index, UNDEFINED_NODE);
}

static void number_rename(Builder *builder, const Operand *operands, uint32_t count)
{
    NodeId lanes[MAX_REGISTER_LANES];
    for (uint32_t lane = 0; lane < operands[0].lane_count; lane++)
        lanes[lane] = UNDEFINED_NODE;
    for (const Operand *use = operands + 1; use < operands + count; use++)
        for (uint32_t lane = 0; lane < use->lane_count; lane++)
            lanes[use->into_lane + lane] = read_lane(builder, use, lane);
    forget_other_lanes(builder, operands);
    for (uint32_t lane = 0; lane < operands[0].lane_count; lane++)
        write_variable(builder, variable_of(builder, operands, lane), lanes[lane]);
}

/* Incoming edges are sorted by their source. */
static uint32_t position_of_predecessor(const Function *function, const Block *block, uint32_t from)
{
    uint32_t low = 0;
    uint32_t high = block->predecessor_count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (function->edges.items[block_incoming(function, block, middle)].from < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void number_phi(Builder *builder, const Operand *operands, uint32_t count)
{
    const Block *block = &builder->function->blocks.items[builder->block];
    NodeId previous = UNDEFINED_NODE;
    forget_other_lanes(builder, operands);
    for (uint32_t lane = 0; lane < operands[0].lane_count; lane++) {
        NodeId merge = add_merge(builder, builder->block);
        uint32_t first = builder->graph.nodes.items[merge].first_argument;
        for (const Operand *use = operands + 1; use < operands + count; use++) {
            uint32_t nth = position_of_predecessor(builder->function, block, use->from_block);
            builder->graph.arguments.items[first + nth] =
                use->flags & OPERAND_UNDEF
                    ? UNDEFINED_NODE
                    : add_stand_in(builder, variable_of(builder, use, lane), use->from_block, true);
        }
        if (previous)
            link_lanes(builder, previous, merge);
        previous = merge;
        write_variable(builder, variable_of(builder, operands, lane), merge);
    }
}

static inline bool is_reserved(const Function *function, const Operand *operand)
{
    if (!(operand->flags & OPERAND_PHYSICAL))
        return false;
    const Register *reg = &function->target->registers[operand->reg];
    for (uint32_t lane = 0; lane < reg->lane_count; lane++)
        if (lane_set_has(&function->reserved, reg->lanes[lane]))
            return true;
    return false;
}

static inline NodeId *add_operand_nodes(Builder *builder, uint32_t index, const Operand *operand)
{
    IndexVec *nodes = &builder->graph.operand_nodes;
    uint32_t first = builder->liveness->operand_lanes[index] = nodes->count;
    /* There is room for a lane of each operand from the start. */
    if (operand->lane_count > 1) {
        builder->lane_room += operand->lane_count - 1U;
        vec_reserve(builder->arena, nodes, builder->lane_room);
        vec_push(builder->arena, &builder->graph.tuple_operands, index);
    }
    nodes->count += operand->lane_count;
    return nodes->items + first;
}

static inline void number_definition(Builder *builder, uint32_t step, uint32_t index,
                                     bool repeatable)
{
    const Operand *operand = &builder->function->operands.items[index];
    NodeId *nodes = add_operand_nodes(builder, index, operand);
    bool primed = operand->flags & OPERAND_PRIMED;

    forget_other_lanes(builder, operand);
    for (uint32_t lane = 0; lane < operand->lane_count; lane++) {
        NodeId id = nodes[lane] = add_node(builder, step, index);
        builder->graph.nodes.items[id].operand_lane = (uint8_t)lane;
        builder->graph.nodes.items[id].primed = primed;
        builder->graph.nodes.items[id].repeatable = repeatable;
        vec_push(builder->arena, &builder->graph.defined, id);
        if (lane && (primed || builder->grouping == LANES_JOINED))
            link_lanes(builder, id - 1, id);
        write_variable(builder, variable_of(builder, operand, lane), id);
    }
}

static void number_ordinary(Builder *builder, const Instruction *instruction, uint32_t step)
{
    const Operand *operands = builder->function->operands.items;
    uint32_t end = instruction->first_operand + instruction->operand_count;
    uint32_t first_definition = NONE;
    uint32_t end_definition = 0;
    for (uint32_t index = instruction->first_operand; index < end; index++) {
        const Operand *use = &operands[index];
        if (use->flags & OPERAND_DEF) {
            first_definition = index < first_definition ? index : first_definition;
            end_definition = index + 1;
            continue;
        }
        if (is_reserved(builder->function, use))
            continue;
        LaneGraph *graph = &builder->graph;
        graph->reads.items[graph->reads.count++] =
            (Read){step, index, graph->operand_nodes.count, use->lane_count};
        NodeId *nodes = add_operand_nodes(builder, index, use);
        uint32_t lane = 0;
        do
            nodes[lane] = read_lane(builder, use, lane);
        while (++lane < use->lane_count);
    }
    for (uint32_t index = first_definition; index < end_definition; index++)
        if (operands[index].flags & OPERAND_DEF &&
            !is_reserved(builder->function, &operands[index]))
            number_definition(builder, step, index, instruction->flags & INSTRUCTION_REMAT);
}

static void number_block(Builder *builder, uint32_t b)
{
    const Function *function = builder->function;
    const Block *block = &function->blocks.items[b];
    Liveness *liveness = builder->liveness;
    builder->block = b;
    liveness->entry_step[b] = liveness->step_count;
    liveness->steps[liveness->step_count++] = (Step){.instruction = NONE, .block = b};
    FileMask frozen = ALL_FILES;
    uint32_t end = block->first_instruction + block->instruction_count;
    for (uint32_t i = block->first_instruction; i < end; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        const Operand *operands = instruction_operands(function, instruction);
        if (instruction->kind == INSTRUCTION_PHI) {
            number_phi(builder, operands, instruction->operand_count);
            continue;
        }
        frozen &= instruction->no_edit_before;
        if (instruction->kind == INSTRUCTION_RENAME) {
            number_rename(builder, operands, instruction->operand_count);
            continue;
        }
        number_ordinary(builder, instruction, liveness->step_count);
        liveness->steps[liveness->step_count++] = (Step){i, b, (FileMask)~frozen, 0, 0};
        frozen = ALL_FILES;
    }
    liveness->steps[liveness->step_count++] =
        (Step){NONE, b, (FileMask) ~(frozen & block->no_edit_at_end), 0, 0};
}

static uint32_t nth_predecessor(const Function *function, uint32_t block, uint32_t nth)
{
    return function->edges.items[block_incoming(function, &function->blocks.items[block], nth)]
        .from;
}

static NodeId merge_variable(Builder *builder, uint32_t index, uint32_t block)
{
    BlockNodes *known = &builder->block_nodes[block];
    NodeId merge = add_merge(builder, block);
    /* Only a candidate: lane_graph_join_runs cuts the links that no operand bears out. */
    if (known->merged == index && known->merge)
        link_lanes(builder, known->merge, merge);
    known->merged = index + 1;
    known->merge = merge;
    vec_push(builder->arena, &builder->pending, merge);
    return merge;
}

static NodeId node_in_block(Builder *builder, uint32_t index, uint32_t start, bool at_end)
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
    const Variable *variable = &builder->variables[index];
    const Access *accesses = builder->accesses.items;
    const Access *last = &accesses[variable->last_write];
    for (const Access *write = last; write != accesses; write = &accesses[write->earlier]) {
        builder->block_nodes[write->block].written = index + 1;
        builder->block_nodes[write->block].at_end = write->node;
    }
    for (uint32_t r = variable->last_read; r; r = accesses[r].earlier) {
        const Access *read = &accesses[r];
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
    const Target *target = function->target;
    uint32_t block_count = function->blocks.count;
    Builder builder = {{.function = function, .liveness = liveness},
                       liveness,
                       function,
                       scratch,
                       .grouping = grouping};
    builder.first_variable = arena_array(scratch, uint32_t, function->virtuals.count + 1);
    uint32_t variable_count = target->lane_count;
    for (uint32_t v = 0; v < function->virtuals.count; v++) {
        builder.first_variable[v] = variable_count;
        ClassId cls = function->virtuals.items[v].cls;
        variable_count += cls == NO_CLASS ? 0 : target->classes[cls].lane_count;
    }
    builder.first_variable[function->virtuals.count] = variable_count;
    builder.variables = arena_zeros(scratch, Variable, variable_count);
    builder.block_nodes = arena_zeros(scratch, BlockNodes, block_count);
    liveness->steps = arena_array(arena, Step, function->instructions.count + 2 * block_count);
    liveness->entry_step = arena_array(arena, uint32_t, block_count + 1);
    liveness->operand_lanes = arena_nones(arena, uint32_t, function->operands.count);
    vec_reserve(scratch, &builder.graph.nodes, function->operands.count + 1);
    builder.lane_room = function->operands.count + 1;
    vec_reserve(scratch, &builder.graph.operand_nodes, builder.lane_room);
    vec_reserve(scratch, &builder.graph.reads, function->operands.count);
    vec_reserve(scratch, &builder.graph.defined, function->operands.count);
    vec_reserve(scratch, &builder.accesses, function->operands.count + 1);
    add_node(&builder, 0, NONE);
    vec_push(scratch, &builder.accesses, {.block = NONE, .node = UNDEFINED_NODE});

    for (uint32_t b = 0; b < block_count; b++)
        number_block(&builder, b);
    liveness->entry_step[block_count] = liveness->step_count;
    for (uint32_t index = 0; index < variable_count; index++)
        if (builder.variables[index].last_read)
            resolve_variable(&builder, index);
    lane_graph_prune(&builder.graph, &builder.all_merges, scratch);
    return builder.graph;
}
