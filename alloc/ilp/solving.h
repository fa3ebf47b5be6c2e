/* The ways to work on an open subproblem. Each goes on from where the last call ended. Whole
 * solutions are rounded, and offered to the search. */
#pragma once

#include "alloc/ilp/subproblem.h"

/* The relaxation and its cuts. The simplex goes on to a dive. */
void subproblem_relax(Subproblem *subproblem, double deadline);

/* Seeks an allocation by the ascent, another way each time. */
void subproblem_descend(Subproblem *subproblem, double deadline);

/* Branch and cut. If the bound can rise no more, the simplex seeks other solutions. */
void subproblem_branch(Subproblem *subproblem, double deadline);

/* All of those in turn. */
void subproblem_solve(Subproblem *subproblem, double deadline);

/* Opens, solves and closes. */
void subproblem_run(Subproblem *subproblem, double deadline);
