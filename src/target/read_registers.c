/* Families of registers, and lists of them. */
#include "target/reader.h"
#include "target/register_list.h"

#include <stdlib.h>

Family target_read_family(TargetReader *reader, json_t *rule, int32_t most)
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

size_t family_name(TargetReader *reader, const Family *family, int64_t nth, NameBuffer *name)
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

static const char *member_name(TargetReader *reader, const Family *family, int64_t nth)
{
    NameBuffer name;
    size_t length = family_name(reader, family, nth, &name);
    return arena_string(reader->arena, name.text, length);
}

const char *target_read_plain_name(TargetReader *reader, json_t *object)
{
    Family alone = {.name = description_required(&reader->json, object, "name", JSON_STRING)};
    return member_name(reader, &alone, 0);
}

static const RegisterFile *read_file_reference(TargetReader *reader, json_t *rule)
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
static uint8_t read_first_lanes(TargetReader *reader, json_t *rule, const Family *family,
                                int32_t *lanes)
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
    size_t count = json_array_size(target_read_entries(reader, rule, "lanes", MAX_REGISTER_LANES));
    for (size_t i = 0; i < count; i++)
        lanes[i] = description_integer_value(json, json_array_get(list, i), "lanes", 0,
                                             MAX_FILE_LANES - 1);
    return (uint8_t)count;
}

static void add_register(TargetReader *reader, json_t *rule, Register reg)
{
    Target *target = reader->target;
    hash_table_intern(&reader->register_names, reg.name, strlen(reg.name), target->register_count,
                      reader->arena);
    reader->rule_of[target->register_count] = rule;
    target->registers[target->register_count++] = reg;
}

static void read_register_rule(TargetReader *reader, json_t *rule)
{
    Family family = target_read_family(reader, rule, MAX_REGISTERS);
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

void target_read_register_rules(TargetReader *reader, json_t *rules)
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
    hash_table_reserve(&reader->register_names, count, reader->arena);
    for (size_t r = 0; r < json_array_size(rules); r++)
        read_register_rule(reader, json_array_get(rules, r));
}

static RegId take_register(TargetReader *reader, const json_t *item, const char **text)
{
    size_t length = strcspn(*text, "./");
    uint32_t reg = hash_table_find(&reader->register_names, *text, length);
    if (reg == NONE)
        refuse(reader, item, "no rule in \"registers\" gives the name '%.*s'", (int)length, *text);
    *text += length;
    return (RegId)reg;
}

static RegisterRange read_range(TargetReader *reader, const json_t *list, const json_t *item)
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

json_t *target_read_register_list(TargetReader *reader, json_t *object, const char *key)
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
