/* A lane is the smallest piece of a register that is allocated by itself. */
#pragma once

#include "support/bits.h"

typedef uint16_t LaneId;

enum {
    NO_LANE = UINT16_MAX,
    MAX_LANES = 1536,
    LANE_SET_WORDS = MAX_LANES / 64
};

typedef struct {
    uint64_t words[LANE_SET_WORDS];
} LaneSet;

static inline bool lane_set_has(const LaneSet *set, uint32_t lane)
{
    return bits_has(set->words, lane);
}

static inline void lane_set_add(LaneSet *set, uint32_t lane)
{
    bits_add(set->words, lane);
}

static inline void lane_set_remove(LaneSet *set, uint32_t lane)
{
    bits_remove(set->words, lane);
}

/* Keeps lane l only if `other` has lane l + offset. False if none is left. */
static inline bool lane_set_and_at(LaneSet *set, const LaneSet *other, int32_t offset)
{
    uint64_t any = 0;
    for (int32_t word = 0; word < LANE_SET_WORDS; word++)
        if (set->words[word])
            any |= set->words[word] &=
                bits_window(other->words, LANE_SET_WORDS, 64 * word + offset);
    return any;
}
