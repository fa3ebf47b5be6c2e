/* Colours whole bundles, within the callee-saved registers that the solution pays for. Where
 * clashes remain, a bundle of each is routed around the others and so falls apart, or one more
 * register is saved if that is cheaper. Then the search goes on with the pieces. */
#include "alloc/ilp/round/round.h"

#include "alloc/ilp/round/base_search.h"
#include "alloc/ilp/round/route.h"

#include <math.h>

enum {
    MOST_ROUNDS = 12
};

typedef struct {
    const Rounding *rounding;
    const RangeGraph *ranges;
    const Scope *scope;
    const Target *target;
    Arena *arena;
    Random *random;
    bool *cut;      /* by link */
    LaneId *bases;  /* by range */
    LaneSet barred; /* callee-saved lanes that are not paid for */
    int32_t *room;  /* by pool that is a leader: how many more of its registers the solution has */
    Prologue prologue;
    BundleGraph graph;
} RangeColourer;

static void open_lane(RangeColourer *colourer, uint32_t lane)
{
    if (lane >= MAX_LANES || !lane_set_has(&colourer->barred, lane))
        return;
    const Model *model = colourer->rounding->plan->model;
    const RegisterFile *file = &colourer->target->files[colourer->target->lane_file[lane]];
    uint32_t native = lane - (lane - file->first_lane) % file->lanes_per_native;
    for (uint32_t k = 0; k < file->lanes_per_native; k++)
        lane_set_remove(&colourer->barred, native + k);
    if (model->network->pools->pool_of[lane] != NO_POOL)
        colourer->room[model->pool_leaders[model->network->pools->pool_of[lane]]]--;
}

/* Any one of the file; or as many of each pool as the solution has. False if there is none. */
static bool open_more(RangeColourer *colourer, FileId id, bool just_one)
{
    const Model *model = colourer->rounding->plan->model;
    const RegisterFile *file = &colourer->target->files[id];
    bool backward = random_chance(colourer->random, 20);
    for (uint32_t n = 0; n < file->lane_count; n++) {
        LaneId lane = file->order[backward ? file->lane_count - 1 - n : n];
        uint32_t pool = model->network->pools->pool_of[lane];
        if (pool == NO_POOL || !lane_set_has(&colourer->barred, lane) ||
            (!just_one && colourer->room[model->pool_leaders[pool]] <= 0))
            continue;
        open_lane(colourer, lane);
        if (just_one)
            return true;
    }
    return false;
}

static uint32_t barred_lanes(const RangeColourer *colourer, const RangeBundle *bundle, LaneId base)
{
    uint32_t count = 0;
    for (uint32_t w = 0; w < bundle->written.count; w++) {
        uint32_t lane = base + bundle->written.items[w] - MAX_LANES;
        count += lane < MAX_LANES && lane_set_has(&colourer->barred, lane);
    }
    return count;
}

/* Opens what the bundle needs to have a base at all. False if it has none even so. */
static bool make_way(RangeColourer *colourer, const RangeBundle *bundle)
{
    const RegisterFile *file = &colourer->target->files[bundle->file];
    LaneId best = NO_LANE;
    uint32_t fewest = NONE;
    for (uint32_t n = 0; n < file->lane_count && fewest; n++) {
        LaneId base = file->order[n];
        if (lane_set_has(&bundle->bases, base) && barred_lanes(colourer, bundle, base) < fewest)
            fewest = barred_lanes(colourer, bundle, best = base);
    }
    for (uint32_t w = 0; w < bundle->written.count && best != NO_LANE; w++)
        open_lane(colourer, best + bundle->written.items[w] - MAX_LANES);
    return best != NO_LANE;
}

/* Those that are fixed in a lane go first. */
static bool make_way_for_all(RangeColourer *colourer)
{
    for (int fixed = 1; fixed >= 0; fixed--) {
        for (uint32_t b = 0; b < colourer->graph.bundles.count; b++) {
            const RangeBundle *bundle = &colourer->graph.bundles.items[b];
            uint32_t count = 0;
            for (uint32_t word = 0; word < LANE_SET_WORDS; word++)
                count += bundle->bases.words[word] ? bits_count(bundle->bases.words[word]) : 0;
            if ((count <= 1) == fixed && !make_way(colourer, bundle))
                return false;
        }
    }
    for (FileId file = 0; file < colourer->target->file_count; file++)
        open_more(colourer, file, false);
    return true;
}

/* Returns the edges that still clash. */
static IndexVec colour_bundles(RangeColourer *colourer)
{
    const BundleGraph *graph = &colourer->graph;
    IndexVec *choices = arena_zeros(colourer->arena, IndexVec, graph->bundles.count);
    LaneId *bases = arena_nones(colourer->arena, LaneId, graph->bundles.count);
    for (uint32_t b = 0; b < graph->bundles.count; b++) {
        const RangeBundle *bundle = &graph->bundles.items[b];
        const RegisterFile *file = &colourer->target->files[bundle->file];
        vec_reserve(colourer->arena, &choices[b], file->lane_count);
        for (uint32_t n = 0; n < file->lane_count; n++) {
            LaneId base = file->order[n];
            if (!lane_set_has(&bundle->bases, base) || barred_lanes(colourer, bundle, base))
                continue;
            vec_push(colourer->arena, &choices[b], base);
            bases[b] = base == colourer->bases[bundle->ranges.items[0]] ? base : bases[b];
        }
    }
    IndexVec clashes =
        search_bases(&(ColouringTask){graph, colourer->target, choices, colourer->random}, bases,
                     colourer->arena);
    for (uint32_t range = 0; range < colourer->ranges->ranges.count; range++)
        if (graph->bundle_of[range] != NONE)
            colourer->bases[range] =
                (LaneId)(bases[graph->bundle_of[range]] + graph->offset_of[range]);
    return clashes;
}

