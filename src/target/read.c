/* Expands the rules of a target description. target_finish judges what they add up to. */
#include "target/description.h"
#include "target/index.h"
#include "target/load.h"
#include "target/name_pattern.h"
#include "target/register_list.h"

#include <stdlib.h>

enum {
    MAX_REGISTERS = 65000,
    MAX_CLASSES = 4096,
    MAX_CLOBBERS = 4096,
    MAX_LISTED = 2000000,
    MAX_CLASS_SUBREGISTERS = 1024,
    MAX_SUBREGISTERS = 500000,
    LARGEST_STEP = 65536,
    REQUIRED = INT32_MIN
};

typedef struct {
    Description json;
    Arena *arena;
    Target *target;
    NameTable register_names, class_names;
    /* Classes share the names of subregisters. Each is kept once, with the last class to use it. */
    NameTable part_numbers;
    VEC(Subregister) parts;
    json_t **rule_of;  /* by register */
    VEC(RegId) listed; /* the list that was read last */
    uint32_t listed_total, subregister_total;
} Reader;

#define refuse(reader, ...) description_refuse(&(reader)->json, __VA_ARGS__)

static json_t *read_array(Reader *reader, json_t *object, const char *key, uint32_t most)
{
    json_t *array = description_optional(&reader->json, object, key, JSON_ARRAY);
    if (json_array_size(array) > most)
        refuse(reader, array, "\"%s\" may have at most %u entries", key, most);
    return array;
}

/* Any text, for the names that a .ra file can quote. */
static const char *read_label(Reader *reader, json_t *object, const char *key)
{
    const json_t *label = description_required(&reader->json, object, key, JSON_STRING);
    if (!json_string_length(label) || json_string_length(label) > MAX_TARGET_NAME)
        refuse(reader, label, "\"%s\" must have 1 to %d bytes", key, MAX_TARGET_NAME);
    return arena_string(reader->arena, json_string_value(label), json_string_length(label));
}

/* What register rules and subregister rules have in common. */
typedef struct {
    const json_t *name;
    int32_t count, first_lane, step, name_step;
    uint32_t wrap;
} Family;

static Family read_family(Reader *reader, json_t *rule, int32_t most)
{
    Description *json = &reader->json;
    Family family = {.name = description_required(json, rule, "name", JSON_STRING)};
    family.count = description_integer(json, rule, "count", 1, most, 1);
    family.first_lane = description_integer(json, rule, "first_lane", 0, MAX_FILE_LANES - 1, 0);
    family.step = description_integer(json, rule, "step", -LARGEST_STEP, LARGEST_STEP, 1);
    family.name_step = description_integer(json, rule, "name_step", -LARGEST_STEP, LARGEST_STEP, 1);
    family.wrap = (uint32_t)description_integer(json, rule, "wrap", 0, MAX_FILE_LANES, 0);
    return family;
}

static size_t expand_name(Reader *reader, const Family *family, int64_t nth, NameBuffer *name)
{
    const char *pattern = json_string_value(family->name);
    size_t length = name_pattern_expand(pattern, nth * family->name_step, family->wrap, name);
    if (!length)
        refuse(reader, family->name,
               "'%.80s' gives no name: use up to %d letters, digits and _, with braces round "
               "numbers that advance and stay at 0 or more, as in v{0}",
               pattern, MAX_TARGET_NAME);
    return length;
}

static const char *member_name(Reader *reader, const Family *family, int64_t nth)
{
    NameBuffer name;
    size_t length = expand_name(reader, family, nth, &name);
    return arena_string(reader->arena, name.text, length);
}

static const char *read_name(Reader *reader, json_t *object)
{
    Family alone = {.name = description_required(&reader->json, object, "name", JSON_STRING)};
    return member_name(reader, &alone, 0);
}

static void read_file(Reader *reader, json_t *entry)
{
    Description *json = &reader->json;
    Target *target = reader->target;
    description_expect_keys(json, entry, "a file",
                            "name, lanes, order, lanes_per_native, move_scale, partial_move_scale, "
                            "spill_scale, reload_scale, spills_are_moves, sets_occupancy");
    RegisterFile *file = &target->files[target->file_count++];
    file->name = read_name(reader, entry);
    file->first_lane = target->lane_count;
    file->lane_count =
        (uint16_t)description_integer(json, entry, "lanes", 1, MAX_FILE_LANES, REQUIRED);
    file->lanes_per_native =
        (uint8_t)description_integer(json, entry, "lanes_per_native", 1, MAX_REGISTER_LANES, 1);
    file->move_scale = description_scale(json, entry, "move_scale");
    file->partial_move_scale = description_scale(json, entry, "partial_move_scale");
    file->spill_scale = description_scale(json, entry, "spill_scale");
    file->reload_scale = description_scale(json, entry, "reload_scale");
    file->spills_are_moves = description_flag(json, entry, "spills_are_moves");
    file->sets_occupancy = description_flag(json, entry, "sets_occupancy");
    target->lane_count += file->lane_count;
    if (target->lane_count > MAX_LANES)
        refuse(reader, entry, "the files may have at most %d lanes in all", MAX_LANES);
}

