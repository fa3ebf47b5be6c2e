/* Where the model can have a web's values: each lane that it knows by name, and what is left of
 * each pool. */
#pragma once

#include "alloc/ilp/model/pools.h"

enum {
    NO_LOCATION = UINT16_MAX
};

typedef struct {
    uint16_t pool; /* NO_POOL if it spans several */
    LaneId example;
    uint16_t size;
    bool exact; /* the model knows of every value that might want this one lane */
} WebLocation;

typedef struct {
    WebLocation *items;
    uint32_t count, capacity;
    uint16_t *of_lane;  /* NO_LOCATION if it is reserved or in another file */
    bool has_anonymous; /* not all locations are exact */
} WebLocations;

/* Unless `pooled`, all lanes without a name are one location. */
WebLocations web_locations_list(const LanePools *pools, ValueId web, bool pooled);

static inline bool location_is_costly(const LanePools *pools, const WebLocation *location)
{
    return location->pool != NO_POOL && pools->pools.items[location->pool].costly;
}
