#include "gen/generate.h"
#include "support/random.h"

#include <assert.h>
#include <stdio.h>

enum {
    LONGEST_TUPLE = 4
};

typedef VEC(RegId) Members;

typedef struct {
    Random random;
    Arena *arena;
    Target *target;
    VEC(Register) registers;
    VEC(RegisterClass) classes;
    /* Of the file being made */
    RegisterFile *file;
    uint32_t first_register;
    uint8_t *keeps;
} Maker;

/* The lanes base, base + stride... modulo the size of the file. */
typedef struct {
    uint32_t lane_count, stride, alignment;
    bool wraps;
    uint8_t width;
} Family;

static RegId register_of(Maker *maker, Family family, uint32_t base)
{
    LaneId lanes[LONGEST_TUPLE];
    for (uint32_t k = 0; k < family.lane_count; k++)
        lanes[k] = maker->file->first_lane + (base + k * family.stride) % maker->file->lane_count;
    size_t size = family.lane_count * sizeof *lanes;
    for (uint32_t r = maker->first_register; r < maker->registers.count; r++) {
        const Register *known = &maker->registers.items[r];
        if (known->lane_count == family.lane_count && known->width == family.width &&
            memcmp(known->lanes, lanes, size) == 0)
            return (RegId)r;
    }
    /* "b1_2w8": lanes 1 and 2 of file b, at 8 bytes. */
    char name[32] = {maker->file->name[0]};
    char *end = name + 1;
    for (uint32_t k = 0; k < family.lane_count; k++)
        end += sprintf(end, k ? "_%u" : "%u", (unsigned)(lanes[k] - maker->file->first_lane));
    vec_push(maker->arena, &maker->registers,
             (Register){.name = arena_printf(maker->arena, "%sw%u", name, family.width),
                        .lanes = memcpy(arena_alloc(maker->arena, size), lanes, size),
                        .lane_count = (uint8_t)family.lane_count,
                        .width = family.width});
    return (RegId)(maker->registers.count - 1);
}

static void add_members(Maker *maker, Members *members, Family family, uint32_t percent)
{
    uint32_t span = (family.lane_count - 1) * family.stride + 1;
    uint32_t size = maker->file->lane_count;
    for (uint32_t base = 0; span <= size && base + (family.wraps ? 1 : span) <= size;
         base += family.alignment)
        if (random_chance(&maker->random, percent))
            vec_push(maker->arena, members, register_of(maker, family, base));
}

/* NO_CLASS if it would be empty. */
static ClassId add_class(Maker *maker, const char *kind, Members members)
{
    if (members.count == 0)
        return NO_CLASS;
    vec_push(maker->arena, &maker->classes,
             (RegisterClass){.name = arena_printf(maker->arena, "%s_%s%u", kind, maker->file->name,
                                                  maker->classes.count),
                             .members = members.items,
                             .member_count = (uint16_t)members.count});
    return (ClassId)(maker->classes.count - 1);
}

static ClassId add_family(Maker *maker, const char *kind, Family family, uint32_t percent)
{
    Members members = {0};
    add_members(maker, &members, family, percent);
    return add_class(maker, kind, members);
}

/* `pairs` is a class of all consecutive pairs, or NO_CLASS. */
static void add_subregisters(Maker *maker, ClassId cls, uint32_t lane_count, ClassId singles,
                             ClassId pairs)
{
    if (cls == NO_CLASS)
        return;
    VEC(Subregister) parts = {0};
    for (uint32_t k = 0; k < lane_count; k++)
        vec_push(maker->arena, &parts,
                 (Subregister){arena_printf(maker->arena, "sub%u", k), (uint8_t)k, singles});
    for (uint32_t k = 0; pairs != NO_CLASS && lane_count > 2 && k + 2 <= lane_count; k += 2)
        vec_push(maker->arena, &parts,
                 (Subregister){arena_printf(maker->arena, "pair%u", k / 2), (uint8_t)k, pairs});
    maker->classes.items[cls].subregisters = parts.items;
    maker->classes.items[cls].subregister_count = (uint16_t)parts.count;
}

static void add_tuple_class(Maker *maker, Family single, ClassId singles, ClassId pairs)
{
    Random *random = &maker->random;
    Family family = single;
    family.lane_count = random_between(random, 2, maker->file->lane_count < 6 ? 3 : LONGEST_TUPLE);
    Members members = {0};
    const char *kind = "tuple";
    switch (random_below(random, 7)) {
    case 0:
        kind = "acc";
        family.alignment = family.lane_count = family.lane_count == 3 ? 2 : family.lane_count;
        break;
    case 1:
    case 2:
        kind = "aligned";
        family.alignment = family.lane_count == 4 && random_chance(random, 50) ? 4 : 2;
        break;
    case 3:
        kind = "wrapping";
        family.wraps = true;
        break;
    case 4:
        kind = "strided";
        if (random_chance(random, 50))
            add_members(maker, &members, family, 70);
        family.stride = random_between(random, 2, 3);
        break;
    default:
        break;
    }
    add_members(maker, &members, family, random_chance(random, 75) ? 100 : 60);
    add_subregisters(maker, add_class(maker, kind, members), family.lane_count, singles,
                     family.wraps || family.stride > 1 ? NO_CLASS : pairs);
}

