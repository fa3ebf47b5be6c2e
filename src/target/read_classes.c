/* Classes and their subregisters. */
#include "target/reader.h"

static ClassId read_class_reference(TargetReader *reader, json_t *rule)
{
    const json_t *name = description_required(&reader->json, rule, "class", JSON_STRING);
    uint32_t cls =
        hash_table_find(&reader->class_names, json_string_value(name), json_string_length(name));
    if (cls == NONE)
        refuse(reader, name, "no class is named '%.80s'; add it to \"classes\"",
               json_string_value(name));
    return (ClassId)cls;
}

static const char *subregister_name(TargetReader *reader, const Family *family, int32_t nth,
                                    ClassId owner)
{
    NameBuffer name;
    size_t length = family_name(reader, family, nth, &name);
    uint32_t number = hash_table_find(&reader->part_numbers, name.text, length);
    if (number == NONE) {
        const char *kept = arena_string(reader->arena, name.text, length);
        number = hash_table_intern(&reader->part_numbers, kept, length, reader->parts.count,
                                   reader->arena);
        vec_push(reader->arena, &reader->parts, {.name = kept, .cls = NO_CLASS});
    }
    Subregister *part = &reader->parts.items[number];
    if (part->cls == owner)
        refuse(reader, family->name, "this class has two subregisters named '%.80s'", part->name);
    part->cls = owner;
    return part->name;
}

static void read_subregisters(TargetReader *reader, json_t *entry, ClassId owner)
{
    RegisterClass *cls = &reader->target->classes[owner];
    const json_t *rules =
        target_read_entries(reader, entry, "subregisters", MAX_CLASS_SUBREGISTERS);
    Subregister found[MAX_CLASS_SUBREGISTERS];
    for (size_t r = 0; r < json_array_size(rules); r++) {
        json_t *rule = json_array_get(rules, r);
        description_expect_keys(&reader->json, rule, "a subregister rule",
                                "name, class, count, first_lane, step, name_step");
        Family family = target_read_family(reader, rule, MAX_REGISTER_LANES);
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

void target_read_classes(TargetReader *reader, json_t *entries)
{
    Target *target = reader->target;
    target->class_count = (uint16_t)json_array_size(entries);
    target->classes = arena_zeros(reader->arena, RegisterClass, target->class_count);
    for (uint32_t c = 0; c < target->class_count; c++) {
        json_t *entry = json_array_get(entries, c);
        RegisterClass *cls = &target->classes[c];
        description_expect_keys(&reader->json, entry, "a class", "name, members, subregisters");
        cls->name = target_read_plain_name(reader, entry);
        hash_table_intern(&reader->class_names, cls->name, strlen(cls->name), c, reader->arena);
        target_read_register_list(reader, entry, "members");
        RegId *members = arena_array(reader->arena, RegId, reader->listed.count);
        for (uint32_t m = 0; m < reader->listed.count; m++)
            members[m] = reader->listed.items[m];
        cls->members = members;
        cls->member_count = (uint16_t)reader->listed.count;
    }
    for (uint32_t c = 0; c < target->class_count; c++)
        read_subregisters(reader, json_array_get(entries, c), (ClassId)c);
}
