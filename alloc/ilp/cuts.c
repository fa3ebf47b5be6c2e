/* Rows that are added only once a solution breaks them: there are too many to list. */
#include "alloc/ilp/model.h"

/* Adds `factor` times the amount of the event. */
static void add_event(Model *model, double factor, Event event)
{
    const Routes *routes = model->routes;
    Program *program = &model->program;
    if (event < routes->links.count) {
        row_add(program, factor, model->links[event].moves);
        row_add(program, factor, model->links[event].reload);
        row_add(program, factor, model->links[event].remats);
        return;
    }
    uint32_t station = event - routes->links.count;
    row_add(program, factor, ALWAYS_1);
    row_add(program, -factor,
            station < routes->stations.count ? model->stations[station].present
                                             : model->kept[station - routes->stations.count]);
}

static double copies_made(const Model *model, const double *solution, uint32_t link)
{
    const LinkColumns *edits = &model->links[link];
    return column_value(solution, edits->moves) + column_value(solution, edits->reload) +
           column_value(solution, edits->remats);
}

static double *list_amounts(const Model *model, const double *solution, Arena *arena)
{
    const Routes *routes = model->routes;
    double *amounts = arena_array(arena, double, event_count(routes));
    for (uint32_t l = 0; l < routes->links.count; l++)
        amounts[l] = station_web(model, routes->links.items[l].from)->conflicted
                         ? copies_made(model, solution, l)
                         : 1;
    for (uint32_t s = 0; s < routes->stations.count; s++)
        amounts[event_absent(routes, s)] = 1 - column_value(solution, model->stations[s].present);
    for (uint32_t step = model->scope->first_step; step < model->scope->end_step; step++)
        amounts[event_erased(routes, step)] = 1 - column_value(solution, model_kept(model, step));
    return amounts;
}

static uint32_t cut_conflicts(Model *model, const double *solution, Arena *scratch)
{
    Program *program = &model->program;
    Conflicts conflicts =
        conflicts_find(model->routes, list_amounts(model, solution, scratch), scratch);
    for (uint32_t c = 0; c < conflicts.count; c++) {
        for (uint32_t e = 0; e < conflicts.items[c].event_count; e++)
            add_event(model, -1, conflicts.items[c].events[e]);
        row_at_most(program, program_name(program, "conflict"), -1);
    }
    return conflicts.count;
}

/* A value that goes straight from one named lane to another. */
typedef struct {
    uint32_t link;
    uint16_t from, to; /* locations */
    LaneId from_lane, to_lane;
} Shift;

typedef VEC(Shift) Shifts;

/* What lets the value be somewhere else in between: another copy, its slot, or its instruction. */
static void add_detours(Model *model, Shift shift)
{
    Program *program = &model->program;
    const Link *link = &model->routes->links.items[shift.link];
    const LinkColumns *edits = &model->links[shift.link];
    for (uint32_t l = 0; l < station_web(model, link->from)->atlas.locations.count; l++)
        if (l != shift.from)
            row_add(program, -1, model->stations[link->from].copies[l]);
    add_event(model, -1, shift.link);
    row_add(program, 1, edits->arrivals[shift.to]);
    row_add(program, -1, edits->reload);
    row_add(program, -1, edits->remats);
}

static void list_shifts(const Model *model, const double *solution, uint32_t index, Shifts *shifts,
                        Arena *arena)
{
    const Link *link = &model->routes->links.items[index];
    const Atlas *atlas = &station_web(model, link->from)->atlas;
    const Column *before = model->stations[link->from].copies;
    const Column *after = model->stations[link->to].copies;
    for (uint16_t from = 0; from < atlas->locations.count; from++) {
        if (!atlas->locations.items[from].exact || column_value(solution, before[from]) < 0.5)
            continue;
        for (uint16_t to = 0; to < atlas->locations.count; to++)
            if (to != from && atlas->locations.items[to].exact &&
                column_value(solution, after[to]) > 0.5)
                vec_push(arena, shifts,
                         {index, from, to, atlas->locations.items[from].example,
                          atlas->locations.items[to].example});
    }
}

/* One move of a register whose lanes are out of order, such as one that wraps, can turn a cycle. */
static bool turns_in_one_move(const Target *target, const Shift *cycle, uint32_t length)
{
    for (RegId r = 0; r < target->register_count; r++) {
        const Register *reg = &target->registers[r];
        uint32_t covered = 0;
        bool ascending = true;
        for (uint32_t k = 0; k < reg->lane_count; k++) {
            ascending &= !k || reg->lanes[k - 1] < reg->lanes[k];
            for (uint32_t s = 0; s < length; s++)
                covered += reg->lanes[k] == cycle[s].from_lane;
        }
        if (!ascending && covered == length)
            return true;
    }
    return false;
}

/* Values cannot all take each other's lanes at once: one of them makes a detour. */
static bool cut_cycle(Model *model, const double *solution, const Shift *cycle, uint32_t length)
{
    Program *program = &model->program;
    if (turns_in_one_move(model->survey->target, cycle, length))
        return false;
    for (uint32_t s = 0; s < length; s++) {
        uint32_t arrival = model->routes->links.items[cycle[s].link].to;
        row_add(program, 1, model->stations[arrival].copies[cycle[s].to]);
        add_detours(model, cycle[s]);
    }
    return row_if_broken(program, program_name(program, "cycle"), length - 1, solution);
}

enum {
    LONGEST_CYCLE = 32
};

/* Follows the shifts from `first` on, within one gap, to see if they come back to its lane. */
static bool cut_cycle_from(Model *model, const double *solution, Shifts shifts, uint32_t first)
{
    const Link *links = model->routes->links.items;
    Shift cycle[LONGEST_CYCLE] = {shifts.items[first]};
    uint32_t length = 1;
    while (cycle[length - 1].to_lane != cycle[0].from_lane) {
        uint32_t next = first + 1;
        while (next < shifts.count &&
               (shifts.items[next].from_lane != cycle[length - 1].to_lane ||
                links[shifts.items[next].link].place != links[cycle[0].link].place))
            next++;
        if (next == shifts.count || length == LONGEST_CYCLE)
            return false;
        cycle[length++] = shifts.items[next];
    }
    return cut_cycle(model, solution, cycle, length);
}

static uint32_t cut_cycles(Model *model, const double *solution, Arena *scratch)
{
    Shifts shifts = {0};
    for (uint32_t l = 0; l < model->routes->links.count; l++)
        if (model->links[l].arrivals)
            list_shifts(model, solution, l, &shifts, scratch);
    uint32_t count = 0;
    for (uint32_t first = 0; first < shifts.count; first++)
        count += cut_cycle_from(model, solution, shifts, first);
    return count;
}

uint32_t model_add_cuts(Model *model, const double *solution, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    uint32_t count = cut_conflicts(model, solution, scratch) + cut_cycles(model, solution, scratch);
    arena_rewind(scratch, mark);
    return count;
}
