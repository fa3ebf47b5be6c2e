/* The first bundles are sorted once for each window; those that come back go into a heap. */
#include "alloc/colour/colouring.h"
#include "support/sort.h"

void colouring_enqueue_all(Colouring *colouring)
{
    uint64_t *sorted = arena_array(colouring->scratch, uint64_t, colouring->bundles.count);
    uint32_t count = 0;
    for (uint32_t b = 0; b < colouring->bundles.count; b++)
        if (bundle_at(colouring, b)->count && bundle_at(colouring, b)->base == NO_LANE)
            sorted[count++] = sort_entry(window_of(bundle_at(colouring, b)->start), b);
    sort_entries(sorted, count, colouring->scratch);
    loose_sort(colouring);
    colouring->next_sorted = colouring->end_sorted = sorted;
    colouring->end_waiting = sorted + count;
}

static void open_window(Colouring *colouring)
{
    uint64_t *entry = colouring->end_sorted;
    uint64_t window = *entry >> 32;
    for (; entry < colouring->end_waiting && *entry >> 32 == window; entry++)
        *entry =
            sort_entry(colouring->rank(bundle_at(colouring, (uint32_t)*entry), colouring->view),
                       (uint32_t)*entry);
    sort_entries(colouring->end_sorted, (uint32_t)(entry - colouring->end_sorted),
                 colouring->scratch);
    colouring->end_sorted = entry;
}

void colouring_enqueue(Colouring *colouring, uint32_t bundle)
{
    uint64_t entry =
        sort_entry(colouring->rank(bundle_at(colouring, bundle), colouring->view), bundle);
    heap_push(&colouring->heap, entry, colouring->scratch);
}

/* NONE once the open window is done. */
static uint32_t next_in_window(Colouring *colouring)
{
    uint64_t sorted =
        colouring->next_sorted < colouring->end_sorted ? *colouring->next_sorted : UINT64_MAX;
    uint64_t returned = colouring->heap.count ? colouring->heap.items[0] : UINT64_MAX;
    uint32_t rank = (uint32_t)((sorted < returned ? sorted : returned) >> 32);
    uint32_t window = colouring->end_sorted < colouring->end_waiting
                          ? (uint32_t)(*colouring->end_sorted >> 32)
                          : NONE;
    uint32_t stuck = loose_place(colouring, rank, window);
    if (stuck != NONE || sorted == returned)
        return stuck;
    return sorted < returned ? (uint32_t)*colouring->next_sorted++
                             : (uint32_t)heap_pop(&colouring->heap);
}

uint32_t colouring_dequeue(Colouring *colouring)
{
    uint32_t bundle = next_in_window(colouring);
    if (bundle != NONE || colouring->end_sorted == colouring->end_waiting)
        return bundle;
    open_window(colouring);
    return next_in_window(colouring);
}
