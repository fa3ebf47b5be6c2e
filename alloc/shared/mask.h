/* Sets of lanes of one file, as arrays of as many words as that file needs. */
#pragma once

#include "target/target.h"

enum {
    MASK_WORDS = MAX_FILE_LANES / 64
};

static inline void mask_copy(uint64_t *to, const uint64_t *from, uint32_t words)
{
    to[0] = from[0];
    if (words > 1)
        memcpy(to + 1, from + 1, (words - 1) * sizeof *to);
}

static inline void mask_and(uint64_t *to, const uint64_t *other, uint32_t words)
{
    for (uint32_t w = 0; w < words; w++)
        to[w] &= other[w];
}

static inline void mask_and_not(uint64_t *to, const uint64_t *other, uint32_t words)
{
    for (uint32_t w = 0; w < words; w++)
        to[w] &= ~other[w];
}

static inline bool mask_is_empty(const uint64_t *mask, uint32_t words)
{
    uint64_t any = 0;
    for (uint32_t w = 0; w < words; w++)
        any |= mask[w];
    return !any;
}

static inline bool masks_meet(const uint64_t *a, const uint64_t *b, uint32_t words)
{
    uint64_t any = 0;
    for (uint32_t w = 0; w < words; w++)
        any |= a[w] & b[w];
    return any;
}

static inline bool mask_within(const uint64_t *inner, const uint64_t *outer, uint32_t words)
{
    uint64_t outside = 0;
    for (uint32_t w = 0; w < words; w++)
        outside |= inner[w] & ~outer[w];
    return !outside;
}

static inline uint32_t mask_count(const uint64_t *mask, uint32_t words)
{
    uint32_t count = 0;
    for (uint32_t w = 0; w < words; w++)
        count += bits_count(mask[w]);
    return count;
}

/* The lanes of both, or NULL if there is none. Mostly one class holds the other. */
static inline const uint64_t *mask_common(const uint64_t *a, const uint64_t *b, uint32_t words,
                                          Arena *arena)
{
    if (!masks_meet(a, b, words))
        return NULL;
    if (mask_within(a, b, words))
        return a;
    if (mask_within(b, a, words))
        return b;
    uint64_t *both = arena_array(arena, uint64_t, words);
    mask_copy(both, a, words);
    mask_and(both, b, words);
    return both;
}

/* Keeps lane l only if `other` has lane l + offset. */
static inline void mask_and_at(uint64_t *to, const uint64_t *other, int32_t offset, uint32_t words)
{
    if (!offset) {
        mask_and(to, other, words);
        return;
    }
    for (uint32_t w = 0; w < words; w++)
        to[w] &= bits_window(other, words, 64 * (int32_t)w + offset);
}

/* Keeps lane l only if `other` lacks lane l + offset. */
static inline void mask_and_not_at(uint64_t *to, const uint64_t *other, int32_t offset,
                                   uint32_t words)
{
    if (!offset) {
        mask_and_not(to, other, words);
        return;
    }
    for (uint32_t w = 0; w < words; w++)
        to[w] &= ~bits_window(other, words, 64 * (int32_t)w + offset);
}

/* The lanes [first, first + count) that lie in the word of `first`, and in the next. */
typedef struct {
    uint64_t low, high;
} MaskRun;

static inline MaskRun mask_run(uint32_t first, uint32_t count)
{
    uint64_t ones = ~(uint64_t)0 >> (64 - count);
    return (MaskRun){ones << first % 64, first % 64 + count > 64 ? ones >> (64 - first % 64) : 0};
}

/* These take 1 to 64 consecutive lanes. */
static inline void mask_add_run(uint64_t *mask, uint32_t first, uint32_t count)
{
    MaskRun run = mask_run(first, count);
    mask[first / 64] |= run.low;
    if (run.high)
        mask[first / 64 + 1] |= run.high;
}

static inline bool mask_has_run(const uint64_t *mask, uint32_t first, uint32_t count)
{
    MaskRun run = mask_run(first, count);
    return !(run.low & ~mask[first / 64]) && (!run.high || !(run.high & ~mask[first / 64 + 1]));
}

static inline bool mask_meets_run(const uint64_t *mask, uint32_t first, uint32_t count)
{
    MaskRun run = mask_run(first, count);
    return run.low & mask[first / 64] || (run.high && run.high & mask[first / 64 + 1]);
}

/* The first lane of the mask at or after `lane`, or NONE. */
static inline uint32_t mask_next(const uint64_t *mask, uint32_t words, uint32_t lane)
{
    for (uint32_t w = lane / 64; w < words; w++) {
        uint64_t bits = w == lane / 64 ? mask[w] & ~(uint64_t)0 << lane % 64 : mask[w];
        if (bits)
            return 64 * w + (uint32_t)__builtin_ctzll(bits);
    }
    return NONE;
}

#define FOR_EACH_LANE(lane, mask, words)                                                           \
    for (uint32_t lane = mask_next(mask, words, 0); (lane) != NONE;                                \
         (lane) = mask_next(mask, words, (lane) + 1))
