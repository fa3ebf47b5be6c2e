/* Checks a target and derives its tables, in time linear in its registers and class members. */
#include "target/index.h"

#include <math.h>

typedef struct {
    Target *target;
    TargetIndex *index;
    Arena *arena;
    PartLocator locator;
    TargetPart part; /* what is being checked */
    uint32_t part_index;
    Diagnostic *diagnostic;
    /* A pattern is a list of distances from a first lane, shared by the shapes of all classes. */
    HashTable pattern_numbers;
    VEC(Shape) patterns;
    uint32_t *pattern_of; /* by register */
    uint32_t shape_count;
} Finisher;

static void visit(Finisher *finisher, TargetPart part, uint32_t index)
{
    finisher->part = part;
    finisher->part_index = index;
}

static SourcePlace visited_place(const Finisher *finisher)
{
    const PartLocator *locator = &finisher->locator;
    return locator->locate(locator->context, finisher->part, finisher->part_index);
}

#define refuse(finisher, ...) diagnose((finisher)->diagnostic, visited_place(finisher), __VA_ARGS__)

static bool is_scale(double scale)
{
    return isfinite(scale) && scale >= 0;
}

static bool finish_order(Finisher *finisher, RegisterFile *file)
{
    if (!file->order) {
        LaneId *order = arena_array(finisher->arena, LaneId, file->lane_count);
        for (uint32_t i = 0; i < file->lane_count; i++)
            order[i] = (LaneId)(file->first_lane + i);
        file->order = order;
    }
    LaneSet seen = {0};
    for (uint32_t i = 0; i < file->lane_count; i++) {
        uint32_t lane = (uint32_t)file->order[i] - file->first_lane;
        if (lane >= file->lane_count || lane_set_has(&seen, lane))
            return refuse(finisher, "the order of file '%s' must list each of its lanes once",
                          file->name);
        lane_set_add(&seen, lane);
    }
    return true;
}

static bool check_file(Finisher *finisher, const RegisterFile *file, uint32_t first_lane)
{
    if (file->first_lane != first_lane)
        return refuse(finisher, "file '%s' must start at lane %u, where the one before it ends",
                      file->name, first_lane);
    if (!file->lane_count || file->lane_count > MAX_FILE_LANES)
        return refuse(finisher, "file '%s' has %u lanes; a file has 1 to %d", file->name,
                      file->lane_count, MAX_FILE_LANES);
    if (first_lane + file->lane_count > MAX_LANES)
        return refuse(finisher, "the files have more than %d lanes in all", MAX_LANES);
    if (!file->lanes_per_native)
        return refuse(finisher, "lanes_per_native of file '%s' must be at least 1", file->name);
    if (!is_scale(file->move_scale) || !is_scale(file->partial_move_scale) ||
        !is_scale(file->spill_scale) || !is_scale(file->reload_scale))
        return refuse(finisher, "the cost scales of file '%s' must be 0 or more", file->name);
    for (const RegisterFile *other = finisher->target->files; other < file; other++)
        if (strcmp(other->name, file->name) == 0)
            return refuse(finisher, "two files are named '%s'", file->name);
    return true;
}

static bool finish_files(Finisher *finisher)
{
    Target *target = finisher->target;
    if (!target->file_count || target->file_count > MAX_FILES)
        return refuse(finisher, "a target has 1 to %d register files", MAX_FILES);
    FileId *lane_file = arena_array(finisher->arena, FileId, MAX_LANES);
    uint32_t lane_count = 0;
    for (FileId f = 0; f < target->file_count; f++) {
        RegisterFile *file = &target->files[f];
        visit(finisher, PART_FILE, f);
        if (!check_file(finisher, file, lane_count) || !finish_order(finisher, file))
            return false;
        memset(lane_file + lane_count, f, file->lane_count);
        lane_count += file->lane_count;
    }
    if (lane_count != target->lane_count)
        return refuse(finisher, "the files have %u lanes, but the target says %u", lane_count,
                      target->lane_count);
    target->lane_file = lane_file;
    return true;
}

