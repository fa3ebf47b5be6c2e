#include "support/vec.h"

enum {
    SMALLEST_CAPACITY = 8
};

void *vec_regrow(Arena *arena, const void *items, uint32_t count, uint32_t wanted, size_t item_size,
                 uint32_t *capacity)
{
    uint32_t grown = *capacity < SMALLEST_CAPACITY ? SMALLEST_CAPACITY : 2 * *capacity;
    if (grown < wanted)
        grown = wanted;
    void *room = arena_alloc(arena, grown * item_size);
    if (count)
        memcpy(room, items, count * item_size);
    *capacity = grown;
    return room;
}
