/* Edits work on unprimed registers, so primed ones are de-primed around them. */
#include "alloc/realize/round.h"

bool round_is_primed_now(const Round *round, uint32_t lane)
{
    if (round->orderer->pending_writes[lane] || !taken_afterwards(round, lane, true))
        return false;
    bool is_source = false;
    for (const Transfer *transfer = round->transfers;
         transfer < round->transfers + round->transfer_count; transfer++) {
        if (writes(transfer, lane))
            return transfer->from.kind == AT_REMAT;
        is_source |= reads(transfer, lane);
    }
    return !is_source;
}

/* A piece that nothing reads is never filled, so its lanes may still hold sources of this round. */
static bool is_wholly_primed_now(const Round *round, RegId id)
{
    const Register *reg = &round->target->registers[id];
    for (uint32_t k = 0; k < reg->lane_count; k++)
        if (!round_is_primed_now(round, reg->lanes[k]))
            return false;
    return true;
}

void round_switch_priming(const Round *round, EditKind kind, uint32_t base, uint32_t lane_count)
{
    const OccupancySource *source = &round->orderer->occupancy;
    RegId previous = NO_REG;
    for (uint32_t lane = base; lane < base + lane_count; lane++) {
        RegId reg = round_is_primed_now(round, lane)
                        ? source->primed_register(source->context, (LaneId)lane, round->site->after)
                        : previous;
        if (reg != previous && is_wholly_primed_now(round, reg))
            add_edit(round, kind, reg, NO_REG, NONE);
        previous = reg;
    }
}

void round_unprime_sources(const Round *round, const Transfer *transfers, uint32_t count)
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

void round_prime_results(const Round *round, const Transfer *transfers, uint32_t count)
{
    for (uint32_t u = 0; u < round->orderer->unprimed.count; u++)
        add_edit(round, EDIT_PRIME, round->orderer->unprimed.items[u], NO_REG, NONE);
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++)
        if (transfer->primed && transfer->to.kind == AT_LANE && transfer->from.kind != AT_REMAT)
            add_edit(round, EDIT_PRIME, register_at(round, transfer, transfer->to.index), NO_REG,
                     NONE);
}
