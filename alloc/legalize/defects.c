/* Tells the steps that the homes serve as they are from those that need the search. In doubt it
 * says that a step needs it, which costs only time. */
#include "alloc/exact/relations.h"
#include "alloc/legalize/homes.h"
#include "alloc/shared/operand_registers.h"
#include "analysis/step_operands.h"

static bool is_at(const Homes *homes, ValueId value, Point point, uint32_t lane)
{
    const Piece *home = home_at(homes, value, point);
    return home && home->lane == lane;
}

static bool can_start(const Homes *homes, const Piece *home)
{
    const FileView *view = homes->view;
    const Liveness *liveness = view->liveness;
    if (home->from % 2)
        return home->from == birth_of(&liveness->values[home->value]) &&
               home_at(homes, home->value, home->from) == home;
    uint32_t block = block_of_point(liveness, home->from);
    if (home->from != block_start(liveness, block))
        return gap_is_editable(&view->gaps, home->from / 2);
    for (uint32_t nth = 0; nth < view->function->blocks.items[block].predecessor_count; nth++) {
        if (!edge_binds(view,
                        block_incoming(view->function, &view->function->blocks.items[block], nth)))
            continue;
        Inflow inflow = inflow_of(liveness, home->value, block, nth);
        if (inflow.value != NONE &&
            !is_at(homes, inflow.value, block_end(liveness, inflow.from) - 1, home->lane))
            return false;
    }
    return true;
}

static void find_clobbers(const Homes *homes, const Piece *home, bool *is_defective)
{
    FileView *view = homes->view;
    const OperandSurvey *survey = view->survey;
    const Value *value = &view->liveness->values[home->value];
    uint32_t end = survey->clobber_index[home->to / 2];
    for (uint32_t c = survey->clobber_index[(home->from + 1) / 2]; c < end;) {
        uint32_t step = survey->clobbers.items[c];
        const uint64_t *kept = view_survivor_mask(
            view, step_instruction(view->liveness, step)->clobber, value->width, value->lane_count);
        bool survives = bits_has(kept, home->lane - view->file->first_lane);
        is_defective[step] |= !survives;
        c = survives ? survey->next_other_clobber[c] : c + 1;
    }
}

/* A new value has to stay where it is until it can be copied or stored. */
static bool stays_until_a_gap(const Homes *homes, ValueId v)
{
    const FileView *view = homes->view;
    const Liveness *liveness = view->liveness;
    const Value *value = &liveness->values[v];
    const Piece *home = home_at(homes, v, birth_of(value));
    if (!home)
        return false;
    if (gap_is_editable(&view->gaps, value->step + 1) && home->to > write_point(value->step))
        return true;
    Point end = liveness->intervals[liveness_interval_at(liveness, v, birth_of(value))].to;
    end = held_until(&view->gaps, value->step, end);
    uint32_t b = liveness->steps[value->step].block;
    const Block *block = &view->function->blocks.items[b];
    for (uint32_t n = 0; end == block_end(liveness, b) && n < block->successor_count; n++)
        if (edge_binds(view, block->first_successor + n))
            return false;
    return home->to >= end;
}

static bool holds_values(const Homes *homes, uint32_t operand, Point point, RegId reg)
{
    const Liveness *liveness = homes->view->liveness;
    const Register *named = &liveness->function->target->registers[reg];
    const ValueId *values = operand_values(liveness, operand);
    for (uint32_t i = 0; i < named->lane_count; i += value_lanes(liveness, values[i]))
        if (values[i] != NONE && !is_at(homes, values[i], point, named->lanes[i]))
            return false;
    return true;
}

/* The lane of the operand's first value that is defined, or its lane count. */
static uint32_t first_defined_lane(const Liveness *liveness, uint32_t operand)
{
    uint32_t lane = 0;
    while (lane < liveness->function->operands.items[operand].lane_count &&
           operand_values(liveness, operand)[lane] == NONE)
        lane++;
    return lane;
}

