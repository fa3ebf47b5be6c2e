/* Simplify removes insignificant nodes, or else the cheapest for its degree, until none is left.
 * Select colours them in the reverse order. A web that finds no colour is spilled everywhere:
 * legalize gives each of its operands a register for the moment, so there is no second round. */
#include "alloc/graph_colouring/graph_colouring.h"

#include "alloc/graph_colouring/conservative.h"
#include "alloc/graph_colouring/graph.h"
#include "alloc/pipeline.h"
#include "alloc/shared/frame.h"
#include "alloc/webs/assign.h"
#include "alloc/webs/palette.h"
#include "support/sort.h"

static const Parameter COALESCE = {
    "coalesce", "decides which values want fixed offsets from each other", PARAMETER_STAGE,
    .choices = STAGES(&CONSERVATIVE_COALESCER.stage, &AGGRESSIVE_COALESCER.stage, &NO_COALESCING)};

/* The chance that a web which has no lane yet would have got its hint. */
static const float HINT_CHANCE = 0.5F;

/* Among insignificant nodes any order will do. The last to go are the first to choose: so wide
 * ones go last, as do those with a hint, and the rest go backwards, which packs them tightest. */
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
    return sort_entry(
        (uint32_t)has_hint << 31 | (width < 127 ? width : 127) << 24 | (~start & 0xffffff), node);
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
    uint64_t taken[MASK_WORDS];
    memset(taken, 0, words * sizeof *taken);
    for (uint32_t n = webs->edges.first_neighbour[index];
         n < webs->edges.first_neighbour[index + 1]; n++) {
        uint32_t other = webs->edges.neighbours[n];
        const Web *web = &webs->all.items[other];
        LaneId lane = palette->lane_of[other];
        for (uint32_t part = 0; lane != NO_LANE && part < web->lanes; part++)
            bits_add(taken, lane + part);
        if (lane == NO_LANE && web->hint.lane != NO_LANE)
            palette_add_bias(palette, web->hint.lane, -web->hint.price * HINT_CHANCE);
    }
    for (int32_t part = 0; part < webs->all.items[index].lanes; part++)
        mask_and_not_at(lanes, taken, part, words);
}

static bool colour(Webs *webs, Pieces *homes, Outcome *outcome)
{
    Groups groups = groups_start(webs);
    if (!groups_coalesce(&groups, &COALESCE, outcome) || !webs_find_interference(webs, outcome))
        return false;
    IndexVec stack = simplify(&groups);
    Palette palette = palette_start(&groups);
    Obstacles neighbours = {keep_clear_of_neighbours, NULL, &palette};
    while (stack.count)
        palette_colour_group(&palette, stack.items[--stack.count], &neighbours);
    for (uint32_t r = 0; r < webs->ranges.count; r++) {
        const LiveRange *range = &webs->ranges.items[r];
        if (palette.lane_of[range->node] != NO_LANE)
            webs_add_home(webs, range, palette.lane_of[range->node], homes);
    }
    return true;
}

static bool assign(FileView *view, const Residency *residency, Placement *placement,
                   Outcome *outcome)
{
    return webs_assign(view, residency, colour, placement, outcome);
}

const AssignStage SIMPLIFY_SELECT_ASSIGNER = {
    {"simplify-select", "colours the interference graph, and spills what finds no colour",
     PARAMETERS(&COALESCE, &PASSAGES, &RARE_CALL, &SHRINK_WRAP, &WRAP_BELOW, &REMAT_COPY)},
    .run = assign};
