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

#include "alloc/ilp/cuts/conflict_events.h"

/* Distinct conflicts whose events add up to less than 1 in `amounts`. With NULL, no event happens,
 * and each family that has any conflict yields one. */
Conflicts conflicts_find(const Network *network, const double *amounts, Arena *arena);

/* Network that know which families have a conflict. False if there would be too many nodes. */
bool network_build_for_conflicts(Network *network, const LanePools *pools, uint32_t most_nodes);
