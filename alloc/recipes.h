/* The allocators that are a recipe of stages. */
#pragma once

#include "alloc/allocator.h"

extern const BuiltinAllocator GREEDY, LINEAR_SCAN, GRAPH_COLOURING, SSA;
