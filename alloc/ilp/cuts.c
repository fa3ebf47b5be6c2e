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
    if (event >= event_erased(routes, model->scope->first_step)) {
        row_add(program, factor, ALWAYS_1);
        row_add(program, -factor,
                model->kept[event - event_erased(routes, model->scope->first_step)]);
        return;
    }
    uint32_t station = (event - event_absent(routes, 0)) % routes->stations.count;
    const StationColumns *columns = &model->stations[station];
    row_add(program, -factor, columns->present);
    if (event == event_absent(routes, station))
        row_add(program, factor, ALWAYS_1);
    else
        for (uint32_t l = 0;
             columns->copies && l < station_web(model, station)->atlas.locations.count; l++)
            row_add(program, factor, columns->copies[l]);
}

static double *list_amounts(Model *model, const double *solution, Arena *arena)
{
    double *amounts = arena_array(arena, double, event_count(model->routes));
    for (Event event = 0; event < event_count(model->routes); event++) {
        add_event(model, 1, event);
        amounts[event] = row_drop(&model->program, solution);
    }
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
    uint32_t count =
        cut_conflicts(model, solution, scratch) + model_cut_cycles(model, solution, scratch) +
        model_cut_unmade(model, solution, scratch) + model_cut_slivers(model, solution, scratch);
    arena_rewind(scratch, mark);
    return count;
}
