/* Whole solutions from the simplex. Each is rounded, and offered to the search. */
#pragma once

#include "alloc/ilp/relaxing.h"
#include "alloc/ilp/solver/tree.h"

/* Finds one quickly rather than surely. It follows solving_relax. */
void vertices_dive(Solving *solving);

/* For branch and cut. */
TreeGuide vertices_guide(Solving *solving);

/* Many solutions cost the same, and some can be given lanes where others cannot. This tries so
 * many. If it has the best allocation, it then seeks one as cheap with fewer repeats. */
void vertices_perturb(Solving *solving, uint32_t times);

/* Seeks them near an ascent's solution. False if there is none. */
bool vertices_near_ascent(Solving *whole);

/* Rounds the solver's solution, whether it is whole or not. */
void vertices_round_anyway(Solving *solving);
