/* Registers that hold a value on its way. */
#include "alloc/realize/round.h"

static bool holds_something(const Round *round, uint32_t lane)
{
    return round->orderer->pending_reads[lane] ||
           (!round->orderer->pending_writes[lane] && taken_afterwards(round, lane, false));
}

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
            kind = round_is_primed_now(round, lane) ? TEMPORARY_PRIMED : TEMPORARY_BUSY;
        else if (lane_set_has(&function->callee_saved, lane) &&
                 !lane_set_has(&round->orderer->paid_for, lane))
            kind = TEMPORARY_UNSAVED;
        worst = kind > worst ? kind : worst;
    }
    return worst;
}

TemporaryKind round_find_temporary(const Round *round, const Transfer *transfer,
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

void round_pay_for(const Round *round, uint32_t base, uint32_t lane_count)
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

/* One value often goes into the slots of several merges. */
static bool is_still_carried(const Round *round, const Transfer *transfer)
{
    const struct Carried *carried = &round->orderer->carried;
    const Transfer *last = &carried->transfer;
    return carried->edit_count == round->orderer->allocation->edits.count &&
           last->from.kind == transfer->from.kind && last->from.index == transfer->from.index &&
           last->lane_count == transfer->lane_count &&
           last->source_width == transfer->source_width &&
           (last->source_width || last->width == transfer->width) &&
           register_at(round, transfer, carried->base) != NO_REG;
}

void round_emit_through_temporary(const Round *round, const Transfer *transfer)
{
    Allocation *allocation = round->orderer->allocation;
    struct Carried *carried = &round->orderer->carried;
    if (is_still_carried(round, transfer)) {
        add_edit(round, EDIT_SPILL, NO_REG, register_at(round, transfer, carried->base),
                 transfer->to.index);
        carried->edit_count++;
        return;
    }
    uint32_t base = round->file->first_lane;
    bool primed = round_find_temporary(round, transfer, 0, &base) == TEMPORARY_PRIMED;
    round_pay_for(round, base, transfer->lane_count);
    primed &= round->orderer->occupancy.primed_register != NULL;
    if (primed)
        round_switch_priming(round, EDIT_UNPRIME, base, transfer->lane_count);
    uint32_t first_saved = allocation->edits.count;
    for (uint32_t lane = base; lane < base + transfer->lane_count; lane++)
        if (holds_something(round, lane))
            add_edit(round, EDIT_SPILL, NO_REG, widest_register_at(round->target, lane),
                     allocation->slot_count++);
    uint32_t end_saved = allocation->edits.count;
    RegId temporary = register_at(round, transfer, base);
    round_emit_into_lane(round, transfer, base);
    if (transfer->primed && transfer->from.kind == AT_REMAT)
        add_edit(round, EDIT_UNPRIME, allocation->edits.items[end_saved].to, NO_REG, NONE);
    add_edit(round, EDIT_SPILL, NO_REG, temporary, transfer->to.index);
    *carried = (struct Carried){*transfer, base, allocation->edits.count};
    for (uint32_t e = first_saved; e < end_saved; e++)
        add_edit(round, EDIT_RELOAD, allocation->edits.items[e].from, NO_REG,
                 allocation->edits.items[e].slot);
    if (primed)
        round_switch_priming(round, EDIT_PRIME, base, transfer->lane_count);
}