static const RegisterFile *read_file_reference(Reader *reader, json_t *rule)
{
    const json_t *name = description_required(&reader->json, rule, "file", JSON_STRING);
    FileId file =
        target_find_file(reader->target, json_string_value(name), json_string_length(name));
    if (file == NO_FILE)
        refuse(reader, name, "no file is named '%.80s'; add it to \"files\"",
               json_string_value(name));
    return &reader->target->files[file];
}

/* The lanes of the family's first member, within its file. Returns how many. */
static uint8_t read_first_lanes(Reader *reader, json_t *rule, const Family *family, int32_t *lanes)
{
    Description *json = &reader->json;
    const json_t *list = json_object_get(rule, "lanes");
    if (!json_is_array(list)) {
        int32_t count = description_integer(json, rule, "lanes", 1, MAX_REGISTER_LANES, 1);
        int32_t stride = description_integer(json, rule, "stride", -LARGEST_STEP, LARGEST_STEP, 1);
        for (int32_t i = 0; i < count; i++)
            lanes[i] = family->first_lane + i * stride;
        return (uint8_t)count;
    }
    if (json_object_get(rule, "first_lane") || json_object_get(rule, "stride"))
        refuse(reader, list, "with an array of lanes, leave out \"first_lane\" and \"stride\"");
    size_t count = json_array_size(read_array(reader, rule, "lanes", MAX_REGISTER_LANES));
    for (size_t i = 0; i < count; i++)
        lanes[i] = description_integer_value(json, json_array_get(list, i), "lanes", 0,
                                             MAX_FILE_LANES - 1);
    return (uint8_t)count;
}

static void add_register(Reader *reader, json_t *rule, Register reg)
{
    Target *target = reader->target;
    name_table_intern(&reader->register_names, reg.name, strlen(reg.name), target->register_count,
                      reader->arena);
    reader->rule_of[target->register_count] = rule;
    target->registers[target->register_count++] = reg;
}

static void read_register_rule(Reader *reader, json_t *rule)
{
    Family family = read_family(reader, rule, MAX_REGISTERS);
    const RegisterFile *file = read_file_reference(reader, rule);
    int32_t first[MAX_REGISTER_LANES];
    Register reg = {.lane_count = read_first_lanes(reader, rule, &family, first)};
    reg.width =
        (uint8_t)description_integer(&reader->json, rule, "width", 1, KEEPS_ALL - 1, REQUIRED);
    LaneId *lanes = arena_array(reader->arena, LaneId, family.count * reg.lane_count);
    for (int64_t nth = 0; nth < family.count; nth++) {
        reg.name = member_name(reader, &family, nth);
        reg.lanes = lanes;
        for (uint32_t i = 0; i < reg.lane_count; i++) {
            int64_t lane = wrap_number(first[i] + nth * family.step, family.wrap);
            if (lane < 0 || lane >= file->lane_count)
                refuse(reader, rule,
                       "'%.80s' needs lane %lld, but file '%s' has lanes 0 to %d; lower \"count\" "
                       "or set \"wrap\"",
                       reg.name, (long long)lane, file->name, file->lane_count - 1);
            *lanes++ = (LaneId)(file->first_lane + lane);
        }
        add_register(reader, rule, reg);
    }
}

static void read_registers(Reader *reader, json_t *rules)
{
    uint32_t count = 0;
    for (size_t r = 0; r < json_array_size(rules); r++) {
        json_t *rule = json_array_get(rules, r);
        description_expect_keys(
            &reader->json, rule, "a register rule",
            "name, file, width, count, first_lane, lanes, stride, step, name_step, wrap");
        count += (uint32_t)description_integer(&reader->json, rule, "count", 1, MAX_REGISTERS, 1);
        if (count > MAX_REGISTERS)
            refuse(reader, rule, "a target may have at most %d registers", MAX_REGISTERS);
    }
    reader->target->registers = arena_array(reader->arena, Register, count);
    reader->rule_of = arena_array(reader->arena, json_t *, count);
    name_table_reserve(&reader->register_names, count, reader->arena);
    for (size_t r = 0; r < json_array_size(rules); r++)
        read_register_rule(reader, json_array_get(rules, r));
}

