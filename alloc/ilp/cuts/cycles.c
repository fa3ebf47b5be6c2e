/* The model makes a gap's edits all at once. Values that take each other's places cannot: one of
 * them makes a detour, unless the cycle passes through a pool that has a lane to spare.
 *
 *   x0 -> x1, x1 -> x0             takes three moves
 *   x0 -> saved, saved -> x0       takes three moves, or one more callee-saved register
 *
 * For a cycle of shifts j, with shift(j) = 1 only if j is made with no detour:
 *
 *   sum_j shift(j) <= length - 1 + the lanes to spare in its pool, if it has one
 */
#include "alloc/ilp/cuts/separators.h"

enum {
    LONGEST_CYCLE = 32
};

/* A value that goes straight from one location to another. */
typedef struct {
    uint32_t arc;
    uint32_t from, to;
    uint32_t from_resource,
        to_resource; /* the same for all webs: a named lane, or MAX_LANES plus a pool */
} LaneShift;

typedef VEC(LaneShift) LaneShifts;

static uint32_t resource_of(const WebLocation *location)
{
    if (location->exact)
        return location->example;
    return location->pool == NO_POOL ? NONE : MAX_LANES + (uint32_t)location->pool;
}

static void list_shifts(const Model *model, const double *solution, uint32_t index,
                        LaneShifts *shifts, Arena *arena)
{
    const NetArc *arc = &model->network->arcs.items[index];
    const WebLocations *locations = &node_web(model, arc->from)->locations;
    /* Such a node does not show the copies that are dropped within its run. */
    if ((model->network->nodes.items[arc->from].flags & (NODE_TRANSPARENT | NODE_CALL)) ==
        NODE_TRANSPARENT)
        return;
    for (uint32_t to = 0; to < locations->count; to++) {
        uint32_t to_resource = resource_of(&locations->items[to]);
        if (to_resource == NONE || column_value(solution, model->arcs[index].arrivals[to]) < 0.5)
            continue;
        for (uint32_t from = 0; from < locations->count; from++) {
            uint32_t from_resource = resource_of(&locations->items[from]);
            if (from != to && from_resource != NONE &&
                column_value(solution, model->nodes[arc->from].copies[from]) > 0.5)
                vec_push(arena, shifts, {index, from, to, from_resource, to_resource});
        }
    }
}

/* Adds an expression that is 1 if the shift happens with no detour, and otherwise at most 0. A
 * detour is another copy before or in the gap, the value's slot, or its instruction. */
static void add_shift(Model *model, LaneShift shift)
{
    LinearProgram *program = &model->program;
    const NetArc *arc = &model->network->arcs.items[shift.arc];
    const ArcColumns *edits = &model->arcs[shift.arc];
    const NodeColumns *after = &model->nodes[arc->to];
    bool named = shift.to_resource < MAX_LANES;
    row_add(program, 1, named ? after->copies[shift.to] : after->present);
    for (uint32_t l = 0; l < node_web(model, arc->from)->locations.count; l++) {
        if (l != shift.from)
            row_add(program, -1, model->nodes[arc->from].copies[l]);
        if (l != shift.to && !named)
            row_add(program, -1, after->copies[l]);
    }
    row_add_copies_made(program, -1, edits);
    row_add(program, 1, edits->arrivals[shift.to]);
    row_add(program, -1, edits->reload);
    row_add(program, -1, edits->remats);
}

/* One move of a register whose lanes are out of order, such as one that wraps, can turn a cycle. */
static bool turns_in_one_move(const Model *model, const LaneShift *cycle, uint32_t length)
{
    const Target *target = model->instance->target;
    for (RegId r = 0; r < target->register_count; r++) {
        const Register *reg = &target->registers[r];
        uint64_t covered = 0;
        bool ascending = true;
        for (uint32_t k = 1; k < reg->lane_count; k++)
            ascending &= reg->lanes[k - 1] < reg->lanes[k];
        for (uint32_t k = 0; k < reg->lane_count && !ascending; k++)
            for (uint32_t s = 0; s < length; s++)
                if (cycle[s].from_resource == reg->lanes[k] ||
                    cycle[s].from_resource ==
                        MAX_LANES + (uint32_t)model->network->pools->pool_of[reg->lanes[k]])
                    covered |= (uint64_t)1 << s;
        if ((uint32_t)__builtin_popcountll(covered) == length && reg->lane_count >= length)
            return true;
    }
    return false;
}

