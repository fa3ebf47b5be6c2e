/* A repeat asks for its inputs only in its own gap. In the relaxation, a tenth of an input then
 * yields a tenth of the result in each of ten gaps, and is never reloaded whole. These rows forbid
 * that along all paths and chains at once. For a value v and an input a:
 *
 *   b(s,a)   v is in a register at s, or a is in reach
 *   b(s)     v is in reach: b(s,a) for every input. If v cannot be repeated, this is y(s).
 *
 *   in reach   b(s,a) <= y(s) + b(a's node there)       y(s) <= b(s,a) where v is needed
 *   flow       b(t,a) <= b(s,a) + l(e) + the reloads of a and of its ancestors along e
 *
 * That asks for whole reloads, however long the chain. An input that can be repeated has a second
 * flow, which asks for whole repeats: it is in reach only in a register, and its repeats count as
 * reloads.
 *
 * Whole solutions obey these rows anyway. Where an arc of a spans several of v, its reloads count
 * on the first, and a is in reach on all of them.
 */
#include "alloc/ilp/model/names.h"
#include "alloc/ilp/model/rows.h"

enum {
    MOST_LISTED_RELOADS = 4
};

typedef struct {
    Model *model;
    const Network *network;
    LinearProgram *program;
    Arena *arena;
    bool follows_chains;
    bool *can_be_lost; /* by value: it is not always in reach */
    ColumnId *reach;   /* b(s), by node */
    IndexVec *reloads; /* by arc: those that can bring its value in reach */

    /* By node, for the input in hand */
    ColumnId *flow;     /* b(s,a) */
    uint32_t *follower; /* the input's last node up to there; NONE on an edge */
    IndexVec passed;    /* the reloads along the arc in hand */
} InputFlows;

static void list_once(const InputFlows *flows, IndexVec *list, IndexVec columns)
{
    for (uint32_t c = 0; c < columns.count; c++) {
        uint32_t known = 0;
        while (known < list->count && list->items[known] != columns.items[c])
            known++;
        if (known == list->count)
            vec_push(flows->arena, list, columns.items[c]);
    }
}

static void row_add_all(LinearProgram *program, double factor, IndexVec columns)
{
    for (uint32_t c = 0; c < columns.count; c++)
        row_add(program, factor, columns.items[c]);
}

static const NetNode *node_of(const InputFlows *flows, uint32_t node)
{
    return &flows->network->nodes.items[node];
}

static ColumnId reach_column(const InputFlows *flows, uint32_t node)
{
    ColumnId column = program_column(
        flows->program,
        program_name(flows->program, "in_reach(%s)", name_of_node(flows->model, node)), RANK_REAL,
        0, 1);
    flows->program->variables.items[column].usually_high = true;
    return column;
}

static void close_row(const InputFlows *flows, const char *rule, uint32_t node)
{
    row_at_most(flows->program,
                program_name(flows->program, "%s(%s)", rule, name_of_node(flows->model, node)), 0);
}

/* The input's last node at the step of a node that no arc of its block leads to, or NONE. */
static uint32_t first_follower(const InputFlows *flows, const NetNode *node, ValueId input)
{
    uint32_t found = NONE;
    if (node->from < node->to)
        for_each_node_at (other, flows->network, node->from / 2)
            if (node_of(flows, *other)->value == input && !node_of(flows, *other)->lane)
                found = *other;
    return found;
}

/* The input's arc that crosses the same edge, or NONE. */
static uint32_t arc_beside(const InputFlows *flows, const NetArc *arc)
{
    const Network *network = flows->network;
    Point edge = network->spans.items[arc->first_span + arc->span_count - 1].from;
    for_each_in (index, network->arcs_out, flows->follower[arc->from]) {
        const NetArc *other = &network->arcs.items[*index];
        if (other->span_count &&
            network->spans.items[other->first_span + other->span_count - 1].from == edge)
            return *index;
    }
    return NONE;
}

static bool ends_within(const InputFlows *flows, uint32_t follower, uint32_t node)
{
    const NetNode *own = node_of(flows, node);
    return node_of(flows, follower)->to < own->to + (own->from == own->to);
}

