/* From the relaxation to a whole solution, by the ascent alone. Surcharges sharpen the solution,
 * and what stays blurred is decided, with a look at the other way where that costs much. */
#pragma once

#include "alloc/ilp/decisions.h"
#include "alloc/ilp/relaxing.h"

/* Starts where the solver stands, and leaves it there. */
void descent_run(Solving *whole);

/* A column of the solver's solution that sharpening does not make whole, or NONE. */
ColumnId descent_find_branch(Solving *whole);
