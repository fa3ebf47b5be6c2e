/* The frame's rows let a tenth of a prologue save a tenth of a pool, which may be one whole
 * register. But a value is in such a pool only as far as there is a frame. At a site c:
 *
 *   y(s) <= g(c) + sum of x(s,L) over the other pools,     where the model counts pools
 */
#include "alloc/ilp/cuts/separators.h"

uint32_t cut_copies_without_frame(Model *model, const double *solution)
{
    LinearProgram *program = &model->program;
    const Network *network = model->network;
    uint32_t count = 0;
    for (uint32_t s = 0; s < network->nodes.count && !model->scope->coarse; s++) {
        const NetNode *node = &network->nodes.items[s];
        if (!(node->flags & NODE_POOL_LIMITED) || node->from == node->to ||
            !node_is_modelled(model, s))
            continue;
        ColumnId framed = model_site_at(model, node->to - 1)->framed;
        const WebLocations *locations = &node_web(model, s)->locations;
        if (column_value(solution, framed) >= 1 || model->instance->sharing.side[node->value])
            continue;
        row_add(program, 1, model->nodes[s].present);
        for (uint32_t l = 0; l < locations->count; l++)
            if (!location_is_costly(network->pools, &locations->items[l]))
                row_add(program, -1, model->nodes[s].copies[l]);
        row_add(program, -1, framed);
        count += row_if_broken(program, program_name(program, "copy_needs_frame"), 0, solution);
    }
    return count;
}
