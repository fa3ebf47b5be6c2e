/* Disjoint sets of indices, in which parents[i] == i marks a representative. */
#pragma once

#include <stdint.h>

static inline uint32_t set_of(uint32_t *parents, uint32_t index)
{
    while (parents[index] != index)
        index = parents[index] = parents[parents[index]];
    return index;
}
