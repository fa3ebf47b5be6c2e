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
 * early-clobber over a use, or leaves no lane that suits all its operands. Pools see none of that.
 */
#pragma once

#include "alloc/ilp/routes.h"

/* One numbering for: a copy is made on a link; a value is in no register at a station; it is in
 * several there; the instruction of a step is erased. */
typedef uint32_t Event;

static inline Event event_absent(const Routes *routes, uint32_t station)
{
    return routes->links.count + station;
}

static inline Event event_several(const Routes *routes, uint32_t station)
{
    return event_absent(routes, routes->stations.count + station);
}

static inline Event event_erased(const Routes *routes, uint32_t step)
{
    return event_several(routes, routes->stations.count) + step - routes->scope->first_step;
}

static inline uint32_t event_count(const Routes *routes)
{
    return event_erased(routes, routes->scope->end_step);
}

typedef struct {
    ValueId family;
    uint32_t event_count;
    const Event *events; /* ascending */
} Conflict;

typedef VEC(Conflict) Conflicts;

/* Distinct conflicts whose events add up to less than 1 in `amounts`. With NULL, no event happens,
 * and each family that has any conflict yields one. */
Conflicts conflicts_find(const Routes *routes, const double *amounts, Arena *arena);

/* Routes that know which families have a conflict. False if there would be too many stations. */
bool routes_build_for_conflicts(Routes *routes, const Pools *pools, uint32_t most_stations);
