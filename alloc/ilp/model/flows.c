/* Along an arc e = (s, t), nothing grows but by the edits there. Anything may be dropped.
 *
 *   flow       x(t,L) <= x(s,L) + a(e,L)         sum_L a(e,L) <= m(e) + l(e) + r(e)
 *   presence   y(t) <= y(s) + l(e) + r(e)        y(s) <= sum_L x(s,L)
 *   slots      z(t) <= z(s) + w(e)               y(s) + z(s) >= 1 while a use depends on it
 *   sources    l(e) > 0  =>  z(s) > 0
 *              m(e) > 0  =>  y(s) + l(e) + r(e) > 0
 *              w(e) > 0  =>  y(s) + z(s) + r(e) > 0
 *              r(e) > 0  =>  y + l + r > 0 on the arc of each input that passes the same gap
 *   deadlines  k(i) + sum of r(e) up to its deadline >= 1
 *
 * Where s feeds several merges on one edge, x(t,L) and z(t) are summed over them.
 */
#include "alloc/ilp/model/rows.h"

#include "alloc/ilp/model/deadlines.h"

#include <math.h>

void row_add_move_without_source(Model *model, uint32_t arc)
{
    LinearProgram *program = &model->program;
    const ArcColumns *edits = &model->arcs[arc];
    double most = column_upper(program, edits->moves);
    row_add(program, 1, edits->moves);
    row_add(program, -most, model->nodes[arc_tail(model->network, arc)].present);
    row_add(program, -most, edits->reload);
    row_add(program, -most, edits->repeated);
}

static void limit_edits(Model *model, uint32_t index)
{
    LinearProgram *program = &model->program;
    const NetArc *arc = &model->network->arcs.items[index];
    const ArcColumns *edits = &model->arcs[index];
    const NodeColumns *from = &model->nodes[arc->from];
    const char *at = name_of_arc(model, index);

    double most = column_upper(program, edits->reload);
    row_add(program, 1, edits->reload);
    row_add(program, -most, from->stored);
    if (edits_may_be_shared(model->instance, model->network->nodes.items[arc->from].value))
        row_add(program, -most, edits->stores);
    row_at_most(program, program_name(program, "reload_needs_slot(%s)", at), 0);

    /* A value that cannot be lost always has a source to store. A move without one gains so little
     * that its row is left to the cuts. */
    if (!(model->network->nodes.items[arc->from].flags & NODE_REQUIRED)) {
        row_add_move_without_source(model, index);
        row_at_most(program, program_name(program, "move_needs_source(%s)", at), 0);

        /* Only merges and ties have a use for a second slot. */
        ValueId value = arc_value(model->network, index);
        bool has_one_slot = model->instance->values[value].web_size == 1 &&
                            !edits_may_be_shared(model->instance, value);
        most = has_one_slot ? 1 : column_upper(program, edits->stores);
        row_add(program, 1, edits->stores);
        row_add(program, -most, from->present);
        row_add(program, has_one_slot ? 0 : -most, from->stored);
        row_add(program, -most, edits->repeated);
        row_at_most(program, program_name(program, "store_needs_source(%s)", at), 0);
    }

    if (!edits->arrivals)
        return;
    for (uint32_t l = 0; l < node_web(model, arc->to)->locations.count; l++)
        row_add(program, 1, edits->arrivals[l]);
    row_add_copies_made(program, -1, edits);
    row_at_most(program, program_name(program, "arrivals_are_paid(%s)", at), 0);
}

static void require_inputs(Model *model, uint32_t index)
{
    LinearProgram *program = &model->program;
    const Network *network = model->network;
    const Liveness *liveness = model->instance->liveness;
    const NetArc *arc = &network->arcs.items[index];
    const ArcColumns *edits = &model->arcs[index];
    const char *name = program_name(program, "remat_needs_inputs(%s)", name_of_arc(model, index));
    row_add(program, 1, edits->repeated);
    row_add(program, -1, edits->remats);
    row_at_most(program, name, 0);
    row_add(program, 1, edits->remats);
    row_add(program, -column_upper(program, edits->remats), edits->repeated);
    row_at_most(program, name, 0);
    if (edits->remats == ALWAYS_0 || !model->instance->reaches_inputs)
        return;
    for_each_input (input, liveness, liveness->values[network->nodes.items[arc->from].value].step) {
        uint32_t around = network_arc_at(network, input.value, arc->gap);
        if (around == NONE || !node_is_modelled(model, arc_tail(network, around)) ||
            !node_is_modelled(model, arc_head(network, around)))
            continue;
        row_add(program, 1, edits->repeated);
        row_add(program, -1, model->nodes[arc_tail(network, around)].present);
        row_add(program, -1, model->arcs[around].reload);
        row_add(program, -1, model->arcs[around].repeated);
        row_at_most(program, name, 0);
    }
}

