/* Picks a free base for a bundle. */
#pragma once

#include "alloc/greedy/matrix.h"

/* Removes from `bases` those that would open a callee-saved lane for a segment. */
void mask_without_unopened(const LaneMatrix *matrix, const Segment *segment, int32_t offset,
                           uint64_t *bases);

/* The bundle's allowed bases, less those that would open callee-saved lanes beyond the budget. */
void bundle_affordable(const LaneMatrix *matrix, uint32_t bundle, uint64_t *bases);

/* The best free base among `bases`, or NO_LANE, for a result that lives for at most SHORT_POINTS,
 * and has no links. */
LaneId base_for_short_result(LaneMatrix *matrix, Point from, Point to, uint32_t lanes,
                             const uint64_t *bases);

/* The best free base among `bases`, hints first, or NO_LANE. */
LaneId bundle_find_base(LaneMatrix *matrix, uint32_t index, const uint64_t *bases);

/* Fixed registers are claimed before anything that has no use for them can get in the way. */
void take_hinted_bases(LaneMatrix *matrix);
