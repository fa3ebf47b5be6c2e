/* Finds sets of events of which every legal allocation has at least one.
 *
 * While no copy of a value is made, it stays in the lane where it was defined. Tuples, ties and
 * merges pass that on, so a path without copies fixes the distance between the lanes at its ends:
 *
 *   %i = PHI %next, ...      %next is in the lane of %i, around the loop
 *   %next = ADD %i, 1        but %i is still in it
 *   STORE %i                 so one of them is copied, or %i has left for its slot
 *
 * A path is a conflict if it puts two values in one lane, an operand at two distances, an
 * early-clobber over a use, or leaves no lane that suits all its operands. LanePools see none of
 * that.
 */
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

/* Distinct conflicts whose events add up to less than 1 in `amounts`. With NULL, no event happens,
 * and each family that has any conflict yields one. */
Conflicts conflicts_find(const Network *network, const double *amounts, Arena *arena);

/* Network that know which families have a conflict. False if there would be too many nodes. */
bool network_build_for_conflicts(Network *network, const LanePools *pools, uint32_t most_nodes);
