/* A window is a run of steps in the order of the blocks, which keeps most loops together. */
#pragma once

#include "alloc/ilp/search.h"

/* Adds up the bounds of windows that do not overlap. */
void windows_bound(IlpSearch *search, double share_of_time);

/* Solves the dearest windows again, each with the rest of the best allocation fixed. */
void windows_improve(IlpSearch *search);
