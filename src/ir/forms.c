#include "ir/forms.h"

Function function_in_forms(const Function *function, const Allocation *allocation, Arena *arena)
{
    Function formed = *function;
    if (!function->forms.count)
        return formed;
    formed.forms.count = formed.constraints.count = 0;
    formed.instructions.capacity = formed.operands.capacity = 0;
    vec_reserve(arena, &formed.instructions, formed.instructions.count);
    vec_reserve(arena, &formed.operands, formed.operands.count);
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *written = &function->instructions.items[i];
        uint32_t form = allocation_form(allocation, i);
        formed.instructions.items[i].form_count = 0;
        formed.instructions.items[i].opcode = form_opcode(function, written, form);
        for (uint32_t n = 0; form && n < written->operand_count; n++)
            formed.operands.items[written->first_operand + n] =
                operand_in_form(function, written, form, n);
    }
    return formed;
}
