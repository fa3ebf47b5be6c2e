/* Labels, the properties of blocks, and edges. */
#include "ir/reader.h"

static bool is_numbered(Token label)
{
    return !label.quoted && label.length > 3 && memcmp(label.text, "bb.", 3) == 0;
}

/* "bb.3" of "bb.3.loop"; all of any other label. */
static Symbol label_symbol(Token label)
{
    if (!is_numbered(label))
        return (Symbol){label, NONE};
    const char *dot = memchr(label.text + 3, '.', label.length - 3);
    if (dot)
        label.length = (uint32_t)(dot - label.text);
    return symbol_named(label, 3);
}

void begin_block(Reader *reader, Mark start)
{
    FunctionDraft *draft = &reader->draft;
    reader_limit(reader, draft->blocks.count, MAX_BLOCKS, "blocks");
    vec_push(&reader->scratch, &draft->blocks, {.start = start});
    vec_push(&reader->scratch, &draft->function.blocks,
             {.first_instruction = draft->instructions.count, .frequency = -1});
    draft->edge = 0;
}

uint32_t current_block(Reader *reader)
{
    if (!reader->draft.blocks.count)
        begin_block(reader, reader_mark(reader));
    return reader->draft.blocks.count - 1;
}

void read_label(Reader *reader, Mark start, Token label)
{
    FunctionDraft *draft = &reader->draft;
    Symbol symbol = label_symbol(label);
    Token key = symbol.name;
    uint32_t block = draft->blocks.count;
    if (symbols_find(&draft->block_labels, symbol) != NONE)
        refuse_at(reader, start, "two blocks are labelled '%.*s'", TOKEN_TEXT(key));
    symbols_add(&draft->block_labels, symbol, block, start, &reader->scratch);
    begin_block(reader, start);
    Token name = label;
    if (key.length < label.length)
        name = (Token){label.text + key.length + 1, label.length - key.length - 1, false};
    else if (is_numbered(label))
        name.length = 0;
    if (lexer_peek(&reader->lexer) == '"')
        name = lexer_word(&reader->lexer, "the block's name");
    if (name.length)
        draft->function.blocks.items[block].name = reader_keep_name(reader, name);
    lexer_expect(&reader->lexer, ":");
    if (!lexer_at_line_end(&reader->lexer))
        refuse_at(reader, start,
                  "a label stands alone on its line, and '%.*s:' is none of successors, frequency, "
                  "liveins, no-edit-at-end, reserved, callee-saved, virtuals and slots",
                  TOKEN_TEXT(label));
}

Mark read_block_reference(Reader *reader)
{
    lexer_take(&reader->lexer, '%');
    Mark label = reader_mark(reader);
    lexer_word(&reader->lexer, "a block's label");
    return label;
}

static void read_successor(Reader *reader, uint32_t block)
{
    FunctionDraft *draft = &reader->draft;
    Lexer *lexer = &reader->lexer;
    reader_limit(reader, draft->edge_marks.count, MAX_ITEMS, "edges");
    vec_push(&reader->scratch, &draft->edge_marks, read_block_reference(reader));
    Edge edge = {.from = block, .frequency = -1};
    if (lexer_take(lexer, '(')) {
        do {
            if (lexer_take_keyword(lexer, "frequency"))
                edge.frequency = lexer_frequency(lexer);
            else if (lexer_take_keyword(lexer, "no-edit"))
                edge.no_edit = read_no_edit(reader);
            else
                lexer_expected(lexer, "'frequency' or 'no-edit'");
        } while (lexer_take(lexer, ','));
        lexer_expect(lexer, ")");
    }
    vec_push(&reader->scratch, &draft->function.edges, edge);
}

static void read_successors(Reader *reader, uint32_t block)
{
    if (lexer_at_line_end(&reader->lexer))
        return;
    do
        read_successor(reader, block);
    while (lexer_take(&reader->lexer, ','));
}

bool read_block_property(Reader *reader, Mark start, Token key)
{
    if (!token_is(key, "successors") && !token_is(key, "frequency") && !token_is(key, "liveins") &&
        !token_is(key, "no-edit-at-end"))
        return false;
    uint32_t b = current_block(reader);
    Block *block = &reader->draft.function.blocks.items[b];
    lexer_expect(&reader->lexer, ":");
    if (token_is(key, "successors")) {
        read_successors(reader, b);
    } else if (token_is(key, "liveins")) {
        read_live_ins(reader, start);
    } else if (token_is(key, "frequency")) {
        if (block->frequency >= 0)
            refuse_at(reader, start, "this block has a frequency already");
        block->frequency = lexer_frequency(&reader->lexer);
    } else {
        block->no_edit_at_end |= read_files(reader);
        reader->draft.blocks.items[b].has_no_edit_at_end = true;
    }
    return true;
}

uint32_t resolve_block_reference(Reader *reader, Mark label)
{
    Symbol symbol = label_symbol(lexer_word(reader_return_to(reader, label), "a block's label"));
    uint32_t block = symbols_find(&reader->draft.block_labels, symbol);
    if (block == NONE)
        refuse_at(
            reader, label,
            "no block is labelled '%.*s'; a register starts with %% or $, and a symbol with @",
            TOKEN_TEXT(symbol.name));
    return block;
}

void index_successors(const Function *function, uint32_t block, uint32_t *edge_to)
{
    const Block *from = &function->blocks.items[block];
    for (uint32_t s = 0; s < from->successor_count; s++)
        edge_to[function->edges.items[from->first_successor + s].to] = from->first_successor + s;
}

uint32_t resolve_edge(Reader *reader, uint32_t block, Mark label, const uint32_t *edge_to)
{
    uint32_t edge = edge_to[resolve_block_reference(reader, label)];
    if (edge == NONE || reader->draft.function.edges.items[edge].from != block)
        refuse_at(reader, label, "this is no successor of its block; add it to 'successors:'");
    return edge;
}

static void check_branches(Reader *reader)
{
    const FunctionDraft *draft = &reader->draft;
    uint32_t *edge_to = arena_nones(&reader->scratch, uint32_t, draft->blocks.count);
    for (uint32_t n = 0; n < draft->branches.count; n++) {
        const BranchText *branch = &draft->branches.items[n];
        if (!n || branch[-1].block != branch->block)
            index_successors(&draft->function, branch->block, edge_to);
        resolve_edge(reader, branch->block, branch->label, edge_to);
    }
}

void resolve_blocks(Reader *reader)
{
    FunctionDraft *draft = &reader->draft;
    Function *function = &draft->function;
    for (uint32_t e = 0; e < function->edges.count; e++)
        function->edges.items[e].to = resolve_block_reference(reader, draft->edge_marks.items[e]);
    function_link_blocks(function, reader->arena);
    check_branches(reader);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        Block *block = &function->blocks.items[b];
        const BlockText *text = &draft->blocks.items[b];
        if (b && !block->predecessor_count && !text->unreachable)
            refuse_at(reader, text->start,
                      "nothing leads here, as blocks do not fall through; add this one to a "
                      "'successors:' line, or give it the line 'unreachable'");
        if (!text->has_no_edit_at_end &&
            (text->after_branch || block_must_end_in_branch(function, block)))
            block->no_edit_at_end = ALL_FILES;
    }
    estimate_frequencies(function, &reader->scratch);
}
