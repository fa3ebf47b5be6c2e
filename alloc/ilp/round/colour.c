/* Colours whole bundles, within the callee-saved registers that the solution pays for. Where
 * clashes remain, the bundles in trouble fall apart at their cheap links, and the search goes on
 * with the pieces. The price that may be paid for that rises, until saving one more register is
 * cheaper. In the end each bundle that changes lanes looks for a cheaper route. */
#include "alloc/ilp/round/round.h"

#include "alloc/ilp/round/base_search.h"
#include "alloc/ilp/round/route.h"

#include <math.h>

enum {
    MOST_ROUNDS = 16,
    MOST_POLISHES = 3
};

static const double TOLERANCE_GROWTH = 4;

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
    double tolerances[MAX_FILES]; /* links up to this price may be cut */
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
    uint32_t first = random_chance(colourer->random, 60)
                         ? 0
                         : random_below(colourer->random, file->lane_count) / 4 * 4;
    for (uint32_t n = 0; n < file->lane_count; n++) {
        LaneId lane = file->order[(first + n) % file->lane_count];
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

static void open_base(RangeColourer *colourer, const RangeBundle *bundle, LaneId base)
{
    for (uint32_t w = 0; w < bundle->written.count; w++)
        open_lane(colourer, base + bundle->written.items[w] - MAX_LANES);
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
    if (best != NO_LANE)
        open_base(colourer, bundle, best);
    return best != NO_LANE;
}

static bool has_room_for(const RangeColourer *colourer, const RangeBundle *bundle, LaneId base)
{
    const Model *model = colourer->rounding->plan->model;
    for (uint32_t w = 0; w < bundle->written.count; w++) {
        uint32_t lane = base + bundle->written.items[w] - MAX_LANES;
        if (lane < MAX_LANES && lane_set_has(&colourer->barred, lane) &&
            (model->network->pools->pool_of[lane] == NO_POOL ||
             colourer->room[model->pool_leaders[model->network->pools->pool_of[lane]]] <
                 (int32_t)(barred_lanes(colourer, bundle, base) /
                           colourer->target->files[bundle->file].lanes_per_native)))
            return false;
    }
    return true;
}

/* Spends the solution's registers where they complete a place for one of the file's widest tuples.
 */
static void open_for_tuples(RangeColourer *colourer, FileId id)
{
    const RangeBundle *widest = NULL;
    for (uint32_t b = 0, score = 0; b < colourer->graph.bundles.count; b++) {
        const RangeBundle *bundle = &colourer->graph.bundles.items[b];
        if (bundle->file != id || bundle->written.count < 2)
            continue;
        uint32_t own = bundle->written.count * (100 + random_below(colourer->random, 150));
        widest = own > score ? bundle : widest;
        score = own > score ? own : score;
    }
    const RegisterFile *file = &colourer->target->files[id];
    for (uint32_t lacking = 1; widest && lacking <= widest->written.count; lacking++) {
        for (uint32_t n = 0; n < file->lane_count; n++) {
            LaneId base = file->order[n];
            if (lane_set_has(&widest->bases, base) &&
                barred_lanes(colourer, widest, base) <= lacking &&
                has_room_for(colourer, widest, base))
                open_base(colourer, widest, base);
        }
    }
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
    for (FileId file = 0; file < colourer->target->file_count; file++) {
        open_for_tuples(colourer, file);
        open_more(colourer, file, false);
    }
    return true;
}

static ColouringFaults colour_bundles(RangeColourer *colourer)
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
    ColouringFaults faults =
        search_bases(&(ColouringTask){graph, colourer->target, choices, colourer->random}, bases,
                     colourer->arena);
    for (uint32_t range = 0; range < colourer->ranges->ranges.count; range++)
        if (graph->bundle_of[range] != NONE)
            colourer->bases[range] =
                (LaneId)(bases[graph->bundle_of[range]] + graph->offset_of[range]);
    return faults;
}

static RouteTask route_task(RangeColourer *colourer)
{
    return (RouteTask){colourer->ranges,
                       &colourer->graph,
                       colourer->cut,
                       colourer->bases,
                       &colourer->barred,
                       colourer->target,
                       arena_array(colourer->arena, uint32_t, colourer->ranges->ranges.count)};
}

/* Cuts the links at which the bundle changes lanes, and those up to a price. Returns the cheapest
 * of the others. */
static double cut_bundle(RangeColourer *colourer, uint32_t index, double tolerance, bool *any)
{
    const IndexVec *ranges = &colourer->graph.bundles.items[index].ranges;
    double cheapest = INFINITY;
    for (uint32_t p = 0; p < ranges->count; p++) {
        for_each_in (j, colourer->graph.range_links, ranges->items[p]) {
            const RangeLink *link = &colourer->ranges->links.items[*j];
            if (colourer->cut[*j])
                continue;
            if (link->price <= tolerance ||
                colourer->bases[link->b] != colourer->bases[link->a] + link->offset)
                *any = colourer->cut[*j] = true;
            else
                cheapest = fmin(cheapest, link->price);
        }
    }
    return cheapest;
}

