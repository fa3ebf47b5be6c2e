/* A map from byte strings to numbers. It keeps pointers to the names, not copies. */
#pragma once

#include "support/vec.h"

#include <stdbool.h>

/* Whether the string `name` is these bytes. */
static inline bool name_is(const char *name, const char *text, size_t length)
{
    return strlen(name) == length && memcmp(name, text, length) == 0;
}

typedef struct {
    const char *name; /* NULL in a free entry */
    uint32_t length, value;
} NameEntry;

/* All zeros is an empty table. */
typedef struct {
    NameEntry *entries;
    uint32_t count, capacity;
} NameTable;

/* Makes room for `count` names at once. */
void name_table_reserve(NameTable *table, uint32_t count, Arena *arena);

/* The name's value, or NONE. */
uint32_t name_table_find(const NameTable *table, const char *name, size_t length);

/* The name's value, which becomes `value` if the name is new. */
uint32_t name_table_intern(NameTable *table, const char *name, size_t length, uint32_t value,
                           Arena *arena);
