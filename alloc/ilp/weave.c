#include "alloc/ilp/weaver.h"

#include "support/sort.h"

#include <math.h>

enum {
    MOST_ALLOWANCES = 6,
    SPARE_RUNS = 64
};

/* A lane that a use reads, or that the outside expects. */
typedef struct {
    uint32_t station;
    Want want;
    double *urgency;
} Demand;

typedef VEC(Demand) Demands;

static bool meet(Weaver *weaver, const Demand *demand)
{
    Want want = demand->want;
    bool pays_first = random_chance(&weaver->guide->random, 50);
    weaver->lenient = false;
    weaver->allowance = -1;
    for (uint32_t attempt = 0; attempt <= 2 * MOST_ALLOWANCES; attempt++) {
        weaver->fuel = 20 * (int64_t)weaver->routes->stations.count + 100;
        weaver->refused = INFINITY;
        if (weaver_supply(weaver, demand->station, want)) {
            *demand->urgency += attempt ? 0.1 + fmax(weaver->allowance, 0) : 0;
            return true;
        }
        bool exhausted = isinf(weaver->refused) || attempt == MOST_ALLOWANCES;
        if (!weaver->lenient && (!pays_first || exhausted)) {
            weaver->lenient = true;
            weaver->allowance = -1;
            want.location = want.location == A_SLOT ? A_SLOT : ANY_REGISTER;
        } else {
            weaver->allowance = attempt + 1 == 2 * MOST_ALLOWANCES ? INFINITY : weaver->refused;
        }
    }
    *demand->urgency += 1;
    return false;
}

/* Where the solution lays a lane of an operand. */
static uint16_t planned_location(Weaver *weaver, uint32_t operand, uint32_t lane)
{
    const Model *model = weaver->model;
    const Target *target = model->survey->target;
    uint32_t station = operand_station(weaver->routes, operand, lane);
    const WebPlan *web = station_web(model, station);
    if (!station_is_modelled(model, station) || !web->counted)
        return ANY_REGISTER;
    for (uint32_t l = 0; l < model->layouts[operand].count; l++)
        if (guide_count(weaver->guide, model->layouts[operand].items[l].chosen))
            return web->atlas.location_of
                [target->registers[model->layouts[operand].items[l].example].lanes[lane]];
    const Operand *use = &model->survey->function->operands.items[operand];
    uint32_t count = candidate_count(target, use);
    for (uint32_t n = 0, first = random_below(&weaver->guide->random, count); n < count; n++) {
        uint16_t location =
            web->atlas.location_of[target->registers[candidate_at(target, use, (first + n) % count)]
                                       .lanes[lane]];
        if (location != NO_LOCATION && weaver_copies_planned(weaver, station, location))
            return location;
    }
    return ANY_REGISTER;
}

static void list_operands(Weaver *weaver, const Run *run, Demands *demands)
{
    const Liveness *liveness = weaver->liveness;
    OperandRange range = step_operands(liveness, run->step);
    for (uint32_t index = range.first; index < range.end; index++) {
        const Operand *operand = &liveness->function->operands.items[index];
        for (uint32_t k = 0; operand_is_allocated(liveness, index) && k < operand->lane_count;
             k++) {
            uint32_t station = operand_station(weaver->routes, index, k);
            if (station == NONE || station_at(weaver, station)->lane)
                continue;
            Want want = {run_spot(weaver->weave, run, index, k), planned_location(weaver, index, k),
                         KEEPS_ALL};
            if (operand->flags & OPERAND_DEF) {
                weaver_add_copy(weaver, station, want);
                continue;
            }
            want.width = operand_width(liveness->function->target, operand);
            vec_push(weaver->weave->arena, demands,
                     {station, want, &weaver->guide->urgency[liveness->operand_lanes[index] + k]});
        }
    }
}

