/* A map from the names of virtual registers, or of blocks, to their indices.
 *
 * Most names spell a small number, which indexes an array instead of being hashed. In a large
 * function that saves two cache misses for each operand.
 */
#pragma once

#include "ir/lexer.h"
#include "support/hash_table.h"

typedef struct {
    Token name;
    uint32_t number; /* that the name spells, or NONE */
} Symbol;

/* All zeros is an empty table. */
typedef struct {
    IndexVec by_number;
    HashTable by_name;
} Symbols;

/* The number is what follows the first `prefix_length` bytes, if it is written the usual way. */
Symbol symbol_named(Token name, uint32_t prefix_length);

/* The symbol's index, or NONE. */
uint32_t symbols_find(const Symbols *symbols, Symbol symbol);

/* For a new symbol. `text_read` bounds the array, so that memory grows only with the text. */
void symbols_add(Symbols *symbols, Symbol symbol, uint32_t index, uint32_t text_read, Arena *arena);
