/* What later uses ask of a value at each of its stations. */
#include "alloc/ilp/routes.h"

typedef struct {
    Routes *routes;
    IndexVec pending;
} Spread;

static void add_need(Spread *spread, uint32_t index, uint8_t width, bool required)
{
    Station *station = &spread->routes->stations.items[index];
    const ValueFacts *facts = &spread->routes->scope->survey->values[station->value];
    /* A repeat of the instruction that it feeds may read it anywhere. */
    if (facts->feeds_remat)
        width = facts->narrowest;
    required = required && facts->remat == NONE && !facts->ignored;
    if (width >= station->width && (!required || station->flags & STATION_REQUIRED))
        return;
    if (width < station->width)
        station->width = width;
    if (required)
        station->flags |= STATION_REQUIRED;
    vec_push(spread->routes->scope->arena, &spread->pending, index);
}

static void add_uses(Spread *spread, uint32_t step)
{
    const Survey *survey = spread->routes->scope->survey;
    for_each_input(input, survey->liveness, step)
        add_need(spread, operand_station(spread->routes, input.operand, input.lane),
                 survey->read_widths[input.operand], !step_is_erasable(survey->liveness, step));
}

void routes_find_needs(Routes *routes)
{
    const Scope *scope = routes->scope;
    Spread spread = {.routes = routes};
    for (uint32_t step = scope->first_step; step < scope->end_step; step++)
        if (scope_runs_step(scope, step))
            add_uses(&spread, step);
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        const Station *station = &routes->stations.items[s];
        if (station->flags & STATION_LEAVES)
            add_need(&spread, s,
                     scope->outside ? scope->survey->liveness->values[station->value].width
                                    : scope->survey->values[station->value].narrowest,
                     scope->outside && station_holds(routes, station, NULL).count);
    }
    while (spread.pending.count) {
        uint32_t index = spread.pending.items[--spread.pending.count];
        const Station *station = &routes->stations.items[index];
        for_each_in(link, routes->links_in, index)
            add_need(&spread, routes->links.items[*link].from, station->width,
                     station->flags & STATION_REQUIRED);
    }
}

Holds station_holds(const Routes *routes, const Station *station, Arena *arena)
{
    const Holdings *outside = routes->scope->outside;
    Holds found = {0};
    for_each_in(index, outside->of_value, station->value)
    {
        Hold hold = outside->holds.items[*index];
        if (hold.lane != station->lane || station->from < hold.from || station->from >= hold.to)
            continue;
        if (arena)
            vec_push(arena, &found, hold);
        else
            found.count++;
    }
    return found;
}

uint32_t routes_link_at(const Routes *routes, ValueId value, Point gap)
{
    for_each_in(index, routes->value_links, value)
    {
        const Link *link = &routes->links.items[*index];
        if (routes->stations.items[link->to].from == gap && gap % 2 == 0)
            return *index;
        for (uint32_t s = link->first_span; s < link->first_span + link->span_count; s++)
            if (routes->spans.items[s].from <= gap && gap < routes->spans.items[s].to)
                return *index;
    }
    return NONE;
}
