/* The fast allocator: one pass over the bundles in the order in which they start. */
#pragma once

#include "alloc/stages.h"

extern const AssignStage SCAN_ASSIGNER;
