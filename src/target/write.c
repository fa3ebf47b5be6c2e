/* Writes a target as rules: each is the longest family that starts at the next register.
 *
 * jansson's constructors pass NULL along when memory runs out, and `failed` remembers it.
 */
#include "target/load.h"
#include "target/name_pattern.h"
#include "target/register_list.h"

#include <jansson.h>

typedef struct {
    const Target *target;
    bool failed;
} Writer;

static void set(Writer *writer, json_t *object, const char *key, json_t *value)
{
    writer->failed |= json_object_set_new(object, key, value) != 0;
}

static void append(Writer *writer, json_t *array, json_t *value)
{
    writer->failed |= json_array_append_new(array, value) != 0;
}

static void set_unless(Writer *writer, json_t *object, const char *key, int32_t value,
                       int32_t absent)
{
    if (value != absent)
        set(writer, object, key, json_integer(value));
}

static void set_unless_empty(Writer *writer, json_t *object, const char *key, json_t *value)
{
    if (!value || json_array_size(value) || json_object_size(value))
        set(writer, object, key, value);
    else
        json_decref(value);
}

static void set_scale(Writer *writer, json_t *object, const char *key, double scale)
{
    if (scale != 1)
        set(writer, object, key, json_real(scale));
}

static json_t *write_list(Writer *writer, const RegId *registers, uint32_t count)
{
    json_t *list = json_array();
    for (uint32_t at = 0; at < count;) {
        RegisterRange range = register_range_leading(registers + at, count - at);
        RangeText text = register_range_text(writer->target, range);
        append(writer, list, json_string(text.text));
        at += range.count;
    }
    return list;
}

static json_t *write_lane_set(Writer *writer, const LaneSet *set)
{
    LaneCover cover;
    cover_lane_set(writer->target, set, &cover);
    return write_list(writer, cover.items, cover.count);
}

static bool order_is_ascending(const RegisterFile *file)
{
    for (uint32_t i = 0; i < file->lane_count; i++)
        if (file->order[i] != file->first_lane + i)
            return false;
    return true;
}

static json_t *write_file(Writer *writer, const RegisterFile *file)
{
    json_t *entry = json_pack("{s:s, s:i}", "name", file->name, "lanes", file->lane_count);
    set_unless(writer, entry, "lanes_per_native", file->lanes_per_native, 1);
    set_scale(writer, entry, "move_scale", file->move_scale);
    set_scale(writer, entry, "partial_move_scale", file->partial_move_scale);
    set_scale(writer, entry, "spill_scale", file->spill_scale);
    set_scale(writer, entry, "reload_scale", file->reload_scale);
    if (file->spills_are_moves)
        set(writer, entry, "spills_are_moves", json_true());
    if (file->sets_occupancy)
        set(writer, entry, "sets_occupancy", json_true());
    if (file->waves.pool)
        set(writer, entry, "waves",
            json_pack("{s:i, s:i, s:i}", "pool", file->waves.pool, "granule", file->waves.granule,
                      "max", file->waves.max_waves));
    if (!order_is_ascending(file)) {
        LaneCover cover;
        cover_lanes(writer->target, file->order, file->lane_count, &cover);
        set(writer, entry, "order", write_list(writer, cover.items, cover.count));
    }
    return entry;
}

typedef struct {
    NameBuffer pattern; /* if there are several members */
    int32_t count, step, name_step;
    uint32_t wrap;
} Family;

static json_t *write_family(Writer *writer, const Family *family, const char *first_name)
{
    if (family->count == 1)
        return json_pack("{s:s}", "name", first_name);
    json_t *rule = json_pack("{s:s, s:i}", "name", family->pattern.text, "count", family->count);
    set_unless(writer, rule, "step", family->step, 1);
    set_unless(writer, rule, "name_step", family->name_step, 1);
    set_unless(writer, rule, "wrap", (int32_t)family->wrap, 0);
    return rule;
}

