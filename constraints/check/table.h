/* A hash table from four numbers to one. All zeros is an empty table. */
#pragma once

#include "support/arena.h"

#include <stdbool.h>

typedef struct {
    uint32_t a, b, c, d;
} Key;

typedef struct {
    Key key;
    uint64_t value; /* 0 in a vacant entry */
} TableEntry;

typedef struct {
    TableEntry *entries;
    uint32_t count, capacity;
} Table;

static inline bool keys_equal(Key x, Key y)
{
    return x.a == y.a && x.b == y.b && x.c == y.c && x.d == y.d;
}

/* The key's value, which stays at that address until the next call. If it is 0 the key is new, and
 * the caller must store something else. */
uint64_t *table_at(Table *table, Key key, Arena *arena);

void table_clear(Table *table);
