/* Values take their lanes in the order of their definitions, dominators first. In SSA form a lane
 * that is free at a definition is then free wherever the value lives, so once the pressure is
 * within the limit there is always one, with no graph, no queue and no eviction.
 *
 * The order leaves only the choice of lane. The first web of a group chooses for all of it, and
 * the others' lanes are promised to them. Groups that want a fixed register get their promises
 * before the walk. A promise is only a preference: a web that would otherwise pay more takes a
 * promised lane, and the loser chooses again in its turn.
 *
 * Tuples, classes, calls and reloads are outside the theory. A web that they leave without one lane
 * for all its life is split: it keeps each lane for as long as it can.
 */
#include "alloc/ssa/ssa.h"

#include "alloc/graph_colouring/conservative.h"
#include "alloc/legalize/legalize.h"
#include "alloc/pipeline.h"
#include "alloc/shared/frame.h"
#include "alloc/ssa/split.h"
#include "alloc/webs/palette.h"
#include "support/sort.h"

static const Parameter COALESCE = {
    "coalesce", "decides which values want fixed offsets from each other", PARAMETER_STAGE,
    .choices = STAGES(&AGGRESSIVE_COALESCER.stage, &CONSERVATIVE_COALESCER.stage, &NO_COALESCING)};

static const Parameter STAKE_FADING = NUMBER_PARAMETER(
    "stake-fading", 0.9, 0, 1, "how much a promise of a lane still weighs after the next one");

typedef struct {
    const Webs *webs;
    Palette palette;
    Occupancy taken, promised;
    float *stake;     /* by lane: what breaking a recent promise of it would cost */
    bool *has_chosen; /* by leader */
    Pieces *homes;
} Walk;

static void keep_free_in(const Walk *walk, const Occupancy *occupancy, uint32_t index,
                         uint64_t *bases)
{
    const Webs *webs = walk->webs;
    const Web *web = &webs->all.items[index];
    uint32_t words = webs->view->words;
    uint64_t lanes[MASK_WORDS];
    mask_copy(lanes, web->fills == 1 ? bases : webs->view->usable, words);
    FOR_EACH_RANGE (r, webs, index)
        occupancy_keep_free(occupancy, lanes, 1, webs->ranges.items[r].from,
                            webs->ranges.items[r].to);
    FOR_EACH_FILLED (offset, web)
        mask_and_at(bases, lanes, (int32_t)offset, words);
}

/* Lanes that are promised are free, at the price of breaking the promise. */
static void keep_untaken(void *context, uint32_t web, uint64_t *lanes)
{
    Walk *walk = context;
    uint32_t words = walk->webs->view->words;
    keep_free_in(walk, &walk->taken, web, lanes);
    uint64_t unpromised[MASK_WORDS];
    mask_copy(unpromised, lanes, words);
    keep_free_in(walk, &walk->promised, web, unpromised);
    for (uint32_t w = 0; w < words; w++)
        unpromised[w] ^= lanes[w];
    FOR_EACH_LANE (lane, unpromised, words)
        palette_add_bias(&walk->palette, lane, walk->stake[lane]);
}

static void promise(void *context, uint32_t index)
{
    Walk *walk = context;
    const Webs *webs = walk->webs;
    const Web *web = &webs->all.items[index];
    LaneId lane = walk->palette.lane_of[index];
    double fading = parameter_value(webs->view->configuration, &STAKE_FADING);
    float stake = lane == web->hint.lane ? -web->hint.price : 0;
    FOR_EACH_AFFINITY (n, webs, index)
        stake += affinity_from(webs, index, n).price;
    FOR_EACH_FILLED (offset, web) {
        uint32_t filled = lane + (uint32_t)offset;
        walk->stake[filled] = bounded(greater(stake, walk->stake[filled] * fading));
        FOR_EACH_RANGE (r, webs, index)
            occupancy_take(&walk->promised, filled, 1, webs->ranges.items[r].from,
                           webs->ranges.items[r].to);
    }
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

static void let_group_choose(Walk *walk, uint32_t web)
{
    uint32_t leader = walk->palette.groups->leader[web];
    if (!walk->has_chosen[leader])
        palette_colour_group(&walk->palette, leader, &(Obstacles){keep_untaken, promise, walk});
    walk->has_chosen[leader] = true;
}

static void visit(Walk *walk, uint32_t web)
{
    const Webs *webs = walk->webs;
    let_group_choose(walk, web);
    if (!can_have_its_lane(walk, web))
        palette_colour_web(&walk->palette, web, &(Obstacles){keep_untaken, NULL, walk});
    LaneId lane = walk->palette.lane_of[web];
    if (lane == NO_LANE) {
        split_web(webs, web, &walk->palette.order, &walk->taken, walk->homes);
        return;
    }
    FOR_EACH_RANGE (r, webs, web) {
        const LiveRange *range = &webs->ranges.items[r];
        occupancy_take(&walk->taken, lane, webs->all.items[web].lanes, range->from, range->to);
        webs_add_home(webs, range, lane, walk->homes);
    }
}

/* Blocks are in reverse postorder, so the order of points is one of dominance. */
static IndexVec in_dominance_order(const Webs *webs)
{
    uint64_t *entries = arena_array(webs->arena, uint64_t, webs->all.count);
    uint32_t count = 0;
    for (uint32_t web = 0; web < webs->all.count; web++)
        if (webs->all.items[web].value != NONE)
            entries[count++] =
                sort_entry(webs->ranges.items[webs->all.items[web].first_range].from, web);
    sort_entries(entries, count, webs->arena);
    IndexVec order = {0};
    for (uint32_t n = 0; n < count; n++)
        vec_push(webs->arena, &order, (uint32_t)entries[n]);
    return order;
}

static void colour(const Groups *groups, Pieces *homes)
{
    const Webs *webs = groups->webs;
    uint32_t lane_count = webs->view->lane_count;
    Point end = read_point(webs->view->liveness->step_count);
    Walk walk = {
        .webs = webs,
        .palette = palette_start(groups),
        .taken = occupancy_empty(end, lane_count, webs->arena),
        .promised = occupancy_empty(end, lane_count, webs->arena),
        .stake = arena_zeros(webs->arena, float, lane_count),
        .has_chosen = arena_zeros(webs->arena, bool, webs->all.count),
        .homes = homes,
    };
    IndexVec order = in_dominance_order(webs);
    for (uint32_t n = 0; n < order.count; n++)
        if (webs->all.items[order.items[n]].hint.lane != NO_LANE)
            let_group_choose(&walk, order.items[n]);
    for (uint32_t n = 0; n < order.count; n++)
        visit(&walk, order.items[n]);
}

static bool assign(FileView *view, const Residency *residency, Placement *placement,
                   Outcome *outcome)
{
    Webs webs = webs_build(view, residency, arena_borrow(view->scratch));
    Pieces homes = {0};
    vec_reserve(view->scratch, &homes, webs.ranges.count);
    Groups groups = groups_start(&webs);
    bool is_coalesced = groups_coalesce(&groups, &COALESCE, outcome);
    if (is_coalesced)
        colour(&groups, &homes);
    arena_give_back(view->scratch);
    return is_coalesced && legalize(view, homes.items, homes.count, placement, outcome);
}

const AssignStage DOMINANCE_ORDER_ASSIGNER = {
    {"dominance-order", "colours values in the order of their definitions, by preferences",
     PARAMETERS(&COALESCE, &STAKE_FADING, &PASSAGES, &RARE_CALL, &SHRINK_WRAP, &WRAP_BELOW,
                &REMAT_COPY, &SAVE_SHARE)},
    .run = assign};
