/* The default allocator: a priority queue with eviction and splitting, then recolouring. */
#pragma once

#include "alloc/allocator.h"

void greedy_run(const Allocator *allocator, Problem *problem, Outcome *outcome);
