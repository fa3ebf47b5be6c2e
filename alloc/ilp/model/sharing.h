/* Values that one lane can hold at once, because on each path they are equal or one is undefined.
 *
 *   %then = PHI %a, bb.0, undef, bb.1
 *   %else = PHI undef, bb.0, %b, bb.1
 *
 * One edit can then serve both. The model puts such values on different sides, and counts lanes and
 * edits for each side by itself, together with all the values that share with none.
 */
#pragma once

#include "analysis/step_operands.h"
#include "support/lists.h"

typedef struct {
    Lists partners; /* by value */
    uint32_t *side; /* by value: 0 if it has no partner */
    ValueId *group; /* by value: one of those that partners, and their partners, lead to */
} Sharing;

/* It errs on the side of sharing. `block_intervals` lists the intervals of each block. */
Sharing sharing_find(const Liveness *liveness, Lists block_intervals, Arena *arena);

static inline bool values_may_share(const Sharing *sharing, ValueId a, ValueId b)
{
    if (sharing->side[a] == sharing->side[b] || !sharing->side[b])
        return false;
    for_each_in (partner, sharing->partners, a)
        if (*partner == b)
            return true;
    return false;
}

/* By value: the one definition that it is wherever it is defined. NONE if it is never defined, and
 * the value count if there are several. */
ValueId *find_sole_sources(const Liveness *liveness, Arena *arena);
