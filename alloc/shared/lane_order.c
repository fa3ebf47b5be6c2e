#include "alloc/shared/lane_order.h"

static void add_runs(LaneOrder *order, const FileView *view, const uint64_t *lanes,
                     const uint64_t *scarce, bool among_scarce, Arena *arena)
{
    const RegisterFile *file = view->file;
    uint64_t chosen[MASK_WORDS];
    for (uint32_t w = 0; w < view->words; w++) {
        chosen[w] = lanes[w] & (among_scarce ? scarce[w] : ~scarce[w]);
        if (file->sets_occupancy && chosen[w])
            vec_push(arena, &order->runs, {chosen[w], w});
    }
    if (file->sets_occupancy || mask_is_empty(chosen, view->words))
        return;
    for (uint32_t n = 0, previous = NONE; n < file->lane_count; n++) {
        uint32_t lane = file->order[n] - file->first_lane;
        if (!bits_has(chosen, lane))
            continue;
        if (lane < previous || lane / 64 != previous / 64)
            vec_push(arena, &order->runs, {0, lane / 64});
        order->runs.items[order->runs.count - 1].lanes |= (uint64_t)1 << lane % 64;
        previous = lane;
    }
}

LaneOrder lane_order_build(const FileView *view, const Residency *residency, Arena *arena)
{
    LaneOrder order = {.budget = residency->saved_lanes,
                       .lanes_per_native = view->file->lanes_per_native};
    mask_copy(order.unopened, view->unsaved, view->words);
    add_runs(&order, view, view->free_of_charge, residency->scarce, false, arena);
    add_runs(&order, view, view->free_of_charge, residency->scarce, true, arena);
    /* The budget of callee-saved lanes must serve the confined values too. */
    add_runs(&order, view, view->unsaved, residency->scarce, true, arena);
    add_runs(&order, view, view->unsaved, residency->scarce, false, arena);
    return order;
}