static RegId take_register(Reader *reader, const json_t *item, const char **text)
{
    size_t length = strcspn(*text, "./");
    uint32_t reg = name_table_find(&reader->register_names, *text, length);
    if (reg == NONE)
        refuse(reader, item, "no rule in \"registers\" gives the name '%.*s'", (int)length, *text);
    *text += length;
    return (RegId)reg;
}

static RegisterRange read_range(Reader *reader, const json_t *list, const json_t *item)
{
    const char *text = json_string_value(item);
    if (!text)
        refuse(reader, list, "a register list holds strings such as \"x5\" and \"x8..x15\"");
    RegId first = take_register(reader, item, &text);
    RegId last = first;
    unsigned long distance = 1;
    if (strncmp(text, "..", 2) == 0) {
        text += 2;
        last = take_register(reader, item, &text);
        if (*text == '/')
            distance = strtoul(text + 1, (char **)&text, 10);
    }
    RegisterRange range;
    if (*text || distance > NO_REG ||
        !register_range_between(first, last, (uint32_t)distance, &range))
        refuse(reader, item,
               "write a range as FIRST..LAST, or FIRST..LAST/STEP with a step that "
               "lands on LAST");
    return range;
}

/* Fills `reader->listed`. */
static json_t *read_list(Reader *reader, json_t *object, const char *key)
{
    json_t *list = description_optional(&reader->json, object, key, JSON_ARRAY);
    reader->listed.count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        RegisterRange range = read_range(reader, list, json_array_get(list, i));
        reader->listed_total += range.count;
        if (reader->listed_total > MAX_LISTED || reader->listed.count + range.count > MAX_REGISTERS)
            refuse(reader, list, "a list may name at most %d registers, and all lists together %d",
                   MAX_REGISTERS, MAX_LISTED);
        for (uint32_t nth = 0; nth < range.count; nth++)
            vec_push(reader->arena, &reader->listed, register_range_at(range, nth));
    }
    return list;
}

static LaneSet read_lane_set(Reader *reader, json_t *object, const char *key)
{
    LaneSet set = {0};
    read_list(reader, object, key);
    for (uint32_t r = 0; r < reader->listed.count; r++) {
        const Register *reg = &reader->target->registers[reader->listed.items[r]];
        for (uint32_t i = 0; i < reg->lane_count; i++)
            lane_set_add(&set, reg->lanes[i]);
    }
    return set;
}

static void read_order(Reader *reader, json_t *entry, RegisterFile *file)
{
    const json_t *list = read_list(reader, entry, "order");
    if (!list)
        return;
    LaneId *order = arena_array(reader->arena, LaneId, file->lane_count);
    uint32_t count = 0;
    for (uint32_t r = 0; r < reader->listed.count; r++) {
        const Register *reg = &reader->target->registers[reader->listed.items[r]];
        if (count + reg->lane_count <= file->lane_count)
            memcpy(order + count, reg->lanes, reg->lane_count * sizeof *order);
        count += reg->lane_count;
    }
    if (count != file->lane_count)
        refuse(reader, list, "this order covers %u lanes; it must cover each of the file's %u once",
               count, file->lane_count);
    file->order = order;
}

static ClassId read_class_reference(Reader *reader, json_t *rule)
{
    const json_t *name = description_required(&reader->json, rule, "class", JSON_STRING);
    uint32_t cls =
        name_table_find(&reader->class_names, json_string_value(name), json_string_length(name));
    if (cls == NONE)
        refuse(reader, name, "no class is named '%.80s'; add it to \"classes\"",
               json_string_value(name));
    return (ClassId)cls;
}

static const char *subregister_name(Reader *reader, const Family *family, int32_t nth,
                                    ClassId owner)
{
    NameBuffer name;
    size_t length = expand_name(reader, family, nth, &name);
    uint32_t number = name_table_find(&reader->part_numbers, name.text, length);
    if (number == NONE) {
        const char *kept = arena_string(reader->arena, name.text, length);
        number = name_table_intern(&reader->part_numbers, kept, length, reader->parts.count,
                                   reader->arena);
        vec_push(reader->arena, &reader->parts, {.name = kept, .cls = NO_CLASS});
    }
    Subregister *part = &reader->parts.items[number];
    if (part->cls == owner)
        refuse(reader, family->name, "this class has two subregisters named '%.80s'", part->name);
    part->cls = owner;
    return part->name;
}

