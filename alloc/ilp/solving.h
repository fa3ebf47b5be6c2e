/* Solves an open subproblem: the relaxation and its cuts, a dive, then branch and cut. Each whole
 * solution is rounded, and offered to the search. */
#pragma once

#include "alloc/ilp/subproblem.h"

/* The relaxation may take until the first deadline, and branching until the second. Another call
 * keeps the cuts and duals, or seeks other solutions if the bound can rise no more. */
void subproblem_solve(Subproblem *subproblem, double relaxing_deadline, double branching_deadline);

/* Opens, solves and closes. */
void subproblem_run(Subproblem *subproblem, double deadline);
