/* Build the graph of the webs, and coalesce. Simplify removes insignificant nodes, or else the
 * cheapest for its degree, until none is left. Select colours them in the reverse order. Webs that
 * find no colour are spilled everywhere, and it all starts again.
 *
 * Chaitin repeats that until nothing is spilled. Here what the last round leaves goes to legalize,
 * which gives each of its operands a register for the moment. */
#include "alloc/graph_colouring/graph_colouring.h"

#include "alloc/graph_colouring/conservative.h"
#include "alloc/graph_colouring/graph.h"
#include "alloc/graph_colouring/spill_everywhere.h"
#include "alloc/graph_colouring/thinning.h"
#include "alloc/legalize/legalize.h"
#include "alloc/pipeline.h"
#include "alloc/shared/frame.h"
#include "alloc/webs/palette.h"
#include "support/sort.h"

enum {
    START_BITS = 24
};

static const Parameter COALESCE = {
    "coalesce", "decides which values want fixed offsets from each other", PARAMETER_STAGE,
    .choices = STAGES(&CONSERVATIVE_COALESCER.stage, &AGGRESSIVE_COALESCER.stage, &NO_COALESCING)};

static const Parameter ROUNDS = INTEGER_PARAMETER(
    "rounds", 2, 1, 100, "how often the graph is built and coloured, while that spills");

static const Parameter HINT_CHANCE = NUMBER_PARAMETER(
    "hint-chance", 0.5, 0, 1,
    "how likely a neighbour with no colour yet is to get the fixed register that it wants");

/* Among insignificant nodes any order will do. The last to go are the first to choose: so those
 * with a hint go last, wide ones before them, and the rest go backwards, which packs them tightest.
 */
static uint64_t removal_entry(const Graph *graph, uint32_t node)
{
    const Webs *webs = graph->groups->webs;
    bool has_hint = false;
    Point start = NONE;
    FOR_EACH_MEMBER (member, graph->groups, node) {
        const Web *web = &webs->all.items[member];
        has_hint |= web->hint.lane != NO_LANE;
        if (web->first_range != NONE && webs->ranges.items[web->first_range].from < start)
            start = webs->ranges.items[web->first_range].from;
    }
    uint32_t width = graph->nodes[node].silhouette.width;
    width = width < MAX_REGISTER_LANES ? width : MAX_REGISTER_LANES;
    return sort_entry((uint32_t)has_hint << 31 | width << START_BITS | ~start % (1U << START_BITS),
                      node);
}

static IndexVec simplify(const Groups *groups)
{
    Graph graph = graph_build(groups);
    IndexVec stack = {0};
    Heap insignificant = {0};
    for (uint32_t web = 0; web < groups->webs->all.count; web++)
        if (graph_has(&graph, web) && !node_is_significant(&graph.nodes[web]))
            vec_push(graph.arena, &graph.relieved, web);
    for (;;) {
        while (graph.relieved.count)
            heap_push(&insignificant,
                      removal_entry(&graph, graph.relieved.items[--graph.relieved.count]),
                      graph.arena);
        uint32_t node = insignificant.count ? (uint32_t)heap_pop(&insignificant)
                                            : graph_spill_candidate(&graph);
        if (node == NONE)
            return stack;
        graph_remove(&graph, node);
        vec_push(graph.arena, &stack, node);
    }
}

static void keep_clear_of_neighbours(void *context, uint32_t index, uint64_t *lanes)
{
    Palette *palette = context;
    const Webs *webs = palette->webs;
    uint32_t words = webs->view->words;
    float hint_chance = (float)parameter_value(webs->view->configuration, &HINT_CHANCE);
    uint64_t taken[MASK_WORDS];
    memset(taken, 0, words * sizeof *taken);
    for (uint32_t n = webs->edges.first_neighbour[index];
         n < webs->edges.first_neighbour[index + 1]; n++) {
        uint32_t other = webs->edges.neighbours[n];
        const Web *web = &webs->all.items[other];
        LaneId lane = palette->lane_of[other];
        if (lane != NO_LANE)
            FOR_EACH_FILLED (offset, web)
                bits_add(taken, lane + (uint32_t)offset);
        if (lane == NO_LANE && web->hint.lane != NO_LANE)
            palette_add_bias(palette, web->hint.lane, -web->hint.price * hint_chance);
    }
    FOR_EACH_FILLED (offset, &webs->all.items[index])
        mask_and_not_at(lanes, taken, (int32_t)offset, words);
}

