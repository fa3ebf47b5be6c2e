#include "support/hash_table.h"

enum {
    SMALLEST_CAPACITY = 16
};

/* No two numbers mix to the same. */
static uint64_t mix(uint64_t hash)
{
    hash *= 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

/* The length above a hash, taken a word at a time: the names of tuples have hundreds of bytes. */
static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = length;
    uint64_t word = 0;
    size_t left = length;
    for (; left >= sizeof word; name += sizeof word, left -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; left; left--)
        word = word << 8 | (uint8_t)name[left - 1];
    return key_of_pair((uint32_t)length, (uint32_t)mix(mix(hash ^ word)));
}

/* The entry that has the key, or the vacant one where it belongs. */
static inline HashEntry *locate(const HashTable *table, const HashEntry *key, bool is_name)
{
    for (uint64_t at = key->hash;; at++) {
        HashEntry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->value ||
            (entry->hash == key->hash && (is_name ? !memcmp(entry->name, key->name, key->hash >> 32)
                                                  : entry->number == key->number)))
            return entry;
    }
}

static void grow(HashTable *table, uint32_t count, Arena *arena)
{
    HashTable grown = {.count = table->count, .capacity = SMALLEST_CAPACITY};
    while (grown.capacity < 2 * count)
        grown.capacity *= 2;
    grown.entries = arena_zeros(arena, HashEntry, grown.capacity);
    for (uint32_t e = 0; e < table->capacity; e++)
        if (table->entries[e].value)
            *locate(&grown, &table->entries[e], false) = table->entries[e];
    *table = grown;
}

void hash_table_reserve(HashTable *table, uint32_t count, Arena *arena)
{
    if (2 * count > table->capacity)
        grow(table, count, arena);
}

void hash_table_clear(HashTable *table)
{
    if (table->count)
        memset(table->entries, 0, table->capacity * sizeof *table->entries);
    table->count = 0;
}

static inline uint64_t *find_or_add(HashTable *table, HashEntry key, bool is_name, Arena *arena)
{
    hash_table_reserve(table, table->count + 1, arena);
    HashEntry *entry = locate(table, &key, is_name);
    if (!entry->value) {
        *entry = key;
        table->count++;
    }
    return &entry->value;
}

uint64_t *hash_table_at(HashTable *table, uint64_t a, uint64_t b, Arena *arena)
{
    return find_or_add(table, (HashEntry){.hash = mix(mix(a) ^ b), .number = b}, false, arena);
}

/* A name's value is stored plus one. */
uint32_t hash_table_find(const HashTable *table, const char *name, size_t length)
{
    if (!table->capacity)
        return NONE;
    HashEntry key = {.hash = hash_name(name, length), .name = name};
    return (uint32_t)(locate(table, &key, true)->value - 1);
}

uint32_t hash_table_intern(HashTable *table, const char *name, size_t length, uint32_t value,
                           Arena *arena)
{
    HashEntry key = {.hash = hash_name(name, length), .name = name};
    uint64_t *stored = find_or_add(table, key, true, arena);
    if (!*stored)
        *stored = (uint64_t)value + 1;
    return (uint32_t)(*stored - 1);
}
