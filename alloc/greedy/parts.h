/* A bundle that fits nowhere, taken apart into the largest parts that each fit somewhere. */
#pragma once

#include "alloc/greedy/queue.h"

enum {
    /* A bundle reaches at most a file's length to either side of its base. */
    MOST_BASE_WORDS = 3 * MASK_WORDS
};

/* Segments that rigid links hold together. */
typedef struct {
    uint32_t first, count; /* in `members` */
    Point start;
    bool blocked; /* it has no free base */
    bool taken;   /* it is in a new bundle */
} BundlePart;

typedef struct {
    LaneMatrix *matrix;
    uint32_t bundle; /* the old one, which its segments name until they are taken */
    const uint64_t *only_bases;
    IndexVec segments, members;
    VEC(uint64_t) free_lanes; /* a mask for each of `segments` */
    IndexVec position;        /* by segment: in `segments` */
    VEC(BundlePart) parts;
    /* By part: where it could be. A bit is the old bundle's base plus `bias`, which keeps it in
     * range when the part alone would fit at a base that the whole could not have. */
    VEC(uint64_t) free_bases;
    uint32_t words;
    int32_t bias;
    IndexVec part_of; /* by segment */
    IndexVec chosen;
} Parts;

/* Empties the bundle, which must have no lanes. `parts` is all zeros or has been used before.
 * Unless it is NULL, `only_bases` are the only ones considered. */
void parts_make(Parts *parts, LaneMatrix *matrix, uint32_t bundle, const uint64_t *only_bases);

static inline uint64_t *part_bases(const Parts *parts, uint32_t part)
{
    return parts->free_bases.items + (size_t)part * parts->words;
}

static inline uint32_t part_member(const Parts *parts, uint32_t part, uint32_t nth)
{
    return parts->members.items[parts->parts.items[part].first + nth];
}

/* The part across a link, or NONE if that segment is not waiting in this bundle. */
static inline uint32_t part_across(const Parts *parts, const Link *link)
{
    return segment_at(parts->matrix->graph, link->other)->bundle == parts->bundle
               ? parts->part_of.items[link->other]
               : NONE;
}

/* The bit of the base that would keep a link to a segment with a lane, or NONE. */
uint32_t part_hint(const Parts *parts, uint32_t segment, const Link *link);

/* The bit of the most preferred base among `bits`, which must have one. */
uint32_t parts_preferred_bit(const Parts *parts, const uint64_t *bits);

/* Whether a huge bundle keeps coming back, as each minimal bundle evicts it in turn. Its parts
 * should then all go on alone. */
bool parts_are_worn_out(const Parts *parts);

/* Makes one bundle of the `chosen` parts. Unless `bit` is NONE, it gives it that base. */
uint32_t parts_take_chosen(Parts *parts, BundleState state, uint32_t bit);

/* Queues what is not taken: blocked parts as minimal bundles, and the others as linked groups. */
void parts_queue_rest(Parts *parts, BundleQueue *queue);
