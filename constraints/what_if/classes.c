/* Classes with more members.
 *
 * A widened class takes every register of its file, lane count and width. An unaligned one keeps
 * its lanes, but its tuples may start at any native register; those that do not exist are made up.
 */
#include "constraints/what_if/steps.h"
#include "support/hash_table.h"

typedef struct {
    const Target *target;
    Arena *arena;
    VEC(Register) registers;
    HashTable made_up; /* by name */
} Grower;

typedef VEC(RegId) Members;

static bool has_lanes(const Grower *grower, const Members *members, const LaneId *lanes)
{
    for (uint32_t m = 0; m < members->count; m++) {
        const Register *reg = &grower->registers.items[members->items[m]];
        if (reg->lanes[0] == lanes[0] &&
            memcmp(reg->lanes, lanes, reg->lane_count * sizeof *lanes) == 0)
            return true;
    }
    return false;
}

static void widen(const Grower *grower, const RegisterClass *cls, Members *members)
{
    for (RegId r = 0; r < grower->target->register_count; r++) {
        const Register *reg = &grower->target->registers[r];
        if (reg->file == cls->file && reg->lane_count == cls->lane_count &&
            reg->width == cls->width && !has_lanes(grower, members, reg->lanes))
            vec_push(grower->arena, members, r);
    }
}

static RegId find_or_make_up(Grower *grower, const RegisterClass *cls, const Shape *shape,
                             const LaneId *lanes)
{
    const Target *target = grower->target;
    RegId real = target_register_at(target, lanes[0], cls->lane_count, cls->width);
    if (shape->consecutive && real != NO_REG && target->registers[real].width == cls->width)
        return real;
    const char *name = arena_printf(
        grower->arena, "%s_to_%s_%ux%u", target_lane_name(target, lanes[0]),
        target_lane_name(target, lanes[cls->lane_count - 1]), cls->lane_count, cls->width);
    uint32_t reg = hash_table_intern(&grower->made_up, name, strlen(name), grower->registers.count,
                                     grower->arena);
    if (reg == grower->registers.count) {
        size_t size = cls->lane_count * sizeof *lanes;
        vec_push(grower->arena, &grower->registers,
                 {.name = name,
                  .lanes = memcpy(arena_alloc(grower->arena, size), lanes, size),
                  .lane_count = cls->lane_count,
                  .width = cls->width});
    }
    return (RegId)reg;
}

static bool lay_out_shape(const Shape *shape, uint32_t lane_count, uint32_t base,
                          const LaneSet *within, LaneId *lanes)
{
    for (uint32_t i = 0; i < lane_count; i++) {
        lanes[i] = (LaneId)((int32_t)base + shape->offsets[i]);
        if (lanes[i] >= MAX_LANES || !lane_set_has(within, lanes[i]))
            return false;
    }
    return true;
}

static void unalign(Grower *grower, const RegisterClass *cls, Members *members)
{
    const RegisterFile *file = &grower->target->files[cls->file];
    LaneSet covered = {0};
    for (uint32_t m = 0; m < members->count; m++)
        for (uint32_t i = 0; i < cls->lane_count; i++)
            lane_set_add(&covered, grower->registers.items[members->items[m]].lanes[i]);
    for (const Shape *shape = cls->shapes; shape < cls->shapes + cls->shape_count; shape++)
        for (uint32_t at = 0; at < file->lane_count; at += file->lanes_per_native) {
            LaneId lanes[MAX_REGISTER_LANES] = {0};
            uint32_t base = file->first_lane + at;
            if (!lane_set_has(&shape->bases, base) &&
                lay_out_shape(shape, cls->lane_count, base, &covered, lanes) &&
                !has_lanes(grower, members, lanes))
                vec_push(grower->arena, members, find_or_make_up(grower, cls, shape, lanes));
        }
}

static bool is_widened(const WhatIf *what_if, const RegisterClass *cls)
{
    for (uint32_t w = 0; w < what_if->widened_classes.count; w++)
        if (strcmp(what_if->widened_classes.items[w], cls->name) == 0)
            return true;
    return false;
}

static RegisterClass grow_class(Grower *grower, const WhatIf *what_if, const RegisterClass *cls)
{
    Members members = {0};
    for (uint32_t m = 0; m < cls->member_count; m++)
        vec_push(grower->arena, &members, cls->members[m]);
    if (is_widened(what_if, cls))
        widen(grower, cls, &members);
    if (what_if->no_alignment &&
        cls->lane_count > grower->target->files[cls->file].lanes_per_native)
        unalign(grower, cls, &members);
    RegisterClass grown = *cls;
    grown.members = members.items;
    grown.member_count = (uint16_t)members.count;
    return grown;
}

const Target *what_if_grow_classes(const WhatIf *what_if, const Target *target, Arena *arena,
                                   Diagnostic *diagnostic)
{
    const SourcePlace nowhere = {0};
    for (uint32_t w = 0; w < what_if->widened_classes.count; w++) {
        const char *name = what_if->widened_classes.items[w];
        if (target_find_class(target, name, strlen(name)) == NO_CLASS) {
            diagnose(diagnostic, nowhere, "target %s has no class '%s' to widen", target->name,
                     name);
            return NULL;
        }
    }
    Grower grower = {.target = target, .arena = arena};
    for (uint32_t r = 0; r < target->register_count; r++)
        vec_push(arena, &grower.registers, target->registers[r]);
    Target *grown = memcpy(arena_array(arena, Target, 1), target, sizeof *target);
    grown->classes = arena_array(arena, RegisterClass, target->class_count);
    for (uint32_t c = 0; c < target->class_count; c++)
        grown->classes[c] = grow_class(&grower, what_if, &target->classes[c]);
    if (grower.registers.count >= NO_REG) {
        diagnose(diagnostic, nowhere, "without alignment, target %s has more than %d registers",
                 target->name, NO_REG - 1);
        return NULL;
    }
    grown->registers = grower.registers.items;
    grown->register_count = (uint16_t)grower.registers.count;
    return target_finish(grown, arena, nowhere, diagnostic) ? grown : NULL;
}
