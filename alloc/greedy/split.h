/* The first base is the one that suits the most parts, by the weight of their links. The second is
 * the best for the parts that the first does not suit. A minimum cut between the two then finds the
 * coldest places at which to change over. */
#pragma once

#include "alloc/greedy/parts.h"
#include "alloc/shared/min_cut.h"

extern const Parameter HINT_WEIGHT, BLOCKED_WEIGHT, SPLIT_WEIGHT;

typedef struct {
    LaneMatrix *matrix;
    Parts parts;
    MinCut cut;
    VEC(double) scores; /* by bit of a part's bases */
} Splitter;

/* Gives the best base to the parts of a bundle on its side of a minimum cut, and queues the rest.
 */
void split_bundle(Splitter *splitter, uint32_t bundle, BundleQueue *queue);

/* Moves as much of an assigned bundle to `base` as pays. Staying breaks links of weight `lost`. */
void split_to_move(Splitter *splitter, uint32_t bundle, LaneId base, double lost);
