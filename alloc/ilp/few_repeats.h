/* Seeks allocations that repeat instructions with inputs. */
#pragma once

#include "alloc/ilp/search.h"

void allocate_with_few_repeats(IlpSearch *search, double deadline);
