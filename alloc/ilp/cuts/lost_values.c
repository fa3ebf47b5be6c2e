/* In the relaxation, half a value can be stored while it stays in its register, and then counts as
 * whole. In truth no store or reload adds to what is held. Along any path from s to t:
 *
 *   what t needs <= y(s) + z(s) + sum of r(e)
 *
 * That is y(t), the reload on the way there, or 1 at a merge that cannot be repeated and must not
 * be lost.
 */
#include "alloc/ilp/cuts/separators.h"

#include <math.h>

typedef struct {
    Model *model;
    const double *solution;
    double *held;      /* by node: the least right side over the paths there */
    uint32_t *came_by; /* by node: the last arc of that path, or NONE */
} HeldPaths;

static double held_after(const HeldPaths *paths, uint32_t arc)
{
    return paths->held[arc_tail(paths->model->network, arc)] +
           column_value(paths->solution, paths->model->arcs[arc].repeated);
}

static bool cut_path(const HeldPaths *paths, uint32_t arc, ColumnId needed)
{
    Model *model = paths->model;
    LinearProgram *program = &model->program;
    if (held_after(paths, arc) >= column_value(paths->solution, needed))
        return false;
    row_add(program, 1, needed);
    uint32_t start;
    do {
        row_add(program, -1, model->arcs[arc].repeated);
        start = arc_tail(model->network, arc);
    } while ((arc = paths->came_by[start]) != NONE);
    row_add(program, -1, model->nodes[start].present);
    row_add(program, -1, model->nodes[start].stored);
    return row_if_broken(program, program_name(program, "not_regained"), 0, paths->solution);
}

static bool is_repeatable(const Model *model, uint32_t node)
{
    return node_is_modelled(model, node) &&
           model->instance->values[model->network->nodes.items[node].value].remat != NONE;
}

static void follow_paths_to(HeldPaths *paths, uint32_t node)
{
    const Model *model = paths->model;
    const Network *network = model->network;
    paths->held[node] = column_value(paths->solution, model->nodes[node].present) +
                        column_value(paths->solution, model->nodes[node].stored);
    for_each_in (arc, network->arcs_in, node) {
        if (arc_tail(network, *arc) < node && is_repeatable(model, arc_tail(network, *arc)) &&
            held_after(paths, *arc) < paths->held[node] - 1e-4) {
            paths->held[node] = held_after(paths, *arc);
            paths->came_by[node] = *arc;
        }
    }
}

uint32_t cut_lost_values(Model *model, const double *solution, Arena *scratch)
{
    const Network *network = model->network;
    HeldPaths paths = {model, solution, arena_array(scratch, double, network->nodes.count),
                       arena_nones(scratch, uint32_t, network->nodes.count)};
    for (uint32_t s = 0; s < network->nodes.count; s++)
        if (is_repeatable(model, s))
            follow_paths_to(&paths, s);
    uint32_t count = 0;
    for (uint32_t arc = 0; arc < network->arcs.count; arc++) {
        uint32_t head = arc_head(network, arc);
        if (!is_repeatable(model, arc_tail(network, arc)) || !node_is_modelled(model, head))
            continue;
        if (column_upper(&model->program, model->arcs[arc].reload) == 1)
            count += cut_path(&paths, arc, model->arcs[arc].reload);
        if (network->nodes.items[head].flags & NODE_REQUIRED)
            count += cut_path(&paths, arc, ALWAYS_1);
        else if (network->nodes.items[head].flags & (NODE_READ | NODE_LAST))
            count += cut_path(&paths, arc, model->nodes[head].present);
    }
    return count;
}
