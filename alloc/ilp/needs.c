/* What later uses ask of a value at each of its stations. */
#include "alloc/ilp/routes.h"

enum {
    MOST_RISES = 4
};

typedef struct {
    Routes *routes;
    IndexVec pending;
} Spread;

static void add_need(Spread *spread, uint32_t index, uint8_t width, bool wanted)
{
    Station *station = &spread->routes->stations.items[index];
    const ValueFacts *facts = &spread->routes->scope->survey->values[station->value];
    /* A repeat of the instruction that it feeds may read it anywhere. */
    if (facts->feeds_remat)
        width = facts->narrowest;
    wanted = wanted && !facts->ignored;
    if (width >= station->width && (!wanted || station->flags & STATION_WANTED))
        return;
    if (width < station->width)
        station->width = width;
    if (wanted)
        station->flags |= STATION_WANTED | (facts->remat == NONE ? STATION_REQUIRED : 0);
    vec_push(spread->routes->scope->arena, &spread->pending, index);
}

static void add_uses(Spread *spread, uint32_t step, bool wanted)
{
    const Survey *survey = spread->routes->scope->survey;
    for_each_input(input, survey->liveness, step)
        add_need(spread, operand_station(spread->routes, input.operand, input.lane),
                 survey->read_widths[input.operand], wanted);
}

/* The lanes of the station's value that its step reads: all of them, or those that it overwrites.
 */
static uint32_t lanes_read(const Routes *routes, uint32_t index, bool only_tied)
{
    const Liveness *liveness = routes->scope->survey->liveness;
    const Station *station = &routes->stations.items[index];
    uint32_t count = 0;
    if (station->flags & (STATION_TIED | STATION_REPEATED))
        for_each_input(input, liveness, station->from / 2) count +=
            operand_station(routes, input.operand, input.lane) == index &&
            (!only_tied || liveness->function->operands.items[input.operand].tied != NOT_TIED);
    return count;
}

static uint32_t copies_wanted(const Routes *routes, const uint32_t *copies, uint32_t index)
{
    bool fans_out = routes->stations.items[index].flags & STATION_FANS_OUT;
    uint32_t later = 0;
    for_each_in(link, routes->links_out, index)
    {
        uint32_t next = copies[routes->links.items[*link].to];
        later = fans_out ? later + next : next > later ? next : later;
    }
    later += lanes_read(routes, index, true);
    return later > lanes_read(routes, index, false) ? later : lanes_read(routes, index, false);
}

/* Around a loop that uses copies up, the count would rise without end. */
uint32_t *routes_count_copies(const Routes *routes, const bool *doubled)
{
    const Survey *survey = routes->scope->survey;
    Arena *arena = routes->scope->arena;
    uint32_t *copies = arena_array(arena, uint32_t, routes->stations.count);
    uint8_t *rises = arena_zeros(arena, uint8_t, routes->stations.count);
    IndexVec pending = {0};
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        copies[s] = 1U + doubled[survey->values[routes->stations.items[s].value].family];
        vec_push(arena, &pending, s);
    }
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        ValueId value = routes->stations.items[index].value;
        uint32_t plenty = survey->target->files[survey->liveness->values[value].file].lane_count +
                          survey->values[value].web_size;
        uint32_t wanted = copies_wanted(routes, copies, index);
        if (wanted <= copies[index] || copies[index] == plenty)
            continue;
        copies[index] = wanted > plenty || ++rises[index] > MOST_RISES ? plenty : wanted;
        for_each_in(link, routes->links_in, index)
            vec_push(arena, &pending, routes->links.items[*link].from);
    }
    return copies;
}

void routes_find_needs(Routes *routes)
{
    const Scope *scope = routes->scope;
    Spread spread = {.routes = routes};
    for (uint32_t step = scope->first_step; step < scope->end_step; step++)
        if (scope_runs_step(scope, step))
            add_uses(&spread, step, !step_is_erasable(scope->survey->liveness, step));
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
                     station->flags & STATION_WANTED);
        /* Whether or not the instruction is erased, its inputs must last until here. */
        if (station->flags & STATION_DEFINED && station->flags & STATION_WANTED)
            add_uses(&spread, station->from / 2, true);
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
