/* A conflict's row is: the sum of its events >= 1, where
 *
 *   a copy is made on e    m(e) + l(e) + r(e)        s is absent    1 - y(s)
 *   s has several copies   sum_L x(s,L) - y(s)       o is released  1 - k(i) + v(o)
 *   it is moved on e       m(e) + l(e)               i runs again   k(i) - 1 + its block's repeats
 *   a rule is waived       1 - sum of h(i,f) over its forms, + s(T) if it is a tie
 */
#include "alloc/ilp/cuts/cuts.h"

#include "alloc/ilp/cuts/cliques.h"
#include "alloc/ilp/cuts/conflicts.h"
#include "alloc/ilp/cuts/separators.h"

/* `steps` is by operand. */
typedef struct {
    Model *model;
    uint32_t *steps;
} EventRows;

/* How often the step's block runs its instruction, less one. */
static void add_later_runs(Model *model, double factor, uint32_t step)
{
    const Network *network = model->network;
    LinearProgram *program = &model->program;
    row_add(program, factor, model_kept(model, step));
    row_add(program, -factor, ALWAYS_1);
    if (model_kept(model, step) == ALWAYS_1 || !scope_runs_step(model->scope, step))
        return;
    for_each_operand (index, model->instance->liveness, step) {
        const Operand *def = &model->instance->function->operands.items[index];
        if (!(def->flags & OPERAND_DEF))
            continue;
        if (def->lane_count > 1) {
            row_add(program, factor, model->home_repeats[step - model->scope->first_step]);
            continue;
        }
        for (uint32_t arc = only_arc(network->arcs_out, operand_node(network, index, 0));
             arc != NONE && arc_stays_in_block(network, arc);
             arc = only_arc(network->arcs_out, arc_head(network, arc)))
            row_add(program, factor, model->arcs[arc].remats);
    }
}

/* Adds `factor` times the amount of the event. */
static void add_event(const EventRows *rows, double factor, ConflictEvent event)
{
    Model *model = rows->model;
    const Network *network = model->network;
    LinearProgram *program = &model->program;
    if (event < network->arcs.count) {
        row_add(program, factor, model->arcs[event].moves);
        row_add(program, factor, model->arcs[event].reload);
        row_add(program, factor, model->arcs[event].repeated);
        return;
    }
    if (event >= event_waived(network, 0)) {
        uint32_t number = event - event_waived(network, 0);
        const FormRule *rule = &model->instance->choices.rules.items[number];
        row_add(program, factor, ALWAYS_1);
        if (rows->steps[rule->def] != NONE)
            row_add_forms(model, -factor, rows->steps[rule->def], rule->forms);
        if (model->ties[number].in_location)
            row_add(program, factor, model->ties[number].in_slot);
        return;
    }
    if (event >= event_released(network, 0)) {
        uint32_t operand = event - event_released(network, 0);
        row_add(program, factor, ALWAYS_1);
        if (rows->steps[operand] != NONE)
            row_add(program, -factor, model->operands[operand].in_register);
        return;
    }
    if (event >= event_run_again(network, model->scope->first_step)) {
        add_later_runs(model, factor,
                       event - event_run_again(network, model->scope->first_step) +
                           model->scope->first_step);
        return;
    }
    if (event >= event_moved(network, 0)) {
        row_add(program, factor, model->arcs[event - event_moved(network, 0)].moves);
        row_add(program, factor, model->arcs[event - event_moved(network, 0)].reload);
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

static double *list_amounts(const EventRows *rows, const double *solution, Arena *arena)
{
    Model *model = rows->model;
    double *amounts = arena_array(arena, double, event_count(model->network));
    for (ConflictEvent event = 0; event < event_count(model->network); event++) {
        add_event(rows, 1, event);
        amounts[event] = row_drop(&model->program, solution);
    }
    return amounts;
}

static bool cut_clique(const EventRows *rows, const Clique *clique, const double *solution)
{
    Model *model = rows->model;
    LinearProgram *program = &model->program;
    row_add(program, -1, model->nodes[clique->definition].present);
    for (uint32_t a = 0; a < clique->arcs.count; a++)
        row_add_copies_made(program, -1, &model->arcs[clique->arcs.items[a]]);
    for (uint32_t e = 0; e < clique->events.count; e++)
        add_event(rows, -(double)clique->events.items[e].frees, clique->events.items[e].event);
    return row_if_broken(program, program_name(program, "clique"), -(double)clique->size, solution);
}

static uint32_t cut_conflicts(Model *model, const double *solution, Arena *scratch)
{
    LinearProgram *program = &model->program;
    EventRows rows = {model,
                      arena_nones(scratch, uint32_t, model->instance->function->operands.count)};
    for (uint32_t step = model->scope->first_step; step < model->scope->end_step; step++)
        for_each_operand (index, model->instance->liveness, step)
            rows.steps[index] = step;
    const double *amounts = list_amounts(&rows, solution, scratch);
    Conflicts conflicts = conflicts_find(model->network, amounts, scratch);
    for (uint32_t c = 0; c < conflicts.count; c++) {
        for (uint32_t e = 0; e < conflicts.items[c].event_count; e++)
            add_event(&rows, -1, conflicts.items[c].events[e]);
        row_at_most(program, program_name(program, "conflict"), -1);
    }
    uint32_t count = conflicts.count;
    Cliques cliques = cliques_find(model->network, amounts, scratch);
    for (uint32_t c = 0; c < cliques.count; c++)
        count += cut_clique(&rows, &cliques.items[c], solution);
    return count;
}

uint32_t cuts_add(Model *model, const double *solution, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    uint32_t count = cut_conflicts(model, solution, scratch);
    count += cut_misfits(model, solution, scratch);
    count += cut_cycles(model, solution, scratch);
    count += cut_moves_without_source(model, solution);
    count += cut_arrivals_without_repeat(model, solution);
    count += cut_crowded_pools(model, solution, scratch);
    count += cut_copies_without_frame(model, solution);
    count += cut_lost_values(model, solution, scratch);
    count += cut_remat_chains(model, solution, scratch);
    count += cut_remat_inputs(model, solution, scratch);
    arena_rewind(scratch, mark);
    return count;
}
