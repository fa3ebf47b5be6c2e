#include "alloc/realize/realizer.h"
#include "support/sort.h"

const Parameter HOIST_SHARE = NUMBER_PARAMETER(
    "hoist-share", 0.8, 0, 1,
    "the edits of an edge with more than this share of a branch go before the branch");

enum {
    SITE_BITS = 27
};

/* Edits that share a place run in this order. */
static uint32_t rank_of(const Realizer *realizer, const PlacedTransfer *placed)
{
    if (placed->site.kind == SITE_EDGE)
        return realizer->gaps[placed->file].edge_access[placed->site.index] == EDGE_AT_HEAD ? 0 : 3;
    return placed->site.kind == SITE_BEFORE_GAP ? 1 : 2;
}

static bool tail_has_clobber(const Realizer *realizer, uint32_t gap, uint32_t block)
{
    const Liveness *liveness = realizer->liveness;
    for (uint32_t step = gap; step + 1 < liveness->entry_step[block + 1]; step++)
        if (realizer->function->instructions.items[liveness->steps[step].instruction].clobber !=
            NO_CLOBBER)
            return true;
    return false;
}

/* Edges would overwrite each other's results if more than one moved into its source. */
bool edge_is_worth_hoisting(const Realizer *realizer, const Edge *edge)
{
    const Function *function = realizer->function;
    const Block *source = &function->blocks.items[edge->from];
    const Edge *first = &function->edges.items[source->first_successor];
    double least = parameter_value(realizer->configuration, &HOIST_SHARE) * source->frequency;
    if (edge->frequency <= least)
        return false;
    while (first->frequency <= least)
        first++;
    return first == edge;
}

static bool repeats_from_tail(const Realizer *realizer, const Transfer *transfer, uint32_t gap)
{
    const Step *step = &realizer->liveness->steps[gap];
    const Block *block = &realizer->function->blocks.items[step->block];
    return transfer->from.kind == AT_REMAT && transfer->from.index >= step->instruction &&
           transfer->from.index < block->first_instruction + block->instruction_count;
}

/* Transfers can run before the branch if what they read is there and what they write is idle. */
static bool can_hoist(Realizer *realizer, const uint64_t *entries, uint32_t count, uint32_t block)
{
    FileId file = realizer->transfers.items[(uint32_t)entries[0]].file;
    uint32_t gap = gap_last_of_block(&realizer->gaps[file], block);
    if (gap == NONE || tail_has_clobber(realizer, gap, block))
        return false;
    const Occupancy *occupancy = realizer_occupancy(realizer, file, false);
    LaneId first_lane = realizer->function->target->files[file].first_lane;
    for (uint32_t e = 0; e < count; e++) {
        const PlacedTransfer *placed = &realizer->transfers.items[(uint32_t)entries[e]];
        const Transfer *transfer = &placed->transfer;
        if (transfer->to.kind != AT_LANE || transfer->primed || transfer->input_lanes ||
            repeats_from_tail(realizer, transfer, gap) ||
            (transfer->from.kind == AT_LANE &&
             realizer->pieces[placed->source_piece].from > read_point(gap)) ||
            !occupancy_is_free(occupancy, transfer->to.index - first_lane, transfer->lane_count,
                               read_point(gap), block_end(realizer->liveness, block)))
            return false;
    }
    return true;
}

static MoveSite locate(Realizer *realizer, const uint64_t *entries, uint32_t count)
{
    const Liveness *liveness = realizer->liveness;
    const Function *function = realizer->function;
    const PlacedTransfer *first = &realizer->transfers.items[(uint32_t)entries[0]];
    const Gaps *gaps = &realizer->gaps[first->file];
    uint32_t index = first->site.index;
    if (first->site.kind != SITE_EDGE)
        return (MoveSite){gap_place(gaps, index), first->file,
                          read_point(index) - (first->site.kind == SITE_BEFORE_GAP),
                          function->blocks.items[liveness->steps[index].block].frequency};
    const Edge *edge = &function->edges.items[index];
    MoveSite site = {place_on_edge(function, index), first->file, block_start(liveness, edge->to),
                     edge->frequency};
    EdgeAccess access = gaps->edge_access[index];
    if (access == EDGE_AT_HEAD)
        site.place = gap_place(gaps, liveness->entry_step[edge->to] + 1);
    else if (access == EDGE_AT_TAIL || (edge_is_worth_hoisting(realizer, edge) &&
                                        can_hoist(realizer, entries, count, edge->from)))
        site.place = gap_place(gaps, gap_last_of_block(gaps, edge->from));
    return site;
}

void realizer_emit(Realizer *realizer)
{
    uint32_t count = realizer->transfers.count;
    MoveOrderer orderer = {.function = realizer->function,
                           .allocation = &realizer->allocation,
                           .arena = realizer->arena,
                           .scratch = realizer->scratch,
                           .paid_for = realizer->placement->paid_for,
                           .occupancy = {realizer_occupancy, realizer, realizer_primed_register}};
    for (uint32_t p = 0; p < realizer->first_piece[realizer->liveness->value_count]; p++)
        lane_set_add(&orderer.paid_for, realizer->pieces[p].lane);
    uint64_t *entries = arena_array(realizer->scratch, uint64_t, count);
    VEC(Transfer) together = {0};
    for (uint32_t t = 0; t < count; t++) {
        const PlacedTransfer *placed = &realizer->transfers.items[t];
        uint32_t group = rank_of(realizer, placed) * MAX_FILES + placed->file;
        entries[t] = sort_entry(group << SITE_BITS | placed->site.index, t);
    }
    sort_entries(entries, count, realizer->scratch);
    vec_reserve(realizer->arena, &realizer->allocation.edits, count + count / 4);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        together.count = 0;
        for (; end < count && entries[end] >> 32 == entries[first] >> 32; end++)
            vec_push(realizer->scratch, &together,
                     realizer->transfers.items[(uint32_t)entries[end]].transfer);
        MoveSite site = locate(realizer, entries + first, end - first);
        parallel_moves_order(&orderer, &site, together.items, together.count);
    }
}
