#include "alloc/ilp/decisions.h"

#include "support/sort.h"

#include <math.h>

static const double LEAST_STAKE = 1e-6;

typedef struct {
    Decision dearest_edit;
    ColumnId state; /* at the step where its lanes are dearest, or NONE */
    double lane_price, stake;
} WebDecision;

typedef struct {
    const Model *model;
    const LinearSolver *solver;
    WebDecision *webs;
    bool *is_listed; /* by column */
} Decider;

/* 0 if it is nearly whole. */
static double blur_of(const Decider *decider, ColumnId column)
{
    double fraction = column < ALWAYS_1 ? solver_fraction(decider->solver, column) : 0;
    return fraction > BLURRED && decider->solver->lower[column] < decider->solver->upper[column]
               ? fraction
               : 0;
}

static Decision decision_on(const Decider *decider, ColumnId column)
{
    return (Decision){column, decider->solver->solution[column],
                      decider->model->program.variables.items[column].tie_break *
                          blur_of(decider, column)};
}

static WebDecision *web_at(const Decider *decider, uint32_t node)
{
    const Model *model = decider->model;
    return &decider->webs[model->instance->values[model->network->nodes.items[node].value].web];
}

static void weigh_edits(Decider *decider, uint32_t arc)
{
    WebDecision *web = web_at(decider, arc_tail(decider->model->network, arc));
    const ArcColumns *edits = &decider->model->arcs[arc];
    const ColumnId columns[] = {edits->moves, edits->reload, edits->remats, edits->stores};
    for (size_t n = 0; n < sizeof columns / sizeof *columns; n++) {
        if (blur_of(decider, columns[n]) == 0)
            continue;
        Decision edit = decision_on(decider, columns[n]);
        decider->is_listed[edit.column] = true;
        web->stake += edit.stake;
        if (edit.stake > web->dearest_edit.stake)
            web->dearest_edit = edit;
    }
}

/* By column: what the rows of capacity charge it. */
static double *price_lanes(const Model *model, const LinearSolver *solver, Arena *arena)
{
    const LinearProgram *program = &model->program;
    double *prices = arena_zeros(arena, double, program->variables.count);
    for (uint32_t r = model->first_capacity_row; r < model->end_capacity_row; r++)
        if (solver->duals.items[r] > 0)
            for_each_term (term, program, &program->rows.items[r])
                prices[term->column] += solver->duals.items[r] * term->factor;
    return prices;
}

static void weigh_state(Decider *decider, uint32_t node, const double *prices)
{
    const NodeColumns *columns = &decider->model->nodes[node];
    WebDecision *web = web_at(decider, node);
    for (uint32_t l = 0; l < node_web(decider->model, node)->locations.count; l++) {
        ColumnId copies = columns->copies[l];
        double blur = blur_of(decider, copies);
        if (blur == 0 || blur * prices[copies] <= web->lane_price)
            continue;
        web->lane_price = blur * prices[copies];
        web->state = blur_of(decider, columns->present) > 0 ? columns->present : copies;
    }
}

static Decisions in_order(const Model *model, Decisions decisions, Arena *arena)
{
    uint64_t *order = arena_array(arena, uint64_t, decisions.count);
    for (uint32_t d = 0; d < decisions.count; d++) {
        bool is_global =
            model->program.variables.items[decisions.items[d].column].rank == RANK_GLOBAL;
        order[d] = sort_entry(is_global ? 0 : key_descending(decisions.items[d].stake), d);
    }
    sort_entries(order, decisions.count, arena);
    Decisions sorted = {0};
    for (uint32_t d = 0; d < decisions.count; d++)
        vec_push(arena, &sorted, decisions.items[(uint32_t)order[d]]);
    return sorted;
}

void decisions_charge_bare_repeats(const Model *model, LinearSolver *solver)
{
    for (uint32_t arc = 0; arc < model->network->arcs.count; arc++) {
        const ArcColumns *edits = &model->arcs[arc];
        if (edits->remats == edits->repeated || edits->remats >= ALWAYS_1 ||
            edits->repeated >= ALWAYS_1)
            continue;
        const LinearVariable *moves =
            edits->moves < ALWAYS_1 ? &model->program.variables.items[edits->moves] : NULL;
        double price = moves && solver->solution[edits->repeated] < 0.5 ? moves->tie_break : 0;
        solver->surcharges[edits->remats] += price;
        solver->surcharges[edits->repeated] = -price;
    }
}

Decisions decisions_list(const Model *model, const LinearSolver *solver, Arena *arena)
{
    const Network *network = model->network;
    uint32_t value_count = model->instance->liveness->value_count;
    Decider decider = {model, solver, arena_zeros(arena, WebDecision, value_count),
                       arena_zeros(arena, bool, model->program.variables.count)};
    for (uint32_t arc = 0; arc < network->arcs.count; arc++)
        weigh_edits(&decider, arc);
    const double *prices = price_lanes(model, solver, arena);
    for (uint32_t node = 0; node < network->nodes.count; node++)
        if (node_is_modelled(model, node) && web_at(&decider, node)->stake > 0)
            weigh_state(&decider, node, prices);
    Decisions decisions = {0};
    for (const WebDecision *web = decider.webs; web != decider.webs + value_count; web++) {
        if (web->stake == 0)
            continue;
        Decision decision =
            web->lane_price > LEAST_STAKE ? decision_on(&decider, web->state) : web->dearest_edit;
        decision.stake = web->stake;
        vec_push(arena, &decisions, decision);
    }
    for (ColumnId c = 0; c < model->program.variables.count; c++) {
        const LinearVariable *variable = &model->program.variables.items[c];
        if (!decider.is_listed[c] && (variable->cost > 0 || variable->rank == RANK_GLOBAL) &&
            blur_of(&decider, c) > 0)
            vec_push(arena, &decisions, decision_on(&decider, c));
    }
    return in_order(model, decisions, arena);
}
