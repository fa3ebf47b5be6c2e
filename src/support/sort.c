#include "support/sort.h"

enum {
    INSERTION_LIMIT = 48,
    DIGITS = 256
};

static void insertion_sort(uint64_t *entries, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        uint64_t entry = entries[i];
        uint32_t at = i;
        for (; at && entries[at - 1] >> 32 > entry >> 32; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

static void distribute(const uint64_t *from, uint64_t *to, uint32_t count, uint32_t shift)
{
    uint32_t next[DIGITS] = {0};
    for (uint32_t i = 0; i < count; i++)
        next[from[i] >> shift & (DIGITS - 1)]++;
    for (uint32_t digit = 0, sum = 0; digit < DIGITS; digit++) {
        uint32_t size = next[digit];
        next[digit] = sum;
        sum += size;
    }
    for (uint32_t i = 0; i < count; i++)
        to[next[from[i] >> shift & (DIGITS - 1)]++] = from[i];
}

void sort_entries(uint64_t *entries, uint32_t count, Arena *scratch)
{
    if (count <= INSERTION_LIMIT) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t differing = 0;
    for (uint32_t i = 1; i < count; i++)
        differing |= entries[i] ^ entries[0];
    ArenaMark mark = arena_mark(scratch);
    uint64_t *from = entries;
    uint64_t *to = arena_array(scratch, uint64_t, count);
    for (uint32_t shift = 32; shift < 64; shift += 8) {
        if (!(differing >> shift & (DIGITS - 1)))
            continue;
        distribute(from, to, count, shift);
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
    arena_rewind(scratch, mark);
}
