#include "support/lists.h"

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
