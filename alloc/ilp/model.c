/* Decides what the model needs of each web, and puts its parts together. */
#include "alloc/ilp/model.h"

#include <math.h>

static WebPlan *plan_of(Model *model, ValueId value)
{
    return &model->webs[model->survey->values[value].web];
}

static bool waits_in_slot_outside(const Routes *routes, const Station *station)
{
    if (!routes->scope->outside || !(station->flags & (STATION_ENTERS | STATION_LEAVES)))
        return false;
    Holds holds = station_holds(routes, station, routes->scope->arena);
    for (uint32_t h = 0; h < holds.count; h++)
        if (holds.items[h].in_slot)
            return true;
    return false;
}

static void note_station(Model *model, const Station *station)
{
    WebPlan *web = plan_of(model, station->value);
    const ValueFacts *facts = &model->survey->values[station->value];
    bool strained = station->flags & (STATION_COUNTED | STATION_CROWDED);
    /* There it must be in a register, and a slot is of no use. */
    bool is_end = station->flags & (STATION_DEFINED | STATION_LAST);
    web->spills |= (strained && !is_end) || waits_in_slot_outside(model->routes, station);
    web->pooled |= !!(station->flags & STATION_CROWDED);
    web->consumed |= !!(station->flags & (STATION_FANS_OUT | STATION_REPEATED)) ||
                     (station->flags & (STATION_TIED | STATION_LAST)) == STATION_TIED;
    web->modelled |= web->spills || web->pooled || web->consumed;
    web->modelled |= strained && (facts->remat != NONE || facts->feeds_remat);
    /* Erasing it earns credit. */
    web->modelled |=
        facts->remat != NONE && station->flags & STATION_DEFINED && station->flags & STATION_LAST;
}

/* So does repeating it at a colder place, which may be outside the window. */
static void note_link(Model *model, const Link *link)
{
    const Survey *survey = model->survey;
    const Station *stations = model->routes->stations.items;
    ValueId value = stations[link->from].value;
    uint32_t home = survey->liveness->steps[survey->liveness->values[value].step].block;
    if (!model->scope->free_remats && survey->values[value].remat != NONE && link->place != NONE &&
        link->frequency < survey->function->blocks.items[home].frequency)
        plan_of(model, value)->modelled = true;
}

static void plan_webs(Model *model)
{
    const Routes *routes = model->routes;
    const Survey *survey = model->survey;
    Arena *arena = model->scope->arena;
    uint32_t value_count = survey->liveness->value_count;
    model->webs = arena_zeros(arena, WebPlan, value_count);
    for (uint32_t s = 0; s < routes->stations.count; s++)
        note_station(model, &routes->stations.items[s]);
    for (uint32_t l = 0; l < routes->links.count; l++)
        note_link(model, &routes->links.items[l]);

    FileMask spilling_files = 0;
    for (ValueId v = 0; v < value_count; v++)
        spilling_files |= (FileMask)(plan_of(model, v)->spills << survey->liveness->values[v].file);
    bool *modelled_groups = arena_zeros(arena, bool, value_count);
    for (ValueId v = 0; v < value_count; v++) {
        WebPlan *web = plan_of(model, v);
        const ValueNeeds *needs = pools_web_needs(routes->pools, v);

        /* A store that two values share must be a store to both. */
        web->spills |= edits_may_be_shared(survey, v) &&
                       spilling_files >> survey->liveness->values[v].file & 1;
        web->pooled = (web->pooled || needs->torn) && !model->scope->coarse;
        web->conflicted = routes->conflicted[survey->values[v].family];
        modelled_groups[survey->values[v].group] |=
            web->modelled || web->conflicted || web->pooled || needs->last_named != NONE;
    }
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        const ValueFacts *facts = &survey->values[routes->stations.items[s].value];
        WebPlan *web = &model->webs[facts->web];
        if (web->atlas.location_of || !modelled_groups[facts->group])
            continue;
        web->modelled = true;
        web->atlas = atlas_build(routes->pools, facts->web, web->pooled);
        web->spills |= !web->atlas.has_anonymous;
        web->counted = web->atlas.locations.count != 1 || !web->atlas.has_anonymous ||
                       (web->consumed && !model->scope->coarse) || web->conflicted;
    }
    model->most_copies = routes_count_copies(routes, routes->conflicted);
}

uint64_t model_plan(Model *model, const Routes *routes)
{
    *model = (Model){.routes = routes, .scope = routes->scope, .survey = routes->scope->survey};
    plan_webs(model);
    uint64_t rows = 0;
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        const WebPlan *web = station_web(model, s);
        if (web->atlas.location_of)
            rows += 1U + web->spills + (web->counted ? 1 + web->atlas.locations.count : 0);
    }
    return rows;
}

void model_build(Model *model, double ceiling, bool named)
{
    model->program = (Program){.arena = model->scope->arena, .named = named, .ceiling = ceiling};
    model_add_columns(model);
    model_add_operands(model);
    model_add_flows(model);
    if (!model->scope->coarse)
        model_add_priming(model);
    model_add_capacity(model);
    model_add_shared_prices(model);
}
