/* The rows that ask for a move's source, where flows.c has left them out:
 *
 *   m(e) > 0  =>  y(s) + l(e) + r(e) > 0
 *
 * One with inputs may be repeated several times in a gap, but no more than a location takes:
 *
 *   a(e,L) <= m(e) + l(e) + its upper bound, if there is a repeat at all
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

uint32_t cut_arrivals_without_repeat(Model *model, const double *solution)
{
    LinearProgram *program = &model->program;
    uint32_t count = 0;
    for (uint32_t arc = 0; arc < model->network->arcs.count; arc++) {
        const ArcColumns *edits = &model->arcs[arc];
        if (!edits->arrivals ||
            column_value(solution, edits->remats) <= column_value(solution, edits->repeated))
            continue;
        for (uint32_t l = 0; l < node_web(model, arc_head(model->network, arc))->locations.count;
             l++) {
            row_add(program, 1, edits->arrivals[l]);
            row_add(program, -1, edits->moves);
            row_add(program, -1, edits->reload);
            row_add(program, -column_upper(program, edits->arrivals[l]), edits->repeated);
            count +=
                row_if_broken(program, program_name(program, "arrival_needs_repeat"), 0, solution);
        }
    }
    return count;
}
