/* No more copies than lanes: in a named lane, in a pool, and in a file. Callee-saved lanes are
 * there only as far as they are paid for. */
#include "alloc/ilp/model.h"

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
    Column column;
} Tenant;

typedef struct {
    Model *model;
    const Pools *pools;
    uint32_t *per_native; /* by pool: the most lanes that it has in one native register */
    uint32_t *leaders;    /* by pool: one of those that it shares native registers with */
    VEC(Tenant) tenants, one_side;
    Point point;
    uint32_t side; /* of the station in hand */
} Builder;

static void group_pools(Builder *builder, const RegisterFile *file, uint32_t *natives)
{
    const Pools *pools = builder->pools;
    uint32_t end = file->first_lane + file->lane_count;
    for (uint32_t native = file->first_lane; native < end; native += file->lanes_per_native) {
        uint32_t first = NONE;
        for (uint32_t lane = native; lane < native + file->lanes_per_native && lane < end; lane++) {
            uint32_t pool = pools->pool_of[lane];
            if (pool == NO_POOL || !pools->pools.items[pool].costly)
                continue;
            uint32_t alike = 0;
            for (uint32_t other = native; other <= lane; other++)
                alike += pools->pool_of[other] == pool;
            if (alike > builder->per_native[pool])
                builder->per_native[pool] = alike;
            sets_join(builder->leaders, first, pool);
            natives[pool] += first == NONE;
            first = pool;
        }
    }
}

static void add_opened_columns(Builder *builder)
{
    Model *model = builder->model;
    const Scope *scope = model->scope;
    const Target *target = model->survey->target;
    uint32_t count = builder->pools->pools.count;
    uint32_t *natives = arena_zeros(scope->arena, uint32_t, count);
    builder->per_native = arena_zeros(scope->arena, uint32_t, count);
    builder->leaders = sets_apart(count, scope->arena);
    model->opened = arena_nones(scope->arena, Column, count);
    for (uint32_t f = 0; f < target->file_count; f++)
        group_pools(builder, &target->files[f], natives);
    for (uint32_t p = 0; p < count; p++)
        if (set_of(builder->leaders, p) != p)
            natives[set_of(builder->leaders, p)] += natives[p];
    for (uint32_t p = 0; p < count; p++) {
        const Pool *pool = &builder->pools->pools.items[p];
        if (!pool->costly || set_of(builder->leaders, p) != p)
            continue;
        WebLocation where = {(uint16_t)p, pool->example, pool->size, false};
        double price = scope->callee_saved_share *
                       model->survey->function->blocks.items[0].frequency *
                       price_of_callee_saved(scope->weights, &target->files[pool->file]);
        model->opened[p] = program_column(
            &model->program,
            program_name(&model->program, "callee_saved(%s)", name_of_location(model, &where)),
            RANK_GLOBAL, price, natives[p]);
    }
}

static void add_room(Builder *builder)
{
    Model *model = builder->model;
    model->room = arena_array(model->scope->arena, Term, builder->pools->pools.count);
    for (uint32_t p = 0; p < builder->pools->pools.count; p++) {
        const Pool *pool = &builder->pools->pools.items[p];
        model->room[p] = pool->costly ? (Term){model->opened[set_of(builder->leaders, p)],
                                               builder->per_native[p]}
                                      : (Term){ALWAYS_1, pool->size};
    }
}

static void add_tenant(Builder *builder, RoomKind kind, uint32_t number, Column column)
{
    if (column != ALWAYS_0)
        vec_push(builder->model->scope->arena, &builder->tenants,
                 {(uint32_t)kind << 16 | number, builder->side, column});
}

/* An early-clobber needs its lane while the uses are read, unless a tied use is in it. */
static bool is_there(const Model *model, const Station *station, Point point)
{
    if (station_covers(station, point) || !(station->flags & STATION_DEFINED))
        return station_covers(station, point);
    const Liveness *liveness = model->survey->liveness;
    const Value *value = &liveness->values[station->value];
    const Operand *def = &liveness->function->operands.items[value->operand];
    uint32_t use = step_operands(liveness, value->step).first + def->tied;
    return def->flags & OPERAND_EARLY_CLOBBER &&
           (def->tied == NOT_TIED || !operand_is_allocated(liveness, use) ||
            operand_values(liveness, use)[value->operand_lane + station->lane] == NONE);
}

