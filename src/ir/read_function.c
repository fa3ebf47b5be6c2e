/* A function's heading, its properties, and the choice of a reader for each line. */
#include "ir/reader.h"
#include "ir/validate.h"

static void read_heading(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    Function *function = &reader->draft.function;
    lexer_expect(lexer, "function");
    lexer_take(lexer, '@');
    function->name = reader_keep_name(reader, lexer_word(lexer, "the function's name"));
    if (lexer_take_keyword(lexer, "phase"))
        function->phase = reader_keep_name(reader, lexer_word(lexer, "the phase's name"));
    reader->draft.allocated = lexer_take_keyword(lexer, "allocated");
    lexer_expect(lexer, "{");
    lexer_end_line(lexer);
    function->target = reader->target;
    function->reserved = reader->target->reserved;
    function->callee_saved = reader->target->callee_saved;
}

static void read_virtuals(Reader *reader)
{
    do {
        uint32_t virtual = read_virtual(reader);
        lexer_expect(&reader->lexer, ":");
        read_virtual_class(reader, virtual);
    } while (lexer_take(&reader->lexer, ','));
}

/* False if the word starts no such line. */
static bool read_function_property(Reader *reader, Mark start, Token key)
{
    FunctionDraft *draft = &reader->draft;
    Lexer *lexer = &reader->lexer;
    if (token_is(key, "private-slots")) {
        draft->function.private_slots = true;
    } else if (token_is(key, "for-size")) {
        draft->function.for_size = true;
    } else if (token_is(key, "clobber")) {
        read_clobber_definition(reader);
    } else if (token_is(key, "reserved") && lexer_take(lexer, ':')) {
        read_lane_set_changes(reader, &draft->function.reserved);
    } else if (token_is(key, "callee-saved") && lexer_take(lexer, ':')) {
        read_lane_set_changes(reader, &draft->function.callee_saved);
    } else if (token_is(key, "short-registers") && lexer_take(lexer, ':')) {
        read_lane_set_changes(reader, &draft->function.short_registers);
    } else if (token_is(key, "frame-saved") && lexer_take(lexer, ':')) {
        read_lane_set_changes(reader, &draft->function.frame_saved);
    } else if (token_is(key, "virtuals") && lexer_take(lexer, ':')) {
        read_virtuals(reader);
    } else if (token_is(key, "slots") && lexer_take(lexer, ':')) {
        require_allocated(reader, start);
        draft->allocation.slot_count = lexer_number(lexer, "the number of slots", MAX_ITEMS);
        draft->has_slot_count = true;
    } else {
        return false;
    }
    if (draft->blocks.count)
        refuse_at(reader, start, "this line is about the whole function; move it above the blocks");
    return true;
}

/* A line that starts with a word. False if it is an instruction. */
static bool read_keyed_line(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    Mark start = reader_mark(reader);
    Token key = lexer_word(lexer, "an instruction, a label or '}'");
    bool has_colon = lexer_peek(lexer) == ':' && !lexer_sees(lexer, "::");
    if ((has_colon && read_block_property(reader, start, key)) ||
        read_function_property(reader, start, key))
        return true;
    if (has_colon || (lexer_peek(lexer) == '"' && lexer->at[-1] == '.')) {
        read_label(reader, start, key);
    } else if (token_is(key, "unreachable")) {
        uint32_t block = current_block(reader);
        reader->draft.blocks.items[block].unreachable = true;
    } else if (token_is(key, "edge")) {
        require_allocated(reader, start);
        current_block(reader);
        reader->draft.edge = read_block_reference(reader);
        lexer_expect(lexer, ":");
    } else if (token_is(key, "function")) {
        refuse_at(reader, 0, "this function has no closing '}'");
    } else {
        reader_return_to(reader, start);
        return false;
    }
    return true;
}