static void read_subregisters(Reader *reader, json_t *entry, ClassId owner)
{
    RegisterClass *cls = &reader->target->classes[owner];
    const json_t *rules = read_array(reader, entry, "subregisters", MAX_CLASS_SUBREGISTERS);
    Subregister found[MAX_CLASS_SUBREGISTERS];
    for (size_t r = 0; r < json_array_size(rules); r++) {
        json_t *rule = json_array_get(rules, r);
        description_expect_keys(&reader->json, rule, "a subregister rule",
                                "name, class, count, first_lane, step, name_step");
        Family family = read_family(reader, rule, MAX_REGISTER_LANES);
        ClassId part = read_class_reference(reader, rule);
        for (int32_t nth = 0; nth < family.count; nth++) {
            const char *name = subregister_name(reader, &family, nth, owner);
            int32_t lane = family.first_lane + nth * family.step;
            if (lane < 0 || lane >= MAX_REGISTER_LANES)
                refuse(reader, rule, "'%.80s' would start at lane %d of its register", name, lane);
            if (cls->subregister_count == MAX_CLASS_SUBREGISTERS ||
                ++reader->subregister_total > MAX_SUBREGISTERS)
                refuse(reader, rule, "a class may have at most %d subregisters, and a target %d",
                       MAX_CLASS_SUBREGISTERS, MAX_SUBREGISTERS);
            found[cls->subregister_count++] = (Subregister){name, (uint8_t)lane, part};
        }
    }
    size_t size = cls->subregister_count * sizeof *found;
    cls->subregisters = memcpy(arena_alloc(reader->arena, size), found, size);
}

static void read_classes(Reader *reader, json_t *entries)
{
    Target *target = reader->target;
    target->class_count = (uint16_t)json_array_size(entries);
    target->classes = arena_zeros(reader->arena, RegisterClass, target->class_count);
    for (uint32_t c = 0; c < target->class_count; c++) {
        json_t *entry = json_array_get(entries, c);
        RegisterClass *cls = &target->classes[c];
        description_expect_keys(&reader->json, entry, "a class", "name, members, subregisters");
        cls->name = read_name(reader, entry);
        name_table_intern(&reader->class_names, cls->name, strlen(cls->name), c, reader->arena);
        read_list(reader, entry, "members");
        RegId *members = arena_array(reader->arena, RegId, reader->listed.count);
        for (uint32_t m = 0; m < reader->listed.count; m++)
            members[m] = reader->listed.items[m];
        cls->members = members;
        cls->member_count = (uint16_t)reader->listed.count;
    }
    for (uint32_t c = 0; c < target->class_count; c++)
        read_subregisters(reader, json_array_get(entries, c), (ClassId)c);
}

static void read_kept(Reader *reader, json_t *object, const char *key, uint8_t width,
                      uint8_t *keeps)
{
    LaneSet set = read_lane_set(reader, object, key);
    for (uint32_t lane = 0; reader->listed.count && lane < reader->target->lane_count; lane++)
        if (lane_set_has(&set, lane) && keeps[lane] < width)
            keeps[lane] = width;
}

static Clobber read_clobber(Reader *reader, json_t *entry)
{
    description_expect_keys(&reader->json, entry, "a clobber", "name, keeps, keeps_bytes");
    uint8_t *keeps = arena_zeros(reader->arena, uint8_t, reader->target->lane_count);
    read_kept(reader, entry, "keeps", KEEPS_ALL, keeps);
    json_t *widths = description_optional(&reader->json, entry, "keeps_bytes", JSON_OBJECT);
    for (void *at = json_object_iter(widths); at; at = json_object_iter_next(widths, at)) {
        const char *key = json_object_iter_key(at);
        char *end = NULL;
        unsigned long width = strtoul(key, &end, 10);
        if (*end || !width || width >= KEEPS_ALL)
            refuse(reader, widths, "the keys of \"keeps_bytes\" are widths from \"1\" to \"%d\"",
                   KEEPS_ALL - 1);
        read_kept(reader, widths, key, (uint8_t)width, keeps);
    }
    return (Clobber){read_label(reader, entry, "name"), keeps};
}

static void read_clobbers(Reader *reader, json_t *entries)
{
    Clobber *clobbers = arena_array(reader->arena, Clobber, json_array_size(entries));
    NameTable names = {0};
    for (uint32_t c = 0; c < json_array_size(entries); c++) {
        clobbers[c] = read_clobber(reader, json_array_get(entries, c));
        const char *name = clobbers[c].name;
        if (name_table_intern(&names, name, strlen(name), c, reader->arena) != c)
            refuse(reader, json_array_get(entries, c), "two clobbers are named '%s'", name);
    }
    reader->target->clobbers = clobbers;
    reader->target->clobber_count = (uint16_t)json_array_size(entries);
}

