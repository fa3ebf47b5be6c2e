/* Typed access to the JSON of a target description. Any misfit ends the reading, with its place. */
#pragma once

#include "support/arena.h"
#include "target/json_place.h"

typedef struct {
    const char *text;
    size_t length;
    SourcePlace start;
    json_t *root;
    Diagnostic *diagnostic;
    jmp_buf refused;
} Description;

SourcePlace description_place(const Description *description, const json_t *value);

#define description_refuse(description, value, ...)                                                \
    (diagnose((description)->diagnostic, description_place(description, value), __VA_ARGS__),      \
     longjmp((description)->refused, 1))

/* `what` must be an object with no other keys than these, which are separated by ", ". */
void description_expect_keys(Description *description, json_t *object, const char *what,
                             const char *keys);

/* The key's value, of this type, or NULL if it is absent. */
json_t *description_optional(Description *description, json_t *object, const char *key,
                             json_type type);
json_t *description_required(Description *description, json_t *object, const char *key,
                             json_type type);

int32_t description_integer_value(Description *description, const json_t *value, const char *what,
                                  int32_t least, int32_t most);

/* `absent` is the default; the key is required if that is out of range. */
int32_t description_integer(Description *description, json_t *object, const char *key,
                            int32_t least, int32_t most, int32_t absent);

/* 1 if absent. */
double description_scale(Description *description, json_t *object, const char *key);

/* False if absent. */
bool description_flag(Description *description, json_t *object, const char *key);