static void read_line(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    Mark start = reader_mark(reader);
    char first = lexer_peek(lexer);
    if (lexer_take(lexer, '+')) {
        read_edit(reader);
    } else if (lexer_take(lexer, '|')) {
        read_form(reader, start);
    } else if (lexer_take(lexer, '!')) {
        read_note(reader);
    } else if (lexer_take(lexer, '-')) {
        require_allocated(reader, start);
        read_instruction(reader, true);
    } else if (first == '%' || first == '$' || !read_keyed_line(reader)) {
        read_instruction(reader, false);
    }
    lexer_end_line(lexer);
}

static void validate(Reader *reader)
{
    const FunctionDraft *draft = &reader->draft;
    Fault fault;
    if (function_has_no_fault(&draft->function, &reader->scratch, &fault))
        return;
    Mark mark = 0;
    if (fault.operand != NONE)
        mark = draft->operands.items[fault.operand].start;
    else if (fault.instruction != NONE)
        mark = draft->instructions.items[fault.instruction].start;
    else if (fault.edge != NONE)
        mark = draft->edge_marks.items[fault.edge];
    else if (fault.block != NONE)
        mark = draft->blocks.items[fault.block].start;
    refuse_at(reader, mark, "%s", fault.cause.text);
}

static ModuleEntry resolve_function(Reader *reader)
{
    Function *function = &reader->draft.function;
    if (!function->blocks.count)
        refuse_at(reader, 0, "a function needs a block or an instruction");
    resolve_blocks(reader);
    require_classes(reader);
    resolve_operands(reader);
    validate(reader);
    Allocation *allocation = reader->draft.allocated ? resolve_allocation(reader) : NULL;
    number_virtuals(reader);
    reader_keep(reader, &function->blocks);
    reader_keep(reader, &function->edges);
    reader_keep(reader, &function->instructions);
    reader_keep(reader, &function->operands);
    reader_keep(reader, &function->virtuals);
    reader_keep(reader, &function->clobbers);
    reader_keep(reader, &function->sources);
    reader_keep(reader, &function->forms);
    reader_keep(reader, &function->constraints);
    return (ModuleEntry){*function, allocation};
}

/* Pages cost only when touched, so ample room is cheaper than growing and copying. */
static void reserve_room(Reader *reader)
{
    enum {
        BYTES_PER_OPERAND = 10,
        BYTES_PER_INSTRUCTION = 25,
        MOST_TEXT = 16 << 20
    };
    FunctionDraft *draft = &reader->draft;
    ptrdiff_t left = reader->lexer.end - reader->lexer.at;
    uint32_t text = (uint32_t)(left < MOST_TEXT ? left : MOST_TEXT);
    vec_reserve(&reader->scratch, &draft->operands, text / BYTES_PER_OPERAND);
    vec_reserve(&reader->scratch, &draft->function.operands, text / BYTES_PER_OPERAND);
    vec_reserve(&reader->scratch, &draft->instructions, text / BYTES_PER_INSTRUCTION);
    vec_reserve(&reader->scratch, &draft->function.instructions, text / BYTES_PER_INSTRUCTION);
}

ModuleEntry read_function(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    arena_reset(&reader->scratch);
    reader->draft = (FunctionDraft){.start = lexer->at};
    /* Bounding the view keeps marks small, and the time to a refusal short. */
    const char *end = lexer->end;
    if (end - lexer->at > MAX_FUNCTION_TEXT) {
        lexer->end = lexer->at + MAX_FUNCTION_TEXT;
        lexer->cut_function = lexer->at;
    }
    reserve_room(reader);
    read_heading(reader);
    while (!lexer_take(lexer, '}')) {
        if (lexer->at == lexer->end)
            refuse_at(reader, 0, "this function has no closing '}'; was the file cut short?");
        read_line(reader);
    }
    lexer->end = end;
    lexer->cut_function = NULL;
    Mark after = reader_mark(reader);
    ModuleEntry entry = resolve_function(reader);
    lexer_skip_blanks(reader_return_to(reader, after));
    return entry;
}
