/* Where a repeated definition finds its inputs. */
#include "alloc/realize/realizer.h"
#include "analysis/step_operands.h"

#include <math.h>

static RegId input_register(const Realizer *realizer, uint32_t operand, LaneId lane)
{
    return class_register_at(realizer->function->target,
                             realizer->function->operands.items[operand].cls, lane);
}

/* Whether the input has its lanes before the site and after it, wherever an edge's edits end up. */
static bool stays(Realizer *realizer, const Repeat *repeat, const Piece *input)
{
    if (repeat->site.kind != SITE_EDGE)
        return repeat->site.kind == SITE_GAP && input->to > repeat->before + 1;
    const Liveness *liveness = realizer->liveness;
    const Edge *edge = &realizer->function->edges.items[repeat->site.index];
    const Value *value = &liveness->values[input->value];
    Point after = block_start(liveness, edge->to);
    realizer_find_gaps(realizer);
    uint32_t next = realizer_piece_at(realizer, input->value, after, input->lane);
    return next != NONE && realizer->pieces[next].lane == input->lane && birth_of(value) != after &&
           value->file == liveness->values[repeat->value].file &&
           input->from <= read_point(tail_step(&realizer->gaps[value->file], edge->from));
}

/* No other transfer of the site may write the lanes: the input stays, or the result goes there, or
 * nothing comes after the edge. */
static bool can_read(Realizer *realizer, const Repeat *repeat, uint32_t operand, const Piece *input)
{
    const Liveness *liveness = realizer->liveness;
    const Value *result = &liveness->values[repeat->value];
    const Value *read = &liveness->values[input->value];
    if (input_register(realizer, operand, input->lane) == NO_REG)
        return false;
    if (stays(realizer, repeat, input))
        return true;
    if (read->file != result->file || read->primed || result->primed || repeat->to == NO_LANE)
        return false;
    if (input->lane == repeat->to)
        return read->lane_count <= result->lane_count &&
               !(realizer->function->operands.items[result->operand].flags & OPERAND_EARLY_CLOBBER);
    if (repeat->site.kind != SITE_EDGE)
        return false;
    Point after = block_start(liveness, realizer->function->edges.items[repeat->site.index].to);
    return realizer_is_idle(realizer, &(Piece){input->value, after, after + 1, input->lane});
}

/* One that stays is preferred, so that lengthening pieces never takes an answer away. */
static uint32_t input_piece(Realizer *realizer, const Repeat *repeat, uint32_t operand)
{
    ValueId input = operand_values(realizer->liveness, operand)[0];
    uint32_t found = NONE;
    for (uint32_t p = realizer_pieces_until(realizer, input, repeat->before);
         p-- > realizer->first_piece[input] && realizer->reach[p] > repeat->before;) {
        const Piece *piece = &realizer->pieces[p];
        if (piece->to <= repeat->before || !can_read(realizer, repeat, operand, piece))
            continue;
        if (stays(realizer, repeat, piece))
            return p;
        found = p;
    }
    return found;
}

bool repeat_has_inputs(Realizer *realizer, const Repeat *repeat)
{
    const Liveness *liveness = realizer->liveness;
    const Instruction *instruction =
        step_instruction(liveness, liveness->values[repeat->value].step);
    uint32_t last_read = NONE;
    for (uint32_t index = instruction->first_operand;
         index < instruction->first_operand + instruction->operand_count; index++) {
        if (!reads_a_value(liveness, index))
            continue;
        uint32_t piece = input_piece(realizer, repeat, index);
        if (piece == NONE)
            return false;
        if (stays(realizer, repeat, &realizer->pieces[piece]))
            continue;
        if (last_read != NONE && last_read != piece)
            return false;
        last_read = piece;
    }
    return true;
}

/* Within a chain the result's lanes are written early, so every other input has to stay. */
static bool is_at_hand(Realizer *realizer, const Repeat *repeat, uint32_t operand)
{
    uint32_t piece = input_piece(realizer, repeat, operand);
    return piece != NONE && stays(realizer, repeat, &realizer->pieces[piece]);
}

double repeat_price_of_chain(Realizer *realizer, const Repeat *repeat)
{
    const Liveness *liveness = realizer->liveness;
    Repeat link = *repeat;
    double price = 0;
    for (uint32_t length = 0; length < LONGEST_CHAIN; length++) {
        uint32_t step = liveness->values[link.value].step;
        if (remat_register_at(realizer->function, liveness->steps[step].instruction, link.to) ==
            NO_REG)
            break;
        price += price_remat(realizer->prices, step_instruction(liveness, step));
        ValueId missing = NONE;
        for_each_operand (index, liveness, step) {
            if (!reads_a_value(liveness, index) || is_at_hand(realizer, &link, index))
                continue;
            ValueId input = operand_values(liveness, index)[0];
            if ((missing != NONE && missing != input) ||
                !value_chains_into(liveness, input, link.value) ||
                input_register(realizer, index, link.to) == NO_REG)
                return INFINITY;
            missing = input;
        }
        if (missing == NONE)
            return price;
        link.value = missing;
    }
    return INFINITY;
}

static RegId read_input(Realizer *realizer, const Repeat *repeat, uint32_t operand,
                        Transfer *transfer)
{
    uint32_t index = input_piece(realizer, repeat, operand);
    const Piece *piece = &realizer->pieces[index];
    realizer_require(realizer, index);
    realizer->is_read_by_edit[piece->value] = true;
    if (!stays(realizer, repeat, piece)) {
        transfer->input = piece->lane;
        transfer->input_lanes = realizer->function->operands.items[operand].lane_count;
    }
    return input_register(realizer, operand, piece->lane);
}

/* Returns the input that an earlier repeat has to bring, or NONE. */
static ValueId name_link(Realizer *realizer, const Repeat *repeat, bool is_chained,
                         Transfer *transfer)
{
    const Liveness *liveness = realizer->liveness;
    const Instruction *instruction =
        step_instruction(liveness, liveness->values[repeat->value].step);
    ValueId missing = NONE;
    transfer->first_register = realizer->allocation.remat_registers.count;
    for (uint32_t index = instruction->first_operand;
         index < instruction->first_operand + instruction->operand_count; index++) {
        const Operand *operand = &realizer->function->operands.items[index];
        RegId reg = operand->flags & OPERAND_PHYSICAL ? (RegId)operand->reg : NO_REG;
        if (reads_a_value(liveness, index) && is_chained && !is_at_hand(realizer, repeat, index)) {
            missing = operand_values(liveness, index)[0];
            reg = input_register(realizer, index, repeat->to);
        } else if (reads_a_value(liveness, index)) {
            reg = read_input(realizer, repeat, index, transfer);
        }
        vec_push(realizer->arena, &realizer->allocation.remat_registers, reg);
    }
    return missing;
}

void repeat_name_inputs(Realizer *realizer, const Repeat *repeat, Transfer *transfer)
{
    const Liveness *liveness = realizer->liveness;
    bool is_chained = !repeat_has_inputs(realizer, repeat);
    for (Repeat link = *repeat;
         (link.value = name_link(realizer, &link, is_chained, transfer)) != NONE;) {
        Transfer *earlier = arena_array(realizer->scratch, Transfer, 1);
        *earlier = (Transfer){
            .from = {liveness->steps[liveness->values[link.value].step].instruction, AT_REMAT}};
        transfer->earlier = earlier;
        transfer = earlier;
    }
}
