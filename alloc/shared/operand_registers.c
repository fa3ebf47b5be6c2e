#include "alloc/shared/operand_registers.h"

static uint32_t definition_of(const Function *function, const Instruction *instruction)
{
    uint32_t n = 0;
    while (!(instruction_operands(function, instruction)[n].flags & OPERAND_DEF))
        n++;
    return n;
}

RegId remat_register_at(const Function *function, uint32_t instruction, LaneId lane)
{
    const Instruction *original = &function->instructions.items[instruction];
    const Operand *result =
        instruction_operands(function, original) + definition_of(function, original);
    return class_register_at(function->target, result->cls, lane);
}

RegId register_for_undefined(const Function *function, ClassId cls)
{
    const RegisterClass *members = &function->target->classes[cls];
    RegId saved = NO_REG;
    for (uint32_t m = 0; m < members->member_count; m++) {
        const Register *reg = &function->target->registers[members->members[m]];
        bool is_reserved = false;
        bool is_saved = false;
        for (uint32_t lane = 0; lane < reg->lane_count; lane++) {
            is_reserved |= lane_set_has(&function->reserved, reg->lanes[lane]);
            is_saved |= lane_set_has(&function->callee_saved, reg->lanes[lane]);
        }
        if (!is_reserved && !is_saved)
            return members->members[m];
        saved = is_reserved ? saved : members->members[m];
    }
    return saved;
}