/* Adds no more than the copies that are in the pool at `node` and have been since `since`. */
static void add_stayers(Model *model, uint32_t node, uint32_t pool, Point since)
{
    const Network *network = model->network;
    const WebLocations *locations = &node_web(model, node)->locations;
    uint32_t location = 0;
    while (location < locations->count &&
           resource_of(&locations->items[location]) != MAX_LANES + pool)
        location++;
    uint32_t back = node;
    for (uint32_t arc; network->nodes.items[back].to > since &&
                       (arc = only_arc(network->arcs_in, back)) != NONE &&
                       arc_tail(network, arc) < back;)
        back = arc_tail(network, arc);
    const NetNode *start = &network->nodes.items[back];
    if (location == locations->count || start->to > since ||
        start->value != network->nodes.items[node].value ||
        block_of_point(model->instance->liveness, start->from) !=
            block_of_point(model->instance->liveness, since))
        return;
    row_add(&model->program, 1, model->nodes[node].copies[location]);
    while (node != back) {
        uint32_t arc = only_arc(network->arcs_in, node);
        if (model->arcs[arc].arrivals)
            row_add(&model->program, -1, model->arcs[arc].arrivals[location]);
        node = arc_tail(network, arc);
    }
}

/* While the first shift's value has come into the pool and the next has yet to leave it, the pool
 * holds one more than it does afterwards. False if that cannot be stated. */
static bool add_pool(Model *model, const LaneShift *cycle, uint32_t length)
{
    const Network *network = model->network;
    const NetNode *nodes = network->nodes.items;
    const NetArc *entering = &network->arcs.items[cycle[0].arc];
    uint32_t pool = cycle[0].to_resource - MAX_LANES;
    Point arrival = nodes[entering->to].from;
    Point since = nodes[entering->from].to;
    if (nodes[entering->to].to == arrival || since > arrival ||
        nodes[entering->to].flags & NODE_TRANSPARENT ||
        block_of_point(model->instance->liveness, since) !=
            block_of_point(model->instance->liveness, arrival))
        return false;
    for_each_node_at (node, network, arrival / 2) {
        bool aside = !node_is_modelled(model, *node) || !node_covers(&nodes[*node], arrival) ||
                     nodes[*node].flags & NODE_TRANSPARENT ||
                     model->instance->sharing.side[nodes[*node].value];
        for (uint32_t s = 0; s < length; s++)
            aside |= nodes[*node].value == nodes[network->arcs.items[cycle[s].arc].from].value;
        if (!aside)
            add_stayers(model, *node, pool, since);
    }
    row_add(&model->program, 1, model->nodes[entering->to].copies[cycle[0].to]);
    LinearTerm room = model_room(model, pool, arrival);
    row_add(&model->program, -room.factor, room.column);
    return true;
}

static bool cut_cycle(Model *model, const double *solution, const LaneShift *cycle, uint32_t length)
{
    LinearProgram *program = &model->program;
    if (turns_in_one_move(model, cycle, length) ||
        (cycle[0].to_resource >= MAX_LANES && !add_pool(model, cycle, length)))
        return false;
    for (uint32_t s = 0; s < length; s++)
        add_shift(model, cycle[s]);
    return row_if_broken(program, program_name(program, "cycle"), length - 1, solution);
}

/* Follows the shifts from `first` on, within one gap and through named lanes, to see if they come
 * back to its lane. Only `first` may lead into a pool. */
static bool cut_cycle_from(Model *model, const double *solution, LaneShifts shifts, uint32_t first)
{
    const NetArc *arcs = model->network->arcs.items;
    LaneShift cycle[LONGEST_CYCLE] = {shifts.items[first]};
    uint32_t length = 1;
    while (cycle[length - 1].to_resource != cycle[0].from_resource) {
        uint32_t next = cycle[0].to_resource >= MAX_LANES ? 0 : first + 1;
        while (next < shifts.count &&
               (shifts.items[next].from_resource != cycle[length - 1].to_resource ||
                shifts.items[next].to_resource >= MAX_LANES ||
                shifts.items[next].arc == cycle[length - 1].arc ||
                shifts.items[next].arc == cycle[0].arc ||
                arcs[shifts.items[next].arc].place != arcs[cycle[0].arc].place))
            next++;
        if (next == shifts.count || length == LONGEST_CYCLE)
            return false;
        cycle[length++] = shifts.items[next];
    }
    return cut_cycle(model, solution, cycle, length);
}

uint32_t cut_cycles(Model *model, const double *solution, Arena *scratch)
{
    const Network *network = model->network;
    LaneShifts shifts = {0};
    for (uint32_t l = 0; l < network->arcs.count; l++)
        if (model->arcs[l].arrivals && !model->instance->sharing.side[arc_value(network, l)])
            list_shifts(model, solution, l, &shifts, scratch);
    uint32_t count = 0;
    for (uint32_t first = 0; first < shifts.count; first++)
        count += cut_cycle_from(model, solution, shifts, first);
    return count;
}
