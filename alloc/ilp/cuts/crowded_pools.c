/* The model counts a callee-saved pool at calls. Its lanes are as few between them, where most
 * values have no node. A copy that is there at an arc's end, and was not made on it, has been there
 * all along. So at any point of site c:
 *
 *   sum of x(s,L) over the nodes there  +  sum of x(t,L) - a(e,L) over some arcs there  <=  n(P,c)
 */
#include "alloc/ilp/cuts/separators.h"

static const double CROWDED = 0.05;

typedef struct {
    Model *model;
    const Network *network;
    const double *solution;
    uint32_t pool;
    double *amounts; /* by node, then by arc */
} PoolCount;

/* Values of one side never share a lane. */
static bool is_counted(const PoolCount *count, uint32_t node)
{
    return node_is_modelled(count->model, node) &&
           count->model->instance->sharing.side[count->network->nodes.items[node].value] <= 1;
}

/* `item` is a node, or an arc counted on from those. */
static void add_copies(const PoolCount *count, uint32_t item)
{
    Model *model = count->model;
    uint32_t arc = item < count->network->nodes.count ? NONE : item - count->network->nodes.count;
    uint32_t node = arc == NONE ? item : arc_head(count->network, arc);
    if (!is_counted(count, node) ||
        (arc != NONE && !is_counted(count, arc_tail(count->network, arc))))
        return;
    const WebLocations *locations = &node_web(model, node)->locations;
    for (uint32_t l = 0; l < locations->count; l++) {
        if (locations->items[l].pool != count->pool)
            continue;
        row_add(&model->program, 1, model->nodes[node].copies[l]);
        if (arc != NONE && model->arcs[arc].arrivals)
            row_add(&model->program, -1, model->arcs[arc].arrivals[l]);
        else if (arc != NONE)
            row_add_copies_made(&model->program, -1, &model->arcs[arc]);
    }
}

typedef struct {
    uint32_t item;
    ArcSpan span;
} Stay;

typedef VEC(Stay) Stays;

static Stays list_stays(const PoolCount *count, Arena *arena)
{
    const Network *network = count->network;
    Stays stays = {0};
    for (uint32_t item = 0; item < network->nodes.count + network->arcs.count; item++) {
        add_copies(count, item);
        count->amounts[item] = row_drop(&count->model->program, count->solution);
        if (count->amounts[item] < CROWDED / 10)
            continue;
        if (item < network->nodes.count) {
            vec_push(arena, &stays,
                     {item, {network->nodes.items[item].from, network->nodes.items[item].to}});
            continue;
        }
        const NetArc *arc = &network->arcs.items[item - network->nodes.count];
        for (uint32_t s = arc->first_span; s < arc->first_span + arc->span_count; s++)
            vec_push(arena, &stays, {item, network->spans.items[s]});
    }
    return stays;
}

static bool cut_at(const PoolCount *count, Stays stays, Point point)
{
    Model *model = count->model;
    for (const Stay *stay = stays.items; stay != stays.items + stays.count; stay++)
        if (stay->span.from <= point && point < stay->span.to)
            add_copies(count, stay->item);
    LinearTerm room = model_room(model, count->pool, point);
    row_add(&model->program, -room.factor, room.column);
    return row_if_broken(&model->program, program_name(&model->program, "crowded_pool"), 0,
                         count->solution);
}

/* One cut at each peak of the excess. */
static uint32_t cut_pool(const PoolCount *count, Arena *arena)
{
    const Scope *scope = count->model->scope;
    Point end = read_point(scope->end_step);
    Stays stays = list_stays(count, arena);
    double *changes = arena_zeros(arena, double, end + 1);
    for (const Stay *stay = stays.items; stay != stays.items + stays.count; stay++) {
        changes[stay->span.from < end ? stay->span.from : end] += count->amounts[stay->item];
        changes[stay->span.to < end ? stay->span.to : end] -= count->amounts[stay->item];
    }
    uint32_t cuts = 0;
    double load = 0;
    bool rising = true;
    for (Point point = 0; point < end; point++) {
        load += changes[point];
        rising |= changes[point] > CROWDED;
        if (point < read_point(scope->first_step) || !rising ||
            (changes[point + 1] > -CROWDED && point + 1 < end))
            continue;
        LinearTerm room = model_room(count->model, count->pool, point);
        rising = false;
        if (load > room.factor * column_value(count->solution, room.column) + CROWDED)
            cuts += cut_at(count, stays, point);
    }
    return cuts;
}

uint32_t cut_crowded_pools(Model *model, const double *solution, Arena *scratch)
{
    const Network *network = model->network;
    PoolCount count = {model, network, solution, 0,
                       arena_array(scratch, double, network->nodes.count + network->arcs.count)};
    uint32_t cuts = 0;
    for (; count.pool < network->pools->pools.count && !model->scope->coarse; count.pool++)
        if (network->pools->pools.items[count.pool].costly)
            cuts += cut_pool(&count, scratch);
    return cuts;
}
