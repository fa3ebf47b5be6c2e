#include "alloc/ilp/model/names_in_reach.h"

#include "support/sets.h"

enum {
    MOST_LOCATIONS = 64
};

/* The locations that the lane of an operand tells apart from the others. */
static uint64_t named_by(const Model *model, uint32_t step, uint32_t index, uint32_t lane)
{
    const Instance *instance = model->instance;
    const Operand *operand = &instance->function->operands.items[index];
    ValueId value = operand_values(instance->liveness, index)[lane];
    if (operand->lane_count > 1 || operand_may_be_tied(instance, index) ||
        instance->choices.operands[index].class_varies ||
        step_has_early_clobber(instance->liveness, step))
        return UINT64_MAX;
    if (!(operand->flags & OPERAND_PHYSICAL))
        return model->network->pools->needs[value].subsets ? UINT64_MAX : 0;
    uint32_t location = model_web(model, value)
                            ->locations.of_lane[instance->target->registers[operand->reg].lanes[0]];
    return location < MOST_LOCATIONS ? (uint64_t)1 << location : 0;
}

/* Those that every call destroys, and whose pool has other lanes. */
static uint64_t fleeting_locations(const Model *model, const WebLocations *locations)
{
    const Function *function = model->instance->function;
    uint64_t fleeting = 0;
    for (uint32_t l = 0; l < locations->count && l < MOST_LOCATIONS; l++) {
        const WebLocation *named = &locations->items[l];
        bool has_others = false;
        for (uint32_t other = 0; other < locations->count && named->exact; other++)
            has_others |=
                !locations->items[other].exact && (locations->items[other].pool == named->pool ||
                                                   locations->items[other].pool == NO_POOL);
        for (uint32_t c = 0; c < function->clobbers.count; c++)
            has_others &= !function->clobbers.items[c].keeps[named->example];
        fleeting |= (uint64_t)has_others << l;
    }
    return fleeting;
}

static bool is_destroyed_at(const NetNode *node)
{
    return node->flags & NODE_CALL && node->width;
}

uint64_t *locations_out_of_reach(const Model *model)
{
    const Network *network = model->network;
    const Scope *scope = model->scope;
    const NetNode *nodes = network->nodes.items;
    uint32_t *stretches = sets_apart(network->nodes.count, scope->arena);
    for (const NetArc *arc = network->arcs.items; arc != network->arcs.items + network->arcs.count;
         arc++)
        if (!is_destroyed_at(&nodes[arc->from]) && !is_destroyed_at(&nodes[arc->to]))
            sets_join(stretches, arc->from, arc->to);
    uint64_t *named = arena_zeros(scope->arena, uint64_t, network->nodes.count);
    for (uint32_t step = scope->first_step; step < scope->end_step; step++) {
        for_each_operand (index, model->instance->liveness, step) {
            for (uint32_t k = 0; k < model->instance->function->operands.items[index].lane_count;
                 k++) {
                uint32_t node = operand_node(network, index, k);
                if (node != NONE && node_web(model, node)->locations.of_lane)
                    named[set_of(stretches, node)] |= named_by(model, step, index, k);
            }
        }
    }
    for (uint32_t s = 0; s < network->nodes.count; s++)
        if (nodes[s].flags & (NODE_ENTERS | NODE_LEAVES))
            named[set_of(stretches, s)] = UINT64_MAX;
    uint64_t *needless = arena_array(scope->arena, uint64_t, network->nodes.count);
    for (uint32_t s = 0; s < network->nodes.count; s++)
        needless[s] = fleeting_locations(model, &node_web(model, s)->locations) &
                      ~named[set_of(stretches, s)];
    return needless;
}
