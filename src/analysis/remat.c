#include "analysis/remat.h"

Rematerializable value_rematerializable(const Liveness *liveness, ValueId value)
{
    const Function *function = liveness->function;
    const Value *definition = &liveness->values[value];
    if (!definition->repeatable)
        return REMAT_NEVER;
    const Instruction *instruction = step_instruction(liveness, definition->step);
    if (function->operands.items[definition->operand].lane_count != definition->lane_count)
        return REMAT_NEVER;
    Rematerializable result = REMAT_ANYWHERE;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        const Operand *use = &function->operands.items[index];
        if (index == definition->operand || liveness->operand_lanes[index] == NONE)
            continue;
        if (use->flags & OPERAND_PHYSICAL)
            return REMAT_NEVER;
        if (operand_is_undefined(liveness, index)) {
            const Operand *own = &function->operands.items[definition->operand];
            if (use->tied == NOT_TIED ? own->flags & OPERAND_EARLY_CLOBBER : use->cls != own->cls)
                return REMAT_NEVER;
            continue;
        }
        /* A primed input may be de-primed for another edit of the same gap. */
        if (use->tied != NOT_TIED || use->flags & OPERAND_PRIMED ||
            value_lanes(liveness, operand_values(liveness, index)[0]) != use->lane_count)
            return REMAT_NEVER;
        result = REMAT_WITH_INPUTS;
    }
    return result;
}

bool value_chains_into(const Liveness *liveness, ValueId input, ValueId result)
{
    const Value *first = &liveness->values[input];
    const Value *second = &liveness->values[result];
    return first->file == second->file && first->lane_count == second->lane_count &&
           !first->primed && !second->primed &&
           !(liveness->function->operands.items[second->operand].flags & OPERAND_EARLY_CLOBBER) &&
           value_rematerializable(liveness, input) != REMAT_NEVER;
}
