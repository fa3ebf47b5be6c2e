/* Where a repeatable value is present, every value that it is made from, however indirectly, has
 * been made on each path there: by its original, or by a repeat. Without these rows the relaxation
 * earns credit by erasing halves of whole chains. */
#include "alloc/ilp/model.h"

typedef struct {
    Model *model;
    const double *solution;
    double *made;      /* by station: the least over the paths from the definition */
    uint32_t *came_by; /* by station: the last link of that path, or NONE */
    uint32_t *visited; /* by value: the last station from which it was reached */
    bool *cut;         /* by value: in this round */
} Makings;

static void follow_paths(Makings *makings)
{
    const Model *model = makings->model;
    const Routes *routes = model->routes;
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        bool defined = routes->stations.items[s].flags & STATION_DEFINED;
        makings->made[s] =
            defined ? column_value(makings->solution, model->stations[s].present) : 1;
        for_each_in(link, routes->links_in, s)
        {
            uint32_t from = routes->links.items[*link].from;
            double made = from < s
                              ? makings->made[from] +
                                    column_value(makings->solution, model->links[*link].repeated)
                              : 1;
            if (made < makings->made[s] &&
                routes->stations.items[from].value == routes->stations.items[s].value) {
                makings->made[s] = made;
                makings->came_by[s] = *link;
            }
        }
    }
}

/* `around` is the ancestor's link that passes the gap before `station`. */
static bool cut_path(Makings *makings, uint32_t station, uint32_t around)
{
    Model *model = makings->model;
    const Link *links = model->routes->links.items;
    uint32_t back = links[around].from;
    if (makings->made[back] >= 1)
        return false;
    row_add(&model->program, 1, model->stations[station].present);
    row_add(&model->program, -1, model->links[around].repeated);
    for (; makings->came_by[back] != NONE; back = links[makings->came_by[back]].from)
        row_add(&model->program, -1, model->links[makings->came_by[back]].repeated);
    row_add(&model->program, -1, model->stations[back].present);
    return row_if_broken(&model->program, program_name(&model->program, "made_before"), 0,
                         makings->solution);
}

static uint32_t cut_ancestors(Makings *makings, uint32_t station, ValueId value)
{
    const Routes *routes = makings->model->routes;
    const Survey *survey = makings->model->survey;
    uint32_t count = 0;
    for_each_input(input, survey->liveness, survey->liveness->values[value].step)
    {
        if (survey->values[input.value].remat == NONE || makings->visited[input.value] == station)
            continue;
        makings->visited[input.value] = station;
        uint32_t around = routes_link_at(routes, input.value, routes->stations.items[station].from);
        if (around != NONE && !makings->cut[input.value])
            count += makings->cut[input.value] = cut_path(makings, station, around);
        count += cut_ancestors(makings, station, input.value);
    }
    return count;
}

uint32_t model_cut_unmade(Model *model, const double *solution, Arena *scratch)
{
    const Routes *routes = model->routes;
    const Survey *survey = model->survey;
    if (!survey->reaches_inputs)
        return 0;
    Makings makings = {model,
                       solution,
                       arena_array(scratch, double, routes->stations.count),
                       arena_nones(scratch, uint32_t, routes->stations.count),
                       arena_nones(scratch, uint32_t, survey->liveness->value_count),
                       arena_zeros(scratch, bool, survey->liveness->value_count)};
    follow_paths(&makings);
    uint32_t count = 0;
    for (uint32_t s = 0; s < routes->stations.count; s++) {
        const Station *station = &routes->stations.items[s];
        if (station->flags & STATION_READ && model->stations[s].present == ALWAYS_1 &&
            station_is_modelled(model, s) && survey->values[station->value].has_inputs)
            count += cut_ancestors(&makings, s, station->value);
    }
    return count;
}
