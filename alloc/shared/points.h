/* Sets of program points, 64 to a word: which lanes are taken when, and what a group of values
 * would take. Lanes here count from the first lane of one file. */
#pragma once

#include "analysis/liveness.h"

/* The part of [from, to) that lies in `word`, which must hold some of it. */
static inline uint64_t points_in_word(uint32_t word, Point from, Point to)
{
    uint32_t before = from % 64 & -(uint32_t)(from / 64 == word);
    uint32_t after = -to % 64 & -(uint32_t)((to - 1) / 64 == word);
    return ~(uint64_t)0 << before & ~(uint64_t)0 >> after;
}

typedef struct {
    /* A row for each word of points: the points at which each lane is taken, a mask of the lanes
     * that are taken at all of them, and a mask of those that ever were at any. */
    uint64_t *taken;
    uint32_t lane_count, row_size;
} Occupancy;

static inline Occupancy occupancy_empty(Point end, uint32_t lane_count, Arena *arena)
{
    uint32_t row_size = lane_count + 2 * bits_words(lane_count);
    return (Occupancy){arena_zeros(arena, uint64_t, (size_t)bits_words(end) * row_size), lane_count,
                       row_size};
}

static inline uint64_t *occupancy_row(const Occupancy *occupancy, uint32_t word)
{
    return occupancy->taken + (size_t)word * occupancy->row_size;
}

static inline uint64_t *occupancy_full_lanes(const Occupancy *occupancy, uint32_t word)
{
    return occupancy_row(occupancy, word) + occupancy->lane_count;
}

static inline uint64_t *occupancy_used_lanes(const Occupancy *occupancy, uint32_t word)
{
    return occupancy_full_lanes(occupancy, word) + bits_words(occupancy->lane_count);
}

static inline void occupancy_take_in_word(Occupancy *occupancy, uint32_t lane, uint32_t word,
                                          uint64_t points)
{
    points = occupancy_row(occupancy, word)[lane] |= points;
    occupancy_full_lanes(occupancy, word)[lane / 64] |= (uint64_t)(points == ~(uint64_t)0)
                                                        << lane % 64;
    bits_add(occupancy_used_lanes(occupancy, word), lane);
}

static inline void occupancy_take(Occupancy *occupancy, uint32_t lane, uint32_t lanes, Point from,
                                  Point to)
{
    for (uint32_t word = from / 64; word <= (to - 1) / 64; word++)
        for (uint32_t l = lane; l < lane + lanes; l++)
            occupancy_take_in_word(occupancy, l, word, points_in_word(word, from, to));
}

/* The same without the masks of lanes, which only occupancy_keep_free reads. */
static inline void occupancy_mark(Occupancy *occupancy, uint32_t lane, uint32_t lanes, Point from,
                                  Point to)
{
    do {
        uint64_t *word = occupancy_row(occupancy, from / 64) + lane++;
        uint64_t points = ~(uint64_t)0 << from % 64;
        for (uint32_t left = (to - 1) / 64 - from / 64; left; left--, word += occupancy->row_size) {
            *word |= points;
            points = ~(uint64_t)0;
        }
        *word |= points & ~(uint64_t)0 >> -to % 64;
    } while (--lanes);
}

static inline void occupancy_release(Occupancy *occupancy, uint32_t lane, uint32_t lanes,
                                     Point from, Point to)
{
    for (uint32_t word = from / 64; word <= (to - 1) / 64; word++)
        for (uint32_t l = lane; l < lane + lanes; l++) {
            occupancy_row(occupancy, word)[l] &= ~points_in_word(word, from, to);
            bits_remove(occupancy_full_lanes(occupancy, word), l);
        }
}

/* The first point of [from, to) at which one of the lanes is taken, or `to`. */
static inline Point occupancy_free_until(const Occupancy *occupancy, uint32_t lane, uint32_t lanes,
                                         Point from, Point to)
{
    for (uint32_t word = from / 64; word <= (to - 1) / 64; word++) {
        uint64_t taken = 0;
        for (uint32_t l = lane; l < lane + lanes; l++)
            taken |= occupancy_row(occupancy, word)[l];
        taken &= points_in_word(word, from, to);
        if (taken)
            return 64 * word + (uint32_t)__builtin_ctzll(taken);
    }
    return to;
}

static inline bool occupancy_is_free(const Occupancy *occupancy, uint32_t lane, uint32_t lanes,
                                     Point from, Point to)
{
    return occupancy_free_until(occupancy, lane, lanes, from, to) == to;
}

static inline bool occupancy_has(const Occupancy *occupancy, uint32_t lane, Point point)
{
    return occupancy_row(occupancy, point / 64)[lane] >> (point % 64) & 1;
}

/* Keeps the bases from which this many lanes are free over [from, to). */
void occupancy_keep_free(const Occupancy *occupancy, uint64_t *bases, uint32_t lanes, Point from,
                         Point to);

/* The points of one word at which a group needs the lane `offset` lanes from its base. */
typedef struct {
    uint32_t word;
    int32_t offset;
    uint64_t points;
} Patch;

/* Sorted by word, then by offset. */
typedef VEC(Patch) Footprint;

void footprint_add(Footprint *footprint, int32_t offset, uint32_t lanes, Point from, Point to,
                   Arena *arena);

/* Adds `other`, moved up by `shift` lanes. */
void footprint_merge(Footprint *footprint, const Footprint *other, int32_t shift, Arena *arena);

/* The position of the first patch at or after (word, offset), looking from `start` on. */
uint32_t footprint_seek(const Footprint *footprint, uint32_t start, uint32_t word, int32_t offset);

/* The points that `patch`, moved up by `shift` lanes, shares with the footprint. `cursor` starts at
 * zero, and speeds up a series of ascending patches. */
static inline uint64_t footprint_overlap(const Footprint *footprint, const Patch *patch,
                                         int32_t shift, uint32_t *cursor)
{
    *cursor = footprint_seek(footprint, *cursor, patch->word, patch->offset + shift);
    if (*cursor == footprint->count)
        return 0;
    const Patch *found = &footprint->items[*cursor];
    bool same = found->word == patch->word && found->offset == patch->offset + shift;
    return same ? found->points & patch->points : 0;
}
