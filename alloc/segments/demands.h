/* Side segments and rigid links, for operands that ask for more than a register of a class. */
#pragma once

#include "alloc/segments/graph.h"

/* Plain uses whose class has nothing in common with their value's other operands. */
typedef VEC(Demand) Outliers;

/* Decides which operands get side segments and which values are loose, and pins the runs of steps
 * that are too tight for side segments. */
Outliers demands_classify(SegmentGraph *graph);

/* Once the main segments are there. */
void demands_add_sides(SegmentGraph *graph, const Outliers *outliers);
