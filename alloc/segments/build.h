/* From a residency to segments and links. */
#pragma once

#include "alloc/segments/graph.h"

/* The graph lives in `scratch`. It is of no use if the lessons have changed, or their pins failed.
 */
SegmentGraph segment_graph_build(FileView *view, const Residency *residency, Lessons *lessons,
                                 Arena *scratch);