/* With a route, the links at which it changes lanes; without, all that a move can stand for. False
 * if there are none. */
static bool cut_bundle(RangeColourer *colourer, uint32_t index, const Route *route)
{
    const IndexVec *ranges = &colourer->graph.bundles.items[index].ranges;
    bool any = false;
    for (uint32_t p = 0; p < ranges->count && route; p++)
        colourer->bases[ranges->items[p]] = route->bases[p];
    for (uint32_t p = 0; p < ranges->count; p++) {
        for_each_in (j, colourer->graph.range_links, ranges->items[p]) {
            const RangeLink *link = &colourer->ranges->links.items[*j];
            if (!colourer->cut[*j] && !isinf(link->price) &&
                (!route || colourer->bases[link->b] != colourer->bases[link->a] + link->offset))
                any = colourer->cut[*j] = true;
        }
    }
    return any;
}

static bool is_better(Route a, Route b)
{
    return isinf(a.price) != isinf(b.price) ? isinf(b.price)
           : !a.blocked != !b.blocked       ? !a.blocked
                                            : a.price < b.price;
}

/* Each file saves at most one more register in a round, since that may end many clashes. False if
 * nothing can be done. */
static bool give_way(RangeColourer *colourer, IndexVec clashes, bool is_late)
{
    const BundleGraph *graph = &colourer->graph;
    RouteTask task = {colourer->ranges,
                      graph,
                      colourer->cut,
                      colourer->bases,
                      &colourer->barred,
                      colourer->target,
                      arena_array(colourer->arena, uint32_t, colourer->ranges->ranges.count)};
    bool *routed = arena_zeros(colourer->arena, bool, graph->bundles.count);
    FileMask opened = 0;
    bool changed = false;
    for (uint32_t n = 0; n < clashes.count; n++) {
        const uint32_t *ends = graph->edges.items[clashes.items[n]].ends;
        FileId file = graph->bundles.items[ends[0]].file;
        if (routed[ends[0]] || routed[ends[1]] || opened >> file & 1)
            continue;
        Route routes[] = {route_bundle(&task, ends[0], colourer->arena),
                          route_bundle(&task, ends[1], colourer->arena)};
        bool end = is_better(routes[1], routes[0]);
        double saving = price_callee_saved(&colourer->scope->prices->files[file],
                                           colourer->prologue.saves, colourer->prologue.restores);
        bool is_stuck = routes[end].blocked || isinf(routes[end].price);
        routed[ends[end]] = true;
        if (((is_stuck && is_late) ||
             routes[end].price > saving * (50 + random_below(colourer->random, 200)) / 100) &&
            open_more(colourer, file, true))
            opened |= (FileMask)(1 << file);
        else if (!isinf(routes[end].price) &&
                 (cut_bundle(colourer, ends[end], &routes[end]) || !is_stuck))
            changed = true;
        else
            changed |= cut_bundle(colourer, ends[0], NULL) | cut_bundle(colourer, ends[1], NULL) |
                       !is_late;
    }
    return changed || opened;
}

LaneId *rounding_colour(const Rounding *rounding)
{
    const RoundingPlan *plan = rounding->plan;
    const Scope *scope = rounding->network->scope;
    Arena *arena = rounding->arena;
    uint32_t site = plan->site == NONE ? 0 : plan->site;
    RangeColourer colourer = {
        .rounding = rounding,
        .ranges = &rounding->graph,
        .scope = scope,
        .target = scope->instance->target,
        .arena = arena,
        .random = &rounding->plan->random,
        .cut = arena_zeros(arena, bool, rounding->graph.links.count),
        .bases = arena_nones(arena, LaneId, rounding->graph.ranges.count),
        .barred = scope->costly,
        .room = arena_array(arena, int32_t, rounding->network->pools->pools.count),
        .prologue = scope->instance->sites.items[site].prologue,
    };
    for (uint32_t p = 0; p < rounding->network->pools->pools.count; p++)
        colourer.room[p] = (int32_t)plan_count(plan, plan->model->sites[site].saved[p]);
    ArenaMark mark = arena_mark(arena);
    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        colourer.graph = bundles_gather(rounding, colourer.cut, arena);
        if (!make_way_for_all(&colourer))
            return NULL;
        IndexVec clashes = colour_bundles(&colourer);
        if (clashes.count && !give_way(&colourer, clashes, round >= MOST_ROUNDS / 3))
            return NULL;
        arena_rewind(arena, mark);
        if (!clashes.count)
            return colourer.bases;
    }
    return NULL;
}
