/* Joins two bundles into one, where their segments do not clash. */
#pragma once

#include "alloc/coalesce/bundles.h"

extern const Parameter BUNDLE_LIMIT;

typedef struct {
    uint32_t small, large;
    int32_t shift;
} Joining;

/* Joinings that have failed. All zeros remembers none. */
typedef struct {
    Joining *joinings;
    uint32_t count;
} Refusals;

Refusals refusals_empty(const Bundles *bundles);

/* Joins the bundles at the ends of a link from the segment `from`. True if the link then holds. */
bool bundles_join(Bundles *bundles, uint32_t from, const Link *link, Refusals refusals);