static bool leads_forward(const Model *model, uint32_t arc)
{
    return arc_tail(model->network, arc) < arc_head(model->network, arc);
}

static void carry_presence(Model *model, uint32_t index)
{
    LinearProgram *program = &model->program;
    const NetArc *arc = &model->network->arcs.items[index];
    row_add(program, 1, model->nodes[arc->to].present);
    row_add(program, -1, model->nodes[arc->from].present);
    row_add(program, -1, model->arcs[index].reload);
    row_add(program, -1, model->arcs[index].repeated);
    row_at_most(program, program_name(program, "presence(%s)", name_of_arc(model, index)), 0);
    if (leads_forward(model, index) && !(model->network->nodes.items[arc->to].flags & NODE_LAST &&
                                         !(model->network->nodes.items[arc->to].flags & NODE_READ)))
        row_leads(program, model->nodes[arc->to].present);
}

static uint32_t side_reached(const Model *model, uint32_t arc)
{
    return model->instance->sharing
        .side[model->network->nodes.items[arc_head(model->network, arc)].value];
}

static bool takes_a_share(const Model *model, uint32_t arc, uint32_t side)
{
    return node_is_modelled(model, arc_head(model->network, arc)) &&
           (side_reached(model, arc) == side || !side_reached(model, arc));
}

/* The arcs `first` to `end` leave one node, and those of one side share out what it has. */
static void carry_copies(Model *model, const uint32_t *first, const uint32_t *end, uint32_t side)
{
    LinearProgram *program = &model->program;
    const NetArc *arcs = model->network->arcs.items;
    const NodeColumns *from = &model->nodes[arcs[*first].from];
    const WebPlan *web = node_web(model, arcs[*first].from);
    const ArcColumns *edits = &model->arcs[*first];
    const char *at = name_of_arc(model, *first);
    bool leads = end == first + 1 && leads_forward(model, *first);
    for (uint32_t l = 0; l < web->locations.count && web->counted; l++) {
        for (const uint32_t *arc = first; arc < end; arc++)
            if (takes_a_share(model, *arc, side))
                row_add(program, 1, model->nodes[arcs[*arc].to].copies[l]);
        row_add(program, -1, from->copies[l]);
        if (edits->arrivals)
            row_add(program, -1, edits->arrivals[l]);
        else
            row_add_copies_made(program, -1, edits);
        row_at_most(program,
                    program_name(program, "flow(%s,%s)", at,
                                 name_of_location(model, &web->locations.items[l])),
                    0);
        if (leads && node_is_modelled(model, arcs[*first].to))
            row_leads(program, model->nodes[arcs[*first].to].copies[l]);
    }
    for (const uint32_t *arc = first; arc < end; arc++)
        if (takes_a_share(model, *arc, side))
            row_add(program, 1, model->nodes[arcs[*arc].to].stored);
    row_add(program, -1, from->stored);
    row_add(program, -1, edits->stores);
    row_at_most(program, program_name(program, "slots(%s)", at), 0);
    if (leads)
        row_leads(program, model->nodes[arcs[*first].to].stored);
}

static void hold_at(Model *model, uint32_t index)
{
    LinearProgram *program = &model->program;
    const NodeColumns *columns = &model->nodes[index];
    const WebPlan *web = node_web(model, index);
    uint32_t flags = model->network->nodes.items[index].flags;
    const char *at = name_of_node(model, index);
    row_add(program, 1, columns->present);
    for (uint32_t l = 0; l < web->locations.count; l++)
        row_add(program, -1, columns->copies[l]);
    row_at_most(program, program_name(program, "present_somewhere(%s)", at), 0);
    if (!(flags & NODE_REQUIRED))
        return;
    row_add(program, -1, columns->present);
    row_add(program, -1, columns->stored);
    row_at_most(program, program_name(program, "not_lost(%s)", at), -1);
}

