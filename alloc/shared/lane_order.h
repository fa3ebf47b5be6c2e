/* The order in which an assigner tries the lanes of a file, and which callee-saved ones it has
 * opened so far. */
#pragma once

#include "alloc/residency.h"
#include "alloc/shared/file_view.h"

/* Lanes of one word of a mask, which are preferred in ascending order. */
typedef struct {
    uint64_t lanes;
    uint32_t word;
} LaneRun;

typedef struct {
    VEC(LaneRun) runs;             /* best first; callee-saved lanes come last */
    uint64_t unopened[MASK_WORDS]; /* callee-saved lanes that nothing uses yet */
    uint32_t opened, budget;       /* in lanes; the budget is the residency's */
    uint32_t lanes_per_native;
} LaneOrder;

LaneOrder lane_order_build(const FileView *view, const Residency *residency, Arena *arena);

/* The usable lanes of a mask, best first. `break` does not leave it. */
#define FOR_EACH_PREFERRED(lane, order, mask) FOR_EACH_PREFERRED_OF_BOTH (lane, order, mask, mask)

#define FOR_EACH_PREFERRED_OF_BOTH(lane, order, mask, other)                                       \
    for (const LaneRun *run_ = (order)->runs.items, *end_ = run_ + (order)->runs.count;            \
         run_ < end_; run_++)                                                                      \
        for (uint64_t left_ = run_->lanes & (mask)[run_->word] & (other)[run_->word], lane = 0;    \
             left_ && ((lane) = 64 * run_->word + (uint32_t)__builtin_ctzll(left_), true);         \
             left_ &= left_ - 1)

/* Whether more callee-saved lanes may be opened than are. */
static inline bool lane_order_may_open(const LaneOrder *order)
{
    return order->opened < order->budget;
}

/* Notes that the lane is in use, which pays for its whole native register. */
static inline void lane_order_open(LaneOrder *order, uint32_t lane)
{
    if (!bits_has(order->unopened, lane))
        return;
    order->opened += order->lanes_per_native;
    for (uint32_t part = 0; part < order->lanes_per_native; part++)
        bits_remove(order->unopened, lane - lane % order->lanes_per_native + part);
}
