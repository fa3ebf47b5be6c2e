#include "alloc/ilp/round/round.h"

#include "alloc/realize/parallel_moves.h"
#include "support/sort.h"

typedef struct {
    const Rounding *rounding;
    const Scope *scope;
    const Liveness *liveness;
    const Function *function;
    const LaneId *bases;
    Arena *arena;
    Allocation *allocation;
    uint32_t *slot_of;   /* by root range */
    uint8_t *slot_width; /* by root range: every access has that of its widest value */
    Occupancy occupancy[MAX_FILES][2];
    MoveOrderer orderer;
    VEC(Transfer) transfers;
} EditEmitter;

static const Occupancy *occupancy_of(void *context, FileId id, bool only_primed)
{
    EditEmitter *emitter = context;
    const RangeGraph *graph = &emitter->rounding->graph;
    const RegisterFile *file = &emitter->function->target->files[id];
    Occupancy *occupancy = &emitter->occupancy[id][only_primed];
    if (occupancy->taken)
        return occupancy;
    Point end = emitter->rounding->first_shadow;
    *occupancy = occupancy_empty(end, file->lane_count, emitter->arena);
    for (const RangeSegment *segment = graph->segments.items;
         segment != graph->segments.items + graph->segments.count; segment++) {
        const CopyRange *range = &graph->ranges.items[segment->range];
        ValueId value = segment->owner / MAX_REGISTER_LANES;
        if (range->in_slot || range->file != id || segment->from >= first_tick(end) ||
            (only_primed &&
             (value >= emitter->liveness->value_count || !emitter->liveness->values[value].primed)))
            continue;
        occupancy_take(
            occupancy,
            (uint32_t)(emitter->bases[segment->range] + segment->offset - file->first_lane), 1,
            segment->from / TICKS, (segment->to - 1) / TICKS + 1);
    }
    return occupancy;
}

static void keep_outside(EditEmitter *emitter, const Allocation *outside)
{
    const Function *function = emitter->function;
    Allocation *allocation = emitter->allocation;
    const bool *own = scope_own_places(emitter->scope, emitter->arena);
    memcpy(allocation->registers, outside->registers, function->operands.count * sizeof(RegId));
    memcpy(allocation->erased, outside->erased, function->instructions.count * sizeof(bool));
    allocation->slot_count = outside->slot_count;
    for (uint32_t index = 0; outside->forms && index < function->instructions.count; index++)
        allocation_take_form(allocation, function, index, outside->forms[index], emitter->arena);
    for (uint32_t index = 0; outside->slots && index < function->operands.count; index++)
        if (outside->slots[index] != NONE)
            allocation_put_in_slot(allocation, function, index, outside->slots[index],
                                   emitter->arena);
    for (uint32_t e = 0; e < outside->edits.count; e++) {
        Edit edit = outside->edits.items[e];
        if (own[edit.place])
            continue;
        if (edit.kind == EDIT_REMAT) {
            const RegId *registers = outside->remat_registers.items + edit.first_register;
            edit.first_register = allocation->remat_registers.count;
            for (uint32_t o = 0; o < function->instructions.items[edit.instruction].operand_count;
                 o++)
                vec_push(emitter->arena, &allocation->remat_registers, registers[o]);
        }
        vec_push(emitter->arena, &allocation->edits, edit);
    }
}

static RegId register_of(const EditEmitter *emitter, const Execution *execution, uint32_t nth)
{
    const OperandShape *placed = &execution->operands[nth];
    const Operand *operand =
        &emitter->function->operands
             .items[step_operands(emitter->liveness, execution->step).first + nth];
    if (!placed->shape)
        return (RegId)operand->reg;
    const Target *target = emitter->function->target;
    return placed->shape->at_base[emitter->bases[placed->range] -
                                  target->files[target->classes[operand->cls].file].first_lane];
}

static uint32_t slot_at(EditEmitter *emitter, uint32_t range)
{
    int32_t cell;
    uint32_t root = ranges_root(&emitter->rounding->graph, range, &cell);
    if (root == FIXED_SLOTS)
        return (uint32_t)cell / MAX_REGISTER_LANES;
    if (emitter->slot_of[root] == NONE)
        emitter->slot_of[root] = emitter->allocation->slot_count++;
    return emitter->slot_of[root];
}

