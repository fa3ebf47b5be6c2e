#include "alloc/forms/readers.h"

#include "constraints/edit.h"

enum {
    MOST_STEPS = 256 /* instructions, edits and blocks in one search */
};

_Static_assert(MAX_REGISTER_LANES <= 64, "a register's lanes are the bits of a word");

Readers readers_index(const Function *function, const Allocation *allocation, Arena *arena)
{
    return (Readers){.function = function,
                     .allocation = allocation,
                     .first_edit = allocation_index_edits(allocation, function, arena),
                     .searched = arena_zeros(arena, uint32_t, function->blocks.count),
                     .entered_with = arena_array(arena, uint64_t, function->blocks.count)};
}

uint64_t lanes_shared_with(const Target *target, RegId other, const Register *reg)
{
    if (other == NO_REG || target->registers[other].file != reg->file)
        return 0;
    const Register *second = &target->registers[other];
    uint64_t shared = 0;
    for (uint32_t k = 0; k < reg->lane_count; k++)
        for (uint32_t j = 0; j < second->lane_count; j++)
            shared |= (uint64_t)(reg->lanes[k] == second->lanes[j]) << k;
    return shared;
}

/* `role` is OPERAND_DEF or 0. */
static uint64_t lanes_of_operands(const Function *function, const Instruction *instruction,
                                  const RegId *chosen, uint8_t role, const Register *reg)
{
    const Operand *operands = instruction_operands(function, instruction);
    uint64_t lanes = 0;
    for (uint32_t n = 0; n < instruction->operand_count; n++)
        if ((operands[n].flags & OPERAND_DEF) == role && (role || !(operands[n].flags & OPERAND_UNDEF)))
            lanes |= lanes_shared_with(function->target, operand_register(&operands[n], chosen[n]), reg);
    return lanes;
}

uint64_t lanes_read_by_edit(const Readers *readers, const Edit *edit, const Register *reg)
{
    const Function *function = readers->function;
    if (edit->kind == EDIT_DROPPED || edit->kind == EDIT_RELOAD)
        return 0;
    if (edit->kind == EDIT_REMAT)
        return lanes_of_operands(function, &function->instructions.items[edit->instruction],
                                 readers->allocation->remat_registers.items + edit->first_register,
                                 0, reg);
    bool in_place = edit->kind == EDIT_PRIME || edit->kind == EDIT_UNPRIME;
    return lanes_shared_with(function->target, in_place ? edit->to : edit->from, reg);
}

uint64_t lanes_written_by_edit(const Readers *readers, const Edit *edit, const Register *reg)
{
    return edit->kind == EDIT_DROPPED || edit->kind == EDIT_SPILL
               ? 0
               : lanes_shared_with(readers->function->target, edit->to, reg);
}

/* Each of these takes the lanes that it overwrites out of `lanes`, and is true if one is read. */

static bool edits_read(Readers *readers, const Register *reg, uint64_t *lanes, uint32_t first,
                       Place place)
{
    for (uint32_t e = first; *lanes && e < readers->first_edit[place + 1]; e++) {
        const Edit *edit = &readers->allocation->edits.items[e];
        if (!readers->steps_left-- || *lanes & lanes_read_by_edit(readers, edit, reg))
            return true;
        *lanes &= ~lanes_written_by_edit(readers, edit, reg);
    }
    return false;
}

static bool instruction_reads(Readers *readers, const Register *reg, uint64_t *lanes,
                              uint32_t index)
{
    const Function *function = readers->function;
    const Instruction *instruction = &function->instructions.items[index];
    const RegId *chosen = readers->allocation->registers + instruction->first_operand;
    if (instruction->kind != INSTRUCTION_ORDINARY || readers->allocation->erased[index])
        return false;
    if (!readers->steps_left-- || *lanes & lanes_of_operands(function, instruction, chosen, 0, reg))
        return true;
    *lanes &= ~lanes_of_operands(function, instruction, chosen, OPERAND_DEF, reg);
    for (uint32_t k = 0; instruction->clobber != NO_CLOBBER && k < reg->lane_count; k++)
        if (!function->clobbers.items[instruction->clobber].keeps[reg->lanes[k]])
            *lanes &= ~((uint64_t)1 << k);
    return false;
}

static bool code_reads(Readers *readers, const Register *reg, uint64_t lanes, uint32_t index,
                       Place place, uint32_t edit);

static bool successor_reads(Readers *readers, const Register *reg, uint64_t lanes, uint32_t edge)
{
    const Function *function = readers->function;
    Place place = place_on_edge(function, edge);
    if (!readers->steps_left-- || edits_read(readers, reg, &lanes, readers->first_edit[place], place))
        return true;
    uint32_t to = function->edges.items[edge].to;
    if (readers->searched[to] != readers->search)
        readers->entered_with[to] = 0;
    readers->searched[to] = readers->search;
    lanes &= ~readers->entered_with[to];
    readers->entered_with[to] |= lanes;
    const Block *block = &function->blocks.items[to];
    Place first = block->instruction_count ? block->first_instruction : place_at_end(function, to);
    return lanes && code_reads(readers, reg, lanes, to, first, readers->first_edit[first]);
}

static bool code_reads(Readers *readers, const Register *reg, uint64_t lanes, uint32_t index,
                       Place place, uint32_t edit)
{
    const Function *function = readers->function;
    const Block *block = &function->blocks.items[index];
    Place end = place_at_end(function, index);
    while (lanes && place != end) {
        if (edits_read(readers, reg, &lanes, edit, place) ||
            (lanes && instruction_reads(readers, reg, &lanes, place)))
            return true;
        place = place_after(function, index, place);
        edit = readers->first_edit[place];
    }
    if (edits_read(readers, reg, &lanes, edit, end))
        return true;
    for (uint32_t n = 0; lanes && n < block->successor_count; n++)
        if (successor_reads(readers, reg, lanes, block->first_successor + n))
            return true;
    return false;
}

bool register_may_be_read(Readers *readers, const Register *reg, uint32_t block, Place place,
                          uint32_t edit)
{
    readers->search++;
    readers->steps_left = MOST_STEPS;
    return code_reads(readers, reg, ~(uint64_t)0 >> (64 - reg->lane_count), block, place, edit);
}
