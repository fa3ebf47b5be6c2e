/* greedy's assigner: a priority queue with eviction and splitting, then recolouring. */
#pragma once

#include "alloc/stages.h"

extern const AssignStage PRIORITY_ASSIGNER;
