/* Seeded random numbers (SplitMix64) that are the same on every system. C leaves the order of a
 * call's arguments and of an initializer's fields open, so draw at most once in each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_next(Random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Streams of one seed, and of neighbouring seeds, are unrelated. */
static inline Random random_stream(uint64_t seed, uint32_t stream)
{
    Random mixer = {seed};
    return (Random){random_next(&mixer) + ((uint64_t)stream << 32)};
}

static inline uint32_t random_below(Random *random, uint32_t limit)
{
    return (uint32_t)((random_next(random) >> 32) * limit >> 32);
}

static inline uint32_t random_between(Random *random, uint32_t low, uint32_t high)
{
    return low + random_below(random, high - low + 1);
}

static inline bool random_chance(Random *random, uint32_t percent)
{
    return random_below(random, 100) < percent;
}
