/* Which values share a stack slot. A merge shares with its arguments where they are never live at
 * once, which saves the stores between them; groups that are far apart then take turns in a slot.
 */
#pragma once

#include "alloc/realize/realizer.h"

typedef struct {
    Point from, to;
} PointRange;

/* Sorted, and no two touch. */
typedef VEC(PointRange) PointRanges;

void point_ranges_add(PointRanges *ranges, PointRange range, Arena *arena);

typedef struct {
    Realizer *realizer;
    ValueId *leader;         /* by value; NONE until it needs a slot */
    VEC(PointRanges) in_use; /* by position of a leader */
    uint32_t *position;      /* by value */
} SlotGroups;

SlotGroups slot_groups_empty(Realizer *realizer);

ValueId slot_groups_leader(SlotGroups *groups, ValueId value);
bool slot_groups_share(SlotGroups *groups, ValueId a, ValueId b);
bool slot_groups_try_to_join(SlotGroups *groups, ValueId a, ValueId b);

/* Keeps the value's slot to itself over these points as well. Fails if it is in use there. */
bool slot_groups_claim(SlotGroups *groups, ValueId value, const PointRanges *claim);

/* Replaces the values that name slots in the transfers by slot numbers. */
void slot_groups_number(SlotGroups *groups);
