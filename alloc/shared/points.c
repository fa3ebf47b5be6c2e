#include "alloc/shared/points.h"

#include "alloc/shared/mask.h"

static void keep_free_lanes(const Occupancy *occupancy, uint64_t *lanes, Point from, Point to)
{
    for (uint32_t w = 0; w < bits_words(occupancy->lane_count); w++) {
        uint64_t left = lanes[w];
        for (uint32_t word = from / 64; left && word <= (to - 1) / 64; word++) {
            const uint64_t *row = occupancy_row(occupancy, word) + 64 * (size_t)w;
            uint64_t points = points_in_word(word, from, to);
            uint64_t used = occupancy_used_lanes(occupancy, word)[w];
            left &= ~occupancy_full_lanes(occupancy, word)[w];
            for (uint64_t doubtful = left & used; doubtful; doubtful &= doubtful - 1)
                left &= ~(row[__builtin_ctzll(doubtful)] & points ? doubtful & -doubtful : 0);
        }
        lanes[w] = left;
    }
}

void occupancy_keep_free(const Occupancy *occupancy, uint64_t *bases, uint32_t lanes, Point from,
                         Point to)
{
    if (lanes == 1) {
        keep_free_lanes(occupancy, bases, from, to);
        return;
    }
    uint32_t words = bits_words(occupancy->lane_count);
    uint64_t covered[MASK_WORDS];
    mask_copy(covered, bases, words);
    for (uint32_t w = 0; w < words; w++)
        for (int32_t lane = 1; lane < (int32_t)lanes; lane++)
            covered[w] |= bits_window(bases, words, 64 * (int32_t)w - lane);
    keep_free_lanes(occupancy, covered, from, to);
    for (int32_t lane = 0; lane < (int32_t)lanes; lane++)
        mask_and_at(bases, covered, lane, words);
}

static inline bool comes_before(const Patch *patch, uint32_t word, int32_t offset)
{
    return (int64_t)((uint64_t)patch->word << 32) + patch->offset <
           (int64_t)((uint64_t)word << 32) + offset;
}

uint32_t footprint_seek(const Footprint *footprint, uint32_t start, uint32_t word, int32_t offset)
{
    uint32_t end = footprint->count;
    if (start == end || !comes_before(&footprint->items[start], word, offset))
        return start;
    if (comes_before(&footprint->items[end - 1], word, offset))
        return end;
    /* A series of ascending patches mostly wants the very next one. */
    if (!comes_before(&footprint->items[++start], word, offset))
        return start;
    while (start < end) {
        uint32_t middle = (start + end) / 2;
        if (comes_before(&footprint->items[middle], word, offset))
            start = middle + 1;
        else
            end = middle;
    }
    return start;
}

static inline uint32_t add_patch(Footprint *footprint, uint32_t start, Patch patch, Arena *arena)
{
    uint32_t at = footprint_seek(footprint, start, patch.word, patch.offset);
    if (at < footprint->count && footprint->items[at].word == patch.word &&
        footprint->items[at].offset == patch.offset) {
        footprint->items[at].points |= patch.points;
        return at;
    }
    vec_reserve(arena, footprint, footprint->count + 1);
    Patch *place = footprint->items + at;
    if (at < footprint->count)
        memmove(place + 1, place, (footprint->count - at) * sizeof *place);
    footprint->count++;
    *place = patch;
    return at;
}

/* Adds a range in one lane that starts no earlier than the last patch. */
static void append_range(Footprint *footprint, int32_t offset, Point from, Point to, Arena *arena)
{
    uint32_t word = from / 64;
    uint32_t last_word = (to - 1) / 64;
    vec_reserve(arena, footprint, footprint->count + last_word - word + 1);
    Patch *end = footprint->items + footprint->count;
    if (footprint->count && end[-1].word == word && end[-1].offset == offset)
        end[-1].points |= points_in_word(word++, from, to);
    for (; word <= last_word; word++)
        *end++ = (Patch){word, offset, points_in_word(word, from, to)};
    footprint->count = (uint32_t)(end - footprint->items);
}

void footprint_add(Footprint *footprint, int32_t offset, uint32_t lanes, Point from, Point to,
                   Arena *arena)
{
    uint32_t at = footprint->count;
    if (lanes == 1 && (!at || comes_before(&footprint->items[at - 1], from / 64, offset + 1))) {
        append_range(footprint, offset, from, to, arena);
        return;
    }
    /* Ranges mostly arrive in order, and then start in the last word. */
    at = at >= lanes &&
                 !comes_before(&(Patch){from / 64, offset, 0}, footprint->items[at - lanes].word,
                               footprint->items[at - lanes].offset)
             ? at - lanes
             : 0;
    for (uint32_t word = from / 64; word <= (to - 1) / 64; word++)
        for (int32_t lane = 0; lane < (int32_t)lanes; lane++)
            at = add_patch(footprint, at,
                           (Patch){word, offset + lane, points_in_word(word, from, to)}, arena);
}

void footprint_merge(Footprint *footprint, const Footprint *other, int32_t shift, Arena *arena)
{
    uint32_t at = 0;
    for (uint32_t p = 0; p < other->count; p++) {
        Patch patch = other->items[p];
        patch.offset += shift;
        at = add_patch(footprint, at, patch, arena);
    }
}
