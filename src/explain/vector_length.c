/* A backward dataflow over the lattice nothing < each scalar < all. */
#include "explain/vector_length.h"

#include <fnmatch.h>

typedef struct {
    const Liveness *liveness;
    TieRule rule;
    VectorLength *demands; /* by value */
    VectorLength *lengths;
    bool changed;
} Analysis;

static VectorLength join(VectorLength a, VectorLength b)
{
    if (a == LENGTH_NOTHING || a == b)
        return b;
    return b == LENGTH_NOTHING ? a : LENGTH_ALL;
}

static void demand_value(Analysis *analysis, ValueId value, VectorLength length)
{
    if (value == NONE)
        return;
    VectorLength joined = join(analysis->demands[value], length);
    analysis->changed |= joined != analysis->demands[value];
    analysis->demands[value] = joined;
}

static uint32_t lanes_with_values(const Liveness *liveness, uint32_t operand)
{
    return liveness->operand_lanes[operand] == NONE
               ? 0
               : liveness->function->operands.items[operand].lane_count;
}

static VectorLength stated_length(const Liveness *liveness, const Instruction *instruction)
{
    const Function *function = liveness->function;
    if (fnmatch("*.t[au]", instruction->opcode, 0) != 0)
        return LENGTH_NOTHING;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t o = instruction->first_operand + n;
        const Operand *operand = &function->operands.items[o];
        const char *name = operand->flags & (OPERAND_PHYSICAL | OPERAND_DEF | OPERAND_UNDEF)
                               ? NULL
                               : function->virtuals.items[operand->reg].name;
        if (name && strncmp(name, "vl", 2) == 0 && operand_values(liveness, o)[0] != NONE)
            return operand_values(liveness, o)[0];
    }
    return LENGTH_ALL;
}

static VectorLength demand_of_results(const Analysis *analysis, const Instruction *instruction)
{
    const Liveness *liveness = analysis->liveness;
    VectorLength demand = LENGTH_NOTHING;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t o = instruction->first_operand + n;
        if (liveness->function->operands.items[o].flags & OPERAND_DEF)
            for (uint32_t lane = 0; lane < lanes_with_values(liveness, o); lane++)
                demand = join(demand, analysis->demands[operand_values(liveness, o)[lane]]);
    }
    return demand;
}

static bool is_known_at(const Liveness *liveness, VectorLength length, uint32_t step)
{
    if (length >= LENGTH_ALL)
        return false;
    uint32_t definition = liveness->values[length].step;
    uint32_t above = liveness->steps[definition].block;
    uint32_t below = liveness->steps[step].block;
    return above == below ? definition < step : flow_dominates(&liveness->flow, above, below);
}

static void visit_instruction(Analysis *analysis, uint32_t step)
{
    const Liveness *liveness = analysis->liveness;
    uint32_t index = liveness->steps[step].instruction;
    const Instruction *instruction = &liveness->function->instructions.items[index];
    VectorLength demand = demand_of_results(analysis, instruction);
    VectorLength length = stated_length(liveness, instruction);
    if (length == LENGTH_ALL && is_known_at(liveness, demand, step))
        length = demand;
    analysis->lengths[index] = length;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t o = instruction->first_operand + n;
        const Operand *operand = &liveness->function->operands.items[o];
        VectorLength read = length == LENGTH_NOTHING ? LENGTH_ALL : length;
        if (operand->tied != NOT_TIED)
            read = analysis->rule == TIES_BLOCK_DEMAND ? LENGTH_ALL : join(read, demand);
        if (!(operand->flags & OPERAND_DEF))
            for (uint32_t lane = 0; lane < lanes_with_values(liveness, o); lane++)
                demand_value(analysis, operand_values(liveness, o)[lane], read);
    }
}

/* A length that a loop computes means another number in the iteration before. */
static void visit_merges(Analysis *analysis, uint32_t block)
{
    const Liveness *liveness = analysis->liveness;
    for (ValueId v = liveness->first_merge[block]; v < liveness->first_merge[block + 1]; v++) {
        VectorLength demand = analysis->demands[v];
        if (demand != LENGTH_NOTHING && !is_known_at(liveness, demand, liveness->entry_step[block]))
            demand = LENGTH_ALL;
        for (uint32_t n = 0; n < liveness->function->blocks.items[block].predecessor_count; n++)
            demand_value(analysis, liveness->arguments[liveness->values[v].first_argument + n],
                         demand);
    }
}

/* A block inherits the length only from a sole predecessor. */
static uint32_t count_changes(const Liveness *liveness, const VectorLength *lengths, Arena *arena)
{
    const Function *function = liveness->function;
    VectorLength *at_end = arena_nones(arena, VectorLength, function->blocks.count);
    uint32_t changes = 0;
    for (uint32_t rank = 0; rank < liveness->flow.reachable_count; rank++) {
        uint32_t b = liveness->flow.order[rank];
        const Block *block = &function->blocks.items[b];
        if (block->predecessor_count == 1)
            at_end[b] = at_end[function->edges.items[block_incoming(function, block, 0)].from];
        for (uint32_t n = 0; n < block->instruction_count; n++) {
            VectorLength length = lengths[block->first_instruction + n];
            if (length != LENGTH_NOTHING && length != at_end[b]) {
                at_end[b] = length;
                changes++;
            }
        }
    }
    return changes;
}

VectorLengths vector_lengths_shorten(const Liveness *liveness, TieRule rule, Arena *arena)
{
    Analysis analysis = {
        .liveness = liveness,
        .rule = rule,
        .demands = arena_nones(arena, VectorLength, liveness->value_count),
        .lengths = arena_nones(arena, VectorLength, liveness->function->instructions.count),
    };
    do {
        analysis.changed = false;
        for (uint32_t step = liveness->step_count; step-- > 0;)
            if (liveness->steps[step].instruction != NONE)
                visit_instruction(&analysis, step);
            else if (step == liveness->entry_step[liveness->steps[step].block])
                visit_merges(&analysis, liveness->steps[step].block);
    } while (analysis.changed);
    return (VectorLengths){analysis.lengths, count_changes(liveness, analysis.lengths, arena)};
}
