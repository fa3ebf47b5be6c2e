/* Subproblems over runs of steps. */
#pragma once

#include "alloc/ilp/search.h"

/* Adds up the bounds of windows that do not overlap, with nothing assumed at their borders. */
void windows_bound(IlpSearch *search, double deadline);

/* Solves the dearest windows again, with all else as in the best allocation, while that gains.
 * False if there is no window or no time for one. */
bool windows_improve(IlpSearch *search, double deadline);