static bool is_at_ease(const Palette *palette, uint32_t index)
{
    const Web *web = &palette->webs->all.items[index];
    LaneId lane = palette->lane_of[index];
    return web->value == NONE || (lane != NO_LANE && bits_has(web->suitable, lane));
}

/* The lanes by web, or NULL if it gives up. */
static const LaneId *colour(Webs *webs, Outcome *outcome)
{
    Groups groups = groups_start(webs);
    if (!groups_coalesce(&groups, &COALESCE, outcome) || !webs_find_interference(webs, outcome))
        return NULL;
    IndexVec stack = simplify(&groups);
    Palette palette = palette_start(&groups);
    Obstacles neighbours = {keep_clear_of_neighbours, NULL, &palette};
    while (stack.count)
        palette_colour_group(&palette, stack.items[--stack.count], &neighbours);
    /* A callee-saved register that was not worth its price may have been paid for since. */
    for (uint32_t web = 0; web < webs->all.count; web++)
        if (!is_at_ease(&palette, web))
            palette_colour_web(&palette, web, &neighbours);
    return palette.lane_of;
}

/* By web: whether it has no lane, and spilling it would free one. NULL if there is no such. */
static const bool *webs_to_spill(const Webs *webs, const LaneId *lane_of)
{
    bool *goes = arena_array(webs->arena, bool, webs->all.count);
    bool any = false;
    for (uint32_t web = 0; web < webs->all.count; web++)
        any |= goes[web] = lane_of[web] == NO_LANE && !webs->all.items[web].is_minimal;
    return any ? goes : NULL;
}

static Pieces list_homes(const Webs *webs, const LaneId *lane_of)
{
    Pieces homes = {0};
    for (const LiveRange *range = webs->ranges.items;
         range < webs->ranges.items + webs->ranges.count; range++)
        if (range->value != NONE && lane_of[range->node] != NO_LANE)
            webs_add_home(webs, range, lane_of[range->node], &homes);
    return homes;
}

/* Spills these webs, and starts afresh. */
static void rebuild(Webs *webs, Residency *residency, const bool *goes)
{
    FileView *view = webs->view;
    *residency = spill_everywhere(webs, goes);
    arena_give_back(view->scratch);
    *webs = webs_build(view, residency, arena_borrow(view->scratch));
}

static bool assign(FileView *view, const Residency *given, Placement *placement, Outcome *outcome)
{
    Residency residency = *given;
    Webs webs = webs_build(view, &residency, arena_borrow(view->scratch));
    const bool *goes = webs_to_thin_out(&webs);
    const LaneId *lane_of = NULL;
    uint32_t rounds = parameter_integer(view->configuration, &ROUNDS);
    do {
        if (goes)
            rebuild(&webs, &residency, goes);
        lane_of = colour(&webs, outcome);
        goes = lane_of ? webs_to_spill(&webs, lane_of) : NULL;
    } while (goes && --rounds);
    Pieces homes = lane_of ? list_homes(&webs, lane_of) : (Pieces){0};
    arena_give_back(view->scratch);
    return lane_of && legalize(view, homes.items, homes.count, placement, outcome);
}

const AssignStage SIMPLIFY_SELECT_ASSIGNER = {
    {"simplify-select", "colours the interference graph, and spills what finds no colour",
     PARAMETERS(&COALESCE, &ROUNDS, &THIN_ABOVE, &HINT_CHANCE, &PASSAGES, &RARE_CALL, &SHRINK_WRAP,
                &WRAP_BELOW, &REMAT_COPY, &SAVE_SHARE)},
    .run = assign};
