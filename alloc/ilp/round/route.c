#include "alloc/ilp/round/route.h"

#include "support/heap.h"
#include "support/sort.h"

#include <math.h>

static const double LEAST_PRICE = 1e-5;

typedef struct {
    uint32_t range;
    uint32_t parent; /* an earlier stop, or NONE */
    int32_t offset;  /* from its base */
    double price;    /* of a move between the two */
    double *costs;   /* by base, within the file: of this stop and all below it */
} Stop;

typedef struct {
    const RouteTask *task;
    const RangeBundle *bundle;
    uint32_t index;
    const RegisterFile *file;
    Arena *arena;
    VEC(Stop) stops;
} Router;

static void bar(const Router *router, const Stop *stop, int32_t base)
{
    uint32_t within = (uint32_t)base - router->file->first_lane;
    if (within < router->file->lane_count)
        stop->costs[within] = INFINITY;
}

static void add_stop(Router *router, Stop stop)
{
    const RouteTask *task = router->task;
    stop.costs = arena_array(router->arena, double, router->file->lane_count);
    for (uint32_t n = 0, base = router->file->first_lane; n < router->file->lane_count; n++, base++)
        stop.costs[n] =
            lane_set_has(&task->ranges->ranges.items[stop.range].bases, base) ? 0 : INFINITY;
    for_each_segment (segment, task->ranges, stop.range) {
        for_each_neighbour (neighbours, task->ranges, segment) {
            const RangeSegment *other = neighbours.neighbour;
            uint32_t bundle = task->graph->bundle_of[other->range];
            if (bundle != NONE && bundle != router->index)
                bar(router, &stop, task->bases[other->range] + other->offset - segment->offset);
        }
        for (int32_t lane = router->file->first_lane;
             lane < router->file->first_lane + router->file->lane_count; lane++)
            if (lane_set_has(task->barred, (uint32_t)lane))
                bar(router, &stop, lane - segment->offset);
    }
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

void route_take(const RouteTask *task, uint32_t bundle, Route route)
{
    const IndexVec *ranges = &task->graph->bundles.items[bundle].ranges;
    for (uint32_t p = 0; p < ranges->count; p++) {
        LaneId base = task->bases[ranges->items[p]];
        task->bases[ranges->items[p]] = route.bases[p];
        route.bases[p] = base;
    }
}

double route_price(const RouteTask *task, uint32_t bundle)
{
    const IndexVec *ranges = &task->graph->bundles.items[bundle].ranges;
    double price = 0;
    for (uint32_t p = 0; p < ranges->count; p++) {
        for_each_in (j, task->graph->range_links, ranges->items[p]) {
            const RangeLink *link = &task->ranges->links.items[*j];
            if (link->a == ranges->items[p] && !task->cut[*j] &&
                task->bases[link->b] != task->bases[link->a] + link->offset)
                price += link->price + LEAST_PRICE;
        }
    }
    return price;
}

/* The tree does not see that the values of one bundle may get in each other's way. */
static bool crosses_itself(const Router *router)
{
    const RouteTask *task = router->task;
    for (uint32_t p = 0; p < router->bundle->ranges.count; p++) {
        for_each_segment (segment, task->ranges, router->bundle->ranges.items[p]) {
            for_each_neighbour (neighbours, task->ranges, segment) {
                const RangeSegment *other = neighbours.neighbour;
                if (task->graph->bundle_of[other->range] == router->index &&
                    task->bases[other->range] + other->offset ==
                        task->bases[segment->range] + segment->offset)
                    return true;
            }
        }
    }
    return false;
}

/* By stop: its base within the file. NULL if there is no way. */
static uint32_t *choose_bases(const Router *router)
{
    const Stop *stops = router->stops.items;
    for (uint32_t s = router->stops.count; s-- > 1;) {
        double moving = stops[s].costs[cheapest(router, &stops[s])] + stops[s].price;
        for (uint32_t n = 0; n < router->file->lane_count; n++) {
            double following = cost_following(router, &stops[s], n);
            stops[stops[s].parent].costs[n] += following < moving ? following : moving;
        }
    }
    if (isinf(stops->costs[cheapest(router, stops)]))
        return NULL;
    uint32_t *chosen = arena_array(router->arena, uint32_t, router->stops.count);
    for (uint32_t s = 0; s < router->stops.count; s++) {
        chosen[s] = cheapest(router, &stops[s]);
        if (s && cost_following(router, &stops[s], chosen[stops[s].parent]) <=
                     stops[s].costs[chosen[s]] + stops[s].price)
            chosen[s] = chosen[stops[s].parent] + (uint32_t)stops[s].offset;
    }
    return chosen;
}

Route route_bundle(const RouteTask *task, uint32_t bundle, Arena *arena)
{
    const RangeBundle *own = &task->graph->bundles.items[bundle];
    Route route = {arena_array(arena, LaneId, own->ranges.count), INFINITY};
    ArenaMark mark = arena_mark(arena);
    Router router = {task, own, bundle, &task->target->files[own->file], arena, {0}};
    span(&router);
    const uint32_t *chosen = choose_bases(&router);
    if (chosen) {
        for (uint32_t p = 0; p < own->ranges.count; p++)
            route.bases[p] =
                (LaneId)(router.file->first_lane + chosen[task->numbers[own->ranges.items[p]]]);
        route_take(task, bundle, route);
        route.price = crosses_itself(&router) ? INFINITY : route_price(task, bundle);
        route_take(task, bundle, route);
    }
    arena_rewind(arena, mark);
    return route;
}
