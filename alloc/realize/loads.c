/* The edit that fills a register: a move, a reload or a repeated definition. */
#include "alloc/realize/round.h"

static void emit_remat(const Round *round, const Transfer *transfer, uint32_t lane)
{
    if (transfer->earlier)
        emit_remat(round, transfer->earlier, lane);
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
