/* The model makes a gap's edits all at once. Values that take each other's places cannot: one of
 * them makes a detour, unless the cycle passes through a pool that has a lane to spare.
 *
 *   x0 -> x1, x1 -> x0             takes three moves
 *   x0 -> saved, saved -> x0       takes three moves, or one more callee-saved register
 */
#include "alloc/ilp/model.h"

enum {
    LONGEST_CYCLE = 32
};

/* A value that goes straight from one location to another. */
typedef struct {
    uint32_t link;
    uint32_t from, to;
    uint32_t from_stop, to_stop; /* the same for all webs: a named lane, or MAX_LANES plus a pool */
} Shift;

typedef VEC(Shift) Shifts;

static uint32_t stop_of(const WebLocation *location)
{
    if (location->exact)
        return location->example;
    return location->pool == NO_POOL ? NONE : MAX_LANES + (uint32_t)location->pool;
}

static void list_shifts(const Model *model, const double *solution, uint32_t index, Shifts *shifts,
                        Arena *arena)
{
    const Link *link = &model->routes->links.items[index];
    const Atlas *atlas = &station_web(model, link->from)->atlas;
    /* Such a station does not show the copies that are dropped within its run. */
    if ((model->routes->stations.items[link->from].flags & (STATION_QUIET | STATION_CALL)) ==
        STATION_QUIET)
        return;
    for (uint32_t to = 0; to < atlas->locations.count; to++) {
        uint32_t to_stop = stop_of(&atlas->locations.items[to]);
        if (to_stop == NONE || column_value(solution, model->links[index].arrivals[to]) < 0.5)
            continue;
        for (uint32_t from = 0; from < atlas->locations.count; from++) {
            uint32_t from_stop = stop_of(&atlas->locations.items[from]);
            if (from != to && from_stop != NONE &&
                column_value(solution, model->stations[link->from].copies[from]) > 0.5)
                vec_push(arena, shifts, {index, from, to, from_stop, to_stop});
        }
    }
}

/* Adds an expression that is 1 if the shift happens with no detour, and otherwise at most 0. A
 * detour is another copy before or in the gap, the value's slot, or its instruction. */
static void add_shift(Model *model, Shift shift)
{
    Program *program = &model->program;
    const Link *link = &model->routes->links.items[shift.link];
    const LinkColumns *edits = &model->links[shift.link];
    const StationColumns *after = &model->stations[link->to];
    bool named = shift.to_stop < MAX_LANES;
    row_add(program, 1, named ? after->copies[shift.to] : after->present);
    for (uint32_t l = 0; l < station_web(model, link->from)->atlas.locations.count; l++) {
        if (l != shift.from)
            row_add(program, -1, model->stations[link->from].copies[l]);
        if (l != shift.to && !named)
            row_add(program, -1, after->copies[l]);
    }
    row_add_copies_made(program, -1, edits);
    row_add(program, 1, edits->arrivals[shift.to]);
    row_add(program, -1, edits->reload);
    row_add(program, -1, edits->remats);
}

/* One move of a register whose lanes are out of order, such as one that wraps, can turn a cycle. */
static bool turns_in_one_move(const Model *model, const Shift *cycle, uint32_t length)
{
    const Target *target = model->survey->target;
    for (RegId r = 0; r < target->register_count; r++) {
        const Register *reg = &target->registers[r];
        uint64_t covered = 0;
        bool ascending = true;
        for (uint32_t k = 1; k < reg->lane_count; k++)
            ascending &= reg->lanes[k - 1] < reg->lanes[k];
        for (uint32_t k = 0; k < reg->lane_count && !ascending; k++)
            for (uint32_t s = 0; s < length; s++)
                if (cycle[s].from_stop == reg->lanes[k] ||
                    cycle[s].from_stop ==
                        MAX_LANES + (uint32_t)model->routes->pools->pool_of[reg->lanes[k]])
                    covered |= (uint64_t)1 << s;
        if ((uint32_t)__builtin_popcountll(covered) == length && reg->lane_count >= length)
            return true;
    }
    return false;
}

