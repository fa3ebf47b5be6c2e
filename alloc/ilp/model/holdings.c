/* Walks each block backward from the uses, through the edits, until nothing new is wanted. */
#include "alloc/ilp/model/holdings.h"

typedef struct {
    const Liveness *liveness;
    const Function *function;
    const Allocation *allocation;
    Arena *arena;
    Lists place_edits;
    Holds *at_end; /* by block */
    bool *stale;   /* by block: more is wanted at its end since it was walked */
    Holds wanted, passing, on_edge;
    Holds *record; /* NULL until the last walk */
} HoldTracer;

static bool want(Arena *arena, Holds *wanted, Hold hold)
{
    for (const Hold *other = wanted->items; other != wanted->items + wanted->count; other++)
        if (other->cell == hold.cell && other->in_slot == hold.in_slot &&
            other->value == hold.value)
            return false;
    vec_push(arena, wanted, hold);
    return true;
}

static Hold satisfy(HoldTracer *tracer, Holds *wanted, uint32_t index, Point from)
{
    Hold hold = wanted->items[index];
    wanted->items[index] = wanted->items[--wanted->count];
    hold.from = from;
    if (tracer->record && wanted == &tracer->wanted && from < hold.to)
        vec_push(tracer->arena, tracer->record, hold);
    return hold;
}

static void want_inputs(HoldTracer *tracer, Holds *wanted, uint32_t step, const RegId *registers,
                        Point until)
{
    const Liveness *liveness = tracer->liveness;
    uint32_t first = step_operands(liveness, step).first;
    uint8_t lane = 0;
    for_each_input (input, liveness, step) {
        const Operand *operand = &tracer->function->operands.items[input.operand];
        RegId reg = operand->flags & OPERAND_PHYSICAL ? (RegId)operand->reg
                                                      : registers[input.operand - first];
        uint32_t cell =
            reg == NO_REG
                ? slot_cell(allocation_slot(tracer->allocation, input.operand), input.lane)
                : tracer->function->target->registers[reg].lanes[input.lane];
        want(tracer->arena, wanted, (Hold){input.value, 0, until, cell, lane, reg == NO_REG});
        lane = (uint8_t)((lane + 1) % value_lanes(liveness, input.value));
    }
}

/* The lane of the edit that writes the hold's cell, or NONE. */
static uint32_t lane_written(const Target *target, const Edit *edit, const Hold *hold)
{
    if (edit->kind == EDIT_SPILL)
        return hold->in_slot && hold->cell / MAX_REGISTER_LANES == edit->slot
                   ? hold->cell % MAX_REGISTER_LANES
                   : NONE;
    for (uint32_t k = 0; k < target->registers[edit->to].lane_count && !hold->in_slot; k++)
        if (target->registers[edit->to].lanes[k] == hold->cell)
            return k;
    return NONE;
}

static void undo_edit(HoldTracer *tracer, Holds *wanted, const Edit *edit, Point gap)
{
    const Target *target = tracer->function->target;
    tracer->passing.count = 0;
    for (uint32_t h = wanted->count; h-- > 0;) {
        uint32_t k = lane_written(target, edit, &wanted->items[h]);
        if (k == NONE)
            continue;
        Hold hold = satisfy(tracer, wanted, h, gap);
        hold.to = gap;
        hold.in_slot = edit->kind == EDIT_RELOAD;
        if (edit->kind != EDIT_REMAT)
            hold.cell =
                hold.in_slot ? slot_cell(edit->slot, k) : target->registers[edit->from].lanes[k];
        vec_push(tracer->arena, &tracer->passing, hold);
    }
    for (const Hold *hold = tracer->passing.items;
         hold != tracer->passing.items + tracer->passing.count; hold++) {
        uint32_t step = tracer->liveness->values[hold->value].step;
        if (edit->kind != EDIT_REMAT)
            want(tracer->arena, wanted, *hold);
        else if (tracer->liveness->steps[step].instruction == edit->instruction)
            want_inputs(tracer, wanted, step,
                        tracer->allocation->remat_registers.items + edit->first_register, gap);
    }
}

static void undo_place(HoldTracer *tracer, Holds *wanted, Place place, Point gap)
{
    const Lists *lists = &tracer->place_edits;
    for (uint32_t e = lists->first[place + 1]; e-- > lists->first[place];) {
        const Edit *edit = &tracer->allocation->edits.items[lists->items[e]];
        if (edit->kind != EDIT_PRIME && edit->kind != EDIT_UNPRIME)
            undo_edit(tracer, wanted, edit, gap);
    }
}

