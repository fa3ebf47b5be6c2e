#include "support/vec.h"

enum {
    SMALLEST_CAPACITY = 8,
    /* From this many bytes on it grows faster: old copies stay in memory, and untouched room does
     * not. */
    LARGE = 1 << 17
};

void *vec_regrow(Arena *arena, const void *items, uint32_t count, uint32_t wanted, size_t item_size,
                 uint32_t *capacity)
{

    uint32_t factor = *capacity * item_size >= LARGE && *capacity < UINT32_MAX / 8 ? 4 : 2;
    uint32_t grown = *capacity < SMALLEST_CAPACITY ? SMALLEST_CAPACITY : factor * *capacity;
    if (grown < wanted)
        grown = wanted;
    void *room = arena_alloc(arena, grown * item_size);
    if (count)
        memcpy(room, items, count * item_size);
    *capacity = grown;
    return room;
}
