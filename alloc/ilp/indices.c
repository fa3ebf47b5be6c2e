#include "alloc/ilp/indices.h"

Lists lists_build(Arena *arena, uint32_t row_count, IndexVec rows, const uint32_t *items)
{
    Lists lists = {arena_zeros(arena, uint32_t, row_count + 1),
                   arena_array(arena, uint32_t, rows.count)};
    for (uint32_t i = 0; i < rows.count; i++)
        lists.first[rows.items[i]]++;
    for (uint32_t row = 0; row < row_count; row++)
        lists.first[row + 1] += lists.first[row];
    for (uint32_t i = rows.count; i-- > 0;)
        lists.items[--lists.first[rows.items[i]]] = items ? items[i] : i;
    return lists;
}

uint32_t *sets_apart(uint32_t count, Arena *arena)
{
    uint32_t *parents = arena_array(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        parents[i] = i;
    return parents;
}

void sets_join(uint32_t *parents, uint32_t a, uint32_t b)
{
    if (a != NONE && b != NONE)
        parents[set_of(parents, b)] = set_of(parents, a);
}

static uint64_t word_at(const LaneSet *set, int32_t word)
{
    return word >= 0 && word < LANE_SET_WORDS ? set->words[word] : 0;
}

bool bases_restrict(LaneSet *bases, const LaneSet *other, int32_t offset)
{
    int32_t bits = (offset % 64 + 64) % 64;
    int32_t words = (offset - bits) / 64;
    uint64_t any = 0;
    for (int32_t word = 0; word < LANE_SET_WORDS; word++) {
        if (!bases->words[word])
            continue;
        uint64_t high = bits ? word_at(other, word + words + 1) << (64 - bits) : 0;
        any |= bases->words[word] &= word_at(other, word + words) >> bits | high;
    }
    return any;
}
