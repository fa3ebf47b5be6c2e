/* The one hash table. Its keys are either all pairs of numbers or all names. */
#pragma once

#include "support/vec.h"

#include <stdbool.h>

typedef struct {
    uint64_t hash; /* with `number` or `name`, it determines the key */
    union {
        uint64_t number;
        const char *name;
    };
    uint64_t value; /* 0 in a vacant entry */
} HashEntry;

/* All zeros is an empty table. */
typedef struct {
    HashEntry *entries;
    uint32_t count, capacity;
} HashTable;

/* Makes room for `count` keys at once. */
void hash_table_reserve(HashTable *table, uint32_t count, Arena *arena);
void hash_table_clear(HashTable *table);

/* The value of the key (a, b), which stays at that address until the next call. If it is 0 the key
 * is new, and the caller must store something else. */
uint64_t *hash_table_at(HashTable *table, uint64_t a, uint64_t b, Arena *arena);

/* Two halves of a key as one number. */
static inline uint64_t key_of_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* A name is any string of bytes. The table keeps a pointer to it, not a copy. */

/* The name's value, or NONE. */
uint32_t hash_table_find(const HashTable *table, const char *name, size_t length);

/* The name's value, which becomes `value` if the name is new. */
uint32_t hash_table_intern(HashTable *table, const char *name, size_t length, uint32_t value,
                           Arena *arena);

/* Whether the string `name` is these bytes. */
static inline bool name_is(const char *name, const char *text, size_t length)
{
    return strlen(name) == length && memcmp(name, text, length) == 0;
}
