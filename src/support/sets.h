/* Disjoint sets of indices, in which parents[i] == i marks a representative. */
#pragma once

#include "support/vec.h"

/* Each index in a set of its own. */
static inline uint32_t *sets_apart(uint32_t count, Arena *arena)
{
    uint32_t *parents = arena_array(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        parents[i] = i;
    return parents;
}

static inline uint32_t set_of(uint32_t *parents, uint32_t index)
{
    while (parents[index] != index)
        index = parents[index] = parents[parents[index]];
    return index;
}

/* NONE joins nothing. */
static inline void sets_join(uint32_t *parents, uint32_t a, uint32_t b)
{
    if (a != NONE && b != NONE)
        parents[set_of(parents, b)] = set_of(parents, a);
}
