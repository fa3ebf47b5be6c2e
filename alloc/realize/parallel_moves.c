#include "alloc/realize/parallel_moves.h"

typedef struct {
    MoveOrderer *orderer;
    const MoveSite *site;
    const Target *target;
    const RegisterFile *file;
    const Transfer *transfers;
    uint32_t transfer_count;
} Round;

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
    const RegisterClass *cls = &function->target->classes[result->cls];
    if (!cls->shapes[0].consecutive)
        return NO_REG;
    return cls->shapes[0].at_base[lane - function->target->files[cls->file].first_lane];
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

static Edit *add_edit(const Round *round, EditKind kind, RegId to, RegId from, uint32_t slot)
{
    Edit *edit = vec_add(round->orderer->arena, &round->orderer->allocation->edits);
    *edit = (Edit){round->site->place, (uint8_t)kind, to, from, slot, NONE, NONE};
    return edit;
}

static RegId register_at(const Round *round, const Transfer *transfer, uint32_t lane)
{
    return target_register_at(round->target, (LaneId)lane, transfer->lane_count, transfer->width);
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

static void emit_into_lane(const Round *round, const Transfer *transfer, uint32_t lane)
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

static bool reads(const Transfer *transfer, uint32_t lane)
{
    return transfer->from.kind == AT_LANE && lane - transfer->from.index < transfer->lane_count;
}

static bool writes(const Transfer *transfer, uint32_t lane)
{
    return transfer->to.kind == AT_LANE && lane - transfer->to.index < transfer->lane_count;
}

static const Occupancy *occupancy_of(const Round *round, bool only_primed)
{
    const OccupancySource *source = &round->orderer->occupancy;
    return source->get(source->context, round->site->file, only_primed);
}

static bool taken_afterwards(const Round *round, uint32_t lane, bool only_primed)
{
    return occupancy_has(occupancy_of(round, only_primed), lane - round->file->first_lane,
                         round->site->after);
}

static bool holds_something(const Round *round, uint32_t lane)
{
    return round->orderer->pending_reads[lane] ||
           (!round->orderer->pending_writes[lane] && taken_afterwards(round, lane, false));
}

/* Sources and destinations of this round are primed only when it ends. */
static bool is_primed_now(const Round *round, uint32_t lane)
{
    if (round->orderer->pending_writes[lane] || !taken_afterwards(round, lane, true))
        return false;
    for (const Transfer *transfer = round->transfers;
         transfer < round->transfers + round->transfer_count; transfer++)
        if (reads(transfer, lane) || (writes(transfer, lane) && transfer->from.kind != AT_REMAT))
            return false;
    return true;
}

typedef enum {
    TEMPORARY_FREE,
    TEMPORARY_UNSAVED, /* free, but using it costs a save and a restore */
    TEMPORARY_BUSY,
    TEMPORARY_PRIMED,
    TEMPORARY_UNUSABLE,
} TemporaryKind;

enum {
    WRITTEN_BY_MOVE = 1,
    WRITTEN_BY_LOAD = 2
};

/* A lane that a move is waiting to write is no help against a cycle: it would join the cycle. */
static TemporaryKind rate_temporary(const Round *round, const Transfer *transfer, uint32_t base,
                                    uint8_t excluded_writes)
{
    const Function *function = round->orderer->function;
    if (base + transfer->lane_count > (uint32_t)round->file->first_lane + round->file->lane_count ||
        register_at(round, transfer, base) == NO_REG ||
        (transfer->from.kind == AT_REMAT &&
         remat_register_at(function, transfer->from.index, (LaneId)base) == NO_REG))
        return TEMPORARY_UNUSABLE;
    TemporaryKind worst = TEMPORARY_FREE;
    for (uint32_t lane = base; lane < base + transfer->lane_count; lane++) {
        TemporaryKind kind = TEMPORARY_FREE;
        if (lane_set_has(&function->reserved, lane) ||
            round->orderer->pending_writes[lane] & excluded_writes)
            return TEMPORARY_UNUSABLE;
        if (holds_something(round, lane))
            kind = is_primed_now(round, lane) ? TEMPORARY_PRIMED : TEMPORARY_BUSY;
        else if (lane_set_has(&function->callee_saved, lane) &&
                 !lane_set_has(&round->orderer->paid_for, lane))
            kind = TEMPORARY_UNSAVED;
        worst = kind > worst ? kind : worst;
    }
    return worst;
}

static TemporaryKind find_temporary(const Round *round, const Transfer *transfer,
                                    uint8_t excluded_writes, uint32_t *base)
{
    TemporaryKind best = TEMPORARY_UNUSABLE;
    for (uint32_t n = 0; n < round->file->lane_count && best != TEMPORARY_FREE; n++) {
        TemporaryKind kind =
            rate_temporary(round, transfer, round->file->order[n], excluded_writes);
        if (kind < best) {
            best = kind;
            *base = round->file->order[n];
        }
    }
    return best;
}

static void pay_for(const Round *round, uint32_t base, uint32_t lane_count)
{
    for (uint32_t lane = base; lane < base + lane_count; lane++)
        lane_set_add(&round->orderer->paid_for, lane);
}

static RegId widest_register_at(const Target *target, uint32_t lane)
{
    RegId widest = target_register_at(target, (LaneId)lane, 1, 1);
    for (RegId wider = widest; wider != NO_REG;
         wider = target_register_at(target, (LaneId)lane, 1, target->registers[wider].width + 1U))
        widest = wider;
    return widest;
}

/* A piece that nothing reads is never filled, so its lanes may still hold sources of this round. */
static bool is_wholly_primed_now(const Round *round, RegId id)
{
    const Register *reg = &round->target->registers[id];
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (!is_primed_now(round, reg->lanes[k]))
            return false;
    return true;
}

static void switch_priming(const Round *round, EditKind kind, uint32_t base, uint32_t lane_count)
{
    const OccupancySource *source = &round->orderer->occupancy;
    RegId previous = NO_REG;
    for (uint32_t lane = base; lane < base + lane_count; lane++) {
        RegId reg = is_primed_now(round, lane)
                        ? source->primed_register(source->context, (LaneId)lane, round->site->after)
                        : previous;
        if (reg != previous && is_wholly_primed_now(round, reg))
            add_edit(round, kind, reg, NO_REG, NONE);
        previous = reg;
    }
}

/* Into a slot from another or from a repeat: through a register, borrowed if none is free. */
static void emit_through_temporary(const Round *round, const Transfer *transfer)
{
    Allocation *allocation = round->orderer->allocation;
    uint32_t base = round->file->first_lane;
    bool primed = find_temporary(round, transfer, 0, &base) == TEMPORARY_PRIMED;
    pay_for(round, base, transfer->lane_count);
    primed &= round->orderer->occupancy.primed_register != NULL;
    if (primed)
        switch_priming(round, EDIT_UNPRIME, base, transfer->lane_count);
    uint32_t first_saved = allocation->edits.count;
    for (uint32_t lane = base; lane < base + transfer->lane_count; lane++)
        if (holds_something(round, lane))
            add_edit(round, EDIT_SPILL, NO_REG, widest_register_at(round->target, lane),
                     allocation->slot_count++);
    uint32_t end_saved = allocation->edits.count;
    RegId temporary = register_at(round, transfer, base);
    emit_into_lane(round, transfer, base);
    if (transfer->primed && transfer->from.kind == AT_REMAT)
        add_edit(round, EDIT_UNPRIME, allocation->edits.items[end_saved].to, NO_REG, NONE);
    add_edit(round, EDIT_SPILL, NO_REG, temporary, transfer->to.index);
    for (uint32_t e = first_saved; e < end_saved; e++)
        add_edit(round, EDIT_RELOAD, allocation->edits.items[e].from, NO_REG,
                 allocation->edits.items[e].slot);
    if (primed)
        switch_priming(round, EDIT_PRIME, base, transfer->lane_count);
}

static void emit(const Round *round, const Transfer *transfer)
{
    if (transfer->to.kind == AT_LANE)
        emit_into_lane(round, transfer, transfer->to.index);
    else if (transfer->from.kind == AT_LANE)
        add_edit(round, EDIT_SPILL, NO_REG, register_at(round, transfer, transfer->from.index),
                 transfer->to.index);
    else
        emit_through_temporary(round, transfer);
}

static void count_pending(const Round *round, const Transfer *transfer, int change)
{
    MoveOrderer *orderer = round->orderer;
    uint8_t write = transfer->from.kind == AT_LANE ? WRITTEN_BY_MOVE : WRITTEN_BY_LOAD;
    for (uint32_t lane = 0; lane < transfer->lane_count; lane++) {
        if (transfer->from.kind == AT_LANE)
            orderer->pending_reads[transfer->from.index + lane] += (uint16_t)change;
        if (transfer->to.kind == AT_LANE)
            orderer->pending_writes[transfer->to.index + lane] = change > 0 ? write : 0;
    }
}

static bool is_ready(const Round *round, const Transfer *transfer)
{
    const MoveOrderer *orderer = round->orderer;
    if (transfer->to.kind == AT_SLOT) {
        for (uint32_t t = 0; t < orderer->pending.count; t++) {
            const Location *from = &orderer->pending.items[t].from;
            if (from->kind == AT_SLOT && from->index == transfer->to.index)
                return false;
        }
        return true;
    }
    for (uint32_t lane = transfer->to.index; lane < transfer->to.index + transfer->lane_count;
         lane++)
        if (orderer->pending_reads[lane] > reads(transfer, lane))
            return false;
    return true;
}

static bool is_load(const Transfer *transfer)
{
    return transfer->to.kind == AT_LANE && transfer->from.kind != AT_LANE;
}

/* Loads wait until they are asked for, because their destinations make good temporaries. */
static bool emit_ready(const Round *round, bool loads)
{
    MoveOrderer *orderer = round->orderer;
    Transfer *pending = orderer->pending.items;
    uint32_t kept = 0;
    uint32_t count = orderer->pending.count;
    for (uint32_t t = 0; t < count; t++) {
        Transfer transfer = pending[t];
        if (is_load(&transfer) != loads || !is_ready(round, &transfer)) {
            pending[kept++] = transfer;
            continue;
        }
        emit(round, &transfer);
        count_pending(round, &transfer, -1);
        if (transfer.to.kind == AT_LANE && transfer.from.kind == AT_LANE)
            vec_push(orderer->scratch, &orderer->done, transfer);
    }
    orderer->pending.count = kept;
    return kept < count;
}

static void redirect(const Round *round, Transfer *transfer, Location from)
{
    count_pending(round, transfer, -1);
    transfer->from = from;
    count_pending(round, transfer, 1);
}

static bool writes_a_slot(const MoveOrderer *orderer)
{
    for (uint32_t t = 0; t < orderer->pending.count; t++)
        if (orderer->pending.items[t].to.kind == AT_SLOT)
            return true;
    return false;
}

/* Loads can wait to the end, unless a store has to wait for one of them. */
static uint8_t urgent_writes(const MoveOrderer *orderer)
{
    return writes_a_slot(orderer) ? WRITTEN_BY_MOVE | WRITTEN_BY_LOAD : WRITTEN_BY_MOVE;
}

static bool blocks_another(const Round *round, const Transfer *transfer, uint8_t urgent)
{
    for (uint32_t lane = transfer->from.index; reads(transfer, lane); lane++)
        if (round->orderer->pending_writes[lane] & urgent && !writes(transfer, lane))
            return true;
    return false;
}

static bool read_an_existing_copy(const Round *round, uint8_t urgent)
{
    MoveOrderer *orderer = round->orderer;
    for (uint32_t t = 0; t < orderer->pending.count; t++) {
        Transfer *transfer = &orderer->pending.items[t];
        for (uint32_t d = 0; blocks_another(round, transfer, urgent) && d < orderer->done.count;
             d++) {
            const Transfer *copy = &orderer->done.items[d];
            if (copy->from.index == transfer->from.index && copy->width == transfer->width &&
                copy->lane_count == transfer->lane_count) {
                redirect(round, transfer, copy->to);
                return true;
            }
        }
    }
    return false;
}

/* Replaces a pending move by one for each lane, which need smaller temporaries. */
static void split_into_lanes(const Round *round, uint32_t index)
{
    MoveOrderer *orderer = round->orderer;
    Transfer lane = orderer->pending.items[index];
    uint32_t count = lane.lane_count;
    lane.lane_count = 1;
    orderer->pending.items[index] = lane;
    while (--count) {
        lane.from.index++;
        lane.to.index++;
        vec_push(orderer->scratch, &orderer->pending, lane);
    }
}

static bool is_overwritten(const MoveOrderer *orderer, uint32_t slot)
{
    for (uint32_t t = 0; t < orderer->pending.count; t++)
        if (orderer->pending.items[t].to.kind == AT_SLOT &&
            orderer->pending.items[t].to.index == slot)
            return true;
    return false;
}

static uint32_t narrowest_blocker(const Round *round, uint8_t urgent)
{
    const MoveOrderer *orderer = round->orderer;
    uint32_t best = NONE;
    for (uint32_t t = 0; t < orderer->pending.count; t++) {
        const Transfer *transfer = &orderer->pending.items[t];
        if (blocks_another(round, transfer, urgent) &&
            (best == NONE || transfer->lane_count < orderer->pending.items[best].lane_count))
            best = t;
    }
    /* Otherwise the cycle is among slots. */
    for (uint32_t t = 0; best == NONE && t < orderer->pending.count; t++)
        if (orderer->pending.items[t].from.kind == AT_SLOT &&
            is_overwritten(orderer, orderer->pending.items[t].from.index))
            best = t;
    return best;
}

static void break_cycle(const Round *round, uint8_t urgent)
{
    MoveOrderer *orderer = round->orderer;
    uint32_t index = narrowest_blocker(round, urgent);
    Transfer *victim = &orderer->pending.items[index];
    Transfer rescue = *victim;
    uint32_t base = 0;
    TemporaryKind kind = victim->from.kind == AT_LANE ? find_temporary(round, victim, urgent, &base)
                                                      : TEMPORARY_UNUSABLE;
    if (kind == TEMPORARY_FREE || (kind == TEMPORARY_UNSAVED && round->site->frequency >= 1)) {
        pay_for(round, base, victim->lane_count);
        rescue.to = (Location){base, AT_LANE};
    } else if (victim->lane_count > 1 && victim->from.kind == AT_LANE &&
               victim->to.kind == AT_LANE) {
        split_into_lanes(round, index);
        return;
    } else {
        rescue.to = (Location){orderer->allocation->slot_count++, AT_SLOT};
    }
    emit(round, &rescue);
    victim->source_width = 0;
    redirect(round, victim, rescue.to);
}

static void unprime_sources(const Round *round, const Transfer *transfers, uint32_t count)
{
    MoveOrderer *orderer = round->orderer;
    orderer->unprimed.count = 0;
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++) {
        if (!transfer->primed || transfer->from.kind != AT_LANE)
            continue;
        RegId reg = register_at(round, transfer, transfer->from.index);
        uint32_t seen = 0;
        while (seen < orderer->unprimed.count && orderer->unprimed.items[seen] != reg)
            seen++;
        if (seen == orderer->unprimed.count) {
            add_edit(round, EDIT_UNPRIME, reg, NO_REG, NONE);
            vec_push(orderer->scratch, &orderer->unprimed, reg);
        }
    }
    /* Only the sources that stay as they are need priming again. */
    uint32_t kept = 0;
    for (uint32_t u = 0; u < orderer->unprimed.count; u++) {
        const Register *source = &round->target->registers[orderer->unprimed.items[u]];
        bool stays = taken_afterwards(round, source->lanes[0], true);
        for (uint32_t k = 0; k < source->lane_count; k++)
            stays &= !orderer->pending_writes[source->lanes[k]];
        if (stays)
            orderer->unprimed.items[kept++] = orderer->unprimed.items[u];
    }
    orderer->unprimed.count = kept;
}

