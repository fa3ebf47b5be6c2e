/* No more copies than lanes. At each point, whose site is c, summed over the nodes s there:
 *
 *   lane   sum x(s,L) <= 1                      for a named lane L
 *   pool   sum x(s,L) <= |P|, or n(P,c) if its lanes are callee-saved,   over the L in P
 *   file   sum x(s,L) <= free lanes + sum_P n(P,c)
 *
 * n counts native registers, so it is scaled by their lanes. An early-clobber counts while the uses
 * are read too. Values that may share a lane are on different sides, and each side has its own
 * rows.
 */
#include "alloc/ilp/model/rows.h"

#include <stdlib.h>

typedef enum {
    ROOM_LANE,
    ROOM_POOL,
    ROOM_FILE,
    ROOM_SURVIVING, /* the lanes of a file that a call keeps */
} RoomKind;

/* Copies that take up room of some kind at the point in hand. */
typedef struct {
    uint32_t room; /* its kind, then its number in the low 16 bits */
    uint32_t side;
    ColumnId column;
} CapacityTerm;

typedef struct {
    Model *model;
    const LanePools *pools;
    VEC(CapacityTerm) terms, one_side;
    Point point;
    Point *seen;   /* by value: the last point at which it has had a node */
    uint32_t side; /* of the node in hand; 0 if no partner is counted here */
} CapacityBuilder;

static void add_term(CapacityBuilder *builder, RoomKind kind, uint32_t number, ColumnId column)
{
    if (column != ALWAYS_0)
        vec_push(builder->model->scope->arena, &builder->terms,
                 {(uint32_t)kind << 16 | number, builder->side, column});
}

/* An early-clobber needs its lane while the uses are read, unless a tied use is in it. */
static bool is_there(const Model *model, const NetNode *node, Point point)
{
    if (node_covers(node, point) || !(node->flags & NODE_DEFINED))
        return node_covers(node, point);
    const Liveness *liveness = model->instance->liveness;
    const Value *value = &liveness->values[node->value];
    const Operand *def = &liveness->function->operands.items[value->operand];
    uint32_t use = operand_tie(liveness, value->step, value->operand);
    return def->flags & OPERAND_EARLY_CLOBBER &&
           (use == NONE || operand_values(liveness, use)[value->operand_lane + node->lane] == NONE);
}

static void add_node(CapacityBuilder *builder, uint32_t index, Point point)
{
    const Model *model = builder->model;
    const NetNode *node = &model->network->nodes.items[index];
    const NodeColumns *columns = &model->nodes[index];
    const WebPlan *web = node_web(model, index);
    FileId file = model->instance->liveness->values[node->value].file;
    bool transparent = node->flags & NODE_TRANSPARENT;
    bool counted = pools_pressure(builder->pools, point / 2)->shortage[file] &
                   (point % 2 ? SHORTAGE_AT_WRITE : SHORTAGE_AT_READ);
    bool crowded = node->flags & NODE_POOL_LIMITED &&
                   (point % 2 || !(node->flags & NODE_CALL) || model->scope->thorough ||
                    model->scope->named_files >> file & 1);
    if (model->instance->values[node->value].ignored || !is_there(model, node, point))
        return;
    builder->side = 0;
    for_each_in (partner, model->instance->sharing.partners, node->value)
        if (builder->seen[*partner] == point)
            builder->side = model->instance->sharing.side[node->value];
    /* A value that is not modelled is there for sure only where it is read or written. */
    if (counted && !columns->copies)
        add_term(builder, ROOM_FILE, file, columns->present);
    for (uint32_t l = 0; columns->copies && l < web->locations.count; l++) {
        const WebLocation *location = &web->locations.items[l];
        if (counted)
            add_term(builder, ROOM_FILE, file, columns->copies[l]);
        if (crowded && model->scope->coarse)
            add_term(builder, ROOM_SURVIVING, file, columns->copies[l]);
        else if (crowded || (location->exact && !transparent &&
                             builder->pools->pools.items[location->pool].costly))
            add_term(builder, ROOM_POOL, location->pool, columns->copies[l]);
        if (location->exact && !transparent && !(model->scope->named_files >> file & 1))
            add_term(builder, ROOM_LANE, location->example, columns->copies[l]);
    }
}

static void add_terms(LinearProgram *program, const CapacityTerm *terms, uint32_t count)
{
    for (uint32_t t = 0; t < count; t++)
        row_add(program, 1, terms[t].column);
}

