/* Lists and sets of indices. */
#pragma once

#include "support/sets.h"
#include "support/vec.h"
#include "target/lane_set.h"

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

/* Each index in a set of its own; see support/sets.h. */
uint32_t *sets_apart(uint32_t count, Arena *arena);
/* NONE joins nothing. */
void sets_join(uint32_t *parents, uint32_t a, uint32_t b);

/* Keeps the lanes b for which b + offset is in `other`. False if none is left. */
bool bases_restrict(LaneSet *bases, const LaneSet *other, int32_t offset);
