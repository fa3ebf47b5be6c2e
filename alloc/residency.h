/* Where the values of one file are in registers, before any register is named: what the spill stage
 * gives and the assign stage takes.
 *
 * It is advice that saves cost. Counts of lanes do not see alignment or fixed registers, so an
 * assigner must cope with a residency that does not fit, and may leave more in memory.
 */
#pragma once

#include "analysis/liveness.h"

typedef struct {
    /* Value v is in a register over ranges [first_range[v], first_range[v + 1]) if it is `spilled`,
     * and else over its intervals. The ranges obey the rules for pieces in placement.h. */
    const bool *spilled; /* by value; NULL if none is */
    const uint32_t *first_range;
    const Interval *ranges;
    uint32_t saved_lanes;   /* how many of the view's unsaved lanes are worth their price */
    bool ignores_saves;     /* it has not weighed that price, and offers them all */
    const uint64_t *scarce; /* lanes best left to the values that are confined to them */
} Residency;

static inline bool residency_spills(const Residency *residency, ValueId value)
{
    return residency->spilled && residency->spilled[value];
}

typedef struct {
    const Interval *first, *end;
} IntervalSpan;

/* For a value that it spills: the range that has `point`, or NONE. */
static inline uint32_t residency_range_at(const Residency *residency, ValueId value, Point point)
{
    uint32_t low = residency->first_range[value];
    uint32_t count = residency->first_range[value + 1] - low;
    for (; count > 1; count -= count / 2)
        low += residency->ranges[low + count / 2].from <= point ? count / 2 : 0;
    return count && residency->ranges[low].from <= point && point < residency->ranges[low].to
               ? low
               : NONE;
}

/* Where the value is in a register, in ascending order. */
static inline IntervalSpan residency_of(const Residency *residency, const Liveness *liveness,
                                        ValueId value)
{
    bool spilled = residency_spills(residency, value);
    const Interval *ranges = spilled ? residency->ranges : liveness->intervals;
    const uint32_t *first = spilled ? residency->first_range : liveness->first_interval;
    return (IntervalSpan){ranges + first[value], ranges + first[value + 1]};
}
