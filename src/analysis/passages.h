/* A passage is a run of consecutive blocks that control enters only through the first. A value that
 * is live in all of it and not used there needs one interval, not one for each block:
 *
 *   bb.1 -> bb.2 -> bb.4      a loop counter is defined in bb.0 and read in bb.5,
 *        -> bb.3 ->           so bb.1 to bb.4 are one interval of it
 *
 * It is then in a register or out of it for all of the passage. So that it can still leave just for
 * a rare call, a rarely entered loop or a large and rare block in a loop, a passage stops at one.
 */
#pragma once

#include "analysis/flow.h"

typedef struct {
    uint32_t *limit;     /* by block: no passage from it reaches this one */
    uint32_t *reentered; /* by block: the last before it with an edge from it or later, or 0 */
} Passages;

/* Each is rare if its frequency is below `rare_share` of that of the passage's first block. */
Passages passages_find(const Function *function, const Flow *flow, double rare_share, Arena *arena);

/* Where the longest passage from `first` ends that stops at or before `limit`. */
static inline uint32_t passage_end(const Passages *passages, uint32_t first, uint32_t limit)
{
    uint32_t end = passages->limit[first] < limit ? passages->limit[first] : limit;
    while (passages->reentered[end] > first)
        end = passages->reentered[end];
    return end;
}