static void undo_step(HoldTracer *tracer, uint32_t step)
{
    const Liveness *liveness = tracer->liveness;
    uint32_t index = liveness->steps[step].instruction;
    for (uint32_t h = tracer->wanted.count; h-- > 0;)
        if (liveness->values[tracer->wanted.items[h].value].step == step)
            satisfy(tracer, &tracer->wanted, h, write_point(step));
    if (!tracer->allocation->erased[index])
        want_inputs(tracer, &tracer->wanted, step,
                    tracer->allocation->registers + step_operands(liveness, step).first,
                    write_point(step));
}

static void pass_to_predecessor(HoldTracer *tracer, uint32_t block, uint32_t nth)
{
    const Liveness *liveness = tracer->liveness;
    uint32_t edge = block_incoming(tracer->function, &tracer->function->blocks.items[block], nth);
    uint32_t from = tracer->function->edges.items[edge].from;
    tracer->on_edge.count = 0;
    for (uint32_t h = 0; h < tracer->wanted.count; h++) {
        Hold hold = tracer->wanted.items[h];
        const Value *value = &liveness->values[hold.value];
        if (value->step == liveness->entry_step[block])
            hold.value = liveness->arguments[value->first_argument + nth];
        if (hold.value != NONE)
            want(tracer->arena, &tracer->on_edge, hold);
    }
    undo_place(tracer, &tracer->on_edge, place_on_edge(tracer->function, edge), 0);
    for (uint32_t h = 0; h < tracer->on_edge.count; h++) {
        tracer->on_edge.items[h].to = block_end(liveness, from);
        tracer->stale[from] |= want(tracer->arena, &tracer->at_end[from], tracer->on_edge.items[h]);
    }
}

static void walk_block(HoldTracer *tracer, uint32_t index)
{
    const Liveness *liveness = tracer->liveness;
    const Block *block = &tracer->function->blocks.items[index];
    tracer->stale[index] = false;
    for (uint32_t h = 0; h < tracer->at_end[index].count; h++)
        vec_push(tracer->arena, &tracer->wanted, tracer->at_end[index].items[h]);
    uint32_t step = liveness->entry_step[index + 1] - 1;
    undo_place(tracer, &tracer->wanted, place_at_end(tracer->function, index), read_point(step));
    for (uint32_t i = block->first_instruction + block->instruction_count;
         i-- > block->first_instruction;) {
        if (liveness->steps[step - 1].instruction == i)
            undo_step(tracer, --step);
        undo_place(tracer, &tracer->wanted, i, read_point(step));
    }
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++)
        pass_to_predecessor(tracer, index, nth);
    while (tracer->wanted.count)
        satisfy(tracer, &tracer->wanted, 0, block_start(liveness, index));
}

static void index_holds(Holdings *holdings, const Liveness *liveness, Arena *arena)
{
    IndexVec values = {0};
    IndexVec blocks = {0};
    for (uint32_t h = 0; h < holdings->holds.count; h++) {
        vec_push(arena, &values, holdings->holds.items[h].value);
        vec_push(arena, &blocks, block_of_point(liveness, holdings->holds.items[h].from));
    }
    holdings->of_value = lists_build(arena, liveness->value_count, values, NULL);
    holdings->of_block = lists_build(arena, liveness->function->blocks.count, blocks, NULL);
}

Holdings holdings_trace(const Liveness *liveness, const Allocation *allocation, Arena *arena)
{
    const Function *function = liveness->function;
    Holdings holdings = {.allocation = allocation,
                         .slot_shapes = arena_nones(arena, RegId, allocation->slot_count)};
    IndexVec places = {0};
    for (uint32_t e = 0; e < allocation->edits.count; e++) {
        const Edit *edit = &allocation->edits.items[e];
        vec_push(arena, &places, edit->place);
        if (edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD)
            holdings.slot_shapes[edit->slot] = edit->kind == EDIT_SPILL ? edit->from : edit->to;
    }
    HoldTracer tracer = {
        .liveness = liveness,
        .function = function,
        .allocation = allocation,
        .arena = arena,
        .place_edits = lists_build(arena, place_count(function), places, NULL),
        .at_end = arena_zeros(arena, Holds, function->blocks.count),
        .stale =
            memset(arena_array(arena, bool, function->blocks.count), true, function->blocks.count),
    };
    for (bool walked = true; walked;) {
        walked = false;
        for (uint32_t r = liveness->flow.reachable_count; r-- > 0;) {
            if (!tracer.stale[liveness->flow.order[r]])
                continue;
            walk_block(&tracer, liveness->flow.order[r]);
            walked = true;
        }
    }
    tracer.record = &holdings.holds;
    for (uint32_t r = 0; r < liveness->flow.reachable_count; r++)
        walk_block(&tracer, liveness->flow.order[r]);
    index_holds(&holdings, liveness, arena);
    return holdings;
}
