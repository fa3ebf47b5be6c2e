/* Sorting by integer keys, which is several times faster than qsort's callbacks. */
#pragma once

#include "support/arena.h"

/* A key above an index: sorting these orders the indices by key, and ties by index. */
static inline uint64_t sort_entry(uint32_t key, uint32_t index)
{
    return (uint64_t)key << 32 | index;
}

/* A key that puts smaller weights first, in single precision. `weight` is not negative. */
static inline uint32_t key_ascending(double weight)
{
    float rounded = weight < 1e38 ? (float)weight : 1e38F;
    uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

static inline uint32_t key_descending(double weight)
{
    return ~key_ascending(weight);
}

/* Ascending by key. Entries with equal keys keep their order. */
void sort_entries(uint64_t *entries, uint32_t count, Arena *scratch);