/* Ends those clashes of the file where one bundle can go round cheaply enough. Returns the dearest
 * way round among the others: 0 if there are none. */
static double route_around(RangeColourer *colourer, IndexVec clashes, FileId file)
{
    const BundleGraph *graph = &colourer->graph;
    RouteTask task = route_task(colourer);
    bool *routed = arena_zeros(colourer->arena, bool, graph->bundles.count);
    double dearest = 0;
    for (uint32_t n = 0; n < clashes.count && !isinf(dearest); n++) {
        const uint32_t *ends = graph->edges.items[clashes.items[n]].ends;
        if (graph->bundles.items[ends[0]].file != file || routed[ends[0]] || routed[ends[1]])
            continue;
        Route routes[] = {route_bundle(&task, ends[0], colourer->arena),
                          route_bundle(&task, ends[1], colourer->arena)};
        bool end = routes[1].price < routes[0].price;
        if (routes[end].price > TOLERANCE_GROWTH * colourer->tolerances[file]) {
            dearest = fmax(dearest, routes[end].price);
            continue;
        }
        route_take(&task, ends[end], routes[end]);
        routed[ends[end]] = true;
        cut_bundle(colourer, ends[end], -1, &(bool){false});
    }
    return dearest;
}

/* Returns the cheapest link that is left. */
static double cut_troubled(RangeColourer *colourer, const bool *troubled, FileId file, bool *any)
{
    double cheapest = INFINITY;
    for (uint32_t b = 0; b < colourer->graph.bundles.count; b++)
        if (troubled[b] && colourer->graph.bundles.items[b].file == file)
            cheapest = fmin(cheapest, cut_bundle(colourer, b, colourer->tolerances[file], any));
    return cheapest;
}

/* False if nothing can be done. */
static bool give_way(RangeColourer *colourer, ColouringFaults faults, FileId file)
{
    double way_round = route_around(colourer, faults.clashes, file);
    if (way_round == 0)
        return true;
    double *tolerance = &colourer->tolerances[file];
    double saving = price_callee_saved(&colourer->scope->prices->files[file],
                                       colourer->prologue.saves, colourer->prologue.restores);
    bool any = false;
    double cheapest = cut_troubled(colourer, faults.troubled, file, &any);
    if (any && *tolerance > 0)
        return true;
    double first = fmin(way_round, isinf(cheapest) ? 0 : fmax(saving, cheapest)) /
                   (2 << random_below(colourer->random, 8));
    double next = fmax(fmax(*tolerance * TOLERANCE_GROWTH, first), cheapest);
    if (fmin(next, way_round) > saving && open_more(colourer, file, true))
        return true;
    *tolerance = fmin(next, way_round);
    if (isinf(*tolerance))
        return false;
    if (next < way_round / TOLERANCE_GROWTH)
        cut_troubled(colourer, faults.troubled, file, &any);
    return true;
}

static void polish(RangeColourer *colourer)
{
    memset(colourer->cut, false, colourer->ranges->links.count);
    colourer->graph = bundles_gather(colourer->rounding, colourer->cut, colourer->arena);
    RouteTask task = route_task(colourer);
    bool gains = true;
    for (uint32_t pass = 0; pass < MOST_POLISHES && gains; pass++) {
        gains = false;
        for (uint32_t b = 0; b < colourer->graph.bundles.count; b++) {
            double price = route_price(&task, b);
            Route route = price > 0 ? route_bundle(&task, b, colourer->arena) : (Route){NULL, 0};
            if (route.price < price * (1 - 1e-9)) {
                route_take(&task, b, route);
                gains = true;
            }
        }
    }
}

/* Sets `*stuck` if clashes remain, and nothing can be done about them. */
static bool colour_once(RangeColourer *colourer, bool *stuck)
{
    colourer->graph = bundles_gather(colourer->rounding, colourer->cut, colourer->arena);
    bundles_connect(colourer->rounding, &colourer->graph, colourer->arena);
    *stuck = !make_way_for_all(colourer);
    if (*stuck)
        return false;
    ColouringFaults faults = colour_bundles(colourer);
    for (FileId file = 0; file < colourer->target->file_count && faults.clashes.count; file++)
        *stuck |= !give_way(colourer, faults, file);
    return !faults.clashes.count;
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
    bool stuck = false;
    for (uint32_t round = 0; round < MOST_ROUNDS && !stuck; round++) {
        bool coloured = colour_once(&colourer, &stuck);
        if (coloured && round)
            polish(&colourer);
        arena_rewind(arena, mark);
        if (coloured)
            return colourer.bases;
    }
    return NULL;
}
