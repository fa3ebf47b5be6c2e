/* A binary heap of sort entries (see sort.h): the lowest key comes out first, and ties by index. */
#pragma once

#include "support/vec.h"

/* All zeros is an empty heap. The lowest entry is items[0]. */
typedef VEC(uint64_t) Heap;

static inline void heap_push(Heap *heap, uint64_t entry, Arena *arena)
{
    uint32_t at = heap->count;
    (void)vec_add(arena, heap);
    for (; at && heap->items[(at - 1) / 2] > entry; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = entry;
}

/* The heap must not be empty. */
static inline uint64_t heap_pop(Heap *heap)
{
    uint64_t *items = heap->items;
    uint64_t lowest = items[0];
    uint32_t count = --heap->count;
    uint32_t at = 0;
    for (uint32_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && items[child + 1] < items[child];
        if (items[count] <= items[child])
            break;
        items[at] = items[child];
    }
    items[at] = items[count];
    return lowest;
}