static void limit_pool(CapacityBuilder *builder, uint32_t index, const CapacityTerm *terms,
                       uint32_t count, const char *at)
{
    Model *model = builder->model;
    LinearProgram *program = &model->program;
    const LanePool *pool = &builder->pools->pools.items[index];
    WebLocation where = {(uint16_t)index, pool->example, pool->size, false};
    const char *name = program_name(program, "pool(%s,%s)", name_of_location(model, &where), at);
    LinearTerm room = model_room(model, index, builder->point);
    add_terms(program, terms, count);
    row_add(program, -room.factor, room.column);
    row_at_most(program, name, 0);
    if (room.factor * column_upper(program, room.column) > pool->size) {
        add_terms(program, terms, count);
        row_at_most(program, name, pool->size);
    }
}

static void limit_room(CapacityBuilder *builder, const CapacityTerm *terms, uint32_t count,
                       const char *at)
{
    Model *model = builder->model;
    LinearProgram *program = &model->program;
    const Target *target = model->instance->target;
    uint32_t number = terms->room & UINT16_MAX;
    if (terms->room >> 16 == ROOM_POOL) {
        limit_pool(builder, number, terms, count, at);
        return;
    }
    add_terms(program, terms, count);
    if (terms->room >> 16 == ROOM_LANE) {
        WebLocation where = {NO_POOL, (LaneId)number, 1, true};
        row_at_most(program,
                    program_name(program, "lane(%s,%s)", name_of_location(model, &where), at), 1);
        return;
    }
    const Clobber *call = terms->room >> 16 == ROOM_SURVIVING
                              ? step_clobber(model->instance->liveness, builder->point / 2)
                              : NULL;
    for (uint32_t p = 0; p < builder->pools->pools.count; p++) {
        const LanePool *pool = &builder->pools->pools.items[p];
        if (pool->file != number)
            continue;
        LinearTerm room = model_room(model, p, builder->point);
        if (call && call->keeps[pool->example])
            row_add(program, -room.factor, room.column);
        else if (!call)
            row_add(program, -target->files[number].lanes_per_native,
                    model_site_at(model, builder->point)->saved[p]);
    }
    row_at_most(program,
                program_name(program, "%s(%s,%s)", call ? "surviving" : "file",
                             target->files[number].name, at),
                call ? 0 : builder->pools->free_lanes[number]);
}

static int compare_rooms(const void *a, const void *b)
{
    const CapacityTerm *left = a;
    const CapacityTerm *right = b;
    return left->room != right->room ? (int)left->room - (int)right->room
                                     : (int)left->side - (int)right->side;
}

/* The terms are of one room, and sorted by side. */
static void limit_sides(CapacityBuilder *builder, const CapacityTerm *terms, uint32_t count,
                        const char *at)
{
    for (uint32_t last = 0; last < count; last++) {
        if (last + 1 < count && (terms[last + 1].side == terms[last].side || !terms[last].side))
            continue;
        builder->one_side.count = 0;
        for (uint32_t t = 0; t <= last; t++)
            if (!terms[t].side || terms[t].side == terms[last].side)
                vec_push(builder->model->scope->arena, &builder->one_side, terms[t]);
        limit_room(builder, builder->one_side.items, builder->one_side.count, at);
    }
}

static void limit_point(CapacityBuilder *builder, Point point)
{
    const Model *model = builder->model;
    builder->terms.count = 0;
    builder->point = point;
    for_each_node_at (node, model->network, point / 2)
        if (is_there(model, &model->network->nodes.items[*node], point))
            builder->seen[model->network->nodes.items[*node].value] = point;
    for_each_node_at (node, model->network, point / 2)
        add_node(builder, *node, point);
    CapacityTerm *terms = builder->terms.items;
    uint32_t count = builder->terms.count;
    if (count)
        qsort(terms, count, sizeof *terms, compare_rooms);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && terms[end].room == terms[first].room)
            end++;
        limit_sides(builder, terms + first, end - first, name_of_point(model, point));
    }
}

void model_add_capacity(Model *model)
{
    CapacityBuilder builder = {
        .model = model,
        .pools = model->network->pools,
        .seen = arena_nones(model->scope->arena, Point, model->instance->liveness->value_count)};
    for (Point point = read_point(model->scope->first_step);
         point < read_point(model->scope->end_step); point++)
        limit_point(&builder, point);
}
