/* The rows that ask for a move's source, where flows.c has left them out:
 *
 *   m(e) > 0  =>  y(s) + l(e) + r(e) > 0
 */
#include "alloc/ilp/cuts/separators.h"

#include "alloc/ilp/model/rows.h"

uint32_t cut_moves_without_source(Model *model, const double *solution)
{
    uint32_t count = 0;
    for (uint32_t arc = 0; arc < model->network->arcs.count; arc++) {
        if (column_value(solution, model->arcs[arc].moves) == 0)
            continue;
        row_add_move_without_source(model, arc);
        count += row_if_broken(&model->program, program_name(&model->program, "move_needs_source"),
                               0, solution);
    }
    return count;
}
