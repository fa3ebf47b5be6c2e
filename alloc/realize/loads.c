/* The edit that fills a register: a move, a reload or a repeated definition. */
#include "alloc/realize/round.h"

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

static void emit_remat(const Round *round, const Transfer *transfer, uint32_t lane)
{
    MoveOrderer *orderer = round->orderer;
    const Function *function = orderer->function;
    const Instruction *original = &function->instructions.items[transfer->from.index];
    const Operand *operands = instruction_operands(function, original);
    RegId to = remat_register_at(function, transfer->from.index, (LaneId)lane);
    Edit *edit = add_edit(round, EDIT_REMAT, to, NO_REG, NONE);
    edit->instruction = transfer->from.index;
    edit->first_register = transfer->first_register;

    RegId *registers = orderer->allocation->remat_registers.items + transfer->first_register;
    for (uint32_t n = 0; n < original->operand_count; n++) {
        if (operands[n].flags & OPERAND_DEF) {
            registers[n] = to;
        } else if (operands[n].tied != NOT_TIED) {
            registers[n] = class_register_on(round->target, operands[n].cls,
                                             round->target->registers[to].lanes);
        } else if (registers[n] == NO_REG) {
            registers[n] = register_for_undefined(function, operands[n].cls);
        }
    }
}

void round_emit_into_lane(const Round *round, const Transfer *transfer, uint32_t lane)
{
    if (transfer->from.kind == AT_REMAT)
        emit_remat(round, transfer, lane);
    else if (transfer->from.kind == AT_SLOT)
        add_edit(
            round, EDIT_RELOAD,
            target_register_at(round->target, (LaneId)lane, transfer->lane_count,
                               transfer->source_width ? transfer->source_width : transfer->width),
            NO_REG, transfer->from.index);
    else
        add_edit(round, EDIT_MOVE, register_at(round, transfer, lane),
                 register_at(round, transfer, transfer->from.index), NONE);
}
