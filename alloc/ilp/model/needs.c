#include "alloc/ilp/model/needs.h"

enum {
    MOST_RISES = 4
};

typedef struct {
    Network *network;
    IndexVec pending;
} NeedSpread;

static void add_need(NeedSpread *spread, uint32_t index, uint8_t width, bool wanted)
{
    NetNode *node = &spread->network->nodes.items[index];
    const ValueFacts *facts = &spread->network->scope->instance->values[node->value];
    /* A repeat of the instruction that it feeds may read it anywhere. */
    if (facts->feeds_remat)
        width = facts->narrowest;
    wanted = wanted && !facts->ignored;
    if (width >= node->width && (!wanted || node->flags & NODE_WANTED))
        return;
    if (width < node->width)
        node->width = width;
    if (wanted)
        node->flags |= NODE_WANTED | (facts->remat == NONE ? NODE_REQUIRED : 0);
    vec_push(spread->network->scope->arena, &spread->pending, index);
}

static void add_uses(NeedSpread *spread, uint32_t step, bool wanted)
{
    const Instance *instance = spread->network->scope->instance;
    for_each_input (input, instance->liveness, step)
        add_need(spread, operand_node(spread->network, input.operand, input.lane),
                 instance->read_widths[input.operand], wanted);
}

/* The lanes of the node's value that its step reads: all of them, or those that it overwrites.
 */
static uint32_t lanes_read(const Network *network, uint32_t index, bool only_tied)
{
    const Liveness *liveness = network->scope->instance->liveness;
    const NetNode *node = &network->nodes.items[index];
    uint32_t count = 0;
    if (node->flags & (NODE_TIED | NODE_REPEATED))
        for_each_input (input, liveness, node->from / 2)
            count += operand_node(network, input.operand, input.lane) == index &&
                     (!only_tied || operand_may_be_tied(network->scope->instance, input.operand));
    return count;
}

static uint32_t copies_wanted(const Network *network, const uint32_t *copies, uint32_t index)
{
    bool fans_out = network->nodes.items[index].flags & NODE_FANS_OUT;
    uint32_t later = 0;
    for_each_in (arc, network->arcs_out, index) {
        uint32_t next = copies[arc_head(network, *arc)];
        later = fans_out ? later + next : next > later ? next : later;
    }
    later += lanes_read(network, index, true);
    return later > lanes_read(network, index, false) ? later : lanes_read(network, index, false);
}

/* A copy stays in its lane until some use reads it, or is there for a value to be moved from. */
static uint32_t plenty_of(const Instance *instance, ValueId value)
{
    const ValueFacts *facts = &instance->values[value];
    uint32_t lanes = instance->target->files[instance->liveness->values[value].file].lane_count;
    return (facts->uses < lanes ? facts->uses + 1 : lanes) + facts->web_size;
}

/* Around a loop that uses copies up, the count would rise without end. */
uint32_t *network_count_copies(const Network *network, const bool *doubled)
{
    const Instance *instance = network->scope->instance;
    Arena *arena = network->scope->arena;
    uint32_t *copies = arena_array(arena, uint32_t, network->nodes.count);
    uint8_t *rises = arena_zeros(arena, uint8_t, network->nodes.count);
    IndexVec pending = {0};
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        copies[s] = 1U + doubled[instance->values[network->nodes.items[s].value].family];
        vec_push(arena, &pending, s);
    }
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        ValueId value = network->nodes.items[index].value;
        uint32_t plenty = plenty_of(instance, value);
        uint32_t wanted = copies_wanted(network, copies, index);
        if (wanted <= copies[index] || copies[index] == plenty)
            continue;
        copies[index] = wanted > plenty || ++rises[index] > MOST_RISES ? plenty : wanted;
        for_each_in (arc, network->arcs_in, index)
            vec_push(arena, &pending, arc_tail(network, *arc));
    }
    return copies;
}

void network_find_needs(Network *network)
{
    const Scope *scope = network->scope;
    NeedSpread spread = {.network = network};
    for (uint32_t step = scope->first_step; step < scope->end_step; step++)
        if (scope_runs_step(scope, step))
            add_uses(&spread, step, !step_is_erasable(scope->instance->liveness, step));
    for (uint32_t s = 0; s < network->nodes.count; s++) {
        const NetNode *node = &network->nodes.items[s];
        if (node->flags & NODE_LEAVES)
            add_need(&spread, s,
                     scope->outside ? scope->instance->liveness->values[node->value].width
                                    : scope->instance->values[node->value].narrowest,
                     scope->outside && node_holds(network, node, NULL).count);
    }
    while (spread.pending.count) {
        uint32_t index = spread.pending.items[--spread.pending.count];
        const NetNode *node = &network->nodes.items[index];
        for_each_in (arc, network->arcs_in, index)
            add_need(&spread, arc_tail(network, *arc), node->width, node->flags & NODE_WANTED);
        /* Whether or not the instruction is erased, its inputs must last until here. */
        if (node->flags & NODE_DEFINED && node->flags & NODE_WANTED)
            add_uses(&spread, node->from / 2, true);
    }
}
