#include "constraints/check/table.h"

enum {
    SMALLEST_CAPACITY = 64
};

static TableEntry *entry_for(const Table *table, Key key)
{
    uint64_t hash = ((uint64_t)key.a << 32 | key.b) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32 ^ ((uint64_t)key.d << 32 | key.c)) * 0xd6e8feb86659fd93U;
    for (uint32_t at = (uint32_t)((hash >> 32) * table->capacity >> 32);; at++) {
        TableEntry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->value || keys_equal(entry->key, key))
            return entry;
    }
}

static void grow(Table *table, Arena *arena)
{
    Table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : SMALLEST_CAPACITY;
    table->entries = arena_zeros(arena, TableEntry, table->capacity);
    for (uint32_t e = 0; e < old.capacity; e++)
        if (old.entries[e].value)
            *entry_for(table, old.entries[e].key) = old.entries[e];
}

uint64_t *table_at(Table *table, Key key, Arena *arena)
{
    if (table->count >= table->capacity / 2)
        grow(table, arena);
    TableEntry *entry = entry_for(table, key);
    if (!entry->value) {
        entry->key = key;
        table->count++;
    }
    return &entry->value;
}

void table_clear(Table *table)
{
    if (table->count)
        memset(table->entries, 0, table->capacity * sizeof *table->entries);
    table->count = 0;
}
