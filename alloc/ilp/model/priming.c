/* A primed value is read only while a copy is primed, and is moved, stored or reloaded only once a
 * copy has been de-primed. With prime(e) and unprime(e) the edits on an arc e = (s, t):
 *
 *   p(t) <= p(s) + prime(e) + r(e) - unprime(e) - the copies that a tie overwrites at s
 *   d(t) <= d(s) + unprime(e)
 *   m(e) + l(e) + w(e) + prime(e) > 0  =>  d(t) = 1
 *   p(s) >= the primed copies read at s,   and p(s) > 0  =>  y(s) = 1 in every lane
 *
 * The rows hang on the value's lane 0.
 */
#include "alloc/ilp/model/rows.h"

#include "alloc/ilp/model/objective.h"

static bool is_primed(const Model *model, uint32_t index)
{
    const NetNode *node = &model->network->nodes.items[index];
    return node_is_modelled(model, index) && !node->lane &&
           model->instance->liveness->values[node->value].primed;
}

static uint32_t lanes_at(const Model *model, uint32_t node)
{
    return value_lanes(model->instance->liveness, model->network->nodes.items[node].value);
}

static void add_state(Model *model, uint32_t index)
{
    LinearProgram *program = &model->program;
    const NetNode *node = &model->network->nodes.items[index];
    NodeColumns *columns = &model->nodes[index];
    const char *at = name_of_node(model, index);
    if (node->flags & NODE_DEFINED) {
        columns->primed = columns->present;
        return;
    }
    double most = model->most_copies[index] + 1;
    columns->primed =
        program_column(program, program_name(program, "primed(%s)", at), RANK_DETAIL, 0, most);
    columns->unprimed =
        program_column(program, program_name(program, "unprimed(%s)", at), RANK_DETAIL, 0, 1);
    for (uint32_t k = 0; k < lanes_at(model, index); k++) {
        row_add(program, 1, columns->primed);
        row_add(program, -most, columns[k].present);
        row_at_most(program, program_name(program, "primed_is_present(%s)", at), 0);
    }
    if (!(node->flags & NODE_REQUIRED))
        return;
    row_add(program, -1, columns->primed);
    row_add(program, -1, columns->unprimed);
    row_at_most(program, program_name(program, "primed_or_unprimed(%s)", at), -1);
}

static void need_unprimed(Model *model, uint32_t arc, ColumnId edits)
{
    LinearProgram *program = &model->program;
    row_add(program, 1, edits);
    row_add(program, -column_upper(program, edits),
            model->nodes[arc_head(model->network, arc)].unprimed);
    row_at_most(program, program_name(program, "needs_unprimed(%s)", name_of_arc(model, arc)), 0);
}

/* How many copies the instruction at a node reads primed and overwrites, or only reads. */
static uint32_t primed_reads(const Model *model, uint32_t node, bool tied)
{
    const Liveness *liveness = model->instance->liveness;
    uint32_t count = 0;
    for_each_operand (index, liveness, model->network->nodes.items[node].from / 2) {
        const Operand *use = &liveness->function->operands.items[index];
        count += use->flags & OPERAND_PRIMED && operand_node(model->network, index, 0) == node &&
                 (use->tied != NOT_TIED) == tied;
    }
    return count;
}

static void carry(Model *model, uint32_t index)
{
    LinearProgram *program = &model->program;
    const NetArc *arc = &model->network->arcs.items[index];
    const NetNode *source = &model->network->nodes.items[arc->from];
    const NodeColumns *from = &model->nodes[arc->from];
    const NodeColumns *to = &model->nodes[arc->to];
    double most = arc->place == NONE ? 0 : model->most_copies[arc->from] + 1;
    ColumnId primes = model_edit_column(model, EDIT_PRIME, index, most);
    ColumnId unprimes = model_edit_column(model, EDIT_UNPRIME, index, most ? 1 : 0);
    const char *at = name_of_arc(model, index);

    row_add(program, 1, to->primed);
    row_add(program, -1, from->primed);
    row_add(program, -1, primes);
    row_add(program, -1, model->arcs[index].remats);
    row_add(program, 1, unprimes);
    if (source->flags & NODE_READ)
        row_add(program, primed_reads(model, arc->from, true), model_kept(model, source->from / 2));
    row_at_most(program, program_name(program, "primed_flow(%s)", at), 0);

    row_add(program, 1, to->unprimed);
    row_add(program, -1, from->unprimed);
    row_add(program, -1, unprimes);
    row_at_most(program, program_name(program, "unprimed_flow(%s)", at), 0);

    need_unprimed(model, index, primes);
    for (uint32_t k = 0; k < lanes_at(model, arc->from); k++) {
        need_unprimed(model, index, model->arcs[index + k].moves);
        need_unprimed(model, index, model->arcs[index + k].reload);
        need_unprimed(model, index, model->arcs[index + k].stores);
    }
}

static void share_out(Model *model, uint32_t index)
{
    LinearProgram *program = &model->program;
    for_each_in (arc, model->network->arcs_out, index) {
        uint32_t to = arc_head(model->network, *arc);
        if (model->instance->sharing.side[model->network->nodes.items[to].value] <= 1)
            row_add(program, 1, model->nodes[to].primed);
    }
    row_add(program, -1, model->nodes[index].primed);
    row_at_most(program, program_name(program, "primed_fan(%s)", name_of_node(model, index)), 0);
}

static void read_primed(Model *model, uint32_t index)
{
    LinearProgram *program = &model->program;
    uint32_t overwritten = primed_reads(model, index, true);
    uint32_t needed = overwritten ? overwritten : primed_reads(model, index, false) > 0;
    row_add(program, needed, model_kept(model, model->network->nodes.items[index].from / 2));
    row_add(program, -1, model->nodes[index].primed);
    row_at_most(program, program_name(program, "read_primed(%s)", name_of_node(model, index)), 0);
}

void model_add_priming(Model *model)
{
    const Network *network = model->network;
    for (uint32_t s = 0; s < network->nodes.count; s++)
        if (is_primed(model, s))
            add_state(model, s);
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        if (!is_primed(model, s))
            continue;
        if (network->nodes.items[s].flags & NODE_READ)
            read_primed(model, s);
        if (network->nodes.items[s].flags & NODE_FANS_OUT)
            share_out(model, s);
        for_each_in (arc, network->arcs_out, s)
            if (is_primed(model, arc_head(network, *arc)))
                carry(model, *arc);
    }
}
