#include "target/name_table.h"

enum {
    SMALLEST_CAPACITY = 16
};

static uint64_t mix(uint64_t hash)
{
    hash *= 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

/* A word at a time: the names of long tuples have hundreds of bytes. */
static uint32_t hash_name(const char *name, size_t length)
{
    uint64_t hash = length;
    uint64_t word = 0;
    for (; length >= sizeof word; name += sizeof word, length -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; length; length--)
        word = word << 8 | (uint8_t)name[length - 1];
    return (uint32_t)mix(mix(hash ^ word));
}

/* The entry that has the name, or the free one where it belongs. */
static NameEntry *locate(const NameTable *table, const char *name, size_t length)
{
    uint32_t mask = table->capacity - 1;
    for (uint32_t at = hash_name(name, length) & mask;; at = (at + 1) & mask) {
        NameEntry *entry = &table->entries[at];
        if (!entry->name || (entry->length == length && memcmp(entry->name, name, length) == 0))
            return entry;
    }
}

void name_table_reserve(NameTable *table, uint32_t count, Arena *arena)
{
    if (2 * count <= table->capacity)
        return;
    NameTable grown = {.count = table->count, .capacity = SMALLEST_CAPACITY};
    while (grown.capacity < 2 * count)
        grown.capacity *= 2;
    grown.entries = arena_zeros(arena, NameEntry, grown.capacity);
    for (uint32_t e = 0; e < table->capacity; e++) {
        const NameEntry *entry = &table->entries[e];
        if (entry->name)
            *locate(&grown, entry->name, entry->length) = *entry;
    }
    *table = grown;
}

uint32_t name_table_find(const NameTable *table, const char *name, size_t length)
{
    if (!table->capacity)
        return NONE;
    const NameEntry *entry = locate(table, name, length);
    return entry->name ? entry->value : NONE;
}

uint32_t name_table_intern(NameTable *table, const char *name, size_t length, uint32_t value,
                           Arena *arena)
{
    name_table_reserve(table, table->count + 1, arena);
    NameEntry *entry = locate(table, name, length);
    if (!entry->name) {
        *entry = (NameEntry){name, (uint32_t)length, value};
        table->count++;
    }
    return entry->value;
}
