#include "alloc/ilp/round/schedule.h"

#include "alloc/ilp/model/remat_liveness.h"

#include <limits.h>
#include <stdlib.h>

enum {
    MOST_REORDERED = 24, /* repeats in one gap */
    FIRST_REMAT_TICK = 3 /* after the gap's parallel moves, and the copies of what they load */
};

typedef struct {
    uint64_t order; /* of the definition */
    Point gap;
    uint32_t arc;
} PlannedRepeat;

static int compare_orders(const void *a, const void *b)
{
    const PlannedRepeat *left = a;
    const PlannedRepeat *right = b;
    if (left->order != right->order)
        return left->order < right->order ? -1 : 1;
    return (left->arc > right->arc) - (left->arc < right->arc);
}

static int compare_gaps(const void *a, const void *b)
{
    const PlannedRepeat *left = a;
    const PlannedRepeat *right = b;
    return left->gap != right->gap ? (left->gap < right->gap ? -1 : 1) : compare_orders(a, b);
}

static void bring_inputs_forward(RoundingPlan *plan, uint32_t arc)
{
    const Network *network = plan->model->network;
    const Liveness *liveness = plan->model->instance->liveness;
    ValueId value = arc_value(network, arc);
    for_each_input (input, liveness, liveness->values[value].step) {
        uint32_t around = network_arc_at(network, input.value, plan->gaps[arc]);
        if (around == NONE || plan->places[around] == NONE ||
            plan->gaps[around] <= plan->gaps[arc] ||
            plan_count(plan, plan->model->nodes[arc_tail(network, around)].present))
            continue;
        plan->gaps[around] = plan->gaps[arc];
        plan->places[around] = plan->places[arc];
    }
}

static uint32_t step_of(const RoundingPlan *plan, const PlannedRepeat *repeat)
{
    return plan->model->instance->liveness->values[arc_value(plan->model->network, repeat->arc)]
        .step;
}

static bool reads(const Liveness *liveness, uint32_t step, ValueId value)
{
    for_each_input (input, liveness, step)
        if (input.value == value)
            return true;
    return false;
}

/* The lanes that come free if the repeat goes before the other `waiting` ones; -1 if it reads one
 * of those. */
static int count_freed(const RoundingPlan *plan, uint32_t step, const PlannedRepeat *waiting,
                       uint32_t count)
{
    const Network *network = plan->model->network;
    const Liveness *liveness = plan->model->instance->liveness;
    int freed = 0;
    for_each_input (input, liveness, step) {
        bool is_needed = false;
        for (uint32_t r = 0; r < count; r++) {
            uint32_t other = step_of(plan, &waiting[r]);
            if (arc_value(network, waiting[r].arc) == input.value)
                return -1;
            is_needed |= other != step && reads(liveness, other, input.value);
        }
        uint32_t around = network_arc_at(network, input.value, waiting->gap);
        freed += !is_needed && around != NONE &&
                 !plan_count(plan, plan->model->nodes[arc_head(network, around)].present);
    }
    return freed;
}

/* The lanes of one instruction stay together. */
static void order_gap(RoundingPlan *plan, PlannedRepeat *repeats, uint32_t count)
{
    for (uint32_t done = 0; done + 1 < count; done++) {
        uint32_t best = done;
        int most = -1;
        for (uint32_t r = done; r < count; r++) {
            int freed = count_freed(plan, step_of(plan, &repeats[r]), repeats + done, count - done);
            int score = done && repeats[r].order == repeats[done - 1].order ? INT_MAX
                        : freed < 0 ? -1
                                    : 4 * freed + (int)random_below(&plan->random, 4);
            best = score > most ? r : best;
            most = score > most ? score : most;
        }
        PlannedRepeat first = repeats[best];
        repeats[best] = repeats[done];
        repeats[done] = first;
    }
}

/* The lanes of one instruction share their ticks. */
static void give_ticks(RoundingPlan *plan, const PlannedRepeat *repeats, uint32_t count)
{
    Tick start = 0;
    Tick end = 0;
    for (uint32_t r = 0; r < count; r++) {
        if (!r || repeats[r].gap != repeats[r - 1].gap)
            start = end = first_tick(repeats[r].gap) + FIRST_REMAT_TICK;
        else if (repeats[r].order != repeats[r - 1].order)
            start = end + 1;
        uint32_t times = plan_count(plan, plan->model->arcs[repeats[r].arc].remats);
        plan->remat_ticks[repeats[r].arc] = start;
        plan->remat_count += times;
        end = start + 2 * times > end ? start + 2 * times : end;
    }
}

static void schedule_reloads(RoundingPlan *plan, const PlannedRepeat *repeats, uint32_t count,
                             Arena *arena)
{
    const Network *network = plan->model->network;
    const Liveness *liveness = plan->model->instance->liveness;
    bool *has_repeat =
        arena_zeros(arena, bool, edge_point(liveness, liveness->function->edges.count));
    for (uint32_t r = 0; r < count; r++)
        has_repeat[repeats[r].gap] = true;
    for (uint32_t arc = 0; arc < network->arcs.count; arc++)
        if (plan->places[arc] != NONE && has_repeat[plan->gaps[arc]])
            plan->reload_ticks[arc] = late_tick(plan->gaps[arc]);
    for (uint32_t r = count; r-- > 0;) {
        ValueId value = arc_value(network, repeats[r].arc);
        for_each_input (input, liveness, liveness->values[value].step) {
            uint32_t around = network_arc_at(network, input.value, repeats[r].gap);
            if (around != NONE && plan->gaps[around] == repeats[r].gap)
                plan->reload_ticks[around] = plan->remat_ticks[repeats[r].arc] - 1;
        }
    }
}

void schedule_repeats(RoundingPlan *plan, Arena *arena)
{
    const Network *network = plan->model->network;
    VEC(PlannedRepeat) repeats = {0};
    for (uint32_t l = 0; l < network->arcs.count; l++)
        if (plan_count(plan, plan->model->arcs[l].remats))
            vec_push(arena, &repeats,
                     {value_order(plan->model->instance->liveness, arc_value(network, l)), 0, l});
    if (!repeats.count)
        return;
    qsort(repeats.items, repeats.count, sizeof(PlannedRepeat), compare_orders);
    for (uint32_t r = repeats.count; r-- > 0;) {
        bring_inputs_forward(plan, repeats.items[r].arc);
        repeats.items[r].gap = plan->gaps[repeats.items[r].arc];
    }
    qsort(repeats.items, repeats.count, sizeof(PlannedRepeat), compare_gaps);
    for (uint32_t first = 0, end = 0; first < repeats.count; first = end) {
        while (end < repeats.count && repeats.items[end].gap == repeats.items[first].gap)
            end++;
        if (end - first <= MOST_REORDERED)
            order_gap(plan, repeats.items + first, end - first);
    }
    give_ticks(plan, repeats.items, repeats.count);
    schedule_reloads(plan, repeats.items, repeats.count, arena);
}
