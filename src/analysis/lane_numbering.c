/* Every operand of the function passes through here, so all lists but the rare ones have their room
 * from the start. */
#include "analysis/lane_numbering.h"

typedef struct {
    LaneNumbering *numbering;
    LaneGraph *graph;
    const Function *function;
    Arena *arena;
    const uint32_t *first_variable; /* by virtual register */
    LaneVariable *variables;
    LaneNode *nodes;
    NodeId *operand_nodes;
    uint32_t *operand_lanes;
    Read *next_read;
    uint32_t node_count, lane_count, defined_count;
    uint32_t stamp; /* of a variable that the block has read */
    bool joins_lanes;
} Numberer;

static uint32_t add_access(LaneNumbering *numbering, LaneAccess access, Arena *arena)
{
    *vec_add(arena, &numbering->accesses) = access;
    return numbering->accesses.count - 1;
}

/* Most variables are written in one block and read only there, so a write is listed only when
 * another block comes to its variable. */
static inline void list_write(LaneNumbering *numbering, LaneVariable *variable, Arena *arena)
{
    if (variable->stamp & 1)
        variable->last_write = add_access(
            numbering,
            (LaneAccess){variable->stamp / 2 - 1, variable->node, variable->last_write, true},
            arena);
}

static inline NodeId add_stand_in(Numberer *numberer, uint32_t index, uint32_t block, bool at_end)
{
    LaneVariable *variable = &numberer->variables[index];
    NodeId id = numberer->node_count++;
    numberer->nodes[id] = (LaneNode){id, 0, NONE, NONE, .cls = NO_CLASS};
    variable->last_read = add_access(
        numberer->numbering, (LaneAccess){block, id, variable->last_read, at_end}, numberer->arena);
    bits_add(numberer->numbering->is_read, index);
    return id;
}

static inline NodeId read_variable(Numberer *numberer, uint32_t index)
{
    LaneVariable *variable = &numberer->variables[index];
    if (variable->stamp < numberer->stamp) {
        list_write(numberer->numbering, variable, numberer->arena);
        variable->stamp = numberer->stamp;
        variable->node = add_stand_in(numberer, index, numberer->stamp / 2 - 1, false);
    }
    return variable->node;
}

static inline void write_variable(Numberer *numberer, uint32_t index, NodeId node)
{
    LaneVariable *variable = &numberer->variables[index];
    if (variable->stamp & 1 && variable->stamp < numberer->stamp)
        list_write(numberer->numbering, variable, numberer->arena);
    variable->stamp = numberer->stamp + 1;
    variable->node = node;
}

static inline uint32_t variable_of(const Numberer *numberer, const Operand *operand, uint32_t lane)
{
    if (operand->flags & OPERAND_PHYSICAL)
        return numberer->function->target->registers[operand->reg].lanes[lane];
    return numberer->first_variable[operand->reg] + operand->first_lane + lane;
}

static inline NodeId read_lane(Numberer *numberer, const Operand *operand, uint32_t lane)
{
    return operand->flags & OPERAND_UNDEF
               ? UNDEFINED_NODE
               : read_variable(numberer, variable_of(numberer, operand, lane));
}

static inline void forget_other_lanes(Numberer *numberer, const Operand *definition)
{
    if ((definition->flags & (OPERAND_UNDEF | OPERAND_PHYSICAL)) != OPERAND_UNDEF)
        return;
    const uint32_t *first = &numberer->first_variable[definition->reg];
    for (uint32_t index = first[0]; index < first[1]; index++)
        write_variable(numberer, index, UNDEFINED_NODE);
}

static inline void number_rename(Numberer *numberer, const Operand *operands, uint32_t count)
{
    NodeId lanes[MAX_REGISTER_LANES];
    lanes[0] = UNDEFINED_NODE;
    for (uint32_t lane = 1; lane < operands[0].lane_count; lane++)
        lanes[lane] = UNDEFINED_NODE;
    for (const Operand *use = operands + 1; use < operands + count; use++)
        for (uint32_t lane = 0; lane < use->lane_count; lane++)
            lanes[use->into_lane + lane] = read_lane(numberer, use, lane);
    forget_other_lanes(numberer, operands);
    for (uint32_t lane = 0; lane < operands[0].lane_count; lane++)
        write_variable(numberer, variable_of(numberer, operands, lane), lanes[lane]);
}