static bool is_next_name(const Family *family, const char *name)
{
    return name_pattern_gives(family->pattern.text, (int64_t)family->count * family->name_step,
                              family->wrap, name);
}

static bool is_next_register(const Target *target, const Family *family, const Register *first)
{
    const Register *reg = first + family->count;
    if (reg->file != first->file || reg->width != first->width ||
        reg->lane_count != first->lane_count)
        return false;
    int32_t base = target->files[reg->file].first_lane;
    for (uint32_t i = 0; i < reg->lane_count; i++)
        if (reg->lanes[i] - base !=
            wrap_number(first->lanes[i] - base + family->count * family->step, family->wrap))
            return false;
    return is_next_name(family, reg->name);
}

static Family find_register_family(const Target *target, uint32_t start, uint32_t wrap)
{
    const Register *first = &target->registers[start];
    int32_t left = (int32_t)(target->listed_count - start);
    Family family = {.count = 1, .wrap = wrap};
    if (left == 1 ||
        !name_pattern_infer(first[0].name, first[1].name, wrap, &family.pattern, &family.name_step))
        return family;
    family.step = (int32_t)wrap_number(first[1].lanes[0] - first[0].lanes[0], wrap);
    while (family.count < left && is_next_register(target, &family, first))
        family.count++;
    return family;
}

static void write_lanes(Writer *writer, json_t *rule, const Register *reg)
{
    int32_t base = writer->target->files[reg->file].first_lane;
    int32_t stride = reg->lane_count > 1 ? reg->lanes[1] - reg->lanes[0] : 1;
    bool strided = true;
    for (int32_t i = 0; i < reg->lane_count; i++)
        strided &= reg->lanes[i] == reg->lanes[0] + i * stride;
    if (strided) {
        set_unless(writer, rule, "first_lane", reg->lanes[0] - base, 0);
        set_unless(writer, rule, "lanes", reg->lane_count, 1);
        set_unless(writer, rule, "stride", stride, 1);
        return;
    }
    json_t *lanes = json_array();
    for (uint32_t i = 0; i < reg->lane_count; i++)
        append(writer, lanes, json_integer(reg->lanes[i] - base));
    set(writer, rule, "lanes", lanes);
}

static json_t *write_registers(Writer *writer)
{
    const Target *target = writer->target;
    json_t *rules = json_array();
    for (uint32_t r = 0; r < target->listed_count;) {
        const Register *reg = &target->registers[r];
        const RegisterFile *file = &target->files[reg->file];
        Family plain = find_register_family(target, r, 0);
        Family wrapping = find_register_family(target, r, file->lane_count);
        const Family *family = wrapping.count > plain.count ? &wrapping : &plain;
        json_t *rule = write_family(writer, family, reg->name);
        set(writer, rule, "file", json_string(file->name));
        set(writer, rule, "width", json_integer(reg->width));
        write_lanes(writer, rule, reg);
        append(writer, rules, rule);
        r += (uint32_t)family->count;
    }
    return rules;
}

/* Families of subregisters may be interleaved. Marks the members in `taken`. */
static Family take_subregister_family(const RegisterClass *cls, uint32_t start, uint64_t *taken)
{
    const Subregister *first = &cls->subregisters[start];
    Family family = {.count = 1};
    for (uint32_t s = start + 1; s < cls->subregister_count; s++) {
        const Subregister *sub = &cls->subregisters[s];
        int32_t distance = sub->first_lane - first->first_lane;
        if (sub->cls != first->cls || !distance || bits_has(taken, s))
            continue;
        if (family.count == 1) {
            if (!name_pattern_infer(first->name, sub->name, 0, &family.pattern, &family.name_step))
                continue;
            family.step = distance;
        }
        if (distance == family.count * family.step && is_next_name(&family, sub->name)) {
            bits_add(taken, s);
            family.count++;
        }
    }
    return family;
}

