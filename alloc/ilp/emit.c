#include "alloc/ilp/weave.h"

#include "alloc/realize/parallel_moves.h"
#include "support/sort.h"

typedef struct {
    const Weave *weave;
    const Scope *scope;
    const Liveness *liveness;
    const Function *function;
    const LaneId *bases;
    Arena *arena;
    Allocation *allocation;
    uint32_t *slot_of;   /* by root part */
    uint8_t *slot_width; /* by root part: every access has that of its widest value */
    Occupancy occupancy[MAX_FILES][2];
    MoveOrderer orderer;
    VEC(Transfer) transfers;
} Emitter;

static const Occupancy *occupancy_of(void *context, FileId id, bool only_primed)
{
    Emitter *emitter = context;
    const Fabric *fabric = &emitter->weave->fabric;
    const RegisterFile *file = &emitter->function->target->files[id];
    Occupancy *occupancy = &emitter->occupancy[id][only_primed];
    if (occupancy->taken)
        return occupancy;
    Point end = emitter->weave->first_shadow;
    *occupancy = occupancy_empty(end, file->lane_count, emitter->arena);
    for (const Claim *claim = fabric->claims.items;
         claim != fabric->claims.items + fabric->claims.count; claim++) {
        const Part *part = &fabric->parts.items[claim->part];
        ValueId value = claim->owner / MAX_REGISTER_LANES;
        if (part->in_slot || part->file != id || claim->from >= first_tick(end) ||
            (only_primed &&
             (value >= emitter->liveness->value_count || !emitter->liveness->values[value].primed)))
            continue;
        occupancy_take(occupancy,
                       (uint32_t)(emitter->bases[claim->part] + claim->offset - file->first_lane),
                       1, claim->from / TICKS, (claim->to - 1) / TICKS + 1);
    }
    return occupancy;
}

