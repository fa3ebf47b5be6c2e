/* A repeat's inputs and result may not fit beside the values that wait. One of those then leaves
 * its register for the gap. */
#include "alloc/ilp/round/round.h"

static uint32_t count_lanes(const Rounding *rounding, FileId file)
{
    const LanePools *pools = rounding->network->pools;
    uint32_t count = 0;
    for (uint32_t p = 0; p < pools->pools.count; p++)
        count += pools->pools.items[p].file == file ? pools->pools.items[p].size : 0;
    return count;
}

static uint32_t count_owners(const Rounding *rounding, FileId file, Tick tick)
{
    const RangeGraph *graph = &rounding->graph;
    const RangeSegment probe = {tick, tick + 1, .owner = NONE, .sharer = NONE};
    IndexVec owners = {0};
    for_each_neighbour (neighbours, graph, &probe) {
        const CopyRange *range = &graph->ranges.items[neighbours.neighbour->range];
        uint32_t known = 0;
        while (known < owners.count && owners.items[known] != neighbours.neighbour->owner)
            known++;
        if (!range->in_slot && range->file == file && known == owners.count &&
            neighbours.neighbour->sharer == NONE)
            vec_push(rounding->arena, &owners, neighbours.neighbour->owner);
    }
    return owners.count;
}

/* The arc of a value that only waits in the gap, and if possible has a slot; or NONE. */
static uint32_t choose_victim(const Rounding *rounding, FileId file, Point gap)
{
    RoundingPlan *plan = rounding->plan;
    const Network *network = rounding->network;
    uint32_t victim = NONE;
    uint32_t best = 0;
    for (uint32_t a = 0; a < rounding->arrivals.count; a++) {
        const CopyArrival *arrival = &rounding->arrivals.items[a];
        const CopyRange *range = &rounding->graph.ranges.items[arrival->to.range];
        if (!arrival->passes || range->in_slot || range->file != file ||
            plan->gaps[arrival->arc] != gap || plan->evicted[arrival->arc] ||
            plan->reload_ticks[arrival->arc] != late_tick(gap))
            continue;
        const NodeColumns *before = &plan->model->nodes[arc_tail(network, arrival->arc)];
        uint32_t score =
            (plan_count(plan, before->stored) ? 200 : 1) + random_below(&plan->random, 100);
        victim = score > best ? arrival->arc : victim;
        best = score > best ? score : best;
    }
    return victim;
}

/* Those of several inputs, which need more lanes than their result. */
static void blame_repeats(const Rounding *rounding, Point gap)
{
    const Liveness *liveness = rounding->network->scope->instance->liveness;
    for (uint32_t a = 0; a < rounding->arrivals.count; a++) {
        const CopyArrival *arrival = &rounding->arrivals.items[a];
        if (arrival->spent != EDIT_REMAT || rounding->plan->gaps[arrival->arc] != gap)
            continue;
        uint32_t inputs = 0;
        for_each_input (input, liveness,
                        liveness->values[arc_value(rounding->network, arrival->arc)].step)
            inputs++;
        rounding->plan->is_crowded[arrival->arc] |= inputs > 1;
    }
}

bool rounding_evict(const Rounding *rounding)
{
    const Liveness *liveness = rounding->network->scope->instance->liveness;
    bool *is_relieved = arena_zeros(rounding->arena, bool, rounding->first_shadow);
    bool any = false;
    for (uint32_t e = 0; e < rounding->executions.count; e++) {
        const Execution *repeat = &rounding->executions.items[e];
        Point gap = repeat->read / TICKS;
        for_each_input (input, liveness, repeat->step) {
            FileId file = liveness->values[input.value].file;
            uint32_t lanes = count_lanes(rounding, file);
            if (repeat->place == NONE || is_relieved[gap] ||
                (count_owners(rounding, file, repeat->read) <= lanes &&
                 count_owners(rounding, file, repeat->read + 1) <= lanes))
                continue;
            uint32_t victim = choose_victim(rounding, file, gap);
            is_relieved[gap] = true;
            blame_repeats(rounding, gap);
            if (victim != NONE)
                any = rounding->plan->evicted[victim] = true;
        }
    }
    return any;
}
