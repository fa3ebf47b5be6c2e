#include "target/index.h"

FileId target_find_file(const Target *target, const char *name, size_t length)
{
    for (FileId f = 0; f < target->file_count; f++)
        if (name_is(target->files[f].name, name, length))
            return f;
    return NO_FILE;
}

RegId target_find_register(const Target *target, const char *name, size_t length)
{
    return (RegId)hash_table_find(&target->index->register_names, name, length);
}

ClassId target_find_class(const Target *target, const char *name, size_t length)
{
    return (ClassId)hash_table_find(&target->index->class_names, name, length);
}

RegId target_register_at(const Target *target, LaneId base, uint32_t lane_count, uint32_t width)
{
    const TargetIndex *index = target->index;
    if (base >= target->lane_count || lane_count > MAX_REGISTER_LANES)
        return NO_REG;
    RegId reg = index->narrowest[base * index->size_count + index->size_rank[lane_count]];
    while (reg != NO_REG && target->registers[reg].width < width)
        reg = index->wider[reg];
    return reg;
}

RegId target_widest_register_at(const Target *target, LaneId base, uint32_t lane_count)
{
    RegId reg = target_register_at(target, base, lane_count, 0);
    while (reg != NO_REG && target->index->wider[reg] != NO_REG)
        reg = target->index->wider[reg];
    return reg;
}

const char *target_lane_name(const Target *target, LaneId lane)
{
    return target->registers[target_widest_register_at(target, lane, 1)].name;
}

bool class_has_register(const Target *target, ClassId cls, RegId reg)
{
    const MemberSet *members = &target->index->members[cls];
    uint32_t bit = reg - members->first;
    return bit < members->span && bits_has(members->bits, bit);
}

RegId class_register_on(const Target *target, ClassId cls, const LaneId *lanes)
{
    const RegisterClass *class = &target->classes[cls];
    const RegisterFile *file = &target->files[class->file];
    uint32_t base = (uint32_t)lanes[0] - file->first_lane;
    if (base >= file->lane_count)
        return NO_REG;
    for (uint32_t s = 0; s < class->shape_count; s++) {
        RegId reg = class->shapes[s].at_base[base];
        if (reg != NO_REG &&
            memcmp(target->registers[reg].lanes, lanes, class->lane_count * sizeof *lanes) == 0)
            return reg;
    }
    return NO_REG;
}
