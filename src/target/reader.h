/* The state of the reader of target descriptions. */
#pragma once

#include "support/hash_table.h"
#include "target/description.h"
#include "target/name_pattern.h"
#include "target/target.h"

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
    HashTable register_names, class_names;
    /* Classes share the names of subregisters. Each is kept once, with the last class to use it. */
    HashTable part_numbers;
    VEC(Subregister) parts;
    json_t **rule_of;  /* by register */
    VEC(RegId) listed; /* the list that was read last */
    uint32_t listed_total, subregister_total;
} TargetReader;

#define refuse(reader, ...) description_refuse(&(reader)->json, __VA_ARGS__)

/* What register rules and subregister rules have in common. */
typedef struct {
    const json_t *name;
    int32_t count, first_lane, step, name_step;
    uint32_t wrap;
} Family;

/* read.c: an array that may be absent, with at most `most` entries. */
json_t *target_read_entries(TargetReader *reader, json_t *object, const char *key, uint32_t most);

/* target_read_register_rules.c */
Family target_read_family(TargetReader *reader, json_t *rule, int32_t most);
/* The name of its nth member. Returns the length. */
size_t family_name(TargetReader *reader, const Family *family, int64_t nth, NameBuffer *name);
const char *target_read_plain_name(TargetReader *reader, json_t *object);
void target_read_register_rules(TargetReader *reader, json_t *rules);
/* Fills `reader->listed`. Returns the JSON, or NULL if the key is absent. */
json_t *target_read_register_list(TargetReader *reader, json_t *object, const char *key);

/* target_read_classes.c */
void target_read_classes(TargetReader *reader, json_t *entries);
