#include "alloc/greedy/queue.h"

#include "alloc/greedy/choose.h"
#include "support/sort.h"

/* Only values of one lane are in the order of their turns as they are listed. */
static void loose_sort(LaneMatrix *matrix)
{
    Loose *listed = matrix->graph->loose.items;
    uint32_t count = matrix->graph->loose.count;
    uint32_t first_wide = 0;
    while (first_wide < count && listed[first_wide].lanes == 1)
        first_wide++;
    if (first_wide == count)
        return;
    uint64_t *order = arena_array(matrix->scratch, uint64_t, count);
    for (uint32_t n = 0; n < count; n++)
        order[n] = sort_entry(
            window_of(listed[n].from) << 8 | (uint32_t)(MAX_REGISTER_LANES - listed[n].lanes), n);
    sort_entries(order, count, matrix->scratch);
    matrix->graph->loose.items = arena_array(matrix->scratch, Loose, count);
    for (uint32_t n = 0; n < count; n++)
        matrix->graph->loose.items[n] = listed[(uint32_t)order[n]];
}

static bool take_lanes(LaneMatrix *matrix, uint32_t index)
{
    const Loose *loose = &matrix->graph->loose.items[index];
    LaneId base =
        base_for_short_result(matrix, loose->from, loose->to, loose->lanes, loose->allowed);
    if (base == NO_LANE)
        return false;
    for (uint32_t lane = base;
         !lane_order_may_open(&matrix->order) && lane < (uint32_t)base + loose->lanes; lane++)
        if (bits_has(matrix->order.unopened, lane))
            return false;
    loose_take_lane(matrix, index, base);
    return true;
}

BundleQueue queue_build(LaneMatrix *matrix, BundleRank *rank)
{
    uint64_t *sorted = arena_array(matrix->scratch, uint64_t, matrix->bundles->all.count);
    uint32_t count = 0;
    for (uint32_t b = 0; b < matrix->bundles->all.count; b++)
        if (bundle_at(matrix->bundles, b)->count && bundle_at(matrix->bundles, b)->base == NO_LANE)
            sorted[count++] = sort_entry(window_of(bundle_at(matrix->bundles, b)->start), b);
    sort_entries(sorted, count, matrix->scratch);
    loose_sort(matrix);
    return (BundleQueue){.matrix = matrix,
                         .rank = rank,
                         .next_sorted = sorted,
                         .end_sorted = sorted,
                         .end_waiting = sorted + count};
}

/* Gives lanes to those that come before a rank and a window. Stops at one that finds none, and
 * returns its bundle; else NONE. */
static uint32_t loose_place(BundleQueue *queue, uint32_t rank, uint32_t window)
{
    LaneMatrix *matrix = queue->matrix;
    while (queue->next_loose < matrix->graph->loose.count) {
        uint32_t index = queue->next_loose;
        const Loose *loose = &matrix->graph->loose.items[index];
        if (queue->loose_lanes != loose->lanes) {
            queue->loose_lanes = loose->lanes;
            queue->loose_rank = queue->rank(
                &(Bundle){.allowed = matrix->view->usable, .width = loose->lanes}, matrix->view);
        }
        if (queue->loose_rank + loose->from >= rank || window_of(loose->from) >= window)
            break;
        queue->next_loose++;
        if (!take_lanes(matrix, index)) {
            uint32_t adopted = loose_adopt(matrix->bundles, index);
            return segment_at(matrix->graph, adopted)->bundle;
        }
    }
    return NONE;
}

static void open_window(BundleQueue *queue)
{
    LaneMatrix *matrix = queue->matrix;
    uint64_t *entry = queue->end_sorted;
    uint64_t window = *entry >> 32;
    for (; entry < queue->end_waiting && *entry >> 32 == window; entry++)
        *entry = sort_entry(queue->rank(bundle_at(matrix->bundles, (uint32_t)*entry), matrix->view),
                            (uint32_t)*entry);
    sort_entries(queue->end_sorted, (uint32_t)(entry - queue->end_sorted), matrix->scratch);
    queue->end_sorted = entry;
}

void queue_push(BundleQueue *queue, uint32_t bundle)
{
    LaneMatrix *matrix = queue->matrix;
    uint64_t entry =
        sort_entry(queue->rank(bundle_at(matrix->bundles, bundle), matrix->view), bundle);
    heap_push(&queue->heap, entry, matrix->scratch);
}

/* NONE once the open window is done. */
static uint32_t next_in_window(BundleQueue *queue)
{
    uint64_t sorted = queue->next_sorted < queue->end_sorted ? *queue->next_sorted : UINT64_MAX;
    uint64_t returned = queue->heap.count ? queue->heap.items[0] : UINT64_MAX;
    uint32_t rank = (uint32_t)((sorted < returned ? sorted : returned) >> 32);
    uint32_t window =
        queue->end_sorted < queue->end_waiting ? (uint32_t)(*queue->end_sorted >> 32) : NONE;
    uint32_t stuck = loose_place(queue, rank, window);
    if (stuck != NONE || sorted == returned)
        return stuck;
    return sorted < returned ? (uint32_t)*queue->next_sorted++ : (uint32_t)heap_pop(&queue->heap);
}

uint32_t queue_pop(BundleQueue *queue)
{
    uint32_t bundle = next_in_window(queue);
    if (bundle != NONE || queue->end_sorted == queue->end_waiting)
        return bundle;
    open_window(queue);
    return next_in_window(queue);
}