static void read_version(Reader *reader, json_t *root)
{
    const json_t *version = json_object_get(root, "ralab_target");
    if (!version)
        refuse(reader, root, "this is no target description: it needs \"ralab_target\": %d",
               TARGET_FORMAT_VERSION);
    if (json_integer_value(version) != TARGET_FORMAT_VERSION)
        refuse(reader, version, "this ralab reads version %d of target descriptions, and no other",
               TARGET_FORMAT_VERSION);
}

static SourcePlace locate_part(const void *context, TargetPart part, uint32_t index)
{
    const Reader *reader = context;
    const json_t *root = reader->json.root;
    const json_t *value = root;
    if (part == PART_FILE)
        value = json_array_get(json_object_get(root, "files"), index);
    else if (part == PART_CLASS)
        value = json_array_get(json_object_get(root, "classes"), index);
    else if (part == PART_REGISTER)
        value = reader->rule_of[index];
    return description_place(&reader->json, value);
}

static const Target *read_target(Reader *reader, json_t *root)
{
    read_version(reader, root);
    description_expect_keys(&reader->json, root, "a target",
                            "ralab_target, name, processor, files, registers, classes, reserved, "
                            "callee_saved, clobbers");
    Target *target = reader->target = arena_zeros(reader->arena, Target, 1);
    target->name = read_label(reader, root, "name");
    if (json_object_get(root, "processor"))
        target->processor = read_label(reader, root, "processor");
    json_t *files = read_array(reader, root, "files", MAX_FILES);
    for (size_t f = 0; f < json_array_size(files); f++)
        read_file(reader, json_array_get(files, f));
    read_registers(reader, read_array(reader, root, "registers", MAX_REGISTERS));
    for (size_t f = 0; f < target->file_count; f++)
        read_order(reader, json_array_get(files, f), &target->files[f]);
    read_classes(reader, read_array(reader, root, "classes", MAX_CLASSES));
    target->reserved = read_lane_set(reader, root, "reserved");
    target->callee_saved = read_lane_set(reader, root, "callee_saved");
    read_clobbers(reader, read_array(reader, root, "clobbers", MAX_CLOBBERS));
    PartLocator locator = {locate_part, reader};
    return target_finish_located(target, reader->arena, locator, reader->json.diagnostic) ? target
                                                                                          : NULL;
}

static const Target *read_guarded(Reader *reader)
{
    jmp_buf exhausted;
    reader->arena->on_exhausted = &exhausted;
    if (setjmp(exhausted)) {
        diagnose(reader->json.diagnostic, reader->json.start, "out of memory for this target");
        return NULL;
    }
    if (setjmp(reader->json.refused))
        return NULL;
    return read_target(reader, reader->json.root);
}

static void diagnose_syntax(const Description *json, size_t length, const json_error_t *error)
{
    size_t offset = error->position > 0 ? (size_t)error->position - 1 : 0;
    if (length > MAX_TARGET_TEXT && offset + 1 >= MAX_TARGET_TEXT)
        diagnose(json->diagnostic, json->start, "a target description may have at most %d MiB",
                 MAX_TARGET_TEXT >> 20);
    else
        diagnose(json->diagnostic, place_in_text(json->start, json->text, offset),
                 "a target description must be JSON: %s", error->text);
}

const Target *target_read_at(const char *text, size_t length, SourcePlace place, size_t *used,
                             Arena *arena, Diagnostic *diagnostic)
{
    Reader reader = {.json = {.text = text, .start = place, .diagnostic = diagnostic},
                     .arena = arena};
    reader.json.length = length < MAX_TARGET_TEXT ? length : MAX_TARGET_TEXT;
    json_error_t error = {.position = MAX_TARGET_TEXT};
    if (used || length <= MAX_TARGET_TEXT)
        reader.json.root =
            json_loadb(text, reader.json.length,
                       JSON_REJECT_DUPLICATES | (used ? JSON_DISABLE_EOF_CHECK : 0), &error);
    if (!reader.json.root) {
        diagnose_syntax(&reader.json, length, &error);
        return NULL;
    }
    if (used)
        *used = (size_t)error.position;
    jmp_buf *on_exhausted = arena->on_exhausted;
    const Target *target = read_guarded(&reader);
    arena->on_exhausted = on_exhausted;
    json_decref(reader.json.root);
    return target;
}