static void list_border(Weaver *weaver, uint32_t index, Demands *demands)
{
    Arena *arena = weaver->weave->arena;
    const WebPlan *web = station_web(weaver->model, index);
    Holds holds = station_holds(weaver->routes, station_at(weaver, index), arena);
    for (const Hold *hold = holds.items; hold != holds.items + holds.count; hold++) {
        Want want = {{0, 0}, hold->in_slot ? A_SLOT : ANY_REGISTER, value_at(weaver, index)->width};
        LaneSet base = {{0}};
        if (!hold->in_slot)
            lane_set_add(&base, hold->cell);
        if (!hold->in_slot && web->counted)
            want.location = web->atlas.location_of[hold->cell];
        want.spot.part = fabric_add_part(weaver->fabric, value_at(weaver, index)->file,
                                         hold->in_slot ? NULL : &base);
        fabric_ground(weaver->fabric, want.spot.part, hold->cell);
        if (station_at(weaver, index)->flags & STATION_LEAVES) {
            vec_push(arena, demands, {index, want, arena_zeros(arena, double, 1)});
        } else {
            want.width = KEEPS_ALL;
            weaver_add_copy(weaver, index, want);
        }
    }
}

static bool list_demands(Weaver *weaver, Demands *demands)
{
    const Scope *scope = weaver->model->scope;
    Weave *weave = weaver->weave;
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        if (weaver->liveness->steps[step].instruction == NONE ||
            !guide_count(weaver->guide, model_kept(weaver->model, step)))
            continue;
        if (!weave_add_run(weave, step, NONE, last_tick(read_point(step))))
            return false;
        list_operands(weaver, &weave->runs.items[weave->runs.count - 1], demands);
    }
    for (uint32_t s = 0; s < weaver->routes->stations.count && scope->outside; s++)
        if (station_at(weaver, s)->flags & (STATION_ENTERS | STATION_LEAVES) &&
            !station_at(weaver, s)->lane)
            list_border(weaver, s, demands);
    return true;
}

/* Hot uses first, and those that came off badly before. */
static uint64_t *order_demands(Weaver *weaver, Demands demands)
{
    const Liveness *liveness = weaver->liveness;
    uint64_t *order = arena_array(weaver->weave->arena, uint64_t, demands.count);
    for (uint32_t d = 0; d < demands.count; d++) {
        uint32_t block =
            block_of_point(liveness, station_at(weaver, demands.items[d].station)->from);
        double weight =
            liveness->function->blocks.items[block].frequency + 4 * *demands.items[d].urgency;
        order[d] = sort_entry(
            key_descending(weight * (100 + random_below(&weaver->guide->random, 200))), d);
    }
    sort_entries(order, demands.count, weaver->weave->arena);
    return order;
}

bool weave_build(Weave *weave, Guide *guide, Arena *arena)
{
    const Model *model = guide->model;
    const Routes *routes = model->routes;
    const Function *function = model->survey->function;
    *weave = (Weave){
        .guide = guide,
        .routes = routes,
        .arena = arena,
        .shape_of_class = arena_zeros(arena, uint8_t, function->target->class_count),
        .shape_bases = arena_zeros(arena, LaneSet *, function->target->class_count),
        .first_shadow = edge_point(model->survey->liveness, function->edges.count),
        .most_runs =
            model->scope->end_step - model->scope->first_step + guide->remat_count + SPARE_RUNS,
    };
    weave->fabric =
        fabric_empty(&model->survey->sharing, weave->first_shadow + weave->most_runs, arena);
    Weaver weaver = {
        .weave = weave,
        .guide = guide,
        .model = model,
        .routes = routes,
        .liveness = model->survey->liveness,
        .fabric = &weave->fabric,
        .first_copy = arena_nones(arena, uint32_t, routes->stations.count),
        .first_arrival = arena_nones(arena, uint32_t, routes->links.count),
        .tracing = arena_zeros(arena, uint32_t, 2 * routes->stations.count),
    };
    for (uint32_t lane = 0; lane < function->target->lane_count; lane++)
        if (!lane_set_has(&function->reserved, lane))
            lane_set_add(&weaver.file_lanes[function->target->lane_file[lane]], lane);
    Demands demands = {0};
    if (!list_demands(&weaver, &demands))
        return false;
    const uint64_t *order = order_demands(&weaver, demands);
    for (uint32_t d = 0; d < demands.count; d++)
        if (!meet(&weaver, &demands.items[(uint32_t)order[d]]))
            return false;
    return true;
}
