/* Where a repeatable value is present, every value that it is made from, however indirectly, has
 * been made on each path there. For a node t, and a path of such an ancestor from its instruction
 * i:
 *
 *   y(t) <= k(i) + sum of r(e) along the path
 *
 * Without these rows the relaxation earns credit by erasing halves of whole chains.
 */
#include "alloc/ilp/cuts/separators.h"

typedef struct {
    Model *model;
    const double *solution;
    double *made;      /* by node: the least over the paths from the definition */
    uint32_t *came_by; /* by node: the last arc of that path, or NONE */
    uint32_t *visited; /* by value: the last node from which it was reached */
    bool *cut;         /* by value: in this round */
} ChainPaths;

static void follow_paths(ChainPaths *paths)
{
    const Model *model = paths->model;
    const Network *network = model->network;
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        bool defined = network->nodes.items[s].flags & NODE_DEFINED;
        paths->made[s] = defined ? column_value(paths->solution,
                                                model_kept(model, network->nodes.items[s].from / 2))
                                 : 1;
        for_each_in (arc, network->arcs_in, s) {
            uint32_t from = arc_tail(network, *arc);
            double made = from < s ? paths->made[from] +
                                         column_value(paths->solution, model->arcs[*arc].repeated)
                                   : 1;
            if (made < paths->made[s] &&
                network->nodes.items[from].value == network->nodes.items[s].value) {
                paths->made[s] = made;
                paths->came_by[s] = *arc;
            }
        }
    }
}

/* `around` is the ancestor's arc that passes the gap before `node`. */
static bool cut_path(ChainPaths *paths, uint32_t node, uint32_t around)
{
    Model *model = paths->model;
    const NetArc *arcs = model->network->arcs.items;
    uint32_t back = arcs[around].from;
    if (paths->made[back] >= 1)
        return false;
    row_add(&model->program, 1, model->nodes[node].present);
    row_add(&model->program, -1, model->arcs[around].repeated);
    for (; paths->came_by[back] != NONE; back = arcs[paths->came_by[back]].from)
        row_add(&model->program, -1, model->arcs[paths->came_by[back]].repeated);
    row_add(&model->program, -1, model_kept(model, model->network->nodes.items[back].from / 2));
    return row_if_broken(&model->program, program_name(&model->program, "made_before"), 0,
                         paths->solution);
}

static uint32_t cut_ancestors(ChainPaths *paths, uint32_t node, ValueId value)
{
    const Network *network = paths->model->network;
    const Instance *instance = paths->model->instance;
    uint32_t count = 0;
    for_each_input (input, instance->liveness, instance->liveness->values[value].step) {
        if (instance->values[input.value].remat == NONE || paths->visited[input.value] == node)
            continue;
        paths->visited[input.value] = node;
        uint32_t around = network_arc_at(network, input.value, network->nodes.items[node].from);
        if (around != NONE && !paths->cut[input.value])
            count += paths->cut[input.value] = cut_path(paths, node, around);
        count += cut_ancestors(paths, node, input.value);
    }
    return count;
}

uint32_t cut_remat_chains(Model *model, const double *solution, Arena *scratch)
{
    const Network *network = model->network;
    const Instance *instance = model->instance;
    if (!instance->reaches_inputs)
        return 0;
    ChainPaths paths = {model,
                        solution,
                        arena_array(scratch, double, network->nodes.count),
                        arena_nones(scratch, uint32_t, network->nodes.count),
                        arena_nones(scratch, uint32_t, instance->liveness->value_count),
                        arena_zeros(scratch, bool, instance->liveness->value_count)};
    follow_paths(&paths);
    uint32_t count = 0;
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        const NetNode *node = &network->nodes.items[s];
        if (node->flags & NODE_READ && model->nodes[s].present == ALWAYS_1 &&
            node_is_modelled(model, s) && instance->values[node->value].has_inputs)
            count += cut_ancestors(&paths, s, node->value);
    }
    return count;
}
