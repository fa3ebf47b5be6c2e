#include "alloc/shared/unhoist_choice.h"

#include "analysis/flow.h"

#include <math.h>

enum {
    /* With fewer, the base and its values need no more registers than they would free. */
    LEAST_FOR_BASE = 4,
    LEAST_CONSTANTS = 8,
    SEVERAL = NONE - 1
};

/* One virtual register. */
typedef struct {
    uint32_t definition, block; /* the instruction; NONE for none, or SEVERAL */
    uint32_t base;              /* the one register that it is computed from, or NONE */
    uint32_t derived_count;
    float uses; /* their frequencies, summed */
    bool leaves_block;
} Variable;

typedef struct {
    const Function *function;
    Variable *variables;
    Arena *arena;
} Census;

static uint32_t only_input(const Function *function, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(function, instruction);
    if (!(instruction->flags & (INSTRUCTION_REMAT_CHEAP | INSTRUCTION_REMAT_DEAR)) ||
        instruction->operand_count != 2 || operands[0].tied != NOT_TIED ||
        (operands[0].flags & ~(OPERAND_UNDEF | OPERAND_WISHES)) != OPERAND_DEF ||
        operands[1].flags & ~OPERAND_WISHES ||
        function->target->classes[function->virtuals.items[operands[0].reg].cls].lane_count != 1)
        return NONE;
    return operands[1].reg;
}

static uint32_t count_derived(const Function *function)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->instructions.count; i++)
        count += function->instructions.items[i].flags & INSTRUCTION_REMAT &&
                 function->instructions.items[i].operand_count == 2;
    return count;
}

/* A copy cannot go before a PHI, nor where the file is closed. */
static void note_operands(Census *census, uint32_t block, uint32_t index)
{
    const Function *function = census->function;
    const Instruction *instruction = &function->instructions.items[index];
    const Operand *operands = instruction_operands(function, instruction);
    for (const Operand *operand = operands; operand < operands + instruction->operand_count;
         operand++) {
        if (operand->flags & OPERAND_PHYSICAL)
            continue;
        Variable *variable = &census->variables[operand->reg];
        if (operand->flags & OPERAND_DEF) {
            variable->definition = variable->definition == NONE ? index : SEVERAL;
            variable->block = block;
            continue;
        }
        bool is_closed = instruction->no_edit_before || instruction->kind == INSTRUCTION_PHI;
        variable->uses += is_closed ? INFINITY : (float)function->blocks.items[block].frequency;
        variable->leaves_block |= variable->block != block;
    }
}

static bool is_cold_enough(const Census *census, const Variable *variable, const Prices *prices)
{
    const Function *function = census->function;
    const Instruction *definition = &function->instructions.items[variable->definition];
    ClassId cls = instruction_operands(function, definition)->cls;
    double repeat = price_remat(prices, definition);
    double store = prices->files[function->target->classes[cls].file].spill;
    return variable->uses * repeat <=
           function->blocks.items[variable->block].frequency * (repeat + store);
}

static bool is_constant(const Census *census, uint32_t reg)
{
    const Instruction *definition =
        &census->function->instructions.items[census->variables[reg].definition];
    return definition->flags & INSTRUCTION_REMAT && definition->operand_count == 1;
}

/* Returns how many of the values with a base derive from a constant. */
static uint32_t find_bases(Census *census, const Prices *prices)
{
    uint32_t constants = 0;
    for (uint32_t v = 0; v < census->function->virtuals.count; v++) {
        Variable *variable = &census->variables[v];
        if (variable->definition >= SEVERAL || !variable->leaves_block)
            continue;
        uint32_t base = only_input(census->function,
                                   &census->function->instructions.items[variable->definition]);
        if (base == NONE || census->variables[base].definition >= SEVERAL ||
            !is_cold_enough(census, variable, prices))
            continue;
        variable->base = base;
        census->variables[base].derived_count++;
        constants += is_constant(census, base);
    }
    return constants;
}

static bool comes_first(const Flow *flow, const Variable *variable, uint32_t block, uint32_t index)
{
    return variable->block == block
               ? variable->definition < index
               : flow_reaches(flow, block) && flow_dominates(flow, variable->block, block);
}

/* A base has one value wherever its derived value is used, if each definition dominates the next.
 */
static void keep_dominating(const Census *census, uint32_t *copied)
{
    const Function *function = census->function;
    Flow flow = flow_build(function, census->arena);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        for (uint32_t i = block->first_instruction;
             i < block->first_instruction + block->instruction_count; i++) {
            const Operand *operands =
                instruction_operands(function, &function->instructions.items[i]);
            for (uint32_t o = 0; o < function->instructions.items[i].operand_count; o++) {
                if (operands[o].flags & OPERAND_PHYSICAL || copied[operands[o].reg] == NONE)
                    continue;
                const Variable *own = &census->variables[operands[o].reg];
                bool defines = operands[o].flags & OPERAND_DEF;
                if (!comes_first(&flow, defines ? &census->variables[own->base] : own, b, i))
                    copied[operands[o].reg] = NONE;
            }
        }
    }
}

const uint32_t *unhoist_choose(const Function *function, const Prices *prices, Arena *arena)
{
    if (function->blocks.count < LEAST_FOR_BASE || count_derived(function) < LEAST_FOR_BASE)
        return NULL;
    Census census = {function, arena_array(arena, Variable, function->virtuals.count), arena};
    for (uint32_t v = 0; v < function->virtuals.count; v++)
        census.variables[v] = (Variable){.definition = NONE, .block = NONE, .base = NONE};
    for (uint32_t b = 0; b < function->blocks.count; b++)
        for (uint32_t n = 0; n < function->blocks.items[b].instruction_count; n++)
            note_operands(&census, b, function->blocks.items[b].first_instruction + n);
    uint32_t constants = find_bases(&census, prices);

    uint32_t *copied = NULL;
    for (uint32_t v = 0; v < function->virtuals.count; v++) {
        const Variable *variable = &census.variables[v];
        /* A value that is itself a base stays, so that no copy needs another. */
        if (variable->base == NONE || variable->derived_count ||
            (census.variables[variable->base].derived_count < LEAST_FOR_BASE &&
             !(constants >= LEAST_CONSTANTS && is_constant(&census, variable->base))))
            continue;
        copied = copied ? copied : arena_nones(arena, uint32_t, function->virtuals.count);
        copied[v] = variable->definition;
    }
    if (copied)
        keep_dominating(&census, copied);
    return copied;
}
