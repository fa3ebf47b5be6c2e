/* Small questions about an allocation that the checker and the cost function both ask. */
#pragma once

#include "ir/forms.h"

/* The register that an edit writes, or that a spill reads. */
static inline RegId edit_register(const Edit *edit)
{
    return edit->kind == EDIT_SPILL ? edit->from : edit->to;
}

/* An allocation need not repeat a physical operand's register. */
static inline RegId operand_register(const Operand *operand, RegId chosen)
{
    return chosen == NO_REG && (operand->flags & OPERAND_PHYSICAL) ? (RegId)operand->reg : chosen;
}

static inline bool registers_coincide(const Register *a, const Register *b)
{
    return a == b || (a->lane_count == b->lane_count && a->lanes[0] == b->lanes[0] &&
                      memcmp(a->lanes, b->lanes, a->lane_count * sizeof *a->lanes) == 0);
}

static inline bool registers_overlap(const Register *a, const Register *b)
{
    for (uint32_t i = 0; i < a->lane_count; i++)
        for (uint32_t j = 0; j < b->lane_count; j++)
            if (a->lanes[i] == b->lanes[j])
                return true;
    return false;
}

/* Whether it ties two different fixed registers, or a virtual one to a reserved one. */
static inline bool form_has_impossible_tie(const Function *function, const Instruction *instruction,
                                           uint32_t form)
{
    const Register *registers = function->target->registers;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        Operand fixed = operand_in_form(function, instruction, form, n);
        if (!(fixed.flags & OPERAND_PHYSICAL) || fixed.tied == NOT_TIED)
            continue;
        const Operand *other = &instruction_operands(function, instruction)[fixed.tied];
        if (other->flags & OPERAND_PHYSICAL
                ? !registers_coincide(&registers[fixed.reg], &registers[other->reg])
                : operand_is_fixed_on(function->target, &fixed, &function->reserved))
            return true;
    }
    return false;
}

/* A move onto itself emits no code. */
static inline bool edit_is_identity(const Target *target, const Edit *edit)
{
    return edit->kind == EDIT_MOVE &&
           registers_coincide(&target->registers[edit->to], &target->registers[edit->from]);
}

/* The block of a place that is not on an edge. */
static inline uint32_t place_block(const Function *function, Place place)
{
    if (place >= place_at_end(function, 0))
        return place - place_at_end(function, 0);
    uint32_t low = 0;
    for (uint32_t span = function->blocks.count; span > 1; span -= span / 2)
        if (function->blocks.items[low + span / 2].first_instruction <= place)
            low += span / 2;
    return low;
}

static inline double place_frequency(const Function *function, Place place)
{
    if (place >= place_on_edge(function, 0))
        return function->edges.items[place - place_on_edge(function, 0)].frequency;
    return function->blocks.items[place_block(function, place)].frequency;
}

static inline FileMask files_forbidden_at(const Function *function, Place place)
{
    if (place >= place_on_edge(function, 0))
        return function->edges.items[place - place_on_edge(function, 0)].no_edit;
    if (place >= place_at_end(function, 0))
        return function->blocks.items[place_block(function, place)].no_edit_at_end;
    const Instruction *instruction = &function->instructions.items[place];
    return instruction->flags & INSTRUCTION_LIVE_INS ? (FileMask)ALL_FILES
                                                     : instruction->no_edit_before;
}
