/* The names and numbers of virtual registers. */
#include "ir/reader.h"

Token read_virtual_name(Lexer *lexer)
{
    if (!lexer_take(lexer, '%'))
        lexer_expected(lexer, "a virtual register, which starts with %");
    return lexer_name(lexer, "a virtual register's name");
}

uint32_t read_virtual(Reader *reader)
{
    FunctionDraft *draft = &reader->draft;
    Mark start = reader_mark(reader);
    Symbol symbol = symbol_named(read_virtual_name(&reader->lexer), 0);
    uint32_t virtual = symbols_find(&draft->virtual_names, symbol);
    if (virtual != NONE)
        return virtual;
    virtual = draft->virtuals.count;
    reader_limit(reader, virtual, MAX_ITEMS, "virtual registers");
    symbols_add(&draft->virtual_names, symbol, virtual, start, &reader->scratch);
    vec_push(&reader->scratch, &draft->virtuals, {start, symbol.number});
    vec_push(&reader->scratch, &draft->function.virtuals, {.cls = NO_CLASS});
    return virtual;
}

static Token virtual_name(Reader *reader, uint32_t virtual)
{
    return read_virtual_name(reader_return_to(reader, reader->draft.virtuals.items[virtual].start));
}

void require_classes(Reader *reader)
{
    const FunctionDraft *draft = &reader->draft;
    for (uint32_t v = 0; v < draft->virtuals.count; v++) {
        if (draft->function.virtuals.items[v].cls != NO_CLASS)
            continue;
        Token name = virtual_name(reader, v);
        refuse_at(reader, draft->virtuals.items[v].start,
                  "%%%.*s has no class; correct its name, or write %%%.*s:CLASS once",
                  TOKEN_TEXT(name), TOKEN_TEXT(name));
    }
}

static void order_by_number(Reader *reader)
{
    Function *function = &reader->draft.function;
    const VirtualText *texts = reader->draft.virtuals.items;
    VirtualRegister *ordered =
        arena_array(&reader->scratch, VirtualRegister, function->virtuals.count);
    for (uint32_t v = 0; v < function->virtuals.count; v++)
        ordered[texts[v].number] = function->virtuals.items[v];
    function->virtuals.items = ordered;
    for (uint32_t o = 0; o < function->operands.count; o++)
        if (!(function->operands.items[o].flags & OPERAND_PHYSICAL))
            function->operands.items[o].reg = texts[function->operands.items[o].reg].number;
}

/* They are numbered in order of appearance, unless their names are just the numbers from 0 up. */
void number_virtuals(Reader *reader)
{
    FunctionDraft *draft = &reader->draft;
    bool all_numbers = true;
    for (uint32_t v = 0; v < draft->virtuals.count; v++)
        all_numbers &= draft->virtuals.items[v].number < draft->virtuals.count;
    if (all_numbers) {
        order_by_number(reader);
        return;
    }
    for (uint32_t v = 0; v < draft->virtuals.count; v++)
        if (draft->virtuals.items[v].number != v)
            draft->function.virtuals.items[v].name =
                reader_keep_name(reader, virtual_name(reader, v));
}
