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
        row_add(program, factor, model->links[event].repeated);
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
           column_value(solution, edits->repeated);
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

uint32_t model_add_cuts(Model *model, const double *solution, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    uint32_t count = cut_conflicts(model, solution, scratch) +
                     model_cut_cycles(model, solution, scratch) +
                     model_cut_slivers(model, solution, scratch);
    arena_rewind(scratch, mark);
    return count;
}
