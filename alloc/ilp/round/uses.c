/* Lists the lanes that uses read, and traces each, the hottest first. */
#include "alloc/ilp/round/round.h"

#include "alloc/ilp/round/executions.h"
#include "alloc/ilp/round/trace.h"
#include "support/sort.h"

#include <math.h>

enum {
    MOST_ALLOWANCES = 6,
    FREE_FUEL = 200,
    MOST_FAILURES = 8, /* that one attempt learns from */
    SPARE_EXECUTIONS = 64
};

static const double FIRST_NEXT_TIME = 1e12; /* as an urgency */

/* A lane that a use reads, or that the outside expects. */
typedef struct {
    uint32_t node;
    WantedCopy want;
    double *urgency;
    uint32_t operand; /* NONE at the border */
} TracedUse;

typedef VEC(TracedUse) TracedUses;

static bool meet(UseTracer *tracer, const TracedUse *use)
{
    WantedCopy want = use->want;
    bool pays_first = random_chance(&tracer->plan->random, 50);
    tracer->lenient = false;
    tracer->allowance = -1;
    for (uint32_t attempt = 0; attempt <= 2 * MOST_ALLOWANCES; attempt++) {
        tracer->fuel = 20 * (int64_t)tracer->network->nodes.count + 100;
        tracer->free_fuel = tracer->fuel - FREE_FUEL;
        tracer->attempt++;
        tracer->refused = INFINITY;
        if (tracer_supply(tracer, use->node, want)) {
            *use->urgency += attempt ? 0.1 + fmax(tracer->allowance, 0) : 0;
            return true;
        }
        bool exhausted = isinf(tracer->refused) || attempt == MOST_ALLOWANCES;
        if (!tracer->lenient && (!pays_first || exhausted)) {
            tracer->lenient = true;
            tracer->allowance = -1;
            want.location = want.location == A_SLOT ? A_SLOT : ANY_REGISTER;
        } else {
            tracer->allowance = attempt + 1 == 2 * MOST_ALLOWANCES ? INFINITY : tracer->refused;
        }
    }
    *use->urgency += 1;
    return false;
}

/* Where a tie of the instruction's form has the lane of a use, or NONE. */
static uint32_t tied_location(const UseTracer *tracer, uint32_t node, uint32_t operand,
                              uint32_t lane)
{
    const Model *model = tracer->model;
    const FormChoices *choices = &model->instance->choices;
    for_each_rule (r, choices,
                   tracer->liveness->steps[node_at(tracer, node)->from / 2].instruction) {
        if (choices->rules.items[r].use != operand || !model->ties[r].in_location)
            continue;
        const ColumnId *columns = model->ties[r].in_location[lane];
        for (uint32_t l = 0; columns && l < node_web(model, node)->locations.count; l++)
            if (plan_count(tracer->plan, columns[l]))
                return l;
    }
    return NONE;
}

/* Where the solution lays a lane of an operand. */
static uint16_t planned_location(UseTracer *tracer, uint32_t operand, uint32_t lane)
{
    const Model *model = tracer->model;
    const Target *target = model->instance->target;
    uint32_t node = operand_node(tracer->network, operand, lane);
    const WebPlan *web = node_web(model, node);
    if (tracer->plan->in_memory[operand])
        return A_SLOT;
    if (!node_is_modelled(model, node) || !web->counted)
        return ANY_REGISTER;
    for (uint32_t l = 0; l < model->layouts[operand].count; l++)
        if (plan_count(tracer->plan, model->layouts[operand].items[l].chosen))
            return web->locations
                .of_lane[target->registers[model->layouts[operand].items[l].example].lanes[lane]];
    uint32_t tied = tied_location(tracer, node, operand, lane);
    if (tied != NONE)
        return (uint16_t)tied;
    const Operand *use = &tracer->plan->in_forms->function->operands.items[operand];
    uint32_t count = candidate_count(target, use);
    for (uint32_t n = 0, first = random_below(&tracer->plan->random, count); n < count; n++) {
        uint16_t location =
            web->locations.of_lane[target->registers[candidate_at(target, use, (first + n) % count)]
                                       .lanes[lane]];
        if (location != NO_LOCATION && tracer_copies_planned(tracer, node, location))
            return location;
    }
    return ANY_REGISTER;
}

