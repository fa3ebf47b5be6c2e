/* A call may keep the low bytes of a lane. A copy there then serves narrow uses, but no wide one.
 * Where a web has both, o(s) says that a copy at s is wide:
 *
 *   wide flow   o(t) <= o(s) + l(e) + r(e)
 *   calls       o(s) <= sum of x(s,L) over the L of which the call keeps enough
 *   wide use    o(s) >= 1 if it is in a register
 */
#include "alloc/ilp/model/names.h"
#include "alloc/ilp/model/rows.h"

typedef struct {
    Model *model;
    const Network *network;
    ColumnId *wide; /* by node; NONE where that is not followed */
    IndexVec pending;
} WideFlows;

static uint8_t widest_read(const WideFlows *flows, uint32_t node)
{
    return flows->model->instance->values[flows->network->nodes.items[node].value].widest;
}

static bool is_narrowed_in(const WideFlows *flows, uint32_t node, uint32_t location)
{
    const Model *model = flows->model;
    return model->nodes[node].copies[location] != ALWAYS_0 &&
           !model_keeps(model, node, location, widest_read(flows, node));
}

/* By value that stands for a web. */
static bool *find_narrowed_webs(const WideFlows *flows)
{
    const Model *model = flows->model;
    bool *narrowed = arena_zeros(model->scope->arena, bool, model->instance->liveness->value_count);
    for (uint32_t s = 0; s < flows->network->nodes.count; s++)
        for (uint32_t l = 0; node_is_modelled(model, s) && l < node_web(model, s)->locations.count;
             l++)
            narrowed[model->instance->values[flows->network->nodes.items[s].value].web] |=
                is_narrowed_in(flows, s, l);
    return narrowed;
}

static ColumnId wide_column(WideFlows *flows, uint32_t node)
{
    LinearProgram *program = &flows->model->program;
    if (flows->wide[node] == NONE) {
        flows->wide[node] = program_column(
            program, program_name(program, "wide(%s)", name_of_node(flows->model, node)),
            RANK_DETAIL, 0, 1);
        vec_push(program->arena, &flows->pending, node);
    }
    return flows->wide[node];
}

static void follow_back(WideFlows *flows, uint32_t node)
{
    Model *model = flows->model;
    LinearProgram *program = &model->program;
    const char *name = program_name(program, "wide_flow(%s)", name_of_node(model, node));
    for_each_in (arc, flows->network->arcs_in, node) {
        uint32_t tail = arc_tail(flows->network, *arc);
        if (!node_is_modelled(model, tail))
            continue;
        row_add(program, -1, wide_column(flows, tail));
        row_add(program, 1, flows->wide[node]);
        row_add(program, -1, model->arcs[*arc].reload);
        row_add(program, -1, model->arcs[*arc].remats);
        row_at_most(program, name, 0);
    }
    row_add(program, 1, flows->wide[node]);
    for (uint32_t l = 0; l < node_web(model, node)->locations.count; l++)
        if (!is_narrowed_in(flows, node, l))
            row_add(program, -1, model->nodes[node].copies[l]);
    row_at_most(program, name, 0);
}

void model_add_widths(Model *model)
{
    const Instance *instance = model->instance;
    LinearProgram *program = &model->program;
    WideFlows flows = {.model = model,
                       .network = model->network,
                       .wide =
                           arena_nones(model->scope->arena, ColumnId, model->network->nodes.count)};
    const bool *narrowed = find_narrowed_webs(&flows);
    for (uint32_t step = model->scope->first_step; step < model->scope->end_step; step++) {
        for_each_input (input, instance->liveness, step) {
            const ValueFacts *facts = &instance->values[input.value];
            uint32_t node = operand_node(flows.network, input.operand, input.lane);
            if (!narrowed[facts->web] || !node_is_modelled(model, node) ||
                instance->read_widths[input.operand] < facts->widest)
                continue;
            row_add(program, -1, wide_column(&flows, node));
            row_add(program, 1, model->operands[input.operand].in_register);
            row_at_most(program, program_name(program, "wide_use(%s)", name_of_node(model, node)),
                        0);
        }
    }
    while (flows.pending.count)
        follow_back(&flows, flows.pending.items[--flows.pending.count]);
}