static void assign_operands(EditEmitter *emitter)
{
    const Rounding *rounding = emitter->rounding;
    Allocation *allocation = emitter->allocation;
    const Execution *execution = rounding->executions.items;
    for (uint32_t step = emitter->scope->first_step; step < emitter->scope->end_step; step++) {
        OperandRange own = step_operands(emitter->liveness, step);
        uint32_t instruction = emitter->liveness->steps[step].instruction;
        if (instruction == NONE)
            continue;
        bool kept = plan_count(rounding->plan, model_kept(rounding->plan->model, step));
        allocation->erased[instruction] = !kept;
        allocation_take_form(allocation, emitter->function, instruction,
                             rounding->plan->forms[instruction], emitter->arena);
        for (uint32_t index = own.first; index < own.end; index++) {
            if (allocation->slots)
                allocation->slots[index] = NONE;
            if (rounding->plan->in_memory[index])
                allocation_put_in_slot(
                    allocation, emitter->function, index,
                    slot_at(emitter, execution->operands[index - own.first].range), emitter->arena);
            else
                allocation->registers[index] =
                    kept ? register_of(emitter, execution, index - own.first) : NO_REG;
        }
        execution += kept;
    }
}

static void emit_repeat(EditEmitter *emitter, const Execution *execution)
{
    Allocation *allocation = emitter->allocation;
    OperandRange own = step_operands(emitter->liveness, execution->step);
    Edit edit = {execution->place,
                 EDIT_REMAT,
                 NO_REG,
                 NO_REG,
                 NONE,
                 emitter->liveness->steps[execution->step].instruction,
                 allocation->remat_registers.count};
    for (uint32_t index = own.first; index < own.end; index++) {
        RegId reg = register_of(emitter, execution, index - own.first);
        vec_push(emitter->arena, &allocation->remat_registers, reg);
        if (emitter->function->operands.items[index].flags & OPERAND_DEF)
            edit.to = reg;
    }
    vec_push(emitter->arena, &allocation->edits, edit);
}

static const Value *value_of(const EditEmitter *emitter, const CopyArrival *arrival)
{
    const Network *network = emitter->rounding->network;
    return &emitter->liveness->values[arc_value(network, arrival->arc)];
}

/* Sets the transfer's width if `at` is a slot. False for a slot of the outside that is shaped
 * otherwise than the value. */
static bool locate(EditEmitter *emitter, RangeLane at, Transfer *transfer, Location *location)
{
    const RangeGraph *graph = &emitter->rounding->graph;
    if (!graph->ranges.items[at.range].in_slot) {
        *location = (Location){(uint32_t)(emitter->bases[at.range] + at.offset), AT_LANE};
        return true;
    }
    int32_t cell;
    uint32_t root = ranges_root(graph, at.range, &cell);
    *location = (Location){slot_at(emitter, at.range), AT_SLOT};
    if (root != FIXED_SLOTS) {
        transfer->width = emitter->slot_width[root];
        return true;
    }
    RegId shape = emitter->scope->outside->slot_shapes[location->index];
    if (shape == NO_REG)
        return false;
    transfer->width = emitter->function->target->registers[shape].width;
    return emitter->function->target->registers[shape].lane_count == transfer->lane_count;
}

static bool add_transfer(EditEmitter *emitter, const CopyArrival *arrival)
{
    const Value *value = value_of(emitter, arrival);
    Transfer transfer = {.first_register = NONE,
                         .lane_count = value->lane_count,
                         .width = value->width,
                         .primed = value->primed};
    bool in_slot = emitter->rounding->graph.ranges.items[arrival->to.range].in_slot;
    if (arrival->passes && in_slot)
        return true;
    if (!locate(emitter, arrival->from, &transfer, &transfer.from) ||
        !locate(emitter, arrival->to, &transfer, &transfer.to))
        return false;
    /* Two copies of a value may have met in one lane. If one was there already, neither moves. */
    bool stays = transfer.from.kind == transfer.to.kind && transfer.from.index == transfer.to.index;
    for (Transfer *other = emitter->transfers.items;
         other != emitter->transfers.items + emitter->transfers.count; other++) {
        if (other->to.kind != transfer.to.kind || other->to.index != transfer.to.index)
            continue;
        if (stays)
            *other = transfer;
        return true;
    }
    vec_push(emitter->arena, &emitter->transfers, transfer);
    return true;
}

static void flush_transfers(EditEmitter *emitter, const CopyArrival *last)
{
    const Rounding *rounding = emitter->rounding;
    MoveSite site = {rounding->plan->places[last->arc], value_of(emitter, last)->file,
                     last->tick / TICKS, rounding->network->arcs.items[last->arc].frequency};
    uint32_t kept = 0;
    for (uint32_t t = 0; t < emitter->transfers.count; t++) {
        Transfer transfer = emitter->transfers.items[t];
        if (transfer.from.kind != transfer.to.kind || transfer.from.index != transfer.to.index)
            emitter->transfers.items[kept++] = transfer;
    }
    if (kept)
        parallel_moves_order(&emitter->orderer, &site, emitter->transfers.items, kept);
    emitter->transfers.count = 0;
}