static void list_operands(UseTracer *tracer, const Execution *execution, TracedUses *uses)
{
    const Liveness *liveness = tracer->liveness;
    for_each_operand (index, liveness, execution->step) {
        const Operand *operand = &liveness->function->operands.items[index];
        for (uint32_t k = 0; k < operand->lane_count; k++) {
            uint32_t node = operand_node(tracer->network, index, k);
            if (node == NONE || node_at(tracer, node)->lane)
                continue;
            WantedCopy want = {execution_lane(tracer->rounding, execution, index, k),
                               planned_location(tracer, index, k), KEEPS_ALL};
            if (operand->flags & OPERAND_DEF) {
                tracer_add_copy(tracer, node, want);
                continue;
            }
            want.width = tracer->rounding->trusts_widths
                             ? tracer->model->instance->read_widths[index]
                             : operand_width(liveness->function->target, operand);
            vec_push(
                tracer->rounding->arena, uses,
                {node, want, &tracer->plan->urgency[liveness->operand_lanes[index] + k], index});
        }
    }
}

static void list_border(UseTracer *tracer, uint32_t index, TracedUses *uses)
{
    Arena *arena = tracer->rounding->arena;
    const WebPlan *web = node_web(tracer->model, index);
    Holds holds = node_holds(tracer->network, node_at(tracer, index), arena);
    for (const Hold *hold = holds.items; hold != holds.items + holds.count; hold++) {
        WantedCopy want = {
            {0, 0}, hold->in_slot ? A_SLOT : ANY_REGISTER, value_at(tracer, index)->width};
        LaneSet base = {{0}};
        if (!hold->in_slot)
            lane_set_add(&base, hold->cell);
        if (!hold->in_slot && web->counted)
            want.location = web->locations.of_lane[hold->cell];
        want.at.range =
            ranges_add(tracer->graph, value_at(tracer, index)->file, hold->in_slot ? NULL : &base);
        ranges_precolour(tracer->graph, want.at.range, hold->cell);
        if (node_at(tracer, index)->flags & NODE_LEAVES) {
            vec_push(arena, uses, {index, want, arena_zeros(arena, double, 1), NONE});
        } else {
            want.width = KEEPS_ALL;
            tracer_add_copy(tracer, index, want);
        }
    }
}

static bool list_uses(UseTracer *tracer, TracedUses *uses)
{
    const Scope *scope = tracer->model->scope;
    Rounding *rounding = tracer->rounding;
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        if (tracer->liveness->steps[step].instruction == NONE ||
            !plan_count(tracer->plan, model_kept(tracer->model, step)))
            continue;
        if (!rounding_add_execution(rounding, step, NONE, last_tick(read_point(step))))
            return false;
        list_operands(tracer, &rounding->executions.items[rounding->executions.count - 1], uses);
    }
    for (uint32_t s = 0; s < tracer->network->nodes.count && scope->outside; s++)
        if (node_at(tracer, s)->flags & (NODE_ENTERS | NODE_LEAVES) && !node_at(tracer, s)->lane)
            list_border(tracer, s, uses);
    return true;
}

/* Hot uses first, and those that came off badly before. */
static uint64_t *order_uses(UseTracer *tracer, TracedUses uses)
{
    const Liveness *liveness = tracer->liveness;
    uint64_t *order = arena_array(tracer->rounding->arena, uint64_t, uses.count);
    for (uint32_t d = 0; d < uses.count; d++) {
        uint32_t block = block_of_point(liveness, node_at(tracer, uses.items[d].node)->from);
        double weight =
            liveness->function->blocks.items[block].frequency + 4 * *uses.items[d].urgency;
        order[d] = sort_entry(
            key_descending(weight * (100 + random_below(&tracer->plan->random, 200))), d);
    }
    sort_entries(order, uses.count, tracer->rounding->arena);
    return order;
}

