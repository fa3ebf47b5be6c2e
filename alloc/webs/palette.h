/* Picks lanes for webs by their prices. The assigner says in what order, and which lanes are free.
 *
 * A group starts at the lane where it pays least for restrictions, biases, affinities to webs that
 * have their lanes, and callee-saved registers. A web that is blocked there leaves the group at the
 * price of its affinities, and those that left are tried again: so coalescing can be undone.
 */
#pragma once

#include "alloc/shared/lane_order.h"
#include "alloc/webs/groups.h"

typedef struct Palette Palette;

/* What an assigner knows about interference. */
typedef struct {
    /* Removes from `lanes` those at which the web cannot start for the other webs. */
    void (*keep_free)(void *context, uint32_t web, uint64_t *lanes);
    /* If not NULL, it is told when a web gets its lane. */
    void (*take)(void *context, uint32_t web);
    void *context;
} Obstacles;

/* A web that is being placed with others. */
typedef struct {
    uint32_t web;
    int32_t offset;
    float price_of_leaving;
} Companion;

struct Palette {
    const Webs *webs;
    const Groups *groups;
    LaneOrder order;
    LaneId *lane_of; /* by web; NO_LANE while it has none */
    /* Private */
    VEC(Companion) party;
    VEC(uint64_t) free_lanes; /* a mask for each of the party */
    bool *in_party;           /* by web */
    float *bias;              /* by lane, where `biased` has it */
    uint64_t biased[MASK_WORDS];
    int32_t offset_in_hand;
};

extern const Parameter SAVE_SHARE;

Palette palette_start(const Groups *groups);

/* Gives lanes to the group's webs. One for which no lane is free, or worth its price, gets none. */
void palette_colour_group(Palette *palette, uint32_t leader, const Obstacles *obstacles);

/* The same for one web, whatever its group. */
void palette_colour_web(Palette *palette, uint32_t web, const Obstacles *obstacles);

/* For `keep_free` to call: the web in hand would cost another web `price` by starting at `lane`. */
void palette_add_bias(Palette *palette, uint32_t lane, float price);