/* Arrivals and then repeats, in one numbering, by tick and file. */
static uint64_t *order_edits(EditEmitter *emitter, uint32_t *count)
{
    const Rounding *rounding = emitter->rounding;
    uint64_t *order = arena_array(emitter->arena, uint64_t,
                                  rounding->arrivals.count + rounding->executions.count);
    *count = 0;
    for (FileId file = 0; file < emitter->function->target->file_count; file++)
        for (uint32_t a = 0; a < rounding->arrivals.count; a++)
            if (rounding->arrivals.items[a].from.range != NONE &&
                value_of(emitter, &rounding->arrivals.items[a])->file == file)
                order[(*count)++] = sort_entry(rounding->arrivals.items[a].tick, a);
    for (uint32_t r = 0; r < rounding->executions.count; r++)
        if (rounding->executions.items[r].place != NONE)
            order[(*count)++] =
                sort_entry(rounding->executions.items[r].read, rounding->arrivals.count + r);
    sort_entries(order, *count, emitter->arena);
    return order;
}

static bool emit_edits(EditEmitter *emitter)
{
    const Rounding *rounding = emitter->rounding;
    const CopyArrival *arrivals = rounding->arrivals.items;
    uint32_t count;
    const uint64_t *order = order_edits(emitter, &count);
    for (uint32_t e = 0; e < count; e++) {
        uint32_t index = (uint32_t)order[e];
        if (index >= rounding->arrivals.count) {
            emit_repeat(emitter, &rounding->executions.items[index - rounding->arrivals.count]);
            continue;
        }
        if (!add_transfer(emitter, &arrivals[index]))
            return false;
        uint32_t next = e + 1 < count ? (uint32_t)order[e + 1] : NONE;
        if (next >= rounding->arrivals.count || arrivals[next].tick != arrivals[index].tick ||
            value_of(emitter, &arrivals[next])->file != value_of(emitter, &arrivals[index])->file)
            flush_transfers(emitter, &arrivals[index]);
    }
    return true;
}

static void widen_slot(EditEmitter *emitter, uint32_t range, uint8_t width)
{
    int32_t offset;
    uint8_t *own = &emitter->slot_width[ranges_root(&emitter->rounding->graph, range, &offset)];
    *own = width > *own ? width : *own;
}

static void note_segments(EditEmitter *emitter)
{
    const RangeGraph *graph = &emitter->rounding->graph;
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
        emitter->orderer.paid_for.words[word] = ~emitter->scope->costly.words[word];
    for (const RangeSegment *segment = graph->segments.items;
         segment != graph->segments.items + graph->segments.count; segment++) {
        if (!graph->ranges.items[segment->range].in_slot) {
            lane_set_add(&emitter->orderer.paid_for,
                         (uint32_t)(emitter->bases[segment->range] + segment->offset));
            continue;
        }
        widen_slot(emitter, segment->range,
                   emitter->liveness->values[segment->owner / MAX_REGISTER_LANES].width);
    }
    const Rounding *rounding = emitter->rounding;
    for (const Execution *execution = rounding->executions.items;
         execution != rounding->executions.items + rounding->executions.count; execution++) {
        OperandRange own = step_operands(emitter->liveness, execution->step);
        for (uint32_t index = own.first; index < own.end; index++)
            if (execution_has_in_memory(rounding, execution, index))
                widen_slot(emitter, execution->operands[index - own.first].range,
                           operand_width(emitter->function->target,
                                         &emitter->function->operands.items[index]));
    }
}

bool rounding_emit(const Rounding *rounding, const LaneId *bases, Allocation *allocation)
{
    const Scope *scope = rounding->network->scope;
    Arena *arena = rounding->arena;
    *allocation = allocation_empty(scope->instance->function, arena);
    EditEmitter emitter = {
        .rounding = rounding,
        .scope = scope,
        .liveness = scope->instance->liveness,
        .function = scope->instance->choices.written,
        .bases = bases,
        .arena = arena,
        .allocation = allocation,
        .slot_of = arena_nones(arena, uint32_t, rounding->graph.ranges.count),
        .slot_width = arena_zeros(arena, uint8_t, rounding->graph.ranges.count),
    };
    emitter.orderer = (MoveOrderer){.function = emitter.function,
                                    .allocation = allocation,
                                    .arena = arena,
                                    .scratch = arena,
                                    .occupancy = {occupancy_of, &emitter, NULL}};
    if (scope->outside)
        keep_outside(&emitter, scope->outside->allocation);
    note_segments(&emitter);
    assign_operands(&emitter);
    if (!emit_edits(&emitter))
        return false;
    allocation_sort_edits(allocation, emitter.function, arena);
    return true;
}
