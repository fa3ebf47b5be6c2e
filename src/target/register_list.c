#include "target/register_list.h"

#include <stdio.h>
#include <stdlib.h>

bool register_range_between(RegId first, RegId last, uint32_t distance, RegisterRange *range)
{
    uint32_t span = (uint32_t)abs(last - first);
    if (!distance || distance > NO_REG || span % distance)
        return false;
    int32_t step = last < first ? -(int32_t)distance : (int32_t)distance;
    *range = (RegisterRange){first, span / distance + 1, step};
    return true;
}

RegisterRange register_range_leading(const RegId *registers, uint32_t count)
{
    RegisterRange range = {registers[0], 1, count > 1 ? registers[1] - registers[0] : 1};
    while (range.count < count && registers[range.count] == register_range_at(range, range.count))
        range.count++;
    /* Any two registers make a range, but the second may start a better one. */
    if (range.count == 2)
        range.count = 1;
    return range;
}

RangeText register_range_text(const Target *target, RegisterRange range)
{
    const char *first = target->registers[range.first].name;
    const char *last = target->registers[register_range_at(range, range.count - 1)].name;
    RangeText out;
    if (range.count == 1)
        snprintf(out.text, sizeof out.text, "%s", first);
    else if (abs(range.step) == 1)
        snprintf(out.text, sizeof out.text, "%s..%s", first, last);
    else
        snprintf(out.text, sizeof out.text, "%s..%s/%d", first, last, abs(range.step));
    return out;
}

static bool starts_with_native(const RegisterFile *file, const LaneId *lanes, uint32_t count)
{
    if (count < file->lanes_per_native || (lanes[0] - file->first_lane) % file->lanes_per_native)
        return false;
    for (uint32_t i = 1; i < file->lanes_per_native; i++)
        if (lanes[i] != lanes[0] + i)
            return false;
    return true;
}

void cover_lanes(const Target *target, const LaneId *lanes, uint32_t count, LaneCover *cover)
{
    cover->count = 0;
    for (uint32_t at = 0; at < count;) {
        const RegisterFile *file = &target->files[target->lane_file[lanes[at]]];
        RegId reg = NO_REG;
        if (starts_with_native(file, lanes + at, count - at))
            reg = target_widest_register_at(target, lanes[at], file->lanes_per_native);
        if (reg == NO_REG)
            reg = target_widest_register_at(target, lanes[at], 1);
        cover->items[cover->count++] = reg;
        at += target->registers[reg].lane_count;
    }
}

void cover_lane_set(const Target *target, const LaneSet *set, LaneCover *cover)
{
    LaneId lanes[MAX_LANES];
    uint32_t count = 0;
    for (LaneId lane = 0; lane < target->lane_count; lane++)
        if (lane_set_has(set, lane))
            lanes[count++] = lane;
    cover_lanes(target, lanes, count, cover);
}
