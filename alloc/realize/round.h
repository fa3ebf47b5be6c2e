/* What the parts of parallel_moves_order share while they order the transfers of one site. */
#pragma once

#include "alloc/realize/transfer.h"
#include "alloc/shared/operand_registers.h"

typedef struct {
    MoveOrderer *orderer;
    const MoveSite *site;
    const Target *target;
    const RegisterFile *file;
    const Transfer *transfers;
    uint32_t transfer_count;
} Round;

/* The values of `pending_writes`. */
enum {
    WRITTEN_BY_MOVE = 1,
    WRITTEN_BY_LOAD = 2
};

/* From best to worst. */
typedef enum {
    TEMPORARY_FREE,
    TEMPORARY_UNSAVED, /* free, but using it costs a save and a restore */
    TEMPORARY_BUSY,
    TEMPORARY_PRIMED,
    TEMPORARY_UNUSABLE,
} TemporaryKind;

static inline Edit *add_edit(const Round *round, EditKind kind, RegId to, RegId from, uint32_t slot)
{
    Edit *edit = vec_add(round->orderer->arena, &round->orderer->allocation->edits);
    *edit = (Edit){round->site->place, (uint8_t)kind, to, from, slot, NONE, NONE};
    return edit;
}

static inline RegId register_at(const Round *round, const Transfer *transfer, uint32_t lane)
{
    return target_register_at(round->target, (LaneId)lane, transfer->lane_count, transfer->width);
}

static inline bool reads(const Transfer *transfer, uint32_t lane)
{
    return transfer->from.kind == AT_LANE && lane - transfer->from.index < transfer->lane_count;
}

static inline bool writes(const Transfer *transfer, uint32_t lane)
{
    return transfer->to.kind == AT_LANE && lane - transfer->to.index < transfer->lane_count;
}

static inline bool taken_afterwards(const Round *round, uint32_t lane, bool only_primed)
{
    const OccupancySource *source = &round->orderer->occupancy;
    return occupancy_has(source->get(source->context, round->site->file, only_primed),
                         lane - round->file->first_lane, round->site->after);
}

/* loads.c */

void round_emit_into_lane(const Round *round, const Transfer *transfer, uint32_t lane);

/* priming.c */

/* Sources and destinations of this round are primed only when it ends. */
bool round_is_primed_now(const Round *round, uint32_t lane);
void round_switch_priming(const Round *round, EditKind kind, uint32_t base, uint32_t lane_count);
void round_unprime_sources(const Round *round, const Transfer *transfers, uint32_t count);
void round_prime_results(const Round *round, const Transfer *transfers, uint32_t count);

/* temporaries.c */

TemporaryKind round_find_temporary(const Round *round, const Transfer *transfer,
                                   uint8_t excluded_writes, uint32_t *base);
void round_pay_for(const Round *round, uint32_t base, uint32_t lane_count);
/* Into a slot from another or from a repeat: through a register, borrowed if none is free. */
void round_emit_through_temporary(const Round *round, const Transfer *transfer);