/* Lists the reloads that the input passes along the arc. False if it cannot be followed there. */
static bool follow(InputFlows *flows, uint32_t index)
{
    const Network *network = flows->network;
    const NetArc *arc = &network->arcs.items[index];
    uint32_t at = flows->follower[arc->from];
    flows->passed.count = 0;
    if (node_of(flows, arc->from)->flags & NODE_FANS_OUT)
        return true;
    if (at == NONE)
        return false;
    if (!arc_stays_in_block(network, index)) {
        uint32_t beside = arc->span_count ? arc_beside(flows, arc) : NONE;
        if (beside != NONE)
            list_once(flows, &flows->passed, flows->reloads[beside]);
        return beside != NONE;
    }
    bool is_entered = ends_within(flows, at, arc->from);
    while (ends_within(flows, at, arc->to)) {
        uint32_t next = only_arc(network->arcs_out, at);
        if (next == NONE || !arc_stays_in_block(network, next))
            return false;
        if (!is_entered)
            list_once(flows, &flows->passed, flows->reloads[next]);
        is_entered = false;
        const NetNode *head = node_of(flows, arc_head(network, next));
        const NetNode *end = node_of(flows, arc->to);
        if (head->from >= end->to)
            break;
        at = arc_head(network, next);
        if (head->from == head->to)
            return false;
    }
    flows->follower[arc->to] = at;
    return true;
}

static void limit_by_input(InputFlows *flows, uint32_t node)
{
    uint32_t at = flows->follower[node];
    if (at == NONE || node_of(flows, node)->from == node_of(flows, node)->to)
        return;
    uint32_t next = only_arc(flows->network->arcs_out, at);
    if (ends_within(flows, at, node) && next == NONE)
        return;
    row_add(flows->program, 1, flows->flow[node]);
    row_add(flows->program, -1, flows->model->nodes[node].present);
    row_add(flows->program, -1, flows->reach[at]);
    if (ends_within(flows, at, node))
        row_add_all(flows->program, -1, flows->reloads[next]);
    close_row(flows, "in_reach", node);
}

static void start_flow(InputFlows *flows, uint32_t defined, StepInput input)
{
    flows->follower[defined] = first_follower(flows, node_of(flows, defined), input.value);
    flows->flow[defined] = reach_column(flows, defined);
    row_add(flows->program, 1, flows->flow[defined]);
    row_add(flows->program, -1,
            flows->reach[operand_node(flows->network, input.operand, input.lane)]);
    row_add(flows->program, -1, flows->model->operands[input.operand].in_memory);
    close_row(flows, "reach_flow", defined);
    limit_by_input(flows, defined);
}

static void carry_flow(InputFlows *flows, uint32_t index, ValueId input)
{
    Model *model = flows->model;
    const NetArc *arc = &flows->network->arcs.items[index];
    const NetNode *head = node_of(flows, arc->to);
    bool is_own = head->value == node_of(flows, arc->from)->value;
    bool is_new = is_own && flows->flow[arc->to] == NONE;
    bool is_followed = flows->flow[arc->from] != NONE && follow(flows, index);
    if (!is_followed)
        vec_push(flows->arena, &flows->passed, ALWAYS_1);
    if (flows->follows_chains)
        list_once(flows, &flows->reloads[index], flows->passed);
    if (is_new && !arc_stays_in_block(flows->network, index))
        flows->follower[arc->to] = first_follower(flows, head, input);
    if (is_new) {
        flows->flow[arc->to] = reach_column(flows, arc->to);
        limit_by_input(flows, arc->to);
    }
    if (is_new && head->flags & NODE_READ) {
        row_add(flows->program, 1, model->nodes[arc->to].present);
        row_add(flows->program, -1, flows->flow[arc->to]);
        close_row(flows, "needed_in_reach", arc->to);
    }
    if (!is_followed || !node_is_modelled(model, arc->to))
        return;
    row_add(flows->program, 1, is_own ? flows->flow[arc->to] : model->nodes[arc->to].present);
    row_add(flows->program, -1, flows->flow[arc->from]);
    row_add(flows->program, -1, model->arcs[index].reload);
    row_add_all(flows->program, -1, flows->passed);
    close_row(flows, "reach_flow", arc->to);
}

/* Makes b(s) no more than b(s,a), and clears that for the next input. */
static void end_flow(InputFlows *flows, uint32_t node, bool is_first, bool is_only)
{
    if (flows->flow[node] == NONE)
        return;
    if (flows->follows_chains && is_first)
        flows->reach[node] = is_only ? flows->flow[node] : reach_column(flows, node);
    if (flows->follows_chains) {
        row_add(flows->program, 1, flows->reach[node]);
        row_add(flows->program, -1, flows->flow[node]);
        close_row(flows, "all_in_reach", node);
    }
    flows->flow[node] = flows->follower[node] = NONE;
}

