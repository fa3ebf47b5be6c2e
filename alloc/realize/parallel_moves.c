#include "alloc/realize/parallel_moves.h"

#include "alloc/realize/round.h"

static void emit(const Round *round, const Transfer *transfer)
{
    if (transfer->to.kind == AT_LANE)
        round_emit_into_lane(round, transfer, transfer->to.index);
    else if (transfer->from.kind == AT_LANE)
        add_edit(round, EDIT_SPILL, NO_REG, register_at(round, transfer, transfer->from.index),
                 transfer->to.index);
    else
        round_emit_through_temporary(round, transfer);
}

static SlotTraffic *pending_in_slot(MoveOrderer *orderer, uint32_t slot)
{
    while (orderer->pending_in_slot.count <= slot)
        vec_push(orderer->scratch, &orderer->pending_in_slot, {0});
    return &orderer->pending_in_slot.items[slot];
}

static void count_pending(const Round *round, const Transfer *transfer, int change)
{
    MoveOrderer *orderer = round->orderer;
    uint8_t write = transfer->from.kind == AT_LANE ? WRITTEN_BY_MOVE : WRITTEN_BY_LOAD;
    if (transfer->from.kind == AT_SLOT)
        pending_in_slot(orderer, transfer->from.index)->reads += (uint32_t)change;
    if (transfer->to.kind == AT_SLOT)
        pending_in_slot(orderer, transfer->to.index)->writes += (uint32_t)change;
    for (uint32_t lane = 0; lane < transfer->input_lanes; lane++)
        orderer->pending_reads[transfer->input + lane] += (uint16_t)change;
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
    if (transfer->to.kind == AT_SLOT)
        return !pending_in_slot(round->orderer, transfer->to.index)->reads;
    for (uint32_t lane = transfer->to.index; lane < transfer->to.index + transfer->lane_count;
         lane++)
        if (orderer->pending_reads[lane] >
            (reads(transfer, lane) || lane - transfer->input < transfer->input_lanes))
            return false;
    return true;
}

static bool is_load(const Transfer *transfer)
{
    return transfer->to.kind == AT_LANE && transfer->from.kind != AT_LANE;
}

/* A register that an earlier transfer of this round filled from the same source, or NULL. */
static const Location *existing_copy(const MoveOrderer *orderer, const Transfer *transfer)
{
    for (uint32_t d = 0; d < orderer->done.count; d++) {
        const Transfer *copy = &orderer->done.items[d];
        if (copy->from.index == transfer->from.index && copy->from.kind == transfer->from.kind &&
            copy->width == transfer->width && copy->lane_count == transfer->lane_count)
            return &copy->to;
    }
    return NULL;
}

/* A slot is reloaded once, and its other readers get a move. */
static void emit_sparing_reloads(const Round *round, Transfer transfer)
{
    const Location *copy =
        transfer.from.kind == AT_SLOT ? existing_copy(round->orderer, &transfer) : NULL;
    if (copy && register_at(round, &transfer, copy->index) != NO_REG &&
        (transfer.to.kind == AT_SLOT || register_at(round, &transfer, transfer.to.index) != NO_REG))
        transfer.from = *copy;
    emit(round, &transfer);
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
        emit_sparing_reloads(round, transfer);
        count_pending(round, &transfer, -1);
        if (transfer.to.kind == AT_LANE && transfer.from.kind != AT_REMAT)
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
        const Location *copy =
            blocks_another(round, transfer, urgent) ? existing_copy(orderer, transfer) : NULL;
        if (copy) {
            redirect(round, transfer, *copy);
            return true;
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
            pending_in_slot(round->orderer, orderer->pending.items[t].from.index)->writes)
            best = t;
    return best;
}

/* A wide move that waits for the victim's lane while another of its lanes could go, or NONE. */
static uint32_t half_ready_move(const Round *round, const Transfer *victim)
{
    const MoveOrderer *orderer = round->orderer;
    for (uint32_t t = 0; victim->from.kind == AT_LANE && t < orderer->pending.count; t++) {
        const Transfer *move = &orderer->pending.items[t];
        if (move->from.kind != AT_LANE || !writes(move, victim->from.index))
            continue;
        for (uint32_t lane = move->to.index; move->lane_count > 1 && writes(move, lane); lane++)
            if (!orderer->pending_reads[lane])
                return t;
    }
    return NONE;
}

static void break_cycle(const Round *round, uint8_t urgent)
{
    MoveOrderer *orderer = round->orderer;
    uint32_t index = narrowest_blocker(round, urgent);
    Transfer *victim = &orderer->pending.items[index];
    Transfer rescue = *victim;
    uint32_t base = 0;
    TemporaryKind kind = victim->from.kind == AT_LANE
                             ? round_find_temporary(round, victim, urgent, &base)
                             : TEMPORARY_UNUSABLE;
    if (kind == TEMPORARY_FREE || (kind == TEMPORARY_UNSAVED && round->site->frequency >= 1)) {
        round_pay_for(round, base, victim->lane_count);
        rescue.to = (Location){base, AT_LANE};
    } else if (victim->lane_count > 1 && victim->from.kind == AT_LANE &&
               victim->to.kind == AT_LANE) {
        split_into_lanes(round, index);
        return;
    } else if (half_ready_move(round, victim) != NONE) {
        split_into_lanes(round, half_ready_move(round, victim));
        return;
    } else {
        rescue.to = (Location){orderer->allocation->slot_count++, AT_SLOT};
    }
    emit(round, &rescue);
    victim->source_width = 0;
    redirect(round, victim, rescue.to);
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
    orderer->carried.edit_count = NONE;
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
    round_unprime_sources(&round, transfers, count);
    while (orderer->pending.count) {
        if (emit_ready(&round, false))
            continue;
        uint8_t urgent = urgent_writes(orderer);
        bool loads_next = urgent & WRITTEN_BY_LOAD || narrowest_blocker(&round, urgent) == NONE;
        if (!(loads_next && emit_ready(&round, true)) && !read_an_existing_copy(&round, urgent))
            break_cycle(&round, urgent);
    }
    round_prime_results(&round, transfers, count);
}
