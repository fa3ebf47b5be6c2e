/* The order of the subproblems, and their shares of the time. */
#pragma once

#include "alloc/ilp/search.h"

/* Returns when the search is over, or nothing is left to try. If it `is_helped`, it seeks no
 * other allocations for as long as it can raise the bound. */
void search_run(IlpSearch *search, bool is_helped);

/* What the nth further thread does. */
void search_help(IlpSearch *search, uint32_t nth);
