/* The fast allocator: one pass over the bundles in the order in which they start. */
#pragma once

#include "alloc/allocator.h"

void linear_scan_run(const Allocator *allocator, Problem *problem, Outcome *outcome);
