/* Values take their lanes in the order of their definitions, dominators first. In SSA form a lane
 * that is free at a definition is then free wherever the value lives, so once the pressure is
 * within the limit there is always one, with no graph, no queue and no eviction.
 *
 * The order leaves only the choice of lane. The first web of a group chooses for all of it, and
 * the others' lanes are promised to them. A promise is only a preference: a web that would
 * otherwise pay takes a promised lane, and the loser chooses again in its turn.
 *
 * Tuples, classes, calls and reloads are outside the theory. A web that they leave without one lane
 * for all its life is split: it keeps each lane for as long as it can.
 */
#include "alloc/ssa/ssa.h"

#include "alloc/graph_colouring/conservative.h"
#include "alloc/pipeline.h"
#include "alloc/shared/frame.h"
#include "alloc/webs/assign.h"
#include "alloc/webs/palette.h"
#include "support/sort.h"

static const Parameter COALESCE = {
    "coalesce", "decides which values want fixed offsets from each other", PARAMETER_STAGE,
    .choices = STAGES(&AGGRESSIVE_COALESCER.stage, &CONSERVATIVE_COALESCER.stage, &NO_COALESCING)};

typedef struct {
    const Webs *webs;
    Palette palette;
    Occupancy taken;
    Occupancy promised; /* what is taken too */
    bool *has_chosen;   /* by leader */
    Pieces *homes;
} Walk;

static void keep_free_in(const Walk *walk, const Occupancy *occupancy, uint32_t web,
                         uint64_t *lanes)
{
    const Webs *webs = walk->webs;
    FOR_EACH_RANGE (r, webs, web)
        occupancy_keep_free(occupancy, lanes, webs->all.items[web].lanes,
                            webs->ranges.items[r].from, webs->ranges.items[r].to);
}

static void keep_unpromised(void *context, uint32_t web, uint64_t *lanes)
{
    const Walk *walk = context;
    keep_free_in(walk, &walk->promised, web, lanes);
}

static void keep_untaken(void *context, uint32_t web, uint64_t *lanes)
{
    const Walk *walk = context;
    keep_free_in(walk, &walk->taken, web, lanes);
}

static void promise(void *context, uint32_t web)
{
    Walk *walk = context;
    const Webs *webs = walk->webs;
    FOR_EACH_RANGE (r, webs, web)
        occupancy_take(&walk->promised, walk->palette.lane_of[web], webs->all.items[web].lanes,
                       webs->ranges.items[r].from, webs->ranges.items[r].to);
}

static void take(Walk *walk, const LiveRange *range, LaneId lane)
{
    uint32_t lanes = walk->webs->all.items[range->node].lanes;
    occupancy_take(&walk->taken, lane, lanes, range->from, range->to);
    occupancy_take(&walk->promised, lane, lanes, range->from, range->to);
    webs_add_home(walk->webs, range, lane, walk->homes);
}

static bool can_have_its_lane(const Walk *walk, uint32_t web)
{
    const Webs *webs = walk->webs;
    LaneId lane = walk->palette.lane_of[web];
    if (lane == NO_LANE)
        return false;
    FOR_EACH_RANGE (r, webs, web)
        if (!occupancy_is_free(&walk->taken, lane, webs->all.items[web].lanes,
                               webs->ranges.items[r].from, webs->ranges.items[r].to))
            return false;
    return true;
}

/* The lane that is free for longest from the start of the range, which is cut to that. */
static LaneId longest_free_lane(const Walk *walk, LiveRange *range, LaneId previous)
{
    const Web *web = &walk->webs->all.items[range->node];
    const LaneOrder *order = &walk->palette.order;
    uint64_t lanes[MASK_WORDS];
    mask_copy(lanes, web->possible, walk->webs->view->words);
    for (int32_t part = 0; part < web->lanes; part++)
        mask_and_not_at(lanes, order->unopened, part, walk->webs->view->words);
    occupancy_keep_free(&walk->taken, lanes, web->lanes, range->from, range->from + 1);
    if (masks_meet(lanes, web->suitable, walk->webs->view->words))
        mask_and(lanes, web->suitable, walk->webs->view->words);
    LaneId best = NO_LANE;
    Point end = range->from;
    FOR_EACH_PREFERRED (lane, order, lanes) {
        Point until =
            occupancy_free_until(&walk->taken, (uint32_t)lane, web->lanes, range->from, range->to);
        if (until > end || (until == end && lane == previous)) {
            best = (LaneId)lane;
            end = until;
        }
    }
    /* The next part has to start at a gap. */
    range->to = end == range->to ? end : end & ~1U;
    return range->to > range->from ? best : NO_LANE;
}

static void split(Walk *walk, uint32_t web)
{
    LaneId previous = NO_LANE;
    FOR_EACH_RANGE (r, walk->webs, web) {
        LiveRange rest = walk->webs->ranges.items[r];
        while (rest.from < rest.to) {
            LiveRange part = rest;
            LaneId lane = longest_free_lane(walk, &part, previous);
            if (lane != NO_LANE)
                take(walk, &part, previous = lane);
            rest.from = lane == NO_LANE ? read_point(rest.from / 2 + 1) : part.to;
        }
    }
}

static void visit(Walk *walk, uint32_t web)
{
    Palette *palette = &walk->palette;
    uint32_t leader = palette->groups->leader[web];
    Obstacles promises = {keep_unpromised, promise, walk};
    if (!walk->has_chosen[leader])
        palette_colour_group(palette, leader, &promises);
    else if (!can_have_its_lane(walk, web))
        palette_colour_web(palette, web, &promises);
    walk->has_chosen[leader] = true;
    if (palette->lane_of[web] == NO_LANE)
        palette_colour_web(palette, web, &(Obstacles){keep_untaken, NULL, walk});
    if (palette->lane_of[web] == NO_LANE) {
        split(walk, web);
        return;
    }
    FOR_EACH_RANGE (r, walk->webs, web)
        take(walk, &walk->webs->ranges.items[r], palette->lane_of[web]);
}

/* Blocks are in reverse postorder, so the order of points is one of dominance. */
static bool colour(Webs *webs, Pieces *homes, Outcome *outcome)
{
    const FileView *view = webs->view;
    Groups groups = groups_start(webs);
    if (!groups_coalesce(&groups, &COALESCE, outcome))
        return false;
    Point end = read_point(view->liveness->step_count);
    Walk walk = {webs,
                 palette_start(&groups),
                 occupancy_empty(end, view->lane_count, webs->arena),
                 occupancy_empty(end, view->lane_count, webs->arena),
                 arena_zeros(webs->arena, bool, webs->all.count),
                 homes};
    uint64_t *order = arena_array(webs->arena, uint64_t, webs->all.count);
    uint32_t count = 0;
    for (uint32_t web = 0; web < webs->all.count; web++)
        if (webs->all.items[web].first_range != NONE)
            order[count++] =
                sort_entry(webs->ranges.items[webs->all.items[web].first_range].from, web);
    sort_entries(order, count, webs->arena);
    for (uint32_t n = 0; n < count; n++)
        visit(&walk, (uint32_t)order[n]);
    return true;
}

static bool assign(FileView *view, const Residency *residency, Placement *placement,
                   Outcome *outcome)
{
    return webs_assign(view, residency, colour, placement, outcome);
}

const AssignStage DOMINANCE_ORDER_ASSIGNER = {
    {"dominance-order", "colours values in the order of their definitions, by preferences",
     PARAMETERS(&COALESCE, &PASSAGES, &RARE_CALL, &SHRINK_WRAP, &WRAP_BELOW, &REMAT_COPY)},
    .run = assign};
