/* Lists of registers as text in target descriptions: "x5", "x9..x5", "v0..v30/2".
 */
#pragma once

#include "target/name_pattern.h"
#include "target/target.h"

/* The registers first, first + step, ... in the order that the target declares them. */
typedef struct {
    RegId first;
    uint32_t count;
    int32_t step;
} RegisterRange;

static inline RegId register_range_at(RegisterRange range, uint32_t nth)
{
    return (RegId)(range.first + (int32_t)nth * range.step);
}

/* False if steps of `distance` from `first` do not land on `last`. */
bool register_range_between(RegId first, RegId last, uint32_t distance, RegisterRange *range);

/* The longest range worth writing at the start of a list that is not empty. */
RegisterRange register_range_leading(const RegId *registers, uint32_t count);

typedef struct {
    char text[2 * MAX_TARGET_NAME + 16];
} RangeText;

RangeText register_range_text(const Target *target, RegisterRange range);

typedef struct {
    RegId items[MAX_LANES];
    uint32_t count;
} LaneCover;

/* Registers that have exactly these lanes, in this order: native ones where possible. */
void cover_lanes(const Target *target, const LaneId *lanes, uint32_t count, LaneCover *cover);

/* The same for the lanes of a set, ascending. */
void cover_lane_set(const Target *target, const LaneSet *set, LaneCover *cover);