/* The register of the operand in which its values are at home, or NO_REG. */
static RegId register_at_home(const Homes *homes, uint32_t step, uint32_t index)
{
    FileView *view = homes->view;
    const Operand *operand = &view->function->operands.items[index];
    Point point = operand->flags & OPERAND_DEF ? write_point(step) : read_point(step);
    if (operand->flags & OPERAND_PHYSICAL)
        return holds_values(homes, index, point, (RegId)operand->reg) ? (RegId)operand->reg
                                                                      : NO_REG;
    uint32_t lane = first_defined_lane(view->liveness, index);
    if (lane == operand->lane_count)
        return register_for_undefined(view->function, operand->cls);
    const Piece *home = home_at(homes, operand_values(view->liveness, index)[lane], point);
    const RegisterClass *cls = &view->function->target->classes[operand->cls];
    for (uint32_t s = 0; home && s < cls->shape_count; s++) {
        uint32_t base =
            (uint32_t)(home->lane - view->file->first_lane - cls->shapes[s].offsets[lane]);
        if (base < view->lane_count && bits_has(view_shape_mask(view, operand->cls, s), base) &&
            (operand->lane_count == 1 ||
             holds_values(homes, index, point, cls->shapes[s].at_base[base])))
            return cls->shapes[s].at_base[base];
    }
    return NO_REG;
}

static bool is_in_file(const FileView *view, uint32_t operand)
{
    return view->liveness->operand_lanes[operand] != NONE &&
           operand_file(view->function->target, &view->function->operands.items[operand]) ==
               view->id;
}

/* Gives the tied use the lanes of its result, if that is where its values are. */
static bool follows_tie(const Homes *homes, uint32_t step, uint32_t use, RegId result,
                        RegId *registers)
{
    const Function *function = homes->view->function;
    const Operand *operand = &function->operands.items[use];
    const Register *all = function->target->registers;
    if (operand->flags & OPERAND_PHYSICAL)
        return !memcmp(all[operand->reg].lanes, all[result].lanes,
                       operand->lane_count * sizeof(LaneId));
    registers[use] = class_register_on(function->target, operand->cls, all[result].lanes);
    return registers[use] != NO_REG && holds_values(homes, use, read_point(step), registers[use]);
}

static bool keeps_clear_of_inputs(const FileView *view, uint32_t step, uint32_t result,
                                  const RegId *registers)
{
    const Instruction *instruction = step_instruction(view->liveness, step);
    const Operand *operands = view->function->operands.items;
    const Register *own = &view->function->target->registers[registers[result]];
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        if (!is_in_file(view, index) || operands[index].flags & OPERAND_DEF ||
            step_tie(view->liveness, step, result) == index)
            continue;
        const Register *other = &view->function->target->registers[registers[index]];
        if (lanes_meet(own->lanes, own->lane_count, other->lanes, other->lane_count))
            return false;
    }
    return true;
}

static bool serves_operands(const Homes *homes, uint32_t step, RegId *registers)
{
    const FileView *view = homes->view;
    const Operand *operands = view->function->operands.items;
    const Instruction *instruction = step_instruction(view->liveness, step);
    uint32_t first = instruction->first_operand;
    uint32_t end = first + instruction->operand_count;
    for (uint32_t o = first; o < end; o++)
        if (is_in_file(view, o) && (registers[o] = register_at_home(homes, step, o)) == NO_REG)
            return false;
    for (uint32_t o = first; o < end; o++)
        if (operands[o].flags & OPERAND_DEF && step_tie(view->liveness, step, o) != NONE &&
            is_in_file(view, o) &&
            !follows_tie(homes, step, step_tie(view->liveness, step, o), registers[o], registers))
            return false;
    for (uint32_t o = first; o < end; o++)
        if (operands[o].flags & OPERAND_EARLY_CLOBBER && is_in_file(view, o) &&
            !keeps_clear_of_inputs(view, step, o, registers))
            return false;
    return true;
}

void homes_find_defects(const Homes *homes, RegId *registers, bool *is_defective)
{
    const FileView *view = homes->view;
    const Liveness *liveness = view->liveness;
    for (uint32_t h = 0; h < homes->first_of_value[liveness->value_count]; h++) {
        is_defective[homes->all[h].from / 2] |= !can_start(homes, &homes->all[h]);
        find_clobbers(homes, &homes->all[h], is_defective);
    }
    for (uint32_t n = 0; n < view->work->values.count; n++) {
        ValueId v = view->work->values.items[n];
        is_defective[liveness->values[v].step] |=
            !stays_until_a_gap(homes, v) &&
            (liveness->values[v].operand != NONE ||
             !merge_can_start_in_memory(&view->gaps, v, homes->arena));
    }
    for (uint32_t step = 0; step < liveness->step_count; step++)
        if (liveness->steps[step].instruction != NONE)
            is_defective[step] |= !serves_operands(homes, step, registers);
}
