/* Decides where values leave their registers, before any register is named. One reload costs twenty
 * moves, so this step counts only lanes, and leaves fitting them together to moves. */
#pragma once

#include "alloc/shared/bank.h"

typedef struct {
    /* Value v is in a register over ranges [first_range[v], first_range[v + 1]) if it is `spilled`,
     * and else over its intervals. The ranges obey the rules for pieces in placement.h. */
    const bool *spilled; /* by value; NULL if none is */
    const uint32_t *first_range;
    const Interval *ranges;
    uint32_t saved_lanes;   /* how many of the bank's unsaved lanes are worth their price */
    const uint64_t *scarce; /* lanes best left to the values that are confined to them */
} Residency;

Residency spill_decide(Bank *bank);
