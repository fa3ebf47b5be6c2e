#pragma once

#include "ir/function.h"

/* How far the operand's lane `to` lies from its lane `from`, if all its registers agree. */
static inline bool operand_lane_distance(const Target *target, const Operand *operand,
                                         uint32_t from, uint32_t to, int32_t *distance)
{
    if (operand->flags & OPERAND_PHYSICAL) {
        const LaneId *lanes = target->registers[operand->reg].lanes;
        *distance = lanes[to] - lanes[from];
        return true;
    }
    const RegisterClass *cls = &target->classes[operand->cls];
    *distance = cls->shapes[0].offsets[to] - cls->shapes[0].offsets[from];
    for (uint32_t s = 1; s < cls->shape_count; s++)
        if ((cls->shapes[s].offsets[to] - cls->shapes[s].offsets[from] - *distance) %
            target->files[cls->file].lane_count)
            return false;
    return true;
}
