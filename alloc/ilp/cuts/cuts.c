/* A conflict's row is: the sum of its events >= 1, where
 *
 *   a copy is made on e    m(e) + l(e) + r(e)        s is absent    1 - y(s)
 *   s has several copies   sum_L x(s,L) - y(s)       i is erased    1 - k(i)
 */
#include "alloc/ilp/cuts/cuts.h"

#include "alloc/ilp/cuts/conflicts.h"
#include "alloc/ilp/cuts/separators.h"

/* Adds `factor` times the amount of the event. */
static void add_event(Model *model, double factor, ConflictEvent event)
{
    const Network *network = model->network;
    LinearProgram *program = &model->program;
    if (event < network->arcs.count) {
        row_add(program, factor, model->arcs[event].moves);
        row_add(program, factor, model->arcs[event].reload);
        row_add(program, factor, model->arcs[event].repeated);
        return;
    }
    if (event >= event_erased(network, model->scope->first_step)) {
        row_add(program, factor, ALWAYS_1);
        row_add(program, -factor,
                model->kept[event - event_erased(network, model->scope->first_step)]);
        return;
    }
    uint32_t node = (event - event_absent(network, 0)) % network->nodes.count;
    const NodeColumns *columns = &model->nodes[node];
    row_add(program, -factor, columns->present);
    if (event == event_absent(network, node))
        row_add(program, factor, ALWAYS_1);
    else
        for (uint32_t l = 0; columns->copies && l < node_web(model, node)->locations.count; l++)
            row_add(program, factor, columns->copies[l]);
}

static double *list_amounts(Model *model, const double *solution, Arena *arena)
{
    double *amounts = arena_array(arena, double, event_count(model->network));
    for (ConflictEvent event = 0; event < event_count(model->network); event++) {
        add_event(model, 1, event);
        amounts[event] = row_drop(&model->program, solution);
    }
    return amounts;
}

static uint32_t cut_conflicts(Model *model, const double *solution, Arena *scratch)
{
    LinearProgram *program = &model->program;
    Conflicts conflicts =
        conflicts_find(model->network, list_amounts(model, solution, scratch), scratch);
    for (uint32_t c = 0; c < conflicts.count; c++) {
        for (uint32_t e = 0; e < conflicts.items[c].event_count; e++)
            add_event(model, -1, conflicts.items[c].events[e]);
        row_at_most(program, program_name(program, "conflict"), -1);
    }
    return conflicts.count;
}

uint32_t cuts_add(Model *model, const double *solution, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    uint32_t count =
        cut_conflicts(model, solution, scratch) + cut_cycles(model, solution, scratch) +
        cut_remat_chains(model, solution, scratch) + cut_remat_inputs(model, solution, scratch);
    arena_rewind(scratch, mark);
    return count;
}