static bool is_lane_zero(const InputFlows *flows, uint32_t arc)
{
    return !node_of(flows, arc_tail(flows->network, arc))->lane;
}

static void shorten_reloads(InputFlows *flows, uint32_t arc)
{
    IndexVec *reloads = &flows->reloads[arc];
    if (reloads->count <= MOST_LISTED_RELOADS)
        return;
    uint32_t head = arc_head(flows->network, arc);
    ColumnId any = reach_column(flows, head);
    row_add(flows->program, 1, any);
    row_add_all(flows->program, -1, *reloads);
    close_row(flows, "any_reload", head);
    *reloads = (IndexVec){0};
    vec_push(flows->arena, reloads, any);
}

static void add_flows(InputFlows *flows, uint32_t defined)
{
    const Network *network = flows->network;
    const Instance *instance = flows->model->instance;
    ValueId value = node_of(flows, defined)->value;
    VEC(StepInput) inputs = {0};
    for_each_input (input, instance->liveness, instance->liveness->values[value].step) {
        bool is_known = false;
        for (uint32_t n = 0; n < inputs.count; n++)
            is_known |= inputs.items[n].value == input.value;
        if (flows->can_be_lost[input.value] && !is_known)
            vec_push(flows->arena, &inputs, input);
    }
    if (flows->follows_chains)
        flows->can_be_lost[value] = inputs.count;
    bool is_only = inputs.count == 1 || !instance->values[value].feeds_remat;
    for (uint32_t n = 0; n < inputs.count; n++) {
        start_flow(flows, defined, inputs.items[n]);
        for_each_in (arc, network->value_arcs, value)
            if (is_lane_zero(flows, *arc))
                carry_flow(flows, *arc, inputs.items[n].value);
        end_flow(flows, defined, is_only || !n, is_only);
        for_each_in (arc, network->value_arcs, value)
            end_flow(flows, arc_head(network, *arc), is_only || !n, is_only);
    }
    if (flows->follows_chains && inputs.count && instance->values[value].feeds_remat)
        for_each_in (arc, network->value_arcs, value)
            shorten_reloads(flows, *arc);
}

static void start_from_registers(InputFlows *flows)
{
    const Model *model = flows->model;
    for (uint32_t s = 0; s < flows->network->nodes.count; s++) {
        ValueId value = node_of(flows, s)->value;
        const WebPlan *web = model_web(model, value);
        bool is_repeated = model->instance->values[value].remat != NONE;
        flows->reach[s] = is_repeated && flows->follows_chains ? ALWAYS_1 : model->nodes[s].present;
        flows->can_be_lost[value] = is_repeated != flows->follows_chains &&
                                    node_is_modelled(model, s) &&
                                    (web->spills || web->consumed || web->conflicted);
    }
    for (uint32_t arc = 0; arc < flows->network->arcs.count; arc++) {
        const ArcColumns *edits = &model->arcs[arc];
        if (!model->instance->values[arc_value(flows->network, arc)].feeds_remat)
            continue;
        if (edits->reload != ALWAYS_0)
            vec_push(flows->arena, &flows->reloads[arc], edits->reload);
        if (edits->repeated != ALWAYS_0 && !flows->follows_chains)
            vec_push(flows->arena, &flows->reloads[arc], edits->repeated);
    }
}

static void add_all_flows(Model *model, bool follows_chains)
{
    const Network *network = model->network;
    const Liveness *liveness = model->instance->liveness;
    Arena *arena = model->scope->arena;
    InputFlows flows = {.model = model,
                        .network = network,
                        .program = &model->program,
                        .arena = arena,
                        .follows_chains = follows_chains,
                        .can_be_lost = arena_zeros(arena, bool, liveness->value_count),
                        .reach = arena_array(arena, ColumnId, network->nodes.count),
                        .reloads = arena_zeros(arena, IndexVec, network->arcs.count),
                        .flow = arena_nones(arena, ColumnId, network->nodes.count),
                        .follower = arena_nones(arena, uint32_t, network->nodes.count)};
    start_from_registers(&flows);
    /* Nodes are in reverse postorder, so an input comes before its results. */
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        const NetNode *node = &network->nodes.items[s];
        if (node->flags & NODE_DEFINED && !node->lane && node_is_modelled(model, s) &&
            model->instance->values[node->value].has_inputs)
            add_flows(&flows, s);
    }
}

void model_add_input_flows(Model *model)
{
    if (!model->instance->reaches_inputs || !scope_spans_function(model->scope))
        return;
    add_all_flows(model, true);
    add_all_flows(model, false);
}
