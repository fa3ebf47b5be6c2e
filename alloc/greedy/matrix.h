/* Which bundle has which lane when. */
#pragma once

#include "alloc/coalesce/bundles.h"
#include "alloc/shared/lane_order.h"

#define LOOSE_TENANT (UINT32_C(1) << 31)

typedef struct {
    uint32_t index; /* of a segment, or of a loose value plus LOOSE_TENANT */
    uint32_t next;
} Tenant;

typedef struct {
    SegmentGraph *graph;
    Bundles *bundles;
    FileView *view;
    Arena *scratch;
    uint32_t words; /* of a mask */
    Occupancy occupancy;
    LaneOrder order;
    /* Lists of what has been in a lane during a period of points. NULL until the first eviction. */
    uint32_t *first_tenant;
    VEC(Tenant) tenants;
    uint32_t local_splits; /* of bundles that lie within one block */
    IndexVec victims;
    Footprint sketch; /* scratch */
} LaneMatrix;

/* Only the fixed segments have their lanes. */
LaneMatrix matrix_build(Bundles *bundles);

void loose_take_lane(LaneMatrix *matrix, uint32_t index, LaneId base);
void segment_take_lane(LaneMatrix *matrix, uint32_t index, LaneId lane);
void bundle_assign(LaneMatrix *matrix, uint32_t index, LaneId base);
void bundle_unassign(LaneMatrix *matrix, uint32_t bundle);

/* Whether the segment could be in `lane` over [from, to), counting lanes that it can share. */
bool segment_fits(LaneMatrix *matrix, uint32_t index, LaneId lane, Point from, Point to);

bool bundle_fits(LaneMatrix *matrix, uint32_t bundle, LaneId base);

/* Lists in `victims` the bundles in the way at `base`. Fails at a fixed segment or past `limit`. It
 * may adopt loose values. */
bool bundle_victims(LaneMatrix *matrix, uint32_t bundle, LaneId base, uint32_t limit);
