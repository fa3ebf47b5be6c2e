#include "alloc/ilp/model/network.h"

Holds node_holds(const Network *network, const NetNode *node, Arena *arena)
{
    const Holdings *outside = network->scope->outside;
    Holds found = {0};
    for_each_in (index, outside->of_value, node->value) {
        Hold hold = outside->holds.items[*index];
        if (hold.lane != node->lane || node->from < hold.from || node->from >= hold.to)
            continue;
        if (arena)
            vec_push(arena, &found, hold);
        else
            found.count++;
    }
    return found;
}

uint32_t network_arc_at(const Network *network, ValueId value, Point gap)
{
    for_each_in (index, network->value_arcs, value) {
        const NetArc *arc = &network->arcs.items[*index];
        if (network->nodes.items[arc->to].from == gap && gap % 2 == 0)
            return *index;
        for (uint32_t s = arc->first_span; s < arc->first_span + arc->span_count; s++)
            if (network->spans.items[s].from <= gap && gap < network->spans.items[s].to)
                return *index;
    }
    return NONE;
}
