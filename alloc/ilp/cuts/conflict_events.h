/* What may end a conflict. */
#pragma once

#include "alloc/ilp/model/network.h"

/* One numbering for: a copy is made on an arc; a value is in no register at a node; it is in
 * several there; a move or a reload is made on an arc; a step's block runs its instruction more
 * than once; an operand has no register, being erased or in memory; a rule of forms binds none. */
typedef uint32_t ConflictEvent;

static inline ConflictEvent event_absent(const Network *network, uint32_t node)
{
    return network->arcs.count + node;
}

static inline ConflictEvent event_several(const Network *network, uint32_t node)
{
    return event_absent(network, network->nodes.count + node);
}

static inline ConflictEvent event_moved(const Network *network, uint32_t arc)
{
    return event_several(network, network->nodes.count) + arc;
}

static inline ConflictEvent event_run_again(const Network *network, uint32_t step)
{
    return event_moved(network, network->arcs.count) + step - network->scope->first_step;
}

static inline ConflictEvent event_released(const Network *network, uint32_t operand)
{
    return event_run_again(network, network->scope->end_step) + operand;
}

static inline ConflictEvent event_waived(const Network *network, uint32_t rule)
{
    return event_released(network, network->scope->instance->function->operands.count) + rule;
}

static inline uint32_t event_count(const Network *network)
{
    return event_waived(network, network->scope->instance->choices.rules.count);
}

typedef struct {
    ValueId family;
    uint32_t event_count;
    const ConflictEvent *events; /* ascending */
} Conflict;

typedef VEC(Conflict) Conflicts;
