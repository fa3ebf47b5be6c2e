/* The variables of stations and links. Where one choice is never worse than another, the other gets
 * no variable, and where a quantity cannot change, stations share one. */
#include "alloc/ilp/model.h"

#include <math.h>

/* A value can be stored on its first link, so later links that are no colder need no stores. */
typedef struct {
    uint32_t first_link; /* of lane 0, or NONE */
    bool varies;         /* slots are made or handed on elsewhere too */
} Storing;

typedef struct {
    Model *model;
    const Routes *routes;
    Program *program;
    Storing *storing; /* by value */
} Builder;

static bool is_origin(const Builder *builder, const Station *station)
{
    return station->from < station->to &&
           builder->model->survey->liveness->values[station->value].step == station->from / 2 &&
           !(station->flags & STATION_READ);
}

static void plan_stores(Builder *builder)
{
    const Routes *routes = builder->routes;
    const Survey *survey = builder->model->survey;
    builder->storing = arena_array(builder->program->arena, Storing, survey->liveness->value_count);
    for (ValueId v = 0; v < survey->liveness->value_count; v++)
        builder->storing[v] = (Storing){NONE, true};
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        const Station *station = &routes->stations.items[s];
        uint32_t link = only_link(routes->links_out, s);
        if (!station->lane && is_origin(builder, station) && link != NONE &&
            routes->links.items[link].place != NONE &&
            survey->values[station->value].remat == NONE &&
            !edits_may_be_shared(survey, station->value))
            builder->storing[station->value] = (Storing){link, false};
    }
    for (uint32_t l = 0; l < routes->links.count; l++) {
        const Link *link = &routes->links.items[l];
        const Station *from = &routes->stations.items[link->from];
        Storing *storing = &builder->storing[from->value];
        storing->varies = storing->varies || from->flags & (STATION_FANS_OUT | STATION_ENTERS) ||
                          link->frequency < routes->links.items[storing->first_link].frequency;
    }
}

static bool may_store(const Builder *builder, uint32_t index)
{
    const Link *link = &builder->routes->links.items[index];
    const Station *from = &builder->routes->stations.items[link->from];
    uint32_t first = builder->storing[from->value].first_link;
    return link->place != NONE && (first == NONE || index == first + from->lane ||
                                   link->frequency < builder->routes->links.items[first].frequency);
}

static bool is_pinned(const Model *model, const Station *station)
{
    return model->scope->outside && station->flags & (STATION_ENTERS | STATION_LEAVES);
}

/* Whether the outside has the station in a slot; or in a register, of any location or of one. */
static Column held(const Model *model, const Station *station, bool in_slot, uint32_t location)
{
    Holds holds = station_holds(model->routes, station, model->scope->arena);
    for (const Hold *hold = holds.items; hold != holds.items + holds.count; hold++)
        if (hold->in_slot == in_slot &&
            (location == NONE ||
             model_web(model, station->value)->atlas.location_of[hold->cell] == location))
            return ALWAYS_1;
    return ALWAYS_0;
}

static Column stored_column(Builder *builder, uint32_t index)
{
    Model *model = builder->model;
    const Routes *routes = builder->routes;
    const Station *station = &routes->stations.items[index];
    if (!station_web(model, index)->spills)
        return ALWAYS_0;
    if (is_pinned(model, station))
        return held(model, station, true, NONE);
    if (station->flags & STATION_DEFINED)
        return ALWAYS_0;
    const Storing *storing = &builder->storing[station->value];
    uint32_t link = only_link(routes->links_in, index);
    uint32_t like = NONE;
    if (!storing->varies && !is_origin(builder, station))
        like = routes->links.items[storing->first_link + station->lane].to;
    else if (link != NONE && !may_store(builder, link))
        like = routes->links.items[link].from;
    if (like < index && routes->stations.items[like].value == station->value &&
        !(routes->stations.items[like].flags & STATION_FANS_OUT) && !is_origin(builder, station))
        return model->stations[like].stored;
    return program_column(
        builder->program,
        program_name(builder->program, "stored(%s)", name_of_station(model, index)), RANK_DETAIL, 0,
        model->most_copies[index]);
}

static Column present_column(Builder *builder, uint32_t index)
{
    Model *model = builder->model;
    const Station *station = &builder->routes->stations.items[index];
    if (is_pinned(model, station))
        return held(model, station, false, NONE);
    if (station->flags & STATION_DEFINED)
        return model_kept(model, station->from / 2);
    if ((station->flags & STATION_READ && model_kept(model, station->from / 2) == ALWAYS_1) ||
        (station->flags & STATION_REQUIRED && !station_web(model, index)->spills))
        return ALWAYS_1;
    return program_column(
        builder->program,
        program_name(builder->program, "present(%s)", name_of_station(model, index)), RANK_DETAIL,
        0, 1);
}

