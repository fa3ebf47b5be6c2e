#include "analysis/step_operands.h"

static bool is_usable(const Function *function, const Operand *operand, const Register *reg)
{
    for (uint32_t k = 0; k < reg->lane_count && !(operand->flags & OPERAND_PHYSICAL); k++)
        if (lane_set_has(&function->reserved, reg->lanes[k]))
            return false;
    return true;
}

RegId candidate_on(const Function *function, const Operand *operand, const LaneId *lanes)
{
    const Target *target = function->target;
    if (operand->flags & OPERAND_PHYSICAL) {
        const LaneId *own = target->registers[operand->reg].lanes;
        return memcmp(own, lanes, operand->lane_count * sizeof *own) ? NO_REG : (RegId)operand->reg;
    }
    RegId reg = class_register_on(target, operand->cls, lanes);
    return reg != NO_REG && is_usable(function, operand, &target->registers[reg]) ? reg : NO_REG;
}

void candidate_lanes(const Function *function, const Operand *operand, uint32_t lane, LaneSet *set)
{
    const Target *target = function->target;
    for (uint32_t nth = 0; nth < candidate_count(target, operand); nth++) {
        const Register *reg = &target->registers[candidate_at(target, operand, nth)];
        if (is_usable(function, operand, reg))
            lane_set_add(set, reg->lanes[lane]);
    }
}

bool input_seek(const Liveness *liveness, StepInput *input)
{
    for (; input->operand < input->end; input->operand++, input->lane = 0) {
        const Operand *operand = &liveness->function->operands.items[input->operand];
        if (operand->flags & OPERAND_DEF || !operand_is_allocated(liveness, input->operand))
            continue;
        for (; input->lane < operand->lane_count; input->lane++)
            if ((input->value = operand_values(liveness, input->operand)[input->lane]) != NONE)
                return true;
    }
    return false;
}
