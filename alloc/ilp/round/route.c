#include "alloc/ilp/round/route.h"

#include "support/heap.h"
#include "support/sort.h"

#include <math.h>

/* Beside any price of moves. */
static const double BLOCKED = 1e9;
static const double LEAST_PRICE = 1e-5;

typedef struct {
    uint32_t range;
    uint32_t parent; /* an earlier stop, or NONE */
    int32_t offset;  /* from its base */
    double price;    /* of a move between the two */
    double *costs;   /* by base, within the file: of this stop and all below it */
    LaneSet taken;
} Stop;

typedef struct {
    const RouteTask *task;
    const RangeBundle *bundle;
    uint32_t index;
    const RegisterFile *file;
    Arena *arena;
    VEC(Stop) stops;
} Router;

static void find_taken(const Router *router, Stop *stop)
{
    const RouteTask *task = router->task;
    for_each_segment (segment, task->ranges, stop->range) {
        for_each_neighbour (neighbours, task->ranges, segment) {
            const RangeSegment *other = neighbours.neighbour;
            uint32_t bundle = task->graph->bundle_of[other->range];
            int32_t base = task->bases[other->range] + other->offset - segment->offset;
            if (bundle != NONE && other->range != stop->range && base >= 0 && base < MAX_LANES &&
                (bundle != router->index || base != task->bases[stop->range]))
                lane_set_add(&stop->taken, (uint32_t)base);
        }
        for (int32_t word = 0; word < LANE_SET_WORDS; word++)
            stop->taken.words[word] |=
                bits_window(task->barred->words, LANE_SET_WORDS, 64 * word + segment->offset);
    }
}

static void add_stop(Router *router, Stop stop)
{
    const RouteTask *task = router->task;
    stop.costs = arena_array(router->arena, double, router->file->lane_count);
    find_taken(router, &stop);
    for (uint32_t n = 0, base = router->file->first_lane; n < router->file->lane_count; n++, base++)
        if (!lane_set_has(&task->ranges->ranges.items[stop.range].bases, base))
            stop.costs[n] = INFINITY;
        else
            stop.costs[n] = lane_set_has(&stop.taken, base) ? BLOCKED : 0;
    task->numbers[stop.range] = router->stops.count;
    vec_push(router->arena, &router->stops, stop);
}

/* Prim's, for the dearest links. */
static void span(Router *router)
{
    const RouteTask *task = router->task;
    for (uint32_t p = 0; p < router->bundle->ranges.count; p++)
        task->numbers[router->bundle->ranges.items[p]] = NONE;
    add_stop(router, (Stop){.range = router->bundle->ranges.items[0], .parent = NONE});
    Heap heap = {0};
    for (uint32_t s = 0; s < router->stops.count; s++) {
        for_each_in (j, task->graph->range_links, router->stops.items[s].range)
            if (!task->cut[*j])
                heap_push(&heap,
                          sort_entry(key_descending(task->ranges->links.items[*j].price), *j),
                          router->arena);
        while (heap.count && router->stops.count == s + 1) {
            const RangeLink *link = &task->ranges->links.items[(uint32_t)heap_pop(&heap)];
            bool forward = task->numbers[link->b] == NONE;
            if (forward || task->numbers[link->a] == NONE)
                add_stop(router, (Stop){.range = forward ? link->b : link->a,
                                        .parent = task->numbers[forward ? link->a : link->b],
                                        .offset = forward ? link->offset : -link->offset,
                                        .price = link->price + LEAST_PRICE});
        }
    }
}

/* The base within the file, and of equal ones that which it has now. */
static uint32_t cheapest(const Router *router, const Stop *stop)
{
    uint32_t best = router->task->bases[stop->range] - router->file->first_lane;
    for (uint32_t n = 0; n < router->file->lane_count; n++)
        best = stop->costs[n] < stop->costs[best] ? n : best;
    return best;
}

/* What the stop costs if it follows a parent at this base. */
static double cost_following(const Router *router, const Stop *stop, uint32_t parent_base)
{
    uint32_t base = parent_base + (uint32_t)stop->offset;
    return base < router->file->lane_count ? stop->costs[base] : INFINITY;
}

Route route_bundle(const RouteTask *task, uint32_t bundle, Arena *arena)
{
    const RangeBundle *own = &task->graph->bundles.items[bundle];
    Route route = {.bases = arena_array(arena, LaneId, own->ranges.count)};
    ArenaMark mark = arena_mark(arena);
    Router router = {task, own, bundle, &task->target->files[own->file], arena, {0}};
    span(&router);
    const Stop *stops = router.stops.items;
    for (uint32_t s = router.stops.count; s-- > 1;) {
        double moving = stops[s].costs[cheapest(&router, &stops[s])] + stops[s].price;
        for (uint32_t n = 0; n < router.file->lane_count; n++) {
            double following = cost_following(&router, &stops[s], n);
            stops[stops[s].parent].costs[n] += following < moving ? following : moving;
        }
    }
    uint32_t *chosen = arena_array(arena, uint32_t, router.stops.count);
    for (uint32_t s = 0; s < router.stops.count; s++) {
        chosen[s] = cheapest(&router, &stops[s]);
        if (s &&
            cost_following(&router, &stops[s], chosen[stops[s].parent]) <=
                stops[s].costs[chosen[s]] + stops[s].price &&
            isfinite(cost_following(&router, &stops[s], chosen[stops[s].parent])))
            chosen[s] = chosen[stops[s].parent] + (uint32_t)stops[s].offset;
        route.blocked += lane_set_has(&stops[s].taken, router.file->first_lane + chosen[s]);
    }
    for (uint32_t p = 0; p < own->ranges.count; p++) {
        uint32_t range = own->ranges.items[p];
        route.bases[p] = (LaneId)(router.file->first_lane + chosen[task->numbers[range]]);
        for_each_in (j, task->graph->range_links, range) {
            const RangeLink *link = &task->ranges->links.items[*j];
            if (link->a == range && !task->cut[*j] &&
                chosen[task->numbers[link->b]] !=
                    chosen[task->numbers[range]] + (uint32_t)link->offset)
                route.price += link->price;
        }
    }
    arena_rewind(arena, mark);
    return route;
}