static void add_station(Builder *builder, uint32_t index, Point point)
{
    const Model *model = builder->model;
    const Station *station = &model->routes->stations.items[index];
    const StationColumns *columns = &model->stations[index];
    const WebPlan *web = station_web(model, index);
    FileId file = model->survey->liveness->values[station->value].file;
    bool quiet = station->flags & STATION_QUIET;
    bool counted = pools_load(builder->pools, point / 2)->strain[file] &
                   (point % 2 ? STRAIN_AT_WRITE : STRAIN_AT_READ);
    bool crowded = station->flags & STATION_CROWDED &&
                   (point % 2 || !(station->flags & STATION_CALL) || model->scope->thorough ||
                    model->scope->named_files >> file & 1);
    if (model->survey->values[station->value].ignored || !is_there(model, station, point))
        return;
    builder->side = model->survey->sharing.side[station->value];
    /* A value that is not modelled is there for sure only where it is read or written. */
    if (counted && !columns->copies)
        add_tenant(builder, ROOM_FILE, file, columns->present);
    for (uint32_t l = 0; columns->copies && l < web->atlas.locations.count; l++) {
        const WebLocation *location = &web->atlas.locations.items[l];
        if (counted)
            add_tenant(builder, ROOM_FILE, file, columns->copies[l]);
        if (crowded && model->scope->coarse)
            add_tenant(builder, ROOM_SURVIVING, file, columns->copies[l]);
        else if (crowded ||
                 (location->exact && !quiet && builder->pools->pools.items[location->pool].costly))
            add_tenant(builder, ROOM_POOL, location->pool, columns->copies[l]);
        if (location->exact && !quiet && !(model->scope->named_files >> file & 1))
            add_tenant(builder, ROOM_LANE, location->example, columns->copies[l]);
    }
}

static void add_tenants(Program *program, const Tenant *tenants, uint32_t count)
{
    for (uint32_t t = 0; t < count; t++)
        row_add(program, 1, tenants[t].column);
}

static void limit_pool(Builder *builder, uint32_t index, const Tenant *tenants, uint32_t count,
                       const char *at)
{
    Model *model = builder->model;
    Program *program = &model->program;
    const Pool *pool = &builder->pools->pools.items[index];
    WebLocation where = {(uint16_t)index, pool->example, pool->size, false};
    const char *name = program_name(program, "pool(%s,%s)", name_of_location(model, &where), at);
    Term room = model->room[index];
    add_tenants(program, tenants, count);
    row_add(program, -room.factor, room.column);
    row_at_most(program, name, 0);
    if (room.factor * column_upper(program, room.column) > pool->size) {
        add_tenants(program, tenants, count);
        row_at_most(program, name, pool->size);
    }
}

static void limit_room(Builder *builder, const Tenant *tenants, uint32_t count, const char *at)
{
    Model *model = builder->model;
    Program *program = &model->program;
    const Target *target = model->survey->target;
    uint32_t number = tenants->room & UINT16_MAX;
    if (tenants->room >> 16 == ROOM_POOL) {
        limit_pool(builder, number, tenants, count, at);
        return;
    }
    add_tenants(program, tenants, count);
    if (tenants->room >> 16 == ROOM_LANE) {
        WebLocation where = {NO_POOL, (LaneId)number, 1, true};
        row_at_most(program,
                    program_name(program, "lane(%s,%s)", name_of_location(model, &where), at), 1);
        return;
    }
    const Clobber *call = tenants->room >> 16 == ROOM_SURVIVING
                              ? step_clobber(model->survey->liveness, builder->point / 2)
                              : NULL;
    for (uint32_t p = 0; p < builder->pools->pools.count; p++) {
        const Pool *pool = &builder->pools->pools.items[p];
        if (pool->file != number)
            continue;
        if (call && call->keeps[pool->example])
            row_add(program, -model->room[p].factor, model->room[p].column);
        else if (!call)
            row_add(program, -target->files[number].lanes_per_native, model->opened[p]);
    }
    row_at_most(program,
                program_name(program, "%s(%s,%s)", call ? "surviving" : "file",
                             target->files[number].name, at),
                call ? 0 : builder->pools->free_lanes[number]);
}

static int compare_rooms(const void *a, const void *b)
{
    const Tenant *left = a;
    const Tenant *right = b;
    return left->room != right->room ? (int)left->room - (int)right->room
                                     : (int)left->side - (int)right->side;
}

/* The tenants are of one room, and sorted by side. */
static void limit_sides(Builder *builder, const Tenant *tenants, uint32_t count, const char *at)
{
    for (uint32_t last = 0; last < count; last++) {
        if (last + 1 < count &&
            (tenants[last + 1].side == tenants[last].side || !tenants[last].side))
            continue;
        builder->one_side.count = 0;
        for (uint32_t t = 0; t <= last; t++)
            if (!tenants[t].side || tenants[t].side == tenants[last].side)
                vec_push(builder->model->scope->arena, &builder->one_side, tenants[t]);
        limit_room(builder, builder->one_side.items, builder->one_side.count, at);
    }
}

static void limit_point(Builder *builder, Point point)
{
    const Model *model = builder->model;
    builder->tenants.count = 0;
    builder->point = point;
    for_each_in(station, model->routes->step_stations, point / 2 - model->scope->first_step)
        add_station(builder, *station, point);
    Tenant *tenants = builder->tenants.items;
    uint32_t count = builder->tenants.count;
    if (count)
        qsort(tenants, count, sizeof *tenants, compare_rooms);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && tenants[end].room == tenants[first].room)
            end++;
        limit_sides(builder, tenants + first, end - first, name_of_point(model, point));
    }
}

void model_add_capacity(Model *model)
{
    Builder builder = {.model = model, .pools = model->routes->pools};
    add_opened_columns(&builder);
    add_room(&builder);
    for (Point point = read_point(model->scope->first_step);
         point < read_point(model->scope->end_step); point++)
        limit_point(&builder, point);
}