static void add_classes(Maker *maker, const uint8_t *widths, uint32_t width_count)
{
    Random *random = &maker->random;
    Family single = {1, 1, 1, false, 0};
    ClassId singles = NO_CLASS;
    for (uint32_t w = 0; w < width_count; w++) {
        ClassId narrower = singles;
        single.width = widths[w];
        singles = add_family(maker, "all", single, 100);
        if (narrower != NO_CLASS)
            add_subregisters(maker, singles, 1, narrower, NO_CLASS);
        for (uint32_t n = random_below(random, 3); n > 0; n--)
            add_family(maker, "some", single, 45);
    }
    ClassId pairs = NO_CLASS;
    if (random_chance(random, 50))
        pairs = add_family(maker, "pair", (Family){2, 1, 1, false, single.width}, 100);
    add_subregisters(maker, pairs, 2, singles, NO_CLASS);
    for (uint32_t n = random_below(random, 5); n > 0; n--)
        add_tuple_class(maker, single, singles, pairs);
}

static const LaneId *make_order(Maker *maker)
{
    LaneId *order = arena_array(maker->arena, LaneId, maker->file->lane_count);
    bool shuffled = random_chance(&maker->random, 40);
    for (uint32_t k = 0; k < maker->file->lane_count; k++) {
        order[k] = 0;
        uint32_t at = shuffled ? random_below(&maker->random, k + 1) : k;
        order[k] = order[at];
        order[at] = (LaneId)(maker->file->first_lane + k);
    }
    return order;
}

static void choose_convention(Maker *maker, const uint8_t *widths, uint32_t width_count)
{
    Random *random = &maker->random;
    const RegisterFile *file = maker->file;
    uint32_t saved = random_below(random, file->lane_count / 2U + 1);
    for (uint32_t k = file->lane_count - saved; k < file->lane_count; k++) {
        uint32_t w = random_below(random, width_count + 1);
        maker->keeps[file->first_lane + k] = w + 1 < width_count ? widths[w] : KEEPS_ALL;
        lane_set_add(&maker->target->callee_saved, file->first_lane + k);
    }
    if (file->lane_count > 4 && random_chance(random, 40))
        lane_set_add(&maker->target->reserved,
                     file->first_lane + random_below(random, file->lane_count));
}

static double random_scale(Random *random)
{
    return random_chance(random, 80) ? 1 : 0.5 * random_between(random, 1, 4);
}

static void add_file(Maker *maker, uint32_t lane_count)
{
    static const char *const names[] = {"a", "b", "c"};
    static const uint8_t widths[] = {4, 8, 16};
    Random *random = &maker->random;
    Target *target = maker->target;
    RegisterFile *file = maker->file = &target->files[target->file_count];
    *file = (RegisterFile){.name = names[target->file_count++],
                           .first_lane = target->lane_count,
                           .lane_count = (uint16_t)lane_count};
    target->lane_count += lane_count;
    file->lanes_per_native = lane_count % 2 == 0 && random_chance(random, 20) ? 2 : 1;
    file->spills_are_moves = random_chance(random, 10);
    file->sets_occupancy = random_chance(random, 15);
    file->move_scale = random_scale(random);
    file->partial_move_scale = random_scale(random);
    file->spill_scale = random_scale(random);
    file->reload_scale = random_scale(random);
    file->order = make_order(maker);
    maker->first_register = maker->registers.count;
    uint32_t width_count = random_between(random, 1, 3);
    add_classes(maker, widths, width_count);
    choose_convention(maker, widths, width_count);
}

const Target *generate_target(uint64_t seed, bool tiny, Arena *arena)
{
    enum {
        MOST_FILES = 3,
        MOST_LANES = 16
    };
    Target *target = arena_zeros(arena, Target, 1);
    Maker maker = {.random = random_stream(seed, 1),
                   .arena = arena,
                   .target = target,
                   .keeps = arena_zeros(arena, uint8_t, MOST_FILES *MOST_LANES)};
    target->name =
        arena_printf(arena, "%s-%llu", tiny ? "tiny" : "random", (unsigned long long)seed);
    target->processor = "random";
    for (uint32_t n = tiny ? 1 : random_between(&maker.random, 1, MOST_FILES); n > 0; n--)
        add_file(&maker, tiny ? random_between(&maker.random, 2, 4)
                              : random_between(&maker.random, 3, MOST_LANES));
    target->registers = maker.registers.items;
    target->register_count = (uint16_t)maker.registers.count;
    target->classes = maker.classes.items;
    target->class_count = (uint16_t)maker.classes.count;
    Clobber *call = arena_array(arena, Clobber, 1);
    *call = (Clobber){"call", maker.keeps};
    target->clobbers = call;
    target->clobber_count = 1;
    Diagnostic diagnostic;
    bool valid = target_finish(target, arena, (SourcePlace){0}, &diagnostic);
    assert(valid);
    (void)valid;
    return target;
}
