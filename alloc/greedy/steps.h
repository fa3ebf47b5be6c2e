/* The steps of greedy that the linear scan does not share. */
#pragma once

#include "alloc/colour/parts.h"
#include "alloc/shared/min_cut.h"

typedef struct {
    Colouring *colouring;
    Parts parts;
    MinCut cut;
    VEC(double) scores; /* by bit of a part's bases */
    IndexVec displaced, previous_bases;
    double broken_weight; /* of the links when recolouring began, and of one move */
    int64_t effort_left;  /* segments that optional searches may still visit */
} Greedy;

/* Searching for something better gets a fixed share of the work, so that time stays linear. */
static inline void greedy_allow_effort(Greedy *greedy)
{
    greedy->effort_left =
        200 + (int64_t)(greedy->colouring->segments.count + greedy->colouring->loose.count);
}

/* split.c */

/* Gives the best base to the parts of a bundle on its side of a minimum cut, and queues the rest.
 */
void greedy_split(Greedy *greedy, uint32_t bundle);

/* Moves as much of an assigned bundle to `base` as pays. Staying breaks links of weight `lost`. */
void greedy_move_part(Greedy *greedy, uint32_t bundle, LaneId base, double lost);

/* recolour.c */

/* Gives a bundle without lanes this base, if the few bundles in its way find other free lanes and
 * lose less than `gain` by that. */
bool greedy_displace(Greedy *greedy, uint32_t bundle, LaneId base, double gain);

void greedy_recolour(Greedy *greedy);