static bool is_first_of_side(const Model *model, const uint32_t *first, const uint32_t *arc)
{
    while (side_reached(model, *first) != side_reached(model, *arc))
        first++;
    return first == arc;
}

/* A value that is wanted and not held must be made from its inputs. Whole solutions obey this
 * anyway; without it, a fraction of an input could yield one fraction of the result after another.
 */
static void keep_inputs_obtainable(Model *model, uint32_t step, uint32_t *node_of)
{
    LinearProgram *program = &model->program;
    const Network *network = model->network;
    const Instance *instance = model->instance;
    for_each_node_at (node, network, step)
        if (node_covers(&network->nodes.items[*node], write_point(step)))
            node_of[network->nodes.items[*node].value] = *node;
    for_each_node_at (node, network, step) {
        const NetNode *result = &network->nodes.items[*node];
        if (!node_covers(result, write_point(step)) ||
            !instance->values[result->value].has_inputs || !node_is_modelled(model, *node))
            continue;
        for_each_input (input, instance->liveness, instance->liveness->values[result->value].step) {
            uint32_t source = node_of[input.value];
            const ValueFacts *facts = &instance->values[input.value];
            if (!node_is_modelled(model, source) ||
                !node_covers(&network->nodes.items[source], write_point(step)) ||
                (facts->remat != NONE && !facts->has_inputs))
                continue;
            row_add(program, 1, model->nodes[*node].obtainable);
            row_add(program, -1, model->nodes[*node].present);
            row_add(program, -1, model->nodes[*node].stored);
            row_add(program, -1,
                    facts->has_inputs ? model->nodes[source].obtainable
                                      : model->nodes[source].present);
            row_add(program, -1, facts->has_inputs ? ALWAYS_0 : model->nodes[source].stored);
            row_at_most(program,
                        program_name(program, "inputs_kept(%s)", name_of_node(model, *node)), 0);
        }
    }
}

/* Whole solutions obey this anyway. Without it, the relaxation earns credit for what must run. */
static void meet_deadlines(Model *model)
{
    LinearProgram *program = &model->program;
    const Network *network = model->network;
    const uint32_t *deadlines = deadlines_find(model->scope, model->scope->arena).of_value;
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        const NetNode *defined = &network->nodes.items[s];
        if (!(defined->flags & NODE_DEFINED) || deadlines[defined->value] == NONE)
            continue;
        row_add(program, -1, model_kept(model, defined->from / 2));
        for (uint32_t node = s, arc;
             network->nodes.items[node].from < read_point(deadlines[defined->value]) &&
             (arc = only_arc(network->arcs_out, node)) != NONE;
             node = arc_head(network, arc))
            row_add(program, -1, model->arcs[arc].repeated);
        row_at_most(program, program_name(program, "deadline(%s)", name_of_node(model, s)), -1);
    }
}

void model_add_flows(Model *model)
{
    const Network *network = model->network;
    uint32_t *node_of =
        arena_nones(model->scope->arena, uint32_t, model->instance->liveness->value_count);
    for (uint32_t step = model->scope->first_step;
         step < model->scope->end_step && model->instance->reaches_inputs; step++)
        keep_inputs_obtainable(model, step, node_of);
    meet_deadlines(model);
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        if (!node_is_modelled(model, s))
            continue;
        hold_at(model, s);
        const uint32_t *first = network->arcs_out.items + network->arcs_out.first[s];
        const uint32_t *end = network->arcs_out.items + network->arcs_out.first[s + 1];
        bool fans_out = network->nodes.items[s].flags & NODE_FANS_OUT;
        for (const uint32_t *arc = first; arc < end; arc++) {
            if (fans_out && is_first_of_side(model, first, arc))
                carry_copies(model, first, end, side_reached(model, *arc));
            if (!node_is_modelled(model, arc_head(network, *arc)))
                continue;
            limit_edits(model, *arc);
            require_inputs(model, *arc);
            carry_presence(model, *arc);
            if (!fans_out)
                carry_copies(model, arc, arc + 1, side_reached(model, *arc));
        }
    }
}
