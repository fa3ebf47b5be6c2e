/* Expands the rules of a target description. target_finish judges what they add up to. */
#include "target/index.h"
#include "target/load.h"
#include "target/reader.h"

#include <stdlib.h>

json_t *target_read_entries(TargetReader *reader, json_t *object, const char *key, uint32_t most)
{
    json_t *array = description_optional(&reader->json, object, key, JSON_ARRAY);
    if (json_array_size(array) > most)
        refuse(reader, array, "\"%s\" may have at most %u entries", key, most);
    return array;
}

/* Any text, for the names that a .ra file can quote. */
static const char *read_label(TargetReader *reader, json_t *object, const char *key)
{
    const json_t *label = description_required(&reader->json, object, key, JSON_STRING);
    if (!json_string_length(label) || json_string_length(label) > MAX_TARGET_NAME)
        refuse(reader, label, "\"%s\" must have 1 to %d bytes", key, MAX_TARGET_NAME);
    return arena_string(reader->arena, json_string_value(label), json_string_length(label));
}

static WaveBudget read_waves(Description *json, json_t *entry)
{
    WaveBudget waves = {0};
    if (!entry)
        return waves;
    description_expect_keys(json, entry, "waves", "pool, granule, max");
    waves.pool = (uint16_t)description_integer(json, entry, "pool", 1, UINT16_MAX, REQUIRED);
    waves.granule = (uint16_t)description_integer(json, entry, "granule", 1, waves.pool, REQUIRED);
    waves.max_waves = (uint16_t)description_integer(json, entry, "max", 1, UINT16_MAX, REQUIRED);
    return waves;
}

static void read_file(TargetReader *reader, json_t *entry)
{
    Description *json = &reader->json;
    Target *target = reader->target;
    description_expect_keys(json, entry, "a file",
                            "name, lanes, order, lanes_per_native, move_scale, partial_move_scale, "
                            "spill_scale, reload_scale, spills_are_moves, sets_occupancy, waves");
    RegisterFile *file = &target->files[target->file_count++];
    file->name = target_read_plain_name(reader, entry);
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
    file->waves = read_waves(json, description_optional(json, entry, "waves", JSON_OBJECT));
    target->lane_count += file->lane_count;
    if (target->lane_count > MAX_LANES)
        refuse(reader, entry, "the files may have at most %d lanes in all", MAX_LANES);
}

static LaneSet read_lane_set(TargetReader *reader, json_t *object, const char *key)
{
    LaneSet set = {0};
    target_read_register_list(reader, object, key);
    for (uint32_t r = 0; r < reader->listed.count; r++) {
        const Register *reg = &reader->target->registers[reader->listed.items[r]];
        for (uint32_t i = 0; i < reg->lane_count; i++)
            lane_set_add(&set, reg->lanes[i]);
    }
    return set;
}

static void read_order(TargetReader *reader, json_t *entry, RegisterFile *file)
{
    const json_t *list = target_read_register_list(reader, entry, "order");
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

static void read_kept(TargetReader *reader, json_t *object, const char *key, uint8_t width,
                      uint8_t *keeps)
{
    LaneSet set = read_lane_set(reader, object, key);
    for (uint32_t lane = 0; reader->listed.count && lane < reader->target->lane_count; lane++)
        if (lane_set_has(&set, lane) && keeps[lane] < width)
            keeps[lane] = width;
}

static Clobber read_clobber(TargetReader *reader, json_t *entry)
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

static void read_clobbers(TargetReader *reader, json_t *entries)
{
    Clobber *clobbers = arena_array(reader->arena, Clobber, json_array_size(entries));
    HashTable names = {0};
    for (uint32_t c = 0; c < json_array_size(entries); c++) {
        clobbers[c] = read_clobber(reader, json_array_get(entries, c));
        const char *name = clobbers[c].name;
        if (hash_table_intern(&names, name, strlen(name), c, reader->arena) != c)
            refuse(reader, json_array_get(entries, c), "two clobbers are named '%s'", name);
    }
    reader->target->clobbers = clobbers;
    reader->target->clobber_count = (uint16_t)json_array_size(entries);
}

static void read_version(TargetReader *reader, json_t *root)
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
    const TargetReader *reader = context;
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

static const Target *read_target(TargetReader *reader, json_t *root)
{
    read_version(reader, root);
    description_expect_keys(&reader->json, root, "a target",
                            "ralab_target, name, processor, files, registers, classes, reserved, "
                            "callee_saved, clobbers");
    Target *target = reader->target = arena_zeros(reader->arena, Target, 1);
    target->name = read_label(reader, root, "name");
    if (json_object_get(root, "processor"))
        target->processor = read_label(reader, root, "processor");
    json_t *files = target_read_entries(reader, root, "files", MAX_FILES);
    for (size_t f = 0; f < json_array_size(files); f++)
        read_file(reader, json_array_get(files, f));
    target_read_register_rules(reader,
                               target_read_entries(reader, root, "registers", MAX_REGISTERS));
    for (size_t f = 0; f < target->file_count; f++)
        read_order(reader, json_array_get(files, f), &target->files[f]);
    target_read_classes(reader, target_read_entries(reader, root, "classes", MAX_CLASSES));
    target->reserved = read_lane_set(reader, root, "reserved");
    target->callee_saved = read_lane_set(reader, root, "callee_saved");
    read_clobbers(reader, target_read_entries(reader, root, "clobbers", MAX_CLOBBERS));
    PartLocator locator = {locate_part, reader};
    return target_finish_located(target, reader->arena, locator, reader->json.diagnostic) ? target
                                                                                          : NULL;
}

static const Target *read_guarded(TargetReader *reader)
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
    TargetReader reader = {.json = {.text = text, .start = place, .diagnostic = diagnostic},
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