static inline void number_phi(Numberer *numberer, uint32_t b, const Operand *operands,
                              uint32_t count)
{
    const Block *block = &numberer->function->blocks.items[b];
    NodeId previous = UNDEFINED_NODE;
    forget_other_lanes(numberer, operands);
    for (uint32_t lane = 0; lane < operands[0].lane_count; lane++) {
        NodeId merge = numberer->node_count++;
        lane_numbering_add_merge(numberer->numbering, numberer->graph, merge, b, numberer->arena);
        NodeId *arguments =
            numberer->graph->arguments.items + numberer->nodes[merge].first_argument;
        for (const Operand *use = operands + 1; use < operands + count; use++)
            arguments[position_of_predecessor(numberer->function, block, use->from_block)] =
                use->flags & OPERAND_UNDEF
                    ? UNDEFINED_NODE
                    : add_stand_in(numberer, variable_of(numberer, use, lane), use->from_block,
                                   true);
        if (previous)
            link_lanes(numberer->nodes, previous, merge);
        previous = merge;
        write_variable(numberer, variable_of(numberer, operands, lane), merge);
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

static inline NodeId *add_operand_nodes(Numberer *numberer, uint32_t index, const Operand *operand)
{
    uint32_t first = numberer->operand_lanes[index] = numberer->lane_count;
    numberer->lane_count += operand->lane_count;
    if (operand->lane_count > 1)
        numberer->graph->tuple_operands.items[numberer->graph->tuple_operands.count++] = index;
    return numberer->operand_nodes + first;
}

static inline void number_use(Numberer *numberer, uint32_t step, uint32_t index, Operand use)
{
    *numberer->next_read++ = (Read){step, index, numberer->lane_count, use.lane_count};
    NodeId *nodes = add_operand_nodes(numberer, index, &use);
    nodes[0] = read_lane(numberer, &use, 0);
    for (uint32_t lane = 1; lane < use.lane_count; lane++)
        nodes[lane] = read_lane(numberer, &use, lane);
}

static inline void number_definition(Numberer *numberer, uint32_t step, uint32_t index,
                                     Operand operand, bool repeatable)
{
    NodeId *nodes = add_operand_nodes(numberer, index, &operand);
    bool primed = operand.flags & OPERAND_PRIMED;
    forget_other_lanes(numberer, &operand);
    NodeId id = nodes[0] = numberer->node_count;
    LaneNode *node = &numberer->nodes[id];
    *node = (LaneNode){
        id, step, index, NONE, .cls = NO_CLASS, .primed = primed, .repeatable = repeatable};
    write_variable(numberer, variable_of(numberer, &operand, 0), id);
    for (uint32_t lane = 1; lane < operand.lane_count; lane++) {
        node[lane] = *node;
        node[lane].same_as = nodes[lane] = id + lane;
        node[lane].next = UNDEFINED_NODE;
        node[lane].operand_lane = (uint8_t)lane;
        if (primed || numberer->joins_lanes)
            link_lanes(numberer->nodes, id + lane - 1, id + lane);
        write_variable(numberer, variable_of(numberer, &operand, lane), id + lane);
    }
    numberer->node_count += operand.lane_count;
    numberer->defined_count += operand.lane_count;
}

static inline void number_ordinary(Numberer *numberer, const Instruction *instruction,
                                   uint32_t step)
{
    const Operand *operands = numberer->function->operands.items;
    uint32_t end = instruction->first_operand + instruction->operand_count;
    uint32_t first_definition = NONE;
    uint32_t end_definition = 0;
    for (uint32_t index = instruction->first_operand; index < end; index++) {
        if (operands[index].flags & OPERAND_DEF) {
            first_definition = index < first_definition ? index : first_definition;
            end_definition = index + 1;
        } else if (!is_reserved(numberer->function, &operands[index])) {
            number_use(numberer, step, index, operands[index]);
        }
    }
    for (uint32_t index = first_definition; index < end_definition; index++)
        if (operands[index].flags & OPERAND_DEF &&
            !is_reserved(numberer->function, &operands[index]))
            number_definition(numberer, step, index, operands[index],
                              instruction->flags & INSTRUCTION_REMAT);
}

static inline void number_block(Numberer *numberer, Liveness *liveness, uint32_t b)
{
    const Function *function = numberer->function;
    const Block *block = &function->blocks.items[b];
    Step *steps = liveness->steps;
    uint32_t step = liveness->entry_step[b] = liveness->step_count;
    numberer->stamp = 2 * (b + 1);
    steps[step++] = (Step){.instruction = NONE, .block = b};
    FileMask frozen = ALL_FILES;
    uint32_t end = block->first_instruction + block->instruction_count;
    for (uint32_t i = block->first_instruction; i < end; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (instruction->kind == INSTRUCTION_ORDINARY) {
            number_ordinary(numberer, instruction, step);
            steps[step++] = (Step){i, b, (FileMask) ~(frozen & instruction->no_edit_before), 0, 0};
            frozen = ALL_FILES;
        } else if (instruction->kind == INSTRUCTION_RENAME) {
            frozen &= instruction->no_edit_before;
            number_rename(numberer, instruction_operands(function, instruction),
                          instruction->operand_count);
        } else {
            number_phi(numberer, b, instruction_operands(function, instruction),
                       instruction->operand_count);
        }
    }
    steps[step++] = (Step){NONE, b, (FileMask) ~(frozen & block->no_edit_at_end), 0, 0};
    liveness->step_count = step;
}

static uint32_t *lay_out_variables(const Function *function, Arena *arena)
{
    const Target *target = function->target;
    uint32_t *first = arena_array(arena, uint32_t, function->virtuals.count + 1);
    uint32_t count = target->lane_count;
    const VirtualRegister *virtuals = function->virtuals.items;
    for (uint32_t v = 0, end = function->virtuals.count; v < end; v++) {
        first[v] = count;
        count += virtuals[v].cls == NO_CLASS ? 0 : target->classes[virtuals[v].cls].lane_count;
    }
    first[function->virtuals.count] = count;
    return first;
}

/* No lane of an operand adds more than one node. */
static void make_room(LaneGraph *graph, Arena *scratch)
{
    const Function *function = graph->function;
    uint32_t lanes = 1;
    for (const Operand *operand = function->operands.items,
                       *end = operand + function->operands.count;
         operand < end; operand++)
        lanes += operand->lane_count;
    vec_reserve(scratch, &graph->nodes, lanes);
    vec_reserve(scratch, &graph->operand_nodes, lanes);
    vec_reserve(scratch, &graph->reads, function->operands.count + 1);
    vec_reserve(scratch, &graph->tuple_operands, lanes - function->operands.count);
}

LaneNumbering lane_numbering_build(LaneGraph *graph, Liveness *liveness, LaneGrouping grouping,
                                   Arena *arena, Arena *scratch)
{
    const Function *function = liveness->function;
    uint32_t block_count = function->blocks.count;
    const uint32_t *first_variable = lay_out_variables(function, scratch);
    LaneNumbering numbering = {.variable_count = first_variable[function->virtuals.count]};
    numbering.variables = arena_zeros(scratch, LaneVariable, numbering.variable_count);
    numbering.is_read = arena_zeros(scratch, uint64_t, bits_words(numbering.variable_count));
    vec_reserve(scratch, &numbering.accesses, function->operands.count + 1);
    add_access(&numbering, (LaneAccess){.block = NONE, .node = UNDEFINED_NODE}, scratch);
    liveness->steps = arena_array(arena, Step, function->instructions.count + 2 * block_count);
    liveness->entry_step = arena_array(arena, uint32_t, block_count + 1);
    liveness->operand_lanes = arena_nones(arena, uint32_t, function->operands.count);
    make_room(graph, scratch);
    graph->nodes.items[UNDEFINED_NODE] =
        (LaneNode){.operand = NONE, .first_argument = NONE, .cls = NO_CLASS};
    Numberer numberer = {&numbering,
                         graph,
                         function,
                         scratch,
                         first_variable,
                         numbering.variables,
                         graph->nodes.items,
                         graph->operand_nodes.items,
                         liveness->operand_lanes,
                         graph->reads.items,
                         .node_count = 1,
                         .joins_lanes = grouping == LANES_JOINED};
    for (uint32_t b = 0; b < block_count; b++)
        number_block(&numberer, liveness, b);
    liveness->entry_step[block_count] = liveness->step_count;
    graph->nodes.count = numberer.node_count;
    graph->operand_nodes.count = numberer.lane_count;
    graph->reads.count = (uint32_t)(numberer.next_read - graph->reads.items);
    graph->defined_count = numberer.defined_count;
    for (uint32_t word = 0; word < bits_words(numbering.variable_count); word++)
        for (uint64_t left = numbering.is_read[word]; left; left &= left - 1)
            list_write(&numbering,
                       &numbering.variables[64 * word + (uint32_t)__builtin_ctzll(left)], scratch);
    return numbering;
}