static bool survives(const Model *model, const Station *station, const WebLocation *location)
{
    if (!(station->flags & STATION_CALL))
        return true;
    const uint8_t *keeps = step_clobber(model->survey->liveness, station->from / 2)->keeps;
    const Pools *pools = model->routes->pools;
    bool anywhere = false;
    for (const Pool *pool = pools->pools.items;
         pool < pools->pools.items + pools->pools.count && location->pool == NO_POOL; pool++)
        anywhere |= pool->file == model->survey->liveness->values[station->value].file &&
                    keeps[pool->example] >= station->width;
    return anywhere || keeps[location->example] >= station->width;
}

static Column copies_column(Builder *builder, uint32_t index, uint32_t l)
{
    Model *model = builder->model;
    const Station *station = &builder->routes->stations.items[index];
    const WebPlan *web = station_web(model, index);
    const WebLocation *location = &web->atlas.locations.items[l];
    if (is_pinned(model, station))
        return held(model, station, false, l);
    if (!survives(model, station, location))
        return ALWAYS_0;
    bool single = location->exact || station->flags & STATION_DEFINED;
    return program_column(builder->program,
                          program_name(builder->program, "copies(%s,%s)",
                                       name_of_station(model, index),
                                       name_of_location(model, location)),
                          RANK_DETAIL, 0, single ? 1 : model->most_copies[index]);
}

/* The station before, if no gap parts them and its state may as well be this one's; or NONE. That
 * is so if it asks for nothing, or if this one limits nothing. */
static uint32_t twin_of(const Builder *builder, uint32_t index)
{
    const Routes *routes = builder->routes;
    const Station *station = &routes->stations.items[index];
    uint32_t link = only_link(routes->links_in, index);
    if (link == NONE || routes->links.items[link].place != NONE ||
        routes->links.items[link].from > index)
        return NONE;
    uint32_t before = routes->links.items[link].from;
    uint32_t flags = routes->stations.items[before].flags;
    if (routes->stations.items[before].value != station->value ||
        flags & (STATION_FANS_OUT | STATION_TIED | STATION_ENTERS) ||
        station->flags & (STATION_READ | STATION_CALL | STATION_LEAVES | STATION_LAST))
        return NONE;
    const WebPlan *web = station_web(builder->model, index);
    bool asks = flags & (STATION_READ | STATION_DEFINED) ||
                only_link(routes->links_out, before) == NONE ||
                (flags ^ station->flags) & STATION_WANTED || !(flags & STATION_WANTED);
    bool limits = web->spills || web->conflicted ||
                  pools_web_needs(routes->pools, station->value)->last_named != NONE ||
                  station->flags != (STATION_REQUIRED | STATION_WANTED);
    return asks && limits ? NONE : before;
}

static void add_station(Builder *builder, uint32_t index)
{
    Model *model = builder->model;
    const Station *station = &builder->routes->stations.items[index];
    const WebPlan *web = station_web(model, index);
    StationColumns *columns = &model->stations[index];
    *columns = (StationColumns){ALWAYS_1, ALWAYS_0, ALWAYS_1, NULL, ALWAYS_0, ALWAYS_0};
    if (!web->atlas.location_of || model->survey->values[station->value].ignored)
        return;
    uint32_t twin = twin_of(builder, index);
    if (twin != NONE) {
        *columns = model->stations[twin];
        return;
    }
    bool follows = model->survey->keeps_values_whole && station->lane;
    columns->present = follows ? columns[-1].present : present_column(builder, index);
    columns->stored = follows ? columns[-1].stored : stored_column(builder, index);
    if (follows)
        columns->obtainable = columns[-1].obtainable;
    else if (model->survey->values[station->value].has_inputs && !(station->flags & STATION_WANTED))
        columns->obtainable = program_column(
            builder->program,
            program_name(builder->program, "obtainable(%s)", name_of_station(model, index)),
            RANK_REAL, 0, station->to % 2 == 0 && station->from < station->to);
    columns->copies = arena_array(builder->program->arena, Column, web->atlas.locations.count);
    for (uint32_t l = 0; l < web->atlas.locations.count; l++)
        columns->copies[l] = web->counted ? copies_column(builder, index, l) : columns->present;
    if (!web->counted && !survives(model, station, web->atlas.locations.items)) {
        row_add(builder->program, 1, columns->present);
        row_at_most(builder->program, NULL, 0);
    }
}

/* Bringing a value in just before a quiet station gains nothing over doing so just after it. */
static bool can_wait(const Routes *routes, const Link *link)
{
    uint32_t next = only_link(routes->links_out, link->to);
    if (!(routes->stations.items[link->to].flags & STATION_QUIET) || next == NONE)
        return false;
    const Link *later = &routes->links.items[next];
    return later->place != NONE && later->frequency <= link->frequency &&
           !edits_may_be_shared(routes->scope->survey, routes->stations.items[link->to].value);
}