static void prime_results(const Round *round, const Transfer *transfers, uint32_t count)
{
    for (uint32_t u = 0; u < round->orderer->unprimed.count; u++)
        add_edit(round, EDIT_PRIME, round->orderer->unprimed.items[u], NO_REG, NONE);
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++)
        if (transfer->primed && transfer->to.kind == AT_LANE && transfer->from.kind != AT_REMAT)
            add_edit(round, EDIT_PRIME, register_at(round, transfer, transfer->to.index), NO_REG,
                     NONE);
}

static bool is_plain_move(const Transfer *transfer)
{
    return transfer->to.kind == AT_LANE && transfer->from.kind == AT_LANE && !transfer->primed;
}

/* Joins the moves of all lanes of a native register, where they go straight across. */
static void fuse_native(const Round *round, uint32_t index)
{
    MoveOrderer *orderer = round->orderer;
    Transfer *pending = orderer->pending.items;
    Transfer whole = pending[index];
    whole.lane_count = round->file->lanes_per_native;
    if (!is_plain_move(&whole) || (whole.to.index - round->file->first_lane) % whole.lane_count ||
        register_at(round, &whole, whole.to.index) == NO_REG ||
        register_at(round, &whole, whole.from.index) == NO_REG)
        return;
    uint32_t parts[MAX_REGISTER_LANES];
    uint32_t part_count = 0;
    for (uint32_t t = 0; t < orderer->pending.count; t++) {
        uint32_t distance = pending[t].to.index - whole.to.index;
        if (is_plain_move(&pending[t]) && pending[t].lane_count == 1 &&
            distance < whole.lane_count && pending[t].from.index == whole.from.index + distance &&
            pending[t].width == whole.width)
            parts[part_count++] = t;
    }
    if (part_count < whole.lane_count)
        return;
    while (part_count--)
        pending[parts[part_count]].lane_count = 0;
    pending[index] = whole;
}

