/* Many lists of indices in two flat arrays, as in a compressed sparse row matrix. */
#pragma once

#include "support/vec.h"

/* Row r has the items [first[r], first[r + 1]). */
typedef struct {
    uint32_t *first, *items;
} Lists;

#define for_each_in(item, lists, row)                                                              \
    for (const uint32_t *item = (lists).items + (lists).first[row],                                \
                        *item##_end = (lists).items + (lists).first[(row) + 1];                    \
         item < item##_end; item++)

/* Groups `items` by their `rows`; with NULL, the items are their own numbers. */
Lists lists_build(Arena *arena, uint32_t row_count, IndexVec rows, const uint32_t *items);
