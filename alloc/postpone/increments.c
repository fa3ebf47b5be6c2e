#include "alloc/postpone/increments.h"

enum {
    FURTHEST = 64 /* instructions */
};

static bool has_operand(const Function *function, const Instruction *instruction, uint32_t reg,
                        bool defines)
{
    const Operand *operands = instruction_operands(function, instruction);
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (operands[o].reg == reg &&
            (operands[o].flags & (OPERAND_PHYSICAL | OPERAND_DEF)) == (defines ? OPERAND_DEF : 0))
            return true;
    return false;
}

/* By virtual register: the last one that it is copied to, or NONE. */
static const uint32_t *find_copies(const Function *function, Arena *arena)
{
    uint32_t *copied_to = arena_nones(arena, uint32_t, function->virtuals.count);
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        const Operand *operands = instruction_operands(function, instruction);
        if (instruction->kind == INSTRUCTION_RENAME && instruction->operand_count == 2 &&
            !((operands[0].flags | operands[1].flags) & OPERAND_PHYSICAL))
            copied_to[operands[1].reg] = operands[0].reg;
    }
    return copied_to;
}

/* The instruction after the last that reads `old` before the result is wanted, or NONE. */
static uint32_t after_last_read(const Function *function, uint32_t index, uint32_t end,
                                uint32_t old)
{
    const Instruction *instructions = function->instructions.items;
    uint32_t result = instruction_operands(function, &instructions[index])->reg;
    uint32_t after = NONE;
    for (uint32_t i = index + 1; i + 1 < end && i < index + FURTHEST; i++) {
        const Instruction *later = &instructions[i];
        if (later->clobber != NO_CLOBBER || has_operand(function, later, old, true) ||
            has_operand(function, later, result, true) ||
            has_operand(function, later, result, false))
            break;
        if (has_operand(function, later, old, false))
            after = later->kind == INSTRUCTION_ORDINARY && !later[1].no_edit_before ? i + 1 : NONE;
    }
    return after;
}

uint32_t *increments_postpone(const Function *function, Arena *arena)
{
    if (function->blocks.count == 1)
        return NULL;
    const uint32_t *copied_to = find_copies(function, arena);
    uint32_t *plan = NULL;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *block = &function->blocks.items[b];
        uint32_t end = block->first_instruction + block->instruction_count;
        for (uint32_t i = block->first_instruction; i < end; i++) {
            const Instruction *instruction = &function->instructions.items[i];
            const Operand *result = instruction_operands(function, instruction);
            if (!(instruction->flags & INSTRUCTION_REMAT) ||
                (result->flags & (OPERAND_DEF | OPERAND_PHYSICAL)) != OPERAND_DEF)
                continue;
            uint32_t old = copied_to[result->reg];
            if (old == NONE || !has_operand(function, instruction, old, false) ||
                !instruction_can_be_postponed(function, instruction))
                continue;
            uint32_t until = after_last_read(function, i, end, old);
            if (until == NONE)
                continue;
            plan = plan ? plan : arena_nones(arena, uint32_t, function->instructions.count);
            plan[i] = until;
        }
    }
    return plan;
}
