/* In the relaxation, a sliver of an input can yield one sliver of a result after another, until the
 * result is whole. In truth, along any path, a result is present at the end only if it or its input
 * was at the start, or one of them has been reloaded, or the input has been repeated. */
#include "alloc/ilp/model.h"

enum {
    LONGEST_PATH = 400
};

/* A path back from a station of the result. */
typedef struct {
    Model *model;
    const double *solution;
    Arena *arena;
    Input input;
    Terms gains;     /* along the path so far */
    uint32_t around; /* the input's link at the path's start, or NONE */
    /* The path with the least on its right-hand side: so many gains, then these two. */
    double least;
    uint32_t gain_count;
    Column result_start, input_start;
} Path;

static double gain(Path *path, Column column)
{
    vec_push(path->arena, &path->gains, {column, -1});
    return column_value(path->solution, column);
}

/* NONE for a link that passes no gap of any file. */
static uint32_t input_link_around(const Path *path, const Link *link)
{
    const Routes *routes = path->model->routes;
    Point point = routes->stations.items[link->to].from;
    for (uint32_t s = link->first_span; s < link->first_span + link->span_count; s++)
        if (routes->spans.items[s].from >= edge_point(routes->scope->survey->liveness, 0))
            return routes_link_at(routes, path->input.value, routes->spans.items[s].from);
    if (point % 2 || routes->stations.items[link->from].flags & STATION_FANS_OUT)
        return NONE;
    return routes_link_at(routes, path->input.value, point);
}

/* The input may have stations that the result has not, but only within a block. */
static double gain_back_to(Path *path, uint32_t around)
{
    const Model *model = path->model;
    const Routes *routes = model->routes;
    double gained = 0;
    while (path->around != around) {
        uint32_t from = path->around == NONE ? NONE : routes->links.items[path->around].from;
        uint32_t earlier = from == NONE ? NONE : only_link(routes->links_in, from);
        path->around = earlier == NONE || earlier >= path->around ? around : earlier;
        gained += gain(path, model->links[path->around].reload) +
                  gain(path, model->links[path->around].repeated);
    }
    return gained;
}

static void consider_start(Path *path, double gained, Column result, Column input)
{
    double total =
        gained + column_value(path->solution, result) + column_value(path->solution, input);
    if (total >= path->least)
        return;
    path->least = total;
    path->gain_count = path->gains.count;
    path->result_start = result;
    path->input_start = input;
}

/* The way in that has the least of the result, and does not come round a loop; or NONE. */
static uint32_t way_back(const Path *path, uint32_t station)
{
    const Model *model = path->model;
    uint32_t best = NONE;
    double least = 2;
    for_each_in(link, model->routes->links_in, station)
    {
        uint32_t from = model->routes->links.items[*link].from;
        double present = column_value(path->solution, model->stations[from].present);
        if (from < station && present < least) {
            best = *link;
            least = present;
        }
    }
    return best;
}

static void walk_back(Path *path, uint32_t station)
{
    const Model *model = path->model;
    const Routes *routes = model->routes;
    double gained = 0;
    for (uint32_t index; (index = way_back(path, station)) != NONE &&
                         path->gains.count < LONGEST_PATH && gained < path->least;) {
        const Link *link = &routes->links.items[index];
        uint32_t around = input_link_around(path, link);
        station = link->from;
        gained += gain(path, model->links[index].reload);
        if (around == NONE)
            continue;
        gained += gain_back_to(path, around);
        consider_start(path, gained, model->stations[station].present,
                       model->stations[routes->links.items[around].from].present);
    }
    /* The original reads the input too. */
    if (!(routes->stations.items[station].flags & STATION_DEFINED))
        return;
    uint32_t read = operand_station(routes, path->input.operand, path->input.lane);
    if (only_link(routes->links_out, read) != NONE)
        consider_start(path, gained + gain_back_to(path, only_link(routes->links_out, read)),
                       ALWAYS_0, model->stations[read].present);
}

static bool cut_path(Path *path, uint32_t station)
{
    Program *program = &path->model->program;
    Column present = path->model->stations[station].present;
    path->least = column_value(path->solution, present);
    path->gains.count = 0;
    path->gain_count = path->around = NONE;
    walk_back(path, station);
    if (path->gain_count == NONE)
        return false;
    row_add(program, 1, present);
    row_add(program, -1, path->result_start);
    row_add(program, -1, path->input_start);
    for (uint32_t g = 0; g < path->gain_count; g++)
        row_add(program, -1, path->gains.items[g].column);
    return row_if_broken(program, program_name(program, "made_from_input"), 0, path->solution);
}

uint32_t model_cut_slivers(Model *model, const double *solution, Arena *scratch)
{
    const Survey *survey = model->survey;
    Path path = {.model = model, .solution = solution, .arena = scratch};
    uint32_t count = 0;
    for (uint32_t l = 0; l < model->routes->links.count && survey->reaches_inputs; l++) {
        const Link *link = &model->routes->links.items[l];
        ValueId value = model->routes->stations.items[link->from].value;
        double repeated = column_value(solution, model->links[l].repeated);
        if (repeated == 0 || repeated == 1 ||
            model->routes->stations.items[link->to].value != value)
            continue;
        for_each_input(input, survey->liveness, survey->liveness->values[value].step)
        {
            path.input = input;
            count += !survey->values[input.value].ignored &&
                     value_lanes(survey->liveness, input.value) == 1 && cut_path(&path, link->to);
        }
    }
    return count;
}