static void add_arrivals(Builder *builder, uint32_t index)
{
    Model *model = builder->model;
    const Link *link = &builder->routes->links.items[index];
    const Atlas *atlas = &station_web(model, link->to)->atlas;
    Column *arrivals = arena_array(builder->program->arena, Column, atlas->locations.count);
    for (uint32_t l = 0; l < atlas->locations.count; l++)
        arrivals[l] = program_column(
            builder->program,
            program_name(builder->program, "arrivals(%s,%s)", name_of_link(model, index),
                         name_of_location(model, &atlas->locations.items[l])),
            RANK_DETAIL, 0, column_upper(builder->program, model->stations[link->to].copies[l]));
    model->links[index].arrivals = arrivals;
}

/* Where only an allocation is sought, a repeat whose inputs are not followed is of no use. */
static bool may_repeat(const Model *model, ValueId value)
{
    const ValueFacts *facts = &model->survey->values[value];
    return facts->remat != NONE &&
           (!facts->has_inputs || model->survey->reaches_inputs || !model->scope->outside);
}

static void add_remats(Builder *builder, uint32_t index, double most)
{
    Model *model = builder->model;
    LinkColumns *columns = &model->links[index];
    ValueId value = builder->routes->stations.items[builder->routes->links.items[index].from].value;
    columns->repeated = columns->remats = model_edit_column(model, EDIT_REMAT, index, most);
    if (model->survey->keeps_values_whole &&
        builder->routes->stations.items[builder->routes->links.items[index].from].lane)
        columns->repeated = columns[-1].repeated;
    else if (most > 1 && model->survey->values[value].has_inputs)
        columns->repeated = program_column(
            builder->program,
            program_name(builder->program, "repeated(%s)", name_of_link(model, index)), RANK_CHOICE,
            0, 1);
}

static void add_link(Builder *builder, uint32_t index)
{
    Model *model = builder->model;
    const Link *link = &builder->routes->links.items[index];
    LinkColumns *columns = &model->links[index];
    *columns = (LinkColumns){ALWAYS_0, ALWAYS_0, ALWAYS_0, ALWAYS_0, ALWAYS_0, NULL};
    if (link->place == NONE || !station_is_modelled(model, link->from) ||
        !station_is_modelled(model, link->to))
        return;
    ValueId value = builder->routes->stations.items[link->from].value;
    const WebPlan *web = model_web(model, value);

    double wanted = model->most_copies[link->to];
    double most = wanted * web->atlas.locations.count;
    bool waits = can_wait(builder->routes, link);
    if (web->counted)
        columns->moves =
            model_edit_column(model, EDIT_MOVE, index, most + (web->atlas.locations.count > 1));
    /* Otherwise a second reload counts as a move, and so does a reload of what was just stored. */
    if (edits_may_be_shared(model->survey, value) && web->spills)
        columns->reload = model_edit_column(model, EDIT_RELOAD, index, most);
    else if (!waits && model->stations[link->from].stored != ALWAYS_0)
        columns->reload = model_edit_column(model, EDIT_RELOAD, index, 1);
    if (may_repeat(model, value))
        add_remats(builder, index, most);
    if (web->spills && may_store(builder, index))
        columns->stores = model_edit_column(model, EDIT_SPILL, index, wanted);
    bool edited =
        columns->moves != ALWAYS_0 || columns->reload != ALWAYS_0 || columns->remats != ALWAYS_0;
    if (edited && web->atlas.locations.count > 1)
        add_arrivals(builder, index);
}

static Column kept_column(Model *model, uint32_t step)
{
    const Liveness *liveness = model->survey->liveness;
    if (!step_is_erasable(liveness, step))
        return ALWAYS_1;
    if (!scope_runs_step(model->scope, step))
        return ALWAYS_0;
    OperandRange range = step_operands(liveness, step);
    for (uint32_t index = range.first; index < range.end; index++)
        if (liveness->function->operands.items[index].flags & OPERAND_DEF &&
            operand_is_allocated(liveness, index) &&
            (!model_web(model, operand_values(liveness, index)[0])->atlas.location_of ||
             !may_repeat(model, operand_values(liveness, index)[0])))
            return ALWAYS_1;
    Column kept =
        program_column(&model->program,
                       program_name(&model->program, "kept(%u)", liveness->steps[step].instruction),
                       RANK_CHOICE, 0, 1);
    model->program.variables.items[kept].usually_high = true;
    return kept;
}

void model_add_columns(Model *model)
{
    const Routes *routes = model->routes;
    const Scope *scope = model->scope;
    Builder builder = {model, routes, &model->program, NULL};
    model->kept = arena_array(scope->arena, Column, scope->end_step - scope->first_step);
    model->stations = arena_array(scope->arena, StationColumns, routes->stations.count);
    model->links = arena_array(scope->arena, LinkColumns, routes->links.count);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++)
        model->kept[step - scope->first_step] = kept_column(model, step);
    plan_stores(&builder);
    for (uint32_t s = 0; s < routes->stations.count; s++)
        add_station(&builder, s);
    for (uint32_t l = 0; l < routes->links.count; l++)
        add_link(&builder, l);
}
