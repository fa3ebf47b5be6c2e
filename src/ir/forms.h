/* An instruction's forms: the same values in and out, under other constraints.
 *
 *   %d = ADD %a(tied-def 0), %b        form 0, as written
 *     | ADD _, _, _(tied-def 0)        form 1, commuted
 *     | LEA _, _, _ bytes 1            form 2, with no tie and one byte longer
 */
#pragma once

#include "ir/allocation.h"

enum {
    MAX_FORMS = 63, /* of one instruction, besides the one that is written */
    MAX_FORM_OPERANDS = 64
};

/* Forms count from 1 here: form 0 is the instruction itself. */
static inline const Form *instruction_form(const Function *function, const Instruction *instruction,
                                           uint32_t form)
{
    return &function->forms.items[instruction->first_form + form - 1];
}

static inline Operand operand_constrained(Operand operand, Constraint constraint)
{
    if (constraint.cls != NO_CLASS)
        operand.cls = constraint.cls;
    operand.tied = constraint.tied;
    operand.flags = (uint8_t)((operand.flags & ~OPERAND_CONSTRAINTS) | constraint.flags);
    return operand;
}

static inline Operand operand_in_form(const Function *function, const Instruction *instruction,
                                      uint32_t form, uint32_t position)
{
    Operand operand = instruction_operands(function, instruction)[position];
    if (!form)
        return operand;
    uint32_t first = instruction_form(function, instruction, form)->first_constraint;
    return operand_constrained(operand, function->constraints.items[first + position]);
}

static inline const char *form_opcode(const Function *function, const Instruction *instruction,
                                      uint32_t form)
{
    return form ? instruction_form(function, instruction, form)->opcode : instruction->opcode;
}

/* Whether it has other forms, or an operand that may be in memory. */
static inline bool instruction_has_choice(const Function *function, const Instruction *instruction)
{
    uint8_t flags = 0;
    for (uint32_t n = 0; !instruction->form_count && n < instruction->operand_count; n++)
        flags |= instruction_operands(function, instruction)[n].flags;
    return instruction->form_count || flags & OPERAND_MEMORY;
}

/* The function with each instruction written in the form that the allocation took, and with no
 * others. All numbering stays. It shares what is unchanged with `function`. */
Function function_in_forms(const Function *function, const Allocation *allocation, Arena *arena);