/* Starts with the lane `lead`. The first `copied` get a copy of their own. */
static bool meet_lanes(UseTracer *tracer, const TracedUse *lanes, uint32_t count, uint32_t lead,
                       uint32_t copied)
{
    TraceMark mark = tracer_mark(tracer);
    bool met = true;
    for (uint32_t n = 0; n < count && met; n++) {
        tracer->must_copy = n < copied;
        met = meet(tracer, &lanes[(lead + n) % count]);
    }
    return tracer_keep_if(tracer, mark, met);
}

/* A lane that comes for nothing fixes where the others must go, and that may be taken. Then
 * another lane leads, or all are copied. */
static bool meet_operand(UseTracer *tracer, TracedUses uses, uint32_t use, bool *is_met)
{
    uint32_t operand = uses.items[use].operand;
    uint32_t first = use;
    uint32_t end = use + 1;
    while (operand != NONE && first && uses.items[first - 1].operand == operand)
        first--;
    while (operand != NONE && end < uses.count && uses.items[end].operand == operand)
        end++;
    uint32_t count = end - first;
    memset(is_met + first, true, count);
    const TracedUse *lanes = uses.items + first;
    uint32_t lead = use - first;
    if (meet_lanes(tracer, lanes, count, lead, 0) ||
        (count > 1 && (meet_lanes(tracer, lanes, count, (lead + count / 2) % count, 0) ||
                       meet_lanes(tracer, lanes, count, 0, count))))
        return true;
    *lanes[lead].urgency = FIRST_NEXT_TIME * tracer->plan->attempts;
    return false;
}

bool rounding_trace(Rounding *rounding, RoundingPlan *plan, Arena *arena)
{
    const Model *model = plan->model;
    const Network *network = model->network;
    const Function *function = model->instance->function;
    *rounding = (Rounding){
        .plan = plan,
        .network = network,
        .arena = arena,
        .shape_of_class = arena_zeros(arena, uint8_t, function->target->class_count),
        .shape_bases = arena_zeros(arena, LaneSet *, function->target->class_count),
        .first_shadow = edge_point(model->instance->liveness, function->edges.count),
        .trusts_widths = plan->attempts++ % 2 == 0,
        .most_executions = model->scope->end_step - model->scope->first_step + plan->remat_count +
                           SPARE_EXECUTIONS,
    };
    rounding->graph = ranges_empty(&model->instance->sharing,
                                   rounding->first_shadow + rounding->most_executions, arena);
    UseTracer tracer = {
        .rounding = rounding,
        .plan = plan,
        .model = model,
        .network = network,
        .liveness = model->instance->liveness,
        .graph = &rounding->graph,
        .first_copy = arena_nones(arena, uint32_t, network->nodes.count),
        .first_arrival = arena_nones(arena, uint32_t, network->arcs.count),
        .dead_ends = arena_zeros(arena, DeadEnd, network->nodes.count * (MOST_OWN_EDITS + 1)),
        .tracing = arena_zeros(arena, uint32_t, 2 * network->nodes.count),
    };
    for (uint32_t lane = 0; lane < function->target->lane_count; lane++)
        if (!lane_set_has(&function->reserved, lane))
            lane_set_add(&tracer.file_lanes[function->target->lane_file[lane]], lane);
    TracedUses uses = {0};
    if (!list_uses(&tracer, &uses))
        return false;
    const uint64_t *order = order_uses(&tracer, uses);
    bool *is_met = arena_zeros(arena, bool, uses.count);
    uint32_t failures = 0;
    for (uint32_t d = 0; d < uses.count && failures < MOST_FAILURES; d++)
        failures +=
            !is_met[(uint32_t)order[d]] && !meet_operand(&tracer, uses, (uint32_t)order[d], is_met);
    return !failures;
}
