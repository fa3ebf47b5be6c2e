/* A bound from the hot blocks alone. Values enter and leave them as they like, and all that could
 * be erased elsewhere is credited, so what the cold blocks ask can only add to it. */
#pragma once

#include "alloc/ilp/search.h"

/* False if there are too few cold blocks to gain anything, or too many hot ones. */
bool bound_by_hot_blocks(IlpSearch *search, double share_of_time);
