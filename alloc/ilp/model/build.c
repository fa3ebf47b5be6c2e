#include "alloc/ilp/model/build.h"

#include "alloc/ilp/model/needs.h"
#include "alloc/ilp/model/objective.h"
#include "alloc/ilp/model/rows.h"

#include <math.h>

static WebPlan *plan_of(Model *model, ValueId value)
{
    return &model->webs[model->instance->values[value].web];
}

static bool waits_in_slot_outside(const Network *network, const NetNode *node)
{
    if (!network->scope->outside || !(node->flags & (NODE_ENTERS | NODE_LEAVES)))
        return false;
    Holds holds = node_holds(network, node, network->scope->arena);
    for (uint32_t h = 0; h < holds.count; h++)
        if (holds.items[h].in_slot)
            return true;
    return false;
}

static void note_node(Model *model, const NetNode *node)
{
    WebPlan *web = plan_of(model, node->value);
    const ValueFacts *facts = &model->instance->values[node->value];
    bool limited = node->flags & (NODE_FILE_LIMITED | NODE_POOL_LIMITED);
    /* There it must be in a register, and a slot is of no use. */
    bool is_end = node->flags & (NODE_DEFINED | NODE_LAST);
    web->spills |= (limited && !is_end) || waits_in_slot_outside(model->network, node);
    web->in_memory |= !!(node->flags & NODE_IN_MEMORY);
    web->modelled |= limited && node->flags & NODE_IN_MEMORY;
    web->pooled |= !!(node->flags & NODE_POOL_LIMITED);
    web->consumed |= !!(node->flags & (NODE_FANS_OUT | NODE_REPEATED)) ||
                     (node->flags & (NODE_TIED | NODE_LAST)) == NODE_TIED;
    web->modelled |= web->spills || web->pooled || web->consumed;
    web->modelled |= limited && (facts->remat != NONE || facts->feeds_remat);
    /* Erasing it earns credit, if it is dead or a cold block could repeat it. */
    web->modelled |= facts->remat != NONE && node->flags & NODE_DEFINED && node->flags & NODE_LAST;
    web->modelled |=
        facts->remat != NONE && node->flags & NODE_LEAVES && model->scope->least_frequency > 0;
}

/* So does repeating it at a colder place, which may be outside the window. */
static void note_arc(Model *model, const NetArc *arc)
{
    const Instance *instance = model->instance;
    const NetNode *nodes = model->network->nodes.items;
    ValueId value = nodes[arc->from].value;
    uint32_t home =
        instance->liveness->steps[instance->liveness->values[instance->values[value].source].step]
            .block;
    if (!model->scope->free_remats && instance->values[value].remat != NONE && arc->place != NONE &&
        arc->frequency < instance->function->blocks.items[home].frequency)
        plan_of(model, value)->modelled = true;
}

/* Wherever such a value is wanted, a repeat can make it, and asks for nothing. */
static bool is_lone_constant(const Model *model, ValueId value)
{
    const Instance *instance = model->instance;
    const ValueFacts *facts = &instance->values[value];
    return facts->remat != NONE && !(facts->has_inputs && instance->reaches_inputs) &&
           facts->web_size == 1 && !facts->shares_repeats &&
           !edits_may_be_shared(instance, value) && !instance->liveness->values[value].primed &&
           !model->scope->outside;
}

static void plan_webs(Model *model)
{
    const Network *network = model->network;
    const Instance *instance = model->instance;
    Arena *arena = model->scope->arena;
    uint32_t value_count = instance->liveness->value_count;
    model->webs = arena_zeros(arena, WebPlan, value_count);
    for (uint32_t s = 0; s < network->nodes.count; s++)
        note_node(model, &network->nodes.items[s]);
    for (uint32_t l = 0; l < network->arcs.count; l++)
        note_arc(model, &network->arcs.items[l]);

    FileMask spilling_files = 0;
    for (ValueId v = 0; v < value_count; v++)
        spilling_files |= (FileMask)((plan_of(model, v)->spills || plan_of(model, v)->in_memory)
                                     << instance->liveness->values[v].file);
    bool *modelled_groups = arena_zeros(arena, bool, value_count);
    for (ValueId v = 0; v < value_count; v++) {
        WebPlan *web = plan_of(model, v);
        const ValueNeeds *needs = pools_web_needs(network->pools, v);

        /* A store that two values share must be a store to both. */
        web->spills |= edits_may_be_shared(instance, v) &&
                       spilling_files >> instance->liveness->values[v].file & 1;
        web->pooled = (web->pooled || needs->tells_classes_apart) && !model->scope->coarse;
        if (is_lone_constant(model, v)) {
            web->never_reloaded =
                !web->in_memory && model_repeat_is_as_cheap(model, v, EDIT_RELOAD);
            web->never_moved = model_repeat_is_as_cheap(model, v, EDIT_MOVE);
        }
        web->conflicted = network->conflicted[instance->values[v].family];
        modelled_groups[instance->values[v].group] |=
            web->modelled || web->conflicted || web->pooled || needs->last_named != NONE;
    }
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        const ValueFacts *facts = &instance->values[network->nodes.items[s].value];
        WebPlan *web = &model->webs[facts->web];
        if (web->locations.of_lane || !modelled_groups[facts->group])
            continue;
        web->modelled = true;
        web->locations = web_locations_list(network->pools, facts->web, web->pooled);
        web->spills |= !web->locations.has_anonymous || web->in_memory;
        web->counted = web->locations.count != 1 || !web->locations.has_anonymous ||
                       (web->consumed && !model->scope->coarse) || web->conflicted;
    }
    model->most_copies = network_count_copies(network, network->conflicted);
}

uint64_t model_plan(Model *model, const Network *network)
{
    *model =
        (Model){.network = network, .scope = network->scope, .instance = network->scope->instance};
    plan_webs(model);
    uint64_t rows = 0;
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        const WebPlan *web = node_web(model, s);
        if (web->locations.of_lane)
            rows += 1U + (web->spills && !web->never_reloaded) +
                    (web->counted ? web->locations.count : 0);
    }
    return rows;
}

void model_build(Model *model, double ceiling, bool named)
{
    model->program =
        (LinearProgram){.arena = model->scope->arena, .named = named, .ceiling = ceiling};
    model_add_columns(model);
    model_add_forms(model);
    model_add_operands(model);
    model_add_flows(model);
    model_add_input_flows(model);
    model_add_widths(model);
    if (!model->scope->coarse)
        model_add_priming(model);
    model_add_frame(model);
    model->first_capacity_row = model->program.rows.count;
    model_add_capacity(model);
    model->end_capacity_row = model->program.rows.count;
    model_add_shared_prices(model);
}
