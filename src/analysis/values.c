#include "analysis/values.h"

uint32_t liveness_interval_at(const Liveness *liveness, ValueId value, Point point)
{
    uint32_t low = liveness->first_interval[value];
    /* Halving a count needs no branch that depends on the data. */
    for (uint32_t count = liveness->first_interval[value + 1] - low; count > 1; count -= count / 2)
        low += liveness->intervals[low + count / 2].from <= point ? count / 2 : 0;
    const Interval *interval = &liveness->intervals[low];
    return interval->from <= point && point < interval->to ? low : NONE;
}
