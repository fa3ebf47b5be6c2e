#include "alloc/ilp/reach.h"
#include "alloc/ilp/weave.h"

#include <stdlib.h>

enum {
    FIRST_REMAT_TICK = 2 /* after the gap's parallel moves, and the copies of what they load */
};

typedef struct {
    uint64_t order; /* of the definition */
    Point gap;
    uint32_t link;
} Repeat;

static int compare_orders(const void *a, const void *b)
{
    const Repeat *left = a;
    const Repeat *right = b;
    if (left->order != right->order)
        return left->order < right->order ? -1 : 1;
    return (left->link > right->link) - (left->link < right->link);
}

static int compare_gaps(const void *a, const void *b)
{
    const Repeat *left = a;
    const Repeat *right = b;
    return left->gap != right->gap ? (left->gap < right->gap ? -1 : 1) : compare_orders(a, b);
}

static void bring_inputs_forward(Guide *guide, uint32_t link)
{
    const Routes *routes = guide->model->routes;
    const Liveness *liveness = guide->model->survey->liveness;
    ValueId value = routes->stations.items[routes->links.items[link].from].value;
    for_each_input(input, liveness, liveness->values[value].step)
    {
        uint32_t around = routes_link_at(routes, input.value, guide->gaps[link]);
        if (around == NONE || guide->places[around] == NONE ||
            guide->gaps[around] <= guide->gaps[link] ||
            guide_count(guide, guide->model->stations[routes->links.items[around].from].present))
            continue;
        guide->gaps[around] = guide->gaps[link];
        guide->places[around] = guide->places[link];
    }
}

/* The lanes of one instruction share their ticks. */
static void give_ticks(Guide *guide, const Repeat *repeats, uint32_t count)
{
    Tick start = 0;
    Tick end = 0;
    for (uint32_t r = 0; r < count; r++) {
        if (!r || repeats[r].gap != repeats[r - 1].gap)
            start = end = first_tick(repeats[r].gap) + FIRST_REMAT_TICK;
        else if (repeats[r].order != repeats[r - 1].order)
            start = end;
        uint32_t times = guide_count(guide, guide->model->links[repeats[r].link].remats);
        guide->remat_ticks[repeats[r].link] = start;
        guide->remat_count += times;
        end = start + 2 * times > end ? start + 2 * times : end;
    }
}

static void schedule_repeats(Guide *guide, Arena *arena)
{
    const Routes *routes = guide->model->routes;
    VEC(Repeat) repeats = {0};
    for (uint32_t l = 0; l < routes->links.count; l++)
        if (guide_count(guide, guide->model->links[l].remats))
            vec_push(arena, &repeats,
                     {value_order(guide->model->survey->liveness,
                                  routes->stations.items[routes->links.items[l].from].value),
                      0, l});
    if (!repeats.count)
        return;
    qsort(repeats.items, repeats.count, sizeof(Repeat), compare_orders);
    for (uint32_t r = repeats.count; r-- > 0;) {
        bring_inputs_forward(guide, repeats.items[r].link);
        repeats.items[r].gap = guide->gaps[repeats.items[r].link];
    }
    qsort(repeats.items, repeats.count, sizeof(Repeat), compare_gaps);
    give_ticks(guide, repeats.items, repeats.count);
}

Guide guide_build(const Model *model, const double *solution, uint64_t seed, Arena *arena)
{
    const Routes *routes = model->routes;
    Guide guide = {
        .model = model,
        .solution = solution,
        .gaps = arena_array(arena, Point, routes->links.count),
        .places = arena_array(arena, Place, routes->links.count),
        .remat_ticks = arena_nones(arena, Tick, routes->links.count),
        .urgency = arena_zeros(arena, double, model->survey->operand_lane_count),
        .random = {seed},
    };
    for (uint32_t l = 0; l < routes->links.count; l++) {
        guide.gaps[l] = routes->links.items[l].gap;
        guide.places[l] = routes->links.items[l].place;
    }
    schedule_repeats(&guide, arena);
    return guide;
}
