#include "alloc/ssa/split.h"

typedef struct {
    const Web *web;
    const LaneOrder *order;
    const Occupancy *taken;
    uint32_t words;
    LaneId previous; /* the lane of its latest part */
} Splitter;

/* The lane that is free for longest from the start of the range, which is cut to that. */
static LaneId longest_free_lane(const Splitter *splitter, LiveRange *range)
{
    const Web *web = splitter->web;
    uint64_t lanes[MASK_WORDS];
    mask_copy(lanes, web->possible, splitter->words);
    for (int32_t part = 0; part < web->lanes; part++)
        mask_and_not_at(lanes, splitter->order->unopened, part, splitter->words);
    occupancy_keep_free(splitter->taken, lanes, web->lanes, range->from, range->from + 1);
    if (masks_meet(lanes, web->suitable, splitter->words))
        mask_and(lanes, web->suitable, splitter->words);
    LaneId best = NO_LANE;
    Point end = range->from;
    FOR_EACH_PREFERRED (lane, splitter->order, lanes) {
        Point until = occupancy_free_until(splitter->taken, (uint32_t)lane, web->lanes, range->from,
                                           range->to);
        if (until > end || (until == end && lane == splitter->previous)) {
            best = (LaneId)lane;
            end = until;
        }
    }
    /* The next part has to start at a reading point, where a move can come before it. */
    range->to = end == range->to ? end : read_point(end / 2);
    return range->to > range->from ? best : NO_LANE;
}

void split_web(const Webs *webs, uint32_t web, const LaneOrder *order, Occupancy *taken,
               Pieces *homes)
{
    Splitter splitter = {&webs->all.items[web], order, taken, webs->view->words, NO_LANE};
    FOR_EACH_RANGE (r, webs, web) {
        for (LiveRange rest = webs->ranges.items[r]; rest.from < rest.to;) {
            LiveRange part = rest;
            LaneId lane = longest_free_lane(&splitter, &part);
            rest.from = lane == NO_LANE ? read_point(rest.from / 2 + 1) : part.to;
            if (lane == NO_LANE)
                continue;
            splitter.previous = lane;
            occupancy_take(taken, lane, splitter.web->lanes, part.from, part.to);
            webs_add_home(webs, &part, lane, homes);
        }
    }
}