/* Adds no more than the copies that are in the pool at `station` and have been since `since`. */
static void add_stayers(Model *model, uint32_t station, uint32_t pool, Point since)
{
    const Routes *routes = model->routes;
    const Atlas *atlas = &station_web(model, station)->atlas;
    uint32_t location = 0;
    while (location < atlas->locations.count &&
           stop_of(&atlas->locations.items[location]) != MAX_LANES + pool)
        location++;
    uint32_t back = station;
    for (uint32_t link; routes->stations.items[back].to > since &&
                        (link = only_link(routes->links_in, back)) != NONE &&
                        routes->links.items[link].from < back;)
        back = routes->links.items[link].from;
    const Station *start = &routes->stations.items[back];
    if (location == atlas->locations.count || start->to > since ||
        start->value != routes->stations.items[station].value ||
        block_of_point(model->survey->liveness, start->from) !=
            block_of_point(model->survey->liveness, since))
        return;
    row_add(&model->program, 1, model->stations[station].copies[location]);
    while (station != back) {
        uint32_t link = only_link(routes->links_in, station);
        if (model->links[link].arrivals)
            row_add(&model->program, -1, model->links[link].arrivals[location]);
        station = routes->links.items[link].from;
    }
}

/* While the first shift's value has come into the pool and the next has yet to leave it, the pool
 * holds one more than it does afterwards. False if that cannot be stated. */
static bool add_pool(Model *model, const Shift *cycle, uint32_t length)
{
    const Routes *routes = model->routes;
    const Station *stations = routes->stations.items;
    const Link *entering = &routes->links.items[cycle[0].link];
    uint32_t pool = cycle[0].to_stop - MAX_LANES;
    Point arrival = stations[entering->to].from;
    Point since = stations[entering->from].to;
    if (stations[entering->to].to == arrival || since > arrival ||
        stations[entering->to].flags & STATION_QUIET ||
        block_of_point(model->survey->liveness, since) !=
            block_of_point(model->survey->liveness, arrival))
        return false;
    for_each_in(station, routes->step_stations, arrival / 2 - model->scope->first_step)
    {
        bool aside = !station_is_modelled(model, *station) ||
                     !station_covers(&stations[*station], arrival) ||
                     stations[*station].flags & STATION_QUIET ||
                     model->survey->sharing.side[stations[*station].value];
        for (uint32_t s = 0; s < length; s++)
            aside |=
                stations[*station].value == stations[routes->links.items[cycle[s].link].from].value;
        if (!aside)
            add_stayers(model, *station, pool, since);
    }
    row_add(&model->program, 1, model->stations[entering->to].copies[cycle[0].to]);
    row_add(&model->program, -model->room[pool].factor, model->room[pool].column);
    return true;
}

static bool cut_cycle(Model *model, const double *solution, const Shift *cycle, uint32_t length)
{
    Program *program = &model->program;
    if (turns_in_one_move(model, cycle, length) ||
        (cycle[0].to_stop >= MAX_LANES && !add_pool(model, cycle, length)))
        return false;
    for (uint32_t s = 0; s < length; s++)
        add_shift(model, cycle[s]);
    return row_if_broken(program, program_name(program, "cycle"), length - 1, solution);
}

/* Follows the shifts from `first` on, within one gap and through named lanes, to see if they come
 * back to its lane. Only `first` may lead into a pool. */
static bool cut_cycle_from(Model *model, const double *solution, Shifts shifts, uint32_t first)
{
    const Link *links = model->routes->links.items;
    Shift cycle[LONGEST_CYCLE] = {shifts.items[first]};
    uint32_t length = 1;
    while (cycle[length - 1].to_stop != cycle[0].from_stop) {
        uint32_t next = cycle[0].to_stop >= MAX_LANES ? 0 : first + 1;
        while (next < shifts.count &&
               (shifts.items[next].from_stop != cycle[length - 1].to_stop ||
                shifts.items[next].to_stop >= MAX_LANES ||
                shifts.items[next].link == cycle[length - 1].link ||
                shifts.items[next].link == cycle[0].link ||
                links[shifts.items[next].link].place != links[cycle[0].link].place))
            next++;
        if (next == shifts.count || length == LONGEST_CYCLE)
            return false;
        cycle[length++] = shifts.items[next];
    }
    return cut_cycle(model, solution, cycle, length);
}

uint32_t model_cut_cycles(Model *model, const double *solution, Arena *scratch)
{
    const Routes *routes = model->routes;
    Shifts shifts = {0};
    for (uint32_t l = 0; l < routes->links.count; l++)
        if (model->links[l].arrivals &&
            !model->survey->sharing.side[routes->stations.items[routes->links.items[l].from].value])
            list_shifts(model, solution, l, &shifts, scratch);
    uint32_t count = 0;
    for (uint32_t first = 0; first < shifts.count; first++)
        count += cut_cycle_from(model, solution, shifts, first);
    return count;
}
