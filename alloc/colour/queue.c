/* The first bundles are sorted once; those that come back go into a heap. */
#include "alloc/colour/colouring.h"
#include "support/sort.h"

void colouring_enqueue_all(Colouring *colouring)
{
    uint64_t *sorted = arena_array(colouring->scratch, uint64_t, colouring->bundles.count);
    uint32_t count = 0;
    for (uint32_t b = 0; b < colouring->bundles.count; b++)
        if (bundle_at(colouring, b)->count && bundle_at(colouring, b)->base == NO_LANE)
            sorted[count++] =
                sort_entry(colouring->rank(bundle_at(colouring, b), colouring->bank), b);
    sort_entries(sorted, count, colouring->scratch);
    colouring->loose_rank =
        colouring->rank(&(Bundle){.allowed = colouring->bank->usable, .width = 1}, colouring->bank);
    colouring->next_sorted = sorted;
    colouring->end_sorted = sorted + count;
}

void colouring_enqueue(Colouring *colouring, uint32_t bundle)
{
    uint64_t entry =
        sort_entry(colouring->rank(bundle_at(colouring, bundle), colouring->bank), bundle);
    vec_push(colouring->scratch, &colouring->heap, entry);
    uint64_t *heap = colouring->heap.items;
    uint32_t at = colouring->heap.count - 1;
    for (; at && heap[(at - 1) / 2] > entry; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

uint32_t colouring_dequeue(Colouring *colouring)
{
    uint64_t *heap = colouring->heap.items;
    bool any_sorted = colouring->next_sorted < colouring->end_sorted;
    bool takes_sorted = any_sorted && (!colouring->heap.count || *colouring->next_sorted < heap[0]);
    uint64_t next = takes_sorted            ? *colouring->next_sorted
                    : colouring->heap.count ? heap[0]
                                            : UINT64_MAX;
    uint32_t rank = (uint32_t)(next >> 32);
    uint32_t stuck = rank > colouring->loose_rank
                         ? loose_place(colouring, rank - colouring->loose_rank - 1)
                         : NONE;
    if (stuck != NONE)
        return stuck;
    if (takes_sorted)
        return (uint32_t)*colouring->next_sorted++;
    if (!colouring->heap.count)
        return NONE;
    uint32_t first = (uint32_t)heap[0];
    uint32_t count = --colouring->heap.count;
    uint32_t at = 0;
    for (uint32_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[count] <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}
