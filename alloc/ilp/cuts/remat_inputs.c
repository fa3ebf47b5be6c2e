/* In the relaxation, a fraction of an input can yield one fraction of a result after another, until
 * the result is whole. In truth, for a path of the result from s to t, and that of an input from
 * s':
 *
 *   y(t) <= y(s) + y(s') + the reloads of either on the way + the repeats of the input
 */
#include "alloc/ilp/cuts/separators.h"

enum {
    LONGEST_PATH = 400
};

/* A path back from a node of the result. */
typedef struct {
    Model *model;
    const double *solution;
    Arena *arena;
    StepInput input;
    LinearTerms gains; /* along the path so far */
    uint32_t around;   /* the input's arc at the path's start, or NONE */
    /* The path with the least on its right-hand side: so many gains, then these two. */
    double least;
    uint32_t gain_count;
    ColumnId result_start, input_start;
} InputPath;

static double gain(InputPath *path, ColumnId column)
{
    vec_push(path->arena, &path->gains, {column, -1});
    return column_value(path->solution, column);
}

/* NONE for an arc that passes no gap of any file. */
static uint32_t input_arc_around(const InputPath *path, const NetArc *arc)
{
    const Network *network = path->model->network;
    Point point = network->nodes.items[arc->to].from;
    for (uint32_t s = arc->first_span; s < arc->first_span + arc->span_count; s++)
        if (network->spans.items[s].from >= edge_point(network->scope->instance->liveness, 0))
            return network_arc_at(network, path->input.value, network->spans.items[s].from);
    if (point % 2 || network->nodes.items[arc->from].flags & NODE_FANS_OUT)
        return NONE;
    return network_arc_at(network, path->input.value, point);
}

/* The input may have nodes that the result has not, but only within a block. */
static double gain_back_to(InputPath *path, uint32_t around)
{
    const Model *model = path->model;
    const Network *network = model->network;
    double gained = 0;
    while (path->around != around) {
        uint32_t from = path->around == NONE ? NONE : arc_tail(network, path->around);
        uint32_t earlier = from == NONE ? NONE : only_arc(network->arcs_in, from);
        path->around = earlier == NONE || earlier >= path->around ? around : earlier;
        gained += gain(path, model->arcs[path->around].reload) +
                  gain(path, model->arcs[path->around].repeated);
    }
    return gained;
}

static void consider_start(InputPath *path, double gained, ColumnId result, ColumnId input)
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
static uint32_t way_back(const InputPath *path, uint32_t node)
{
    const Model *model = path->model;
    uint32_t best = NONE;
    double least = 2;
    for_each_in (arc, model->network->arcs_in, node) {
        uint32_t from = arc_tail(model->network, *arc);
        double present = column_value(path->solution, model->nodes[from].present);
        if (from < node && present < least) {
            best = *arc;
            least = present;
        }
    }
    return best;
}

static void walk_back(InputPath *path, uint32_t node)
{
    const Model *model = path->model;
    const Network *network = model->network;
    double gained = 0;
    for (uint32_t index; (index = way_back(path, node)) != NONE &&
                         path->gains.count < LONGEST_PATH && gained < path->least;) {
        const NetArc *arc = &network->arcs.items[index];
        uint32_t around = input_arc_around(path, arc);
        node = arc->from;
        gained += gain(path, model->arcs[index].reload);
        if (around == NONE)
            continue;
        gained += gain_back_to(path, around);
        consider_start(path, gained, model->nodes[node].present,
                       model->nodes[arc_tail(network, around)].present);
    }
    /* The original reads the input too. */
    if (!(network->nodes.items[node].flags & NODE_DEFINED))
        return;
    uint32_t read = operand_node(network, path->input.operand, path->input.lane);
    if (only_arc(network->arcs_out, read) != NONE)
        consider_start(path, gained + gain_back_to(path, only_arc(network->arcs_out, read)),
                       ALWAYS_0, model->nodes[read].present);
}

static bool cut_path(InputPath *path, uint32_t node)
{
    LinearProgram *program = &path->model->program;
    ColumnId present = path->model->nodes[node].present;
    path->least = column_value(path->solution, present);
    path->gains.count = 0;
    path->gain_count = path->around = NONE;
    walk_back(path, node);
    if (path->gain_count == NONE)
        return false;
    row_add(program, 1, present);
    row_add(program, -1, path->result_start);
    row_add(program, -1, path->input_start);
    for (uint32_t g = 0; g < path->gain_count; g++)
        row_add(program, -1, path->gains.items[g].column);
    return row_if_broken(program, program_name(program, "made_from_input"), 0, path->solution);
}

uint32_t cut_remat_inputs(Model *model, const double *solution, Arena *scratch)
{
    const Instance *instance = model->instance;
    InputPath path = {.model = model, .solution = solution, .arena = scratch};
    uint32_t count = 0;
    for (uint32_t l = 0; l < model->network->arcs.count && instance->reaches_inputs; l++) {
        const NetArc *arc = &model->network->arcs.items[l];
        ValueId value = model->network->nodes.items[arc->from].value;
        double repeated = column_value(solution, model->arcs[l].repeated);
        if (repeated == 0 || repeated == 1 || model->network->nodes.items[arc->to].value != value)
            continue;
        for_each_input (input, instance->liveness, instance->liveness->values[value].step) {
            path.input = input;
            count += !instance->values[input.value].ignored &&
                     value_lanes(instance->liveness, input.value) == 1 && cut_path(&path, arc->to);
        }
    }
    return count;
}