static void gather(const Round *round, const Transfer *transfers, uint32_t count)
{
    MoveOrderer *orderer = round->orderer;
    orderer->pending.count = orderer->done.count = 0;
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++)
        if (transfer->to.kind != transfer->from.kind || transfer->to.index != transfer->from.index)
            vec_push(orderer->scratch, &orderer->pending, *transfer);
    for (uint32_t t = 0; t < orderer->pending.count; t++) {
        const Transfer *move = &orderer->pending.items[t];
        if (move->lane_count > 1 && is_plain_move(move) &&
            (register_at(round, move, move->to.index) == NO_REG ||
             register_at(round, move, move->from.index) == NO_REG))
            split_into_lanes(round, t);
    }
    for (uint32_t t = 0; round->file->lanes_per_native > 1 && t < orderer->pending.count; t++)
        if (orderer->pending.items[t].lane_count == 1)
            fuse_native(round, t);
    uint32_t kept = 0;
    for (uint32_t t = 0; t < orderer->pending.count; t++) {
        count_pending(round, &orderer->pending.items[t], 1);
        if (orderer->pending.items[t].lane_count)
            orderer->pending.items[kept++] = orderer->pending.items[t];
    }
    orderer->pending.count = kept;
}

void parallel_moves_order(MoveOrderer *orderer, const MoveSite *site, const Transfer *transfers,
                          uint32_t count)
{
    const Target *target = orderer->function->target;
    Round round = {orderer, site, target, &target->files[site->file], transfers, count};
    if (!orderer->pending_reads) {
        orderer->pending_reads = arena_zeros(orderer->scratch, uint16_t, target->lane_count);
        orderer->pending_writes = arena_zeros(orderer->scratch, uint8_t, target->lane_count);
    }
    gather(&round, transfers, count);
    unprime_sources(&round, transfers, count);
    while (orderer->pending.count) {
        if (emit_ready(&round, false))
            continue;
        uint8_t urgent = urgent_writes(orderer);
        bool loads_next = urgent & WRITTEN_BY_LOAD || narrowest_blocker(&round, urgent) == NONE;
        if (!(loads_next && emit_ready(&round, true)) && !read_an_existing_copy(&round, urgent))
            break_cycle(&round, urgent);
    }
    prime_results(&round, transfers, count);
}
