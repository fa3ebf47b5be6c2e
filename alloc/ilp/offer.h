/* Rounds a whole solution to allocations, and keeps one that is legal and better. */
#pragma once

#include "alloc/ilp/subproblem.h"

/* What a bound has to reach to meet this cost. */
static inline double just_below(double cost)
{
    return cost - 0.9 * bound_tolerance(cost);
}

/* What a solution has to cost less than. With `tidies`, fewer edits at the same cost will do. */
double worth_rounding(const Subproblem *subproblem, bool tidies);

/* True if the search has a new best allocation. */
bool offer_solution(Subproblem *subproblem, const double *solution, uint32_t tries, double deadline,
                    bool tidies);
