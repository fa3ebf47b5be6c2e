/* Links along the flow of a value: over edges, through merges, and out to its side segments. */
#pragma once

#include "alloc/segments/graph.h"

extern const Parameter SPLIT_EDGE_MOVE;

/* Links a side segment to the main segments from which its value comes. */
void link_side(SegmentGraph *graph, uint32_t side, bool exclusive);

/* Cuts the value's main segments at its intervals, within their bundle, and links them. */
void link_value(SegmentGraph *graph, ValueId value);

void link_merges(SegmentGraph *graph);

/* Cuts a linked segment that is a passage into shorter ones. The first keeps its index, and the
 * others are added, in no bundle. */
void segment_divide_passage(SegmentGraph *graph, uint32_t index, uint32_t most_blocks);

/* Cuts a segment so that only the ends that its rigid links need are held by them. */
void segment_isolate_rigid_ends(SegmentGraph *graph, uint32_t index, IndexVec *parts);