const char *register_finish(const Target *target, Register *reg)
{
    if (!reg->lane_count || reg->lane_count > MAX_REGISTER_LANES)
        return "must have 1 to 64 lanes";
    if (!reg->width || reg->width == KEEPS_ALL)
        return "must have a width from 1 to 254";
    reg->file = reg->lanes[0] < target->lane_count ? target->lane_file[reg->lanes[0]] : 0;
    reg->natives = 0;
    reg->widest_class = NO_CLASS;
    const RegisterFile *file = &target->files[reg->file];
    LaneSet lanes = {0};
    LaneSet natives = {0};
    for (uint32_t i = 0; i < reg->lane_count; i++) {
        uint32_t lane = (uint32_t)reg->lanes[i] - file->first_lane;
        if (lane >= file->lane_count)
            return "must have all its lanes in one file";
        if (lane_set_has(&lanes, lane))
            return "has a lane twice";
        lane_set_add(&lanes, lane);
        uint32_t native = lane / file->lanes_per_native;
        reg->natives += !lane_set_has(&natives, native);
        lane_set_add(&natives, native);
    }
    return NULL;
}

static uint32_t find_pattern(Finisher *finisher, const Register *reg)
{
    int16_t offsets[MAX_REGISTER_LANES];
    bool consecutive = true;
    for (int i = 0; i < reg->lane_count; i++) {
        offsets[i] = (int16_t)(reg->lanes[i] - reg->lanes[0]);
        consecutive &= offsets[i] == i;
    }
    size_t size = reg->lane_count * sizeof *offsets;
    uint32_t pattern = hash_table_find(&finisher->pattern_numbers, (const char *)offsets, size);
    if (pattern != NONE)
        return pattern;
    const int16_t *kept = memcpy(arena_alloc(finisher->arena, size), offsets, size);
    vec_push(finisher->arena, &finisher->patterns, {.offsets = kept, .consecutive = consecutive});
    return hash_table_intern(&finisher->pattern_numbers, (const char *)kept, size,
                             finisher->patterns.count - 1, finisher->arena);
}

static bool finish_registers(Finisher *finisher)
{
    Target *target = finisher->target;
    HashTable *names = &finisher->index->register_names;
    hash_table_reserve(names, target->register_count, finisher->arena);
    finisher->pattern_of = arena_array(finisher->arena, uint32_t, target->register_count);
    for (uint32_t r = 0; r < target->register_count; r++) {
        Register *reg = &target->registers[r];
        visit(finisher, PART_REGISTER, r);
        const char *fault = register_finish(target, reg);
        if (fault)
            return refuse(finisher, "register '%s' %s", reg->name, fault);
        if (hash_table_intern(names, reg->name, strlen(reg->name), r, finisher->arena) != r)
            return refuse(finisher, "two registers are named '%s'", reg->name);
        finisher->pattern_of[r] = find_pattern(finisher, reg);
    }
    return true;
}

static void chain_consecutive_registers(Finisher *finisher)
{
    const Target *target = finisher->target;
    TargetIndex *index = finisher->index;
    index->size_count = 1;
    for (uint32_t r = 0; r < target->register_count; r++)
        if (!index->size_rank[target->registers[r].lane_count])
            index->size_rank[target->registers[r].lane_count] = (uint8_t)index->size_count++;
    index->narrowest = arena_nones(finisher->arena, RegId, target->lane_count * index->size_count);
    index->wider = arena_nones(finisher->arena, RegId, target->register_count);
    for (RegId r = 0; r < target->register_count; r++) {
        const Register *reg = &target->registers[r];
        if (!finisher->patterns.items[finisher->pattern_of[r]].consecutive)
            continue;
        RegId *link =
            &index
                 ->narrowest[reg->lanes[0] * index->size_count + index->size_rank[reg->lane_count]];
        while (*link != NO_REG && target->registers[*link].width < reg->width)
            link = &index->wider[*link];
        if (*link == NO_REG || target->registers[*link].width > reg->width) {
            index->wider[r] = *link;
            *link = r;
        }
    }
}

