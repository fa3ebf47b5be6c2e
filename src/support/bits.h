/* Bit sets as plain arrays of words. The caller keeps the length. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint32_t bits_words(uint32_t bit_count)
{
    return (bit_count + 63) / 64;
}

static inline bool bits_has(const uint64_t *words, uint32_t bit)
{
    return words[bit / 64] >> (bit % 64) & 1;
}

static inline void bits_add(uint64_t *words, uint32_t bit)
{
    words[bit / 64] |= (uint64_t)1 << (bit % 64);
}

static inline void bits_remove(uint64_t *words, uint32_t bit)
{
    words[bit / 64] &= ~((uint64_t)1 << (bit % 64));
}

/* The builtin is a call into libgcc unless the processor is known to have an instruction for it. */
static inline uint32_t bits_count(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (uint32_t)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

/* The 64 bits from bit `first` on, with zeros outside the set. */
static inline uint64_t bits_window(const uint64_t *words, uint32_t word_count, int32_t first)
{
    uint32_t shift = (uint32_t)first % 64;
    uint32_t word = (uint32_t)((first - (int32_t)shift) / 64);
    uint64_t low = word < word_count ? words[word] >> shift : 0;
    return shift && word + 1 < word_count ? low | words[word + 1] << (64 - shift) : low;
}