static json_t *write_class(Writer *writer, const RegisterClass *cls)
{
    json_t *entry = json_pack("{s:s, s:o}", "name", cls->name, "members",
                              write_list(writer, cls->members, cls->member_count));
    json_t *rules = json_array();
    uint64_t taken[(UINT16_MAX + 1) / 64] = {0};
    for (uint32_t s = 0; s < cls->subregister_count; s++) {
        if (bits_has(taken, s))
            continue;
        const Subregister *sub = &cls->subregisters[s];
        Family family = take_subregister_family(cls, s, taken);
        json_t *rule = write_family(writer, &family, sub->name);
        set_unless(writer, rule, "first_lane", sub->first_lane, 0);
        set(writer, rule, "class", json_string(writer->target->classes[sub->cls].name));
        append(writer, rules, rule);
    }
    set_unless_empty(writer, entry, "subregisters", rules);
    return entry;
}

static json_t *write_kept(Writer *writer, const Clobber *clobber, uint32_t width)
{
    LaneSet kept = {0};
    for (uint32_t lane = 0; lane < writer->target->lane_count; lane++)
        if (clobber->keeps[lane] == width)
            lane_set_add(&kept, lane);
    return write_lane_set(writer, &kept);
}

static json_t *write_clobber(Writer *writer, const Clobber *clobber)
{
    json_t *entry = json_pack("{s:s, s:o}", "name", clobber->name, "keeps",
                              write_kept(writer, clobber, KEEPS_ALL));
    json_t *widths = json_object();
    for (int width = 1; width < KEEPS_ALL; width++) {
        if (!memchr(clobber->keeps, width, writer->target->lane_count))
            continue;
        char key[12];
        snprintf(key, sizeof key, "%d", width);
        set(writer, widths, key, write_kept(writer, clobber, width));
    }
    set_unless_empty(writer, entry, "keeps_bytes", widths);
    return entry;
}

static json_t *write_target(Writer *writer)
{
    const Target *target = writer->target;
    json_t *files = json_array();
    json_t *classes = json_array();
    json_t *clobbers = json_array();
    for (uint32_t f = 0; f < target->file_count; f++)
        append(writer, files, write_file(writer, &target->files[f]));
    for (uint32_t c = 0; c < target->class_count; c++)
        append(writer, classes, write_class(writer, &target->classes[c]));
    for (uint32_t c = 0; c < target->clobber_count; c++)
        append(writer, clobbers, write_clobber(writer, &target->clobbers[c]));
    json_t *root =
        json_pack("{s:i, s:s}", "ralab_target", TARGET_FORMAT_VERSION, "name", target->name);
    if (strcmp(target->processor, target->name) != 0)
        set(writer, root, "processor", json_string(target->processor));
    set(writer, root, "files", files);
    set(writer, root, "registers", write_registers(writer));
    set(writer, root, "classes", classes);
    set(writer, root, "reserved", write_lane_set(writer, &target->reserved));
    set(writer, root, "callee_saved", write_lane_set(writer, &target->callee_saved));
    set(writer, root, "clobbers", clobbers);
    return root;
}

/* One line for each object of an array, where jansson's indentation would give one for each key. */
static bool print_value(FILE *out, const json_t *value)
{
    if (!json_is_object(json_array_get(value, 0)))
        return json_dumpf(value, out, JSON_ENCODE_ANY) == 0;
    bool printed = true;
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i ? ",\n    " : "[\n    ", out);
        printed &= json_dumpf(json_array_get(value, i), out, 0) == 0;
    }
    fputs("\n  ]", out);
    return printed;
}

bool target_write(FILE *out, const Target *target)
{
    Writer writer = {.target = target};
    json_t *root = write_target(&writer);
    const char *separator = "{";
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        fprintf(out, "%s\n  \"%s\": ", separator, json_object_iter_key(at));
        writer.failed |= !print_value(out, json_object_iter_value(at));
        separator = ",";
    }
    fputs("\n}\n", out);
    json_decref(root);
    return !writer.failed && !ferror(out);
}
