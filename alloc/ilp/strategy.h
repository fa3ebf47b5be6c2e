/* Which subproblems are solved, in what order, and for how long. */
#pragma once

#include "alloc/ilp/search.h"

/* Until the cost meets the bound, or time runs out. */
void search_run(IlpSearch *search);