static void keep_outside(Emitter *emitter, const Allocation *outside)
{
    const Function *function = emitter->function;
    Allocation *allocation = emitter->allocation;
    const bool *own = scope_own_places(emitter->scope, emitter->arena);
    memcpy(allocation->registers, outside->registers, function->operands.count * sizeof(RegId));
    memcpy(allocation->erased, outside->erased, function->instructions.count * sizeof(bool));
    allocation->slot_count = outside->slot_count;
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

static RegId register_of(const Emitter *emitter, const Run *run, uint32_t nth)
{
    const Berth *berth = &run->berths[nth];
    const Operand *operand =
        &emitter->function->operands.items[step_operands(emitter->liveness, run->step).first + nth];
    if (!berth->shape)
        return (RegId)operand->reg;
    const Target *target = emitter->function->target;
    return berth->shape->at_base[emitter->bases[berth->part] -
                                 target->files[target->classes[operand->cls].file].first_lane];
}

static void assign_operands(Emitter *emitter)
{
    const Weave *weave = emitter->weave;
    Allocation *allocation = emitter->allocation;
    const Run *run = weave->runs.items;
    for (uint32_t step = emitter->scope->first_step; step < emitter->scope->end_step; step++) {
        OperandRange range = step_operands(emitter->liveness, step);
        if (emitter->liveness->steps[step].instruction == NONE)
            continue;
        bool kept = guide_count(weave->guide, model_kept(weave->guide->model, step));
        allocation->erased[emitter->liveness->steps[step].instruction] = !kept;
        for (uint32_t index = range.first; index < range.end; index++)
            allocation->registers[index] =
                kept ? register_of(emitter, run, index - range.first) : NO_REG;
        run += kept;
    }
}

static void emit_repeat(Emitter *emitter, const Run *run)
{
    Allocation *allocation = emitter->allocation;
    OperandRange range = step_operands(emitter->liveness, run->step);
    Edit edit = {run->place,
                 EDIT_REMAT,
                 NO_REG,
                 NO_REG,
                 NONE,
                 emitter->liveness->steps[run->step].instruction,
                 allocation->remat_registers.count};
    for (uint32_t index = range.first; index < range.end; index++) {
        RegId reg = register_of(emitter, run, index - range.first);
        vec_push(emitter->arena, &allocation->remat_registers, reg);
        if (emitter->function->operands.items[index].flags & OPERAND_DEF)
            edit.to = reg;
    }
    vec_push(emitter->arena, &allocation->edits, edit);
}

static const Value *value_of(const Emitter *emitter, const Arrival *arrival)
{
    const Routes *routes = emitter->weave->routes;
    return &emitter->liveness
                ->values[routes->stations.items[routes->links.items[arrival->link].from].value];
}

/* Sets the transfer's width if the spot is a slot. False for a slot of the outside that is shaped
 * otherwise than the value. */
static bool locate(Emitter *emitter, Spot spot, Transfer *transfer, Location *location)
{
    const Fabric *fabric = &emitter->weave->fabric;
    if (!fabric->parts.items[spot.part].in_slot) {
        *location = (Location){(uint32_t)(emitter->bases[spot.part] + spot.offset), AT_LANE};
        return true;
    }
    int32_t cell;
    uint32_t root = fabric_root(fabric, spot.part, &cell);
    if (root != SLOT_GROUND) {
        if (emitter->slot_of[root] == NONE)
            emitter->slot_of[root] = emitter->allocation->slot_count++;
        *location = (Location){emitter->slot_of[root], AT_SLOT};
        transfer->width = emitter->slot_width[root];
        return true;
    }
    *location = (Location){(uint32_t)cell / MAX_REGISTER_LANES, AT_SLOT};
    RegId shape = emitter->scope->outside->slot_shapes[location->index];
    if (shape == NO_REG)
        return false;
    transfer->width = emitter->function->target->registers[shape].width;
    return emitter->function->target->registers[shape].lane_count == transfer->lane_count;
}

static bool add_transfer(Emitter *emitter, const Arrival *arrival)
{
    const Value *value = value_of(emitter, arrival);
    Transfer transfer = {.first_register = NONE,
                         .lane_count = value->lane_count,
                         .width = value->width,
                         .primed = value->primed};
    bool in_slot = emitter->weave->fabric.parts.items[arrival->to.part].in_slot;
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

static void flush_transfers(Emitter *emitter, const Arrival *last)
{
    const Weave *weave = emitter->weave;
    MoveSite site = {weave->guide->places[last->link], value_of(emitter, last)->file,
                     last->tick / TICKS, weave->routes->links.items[last->link].frequency};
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
static uint64_t *order_edits(Emitter *emitter, uint32_t *count)
{
    const Weave *weave = emitter->weave;
    uint64_t *order =
        arena_array(emitter->arena, uint64_t, weave->arrivals.count + weave->runs.count);
    *count = 0;
    for (FileId file = 0; file < emitter->function->target->file_count; file++)
        for (uint32_t a = 0; a < weave->arrivals.count; a++)
            if (weave->arrivals.items[a].from.part != NONE &&
                value_of(emitter, &weave->arrivals.items[a])->file == file)
                order[(*count)++] = sort_entry(weave->arrivals.items[a].tick, a);
    for (uint32_t r = 0; r < weave->runs.count; r++)
        if (weave->runs.items[r].place != NONE)
            order[(*count)++] = sort_entry(weave->runs.items[r].read, weave->arrivals.count + r);
    sort_entries(order, *count, emitter->arena);
    return order;
}

static bool emit_edits(Emitter *emitter)
{
    const Weave *weave = emitter->weave;
    const Arrival *arrivals = weave->arrivals.items;
    uint32_t count;
    const uint64_t *order = order_edits(emitter, &count);
    for (uint32_t e = 0; e < count; e++) {
        uint32_t index = (uint32_t)order[e];
        if (index >= weave->arrivals.count) {
            emit_repeat(emitter, &weave->runs.items[index - weave->arrivals.count]);
            continue;
        }
        if (!add_transfer(emitter, &arrivals[index]))
            return false;
        uint32_t next = e + 1 < count ? (uint32_t)order[e + 1] : NONE;
        if (next >= weave->arrivals.count || arrivals[next].tick != arrivals[index].tick ||
            value_of(emitter, &arrivals[next])->file != value_of(emitter, &arrivals[index])->file)
            flush_transfers(emitter, &arrivals[index]);
    }
    return true;
}

static void survey_claims(Emitter *emitter)
{
    const Fabric *fabric = &emitter->weave->fabric;
    for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
        emitter->orderer.paid_for.words[word] = ~emitter->scope->costly.words[word];
    for (const Claim *claim = fabric->claims.items;
         claim != fabric->claims.items + fabric->claims.count; claim++) {
        if (!fabric->parts.items[claim->part].in_slot) {
            lane_set_add(&emitter->orderer.paid_for,
                         (uint32_t)(emitter->bases[claim->part] + claim->offset));
            continue;
        }
        int32_t offset;
        uint8_t *width = &emitter->slot_width[fabric_root(fabric, claim->part, &offset)];
        uint8_t own = emitter->liveness->values[claim->owner / MAX_REGISTER_LANES].width;
        *width = own > *width ? own : *width;
    }
}

bool weave_emit(const Weave *weave, const LaneId *bases, Allocation *allocation)
{
    const Scope *scope = weave->routes->scope;
    Arena *arena = weave->arena;
    *allocation = allocation_empty(scope->survey->function, arena);
    Emitter emitter = {
        .weave = weave,
        .scope = scope,
        .liveness = scope->survey->liveness,
        .function = scope->survey->function,
        .bases = bases,
        .arena = arena,
        .allocation = allocation,
        .slot_of = arena_nones(arena, uint32_t, weave->fabric.parts.count),
        .slot_width = arena_zeros(arena, uint8_t, weave->fabric.parts.count),
    };
    emitter.orderer = (MoveOrderer){.function = emitter.function,
                                    .allocation = allocation,
                                    .arena = arena,
                                    .scratch = arena,
                                    .occupancy = {occupancy_of, &emitter, NULL}};
    if (scope->outside)
        keep_outside(&emitter, scope->outside->allocation);
    survey_claims(&emitter);
    assign_operands(&emitter);
    if (!emit_edits(&emitter))
        return false;
    allocation_sort_edits(allocation, emitter.function, arena);
    return true;
}
