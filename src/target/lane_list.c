/* Registers that a target does not have, for allocations that are wrong on purpose. */
#include "target/index.h"

Target *target_extensible_copy(const Target *target, Arena *arena)
{
    Target *copy = arena_array(arena, Target, 1);
    *copy = *target;
    copy->registers = arena_array(arena, Register, target->listed_count + MAX_LANE_LISTS);
    memcpy(copy->registers, target->registers, target->register_count * sizeof(Register));
    return copy;
}

static const char *lane_list_name(const Target *target, const Register *reg, Arena *arena)
{
    const char *parts = "";
    for (uint32_t i = 0; i < reg->lane_count; i++) {
        RegId part = target_register_at(target, reg->lanes[i], 1, reg->width);
        parts = arena_printf(arena, "%s%s%s", parts, i ? ", " : "",
                             part == NO_REG ? target_lane_name(target, reg->lanes[i])
                                            : target->registers[part].name);
    }
    return arena_printf(arena, "[%s]", parts);
}

RegId target_add_lane_list(Target *copy, const LaneId *lanes, uint32_t lane_count, uint32_t width,
                           Arena *arena)
{
    size_t size = lane_count * sizeof *lanes;
    for (RegId r = 0; r < copy->register_count; r++) {
        const Register *reg = &copy->registers[r];
        if (reg->lane_count == lane_count && reg->width == width &&
            memcmp(reg->lanes, lanes, size) == 0)
            return r;
    }
    if (copy->register_count - copy->listed_count == MAX_LANE_LISTS ||
        copy->register_count == NO_REG || lane_count > MAX_REGISTER_LANES)
        return NO_REG;
    Register reg = {.lanes = memcpy(arena_alloc(arena, size), lanes, size),
                    .lane_count = (uint8_t)lane_count,
                    .width = (uint8_t)width};
    if (register_finish(copy, &reg))
        return NO_REG;
    reg.name = lane_list_name(copy, &reg, arena);
    copy->registers[copy->register_count] = reg;
    return copy->register_count++;
}