static bool offer_same_widths(const Target *target, RegId a, RegId b)
{
    while (a != NO_REG && b != NO_REG && target->registers[a].width == target->registers[b].width) {
        a = target->index->wider[a];
        b = target->index->wider[b];
    }
    return a == NO_REG && b == NO_REG;
}

static bool check_lanes(Finisher *finisher)
{
    const Target *target = finisher->target;
    for (LaneId lane = 0; lane < target->lane_count; lane++) {
        const RegisterFile *file = &target->files[target->lane_file[lane]];
        visit(finisher, PART_FILE, target->lane_file[lane]);
        RegId reg = target_register_at(target, lane, 1, 0);
        if (reg == NO_REG)
            return refuse(finisher, "lane %u of file '%s' needs a register of that lane alone",
                          lane - file->first_lane, file->name);
        if (!offer_same_widths(target, reg, target_register_at(target, file->first_lane, 1, 0)))
            return refuse(finisher,
                          "the lanes of '%s' and '%s' are in one file, so they need one-lane "
                          "registers of the same widths",
                          target_lane_name(target, file->first_lane),
                          target_lane_name(target, lane));
    }
    return true;
}

static bool check_members(Finisher *finisher, RegisterClass *cls)
{
    const Target *target = finisher->target;
    if (!cls->member_count)
        return refuse(finisher, "class '%s' has no members", cls->name);
    for (uint32_t m = 0; m < cls->member_count; m++) {
        if (cls->members[m] >= target->register_count)
            return refuse(finisher, "class '%s' has a member that is no register", cls->name);
        const Register *first = &target->registers[cls->members[0]];
        const Register *reg = &target->registers[cls->members[m]];
        if (reg->file != first->file || reg->lane_count != first->lane_count ||
            reg->width != first->width)
            return refuse(finisher,
                          "'%s' and '%s' cannot both be in class '%s': its members need one file, "
                          "lane count and width",
                          first->name, reg->name, cls->name);
    }
    const Register *first = &target->registers[cls->members[0]];
    cls->file = first->file;
    cls->lane_count = first->lane_count;
    cls->width = first->width;
    return true;
}

static bool index_members(Finisher *finisher, ClassId id, MemberSet *set)
{
    Target *target = finisher->target;
    const RegisterClass *cls = &target->classes[id];
    uint32_t first = NO_REG;
    uint32_t last = 0;
    for (uint32_t m = 0; m < cls->member_count; m++) {
        first = cls->members[m] < first ? cls->members[m] : first;
        last = cls->members[m] > last ? cls->members[m] : last;
    }
    uint64_t *bits = arena_zeros(finisher->arena, uint64_t, bits_words(last - first + 1));
    *set = (MemberSet){bits, first, last - first + 1};
    for (uint32_t m = 0; m < cls->member_count; m++) {
        Register *reg = &target->registers[cls->members[m]];
        if (bits_has(bits, cls->members[m] - first))
            return refuse(finisher, "class '%s' lists '%s' twice", cls->name, reg->name);
        bits_add(bits, cls->members[m] - first);
        if (reg->widest_class == NO_CLASS ||
            target->classes[reg->widest_class].member_count < cls->member_count)
            reg->widest_class = id;
    }
    return true;
}

/* The class's members of one pattern. Of two members on the same lanes, the first one counts. */
static Shape build_shape(Finisher *finisher, const RegisterClass *cls, uint32_t pattern)
{
    const RegisterFile *file = &finisher->target->files[cls->file];
    RegId *at_base = arena_nones(finisher->arena, RegId, file->lane_count);
    Shape shape = finisher->patterns.items[pattern];
    shape.at_base = at_base;
    for (uint32_t m = 0; m < cls->member_count; m++) {
        LaneId base = finisher->target->registers[cls->members[m]].lanes[0];
        if (finisher->pattern_of[cls->members[m]] != pattern || lane_set_has(&shape.bases, base))
            continue;
        lane_set_add(&shape.bases, base);
        at_base[base - file->first_lane] = cls->members[m];
        shape.member_count++;
    }
    return shape;
}

