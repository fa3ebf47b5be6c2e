#include "ir/symbols.h"

#include "ir/syntax.h"

enum {
    HEAD_START = 1024
};

Symbol symbol_named(Token name, uint32_t prefix_length)
{
    Symbol unnumbered = {name, NONE};
    if (name.length <= prefix_length ||
        (name.length > prefix_length + 1 && name.text[prefix_length] == '0'))
        return unnumbered;
    uint32_t number = 0;
    for (uint32_t i = prefix_length; i < name.length; i++) {
        number = 10 * number + (uint32_t)(name.text[i] - '0');
        if (!is_digit(name.text[i]) || number >= MAX_ITEMS)
            return unnumbered;
    }
    return (Symbol){name, number};
}

uint32_t symbols_find(const Symbols *symbols, Symbol symbol)
{
    if (symbol.number < symbols->by_number.count && symbols->by_number.items[symbol.number] != NONE)
        return symbols->by_number.items[symbol.number];
    return hash_table_find(&symbols->by_name, symbol.name.text, symbol.name.length);
}

void symbols_add(Symbols *symbols, Symbol symbol, uint32_t index, uint32_t text_read, Arena *arena)
{
    if (symbol.number > text_read + HEAD_START) {
        hash_table_intern(&symbols->by_name, symbol.name.text, symbol.name.length, index, arena);
        return;
    }
    while (symbols->by_number.count <= symbol.number)
        vec_push(arena, &symbols->by_number, NONE);
    symbols->by_number.items[symbol.number] = index;
}