static bool derive_shapes(Finisher *finisher, RegisterClass *cls)
{
    uint32_t patterns[MAX_CLASS_SHAPES];
    uint32_t count = 0;
    for (uint32_t m = 0; m < cls->member_count; m++) {
        uint32_t s = 0;
        while (s < count && patterns[s] != finisher->pattern_of[cls->members[m]])
            s++;
        if (s == MAX_CLASS_SHAPES)
            return refuse(finisher, "the members of class '%s' space their lanes in over %d ways",
                          cls->name, MAX_CLASS_SHAPES);
        if (s == count)
            patterns[count++] = finisher->pattern_of[cls->members[m]];
    }
    finisher->shape_count += count;
    if (finisher->shape_count > MAX_TARGET_SHAPES)
        return refuse(finisher, "the classes have more than %d shapes in all", MAX_TARGET_SHAPES);
    Shape *shapes = arena_array(finisher->arena, Shape, count);
    for (uint32_t s = 0; s < count; s++) {
        Shape shape = build_shape(finisher, cls, patterns[s]);
        uint32_t at = s;
        for (; at && shapes[at - 1].member_count < shape.member_count; at--)
            shapes[at] = shapes[at - 1];
        shapes[at] = shape;
    }
    cls->shapes = shapes;
    cls->shape_count = (uint16_t)count;
    return true;
}

static bool check_subregisters(Finisher *finisher, const RegisterClass *cls)
{
    const Target *target = finisher->target;
    for (uint32_t s = 0; s < cls->subregister_count; s++) {
        const Subregister *sub = &cls->subregisters[s];
        if (sub->cls >= target->class_count || target->classes[sub->cls].file != cls->file)
            return refuse(finisher, "subregister '%s' of class '%s' needs a class of the same file",
                          sub->name, cls->name);
        if (sub->first_lane + target->classes[sub->cls].lane_count > cls->lane_count)
            return refuse(finisher, "subregister '%s' ends past the %u lanes of class '%s'",
                          sub->name, cls->lane_count, cls->name);
    }
    return true;
}

static bool finish_classes(Finisher *finisher)
{
    Target *target = finisher->target;
    HashTable *names = &finisher->index->class_names;
    MemberSet *members = arena_array(finisher->arena, MemberSet, target->class_count);
    finisher->index->members = members;
    hash_table_reserve(names, target->class_count, finisher->arena);
    for (ClassId c = 0; c < target->class_count; c++) {
        RegisterClass *cls = &target->classes[c];
        visit(finisher, PART_CLASS, c);
        if (hash_table_intern(names, cls->name, strlen(cls->name), c, finisher->arena) != c)
            return refuse(finisher, "two classes are named '%s'", cls->name);
        if (!check_members(finisher, cls) || !index_members(finisher, c, &members[c]) ||
            !derive_shapes(finisher, cls))
            return false;
    }
    for (ClassId c = 0; c < target->class_count; c++) {
        visit(finisher, PART_CLASS, c);
        if (!check_subregisters(finisher, &target->classes[c]))
            return false;
    }
    return true;
}

bool target_finish_located(Target *target, Arena *arena, PartLocator locator,
                           Diagnostic *diagnostic)
{
    Finisher finisher = {.target = target,
                         .index = arena_zeros(arena, TargetIndex, 1),
                         .arena = arena,
                         .locator = locator,
                         .diagnostic = diagnostic};
    target->index = finisher.index;
    target->builtin = NULL;
    target->listed_count = target->register_count;
    if (!target->processor)
        target->processor = target->name;
    if (!finish_files(&finisher) || !finish_registers(&finisher))
        return false;
    chain_consecutive_registers(&finisher);
    return check_lanes(&finisher) && finish_classes(&finisher);
}

static SourcePlace locate_at_one_place(const void *place, TargetPart part, uint32_t index)
{
    (void)part;
    (void)index;
    return *(const SourcePlace *)place;
}

bool target_finish(Target *target, Arena *arena, SourcePlace place, Diagnostic *diagnostic)
{
    return target_finish_located(target, arena, (PartLocator){locate_at_one_place, &place},
                                 diagnostic);
}
