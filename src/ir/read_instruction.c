/* DEFINITIONS = FLAGS OPCODE OPERANDS */
#include "ir/reader.h"

static void learn_word(Reader *reader, Word word)
{
    hash_table_intern(&reader->word_numbers, word.text, strlen(word.text), reader->words.count,
                      &reader->word_arena);
    vec_push(&reader->word_arena, &reader->words, word);
}

void reader_learn_words(Reader *reader)
{
    hash_table_reserve(&reader->word_numbers, 2 * known_word_count, &reader->word_arena);
    for (uint32_t w = 0; w < known_word_count; w++)
        learn_word(reader, known_words[w]);
}

const Word *reader_find_word(const Reader *reader, Token token)
{
    uint32_t word = hash_table_find(&reader->word_numbers, token.text, token.length);
    return word == NONE || token.quoted ? NULL : &reader->words.items[word];
}

/* A word that is not known is an opcode. */
static Word read_word(Reader *reader)
{
    Token token = lexer_word(&reader->lexer, "an opcode");
    const Word *known = reader_find_word(reader, token);
    if (known)
        return *known;
    Word opcode = {reader_keep_name(reader, token), INSTRUCTION_ORDINARY, WORD_OPCODE};
    if (!token.quoted)
        learn_word(reader, opcode);
    return opcode;
}

const char *read_opcode_label(Reader *reader)
{
    return read_word(reader).text;
}

static Instruction *begin_instruction(Reader *reader, Mark start, bool erased)
{
    FunctionDraft *draft = &reader->draft;
    uint32_t block = current_block(reader);
    if (draft->edge)
        refuse_at(reader, start, "only edits may follow 'edge'; move this instruction above it");
    reader_limit(reader, draft->instructions.count, MAX_ITEMS, "instructions");
    draft->function.blocks.items[block].instruction_count++;
    vec_push(&reader->scratch, &draft->instructions, {start, erased, 0});
    Instruction *instruction = vec_add(&reader->scratch, &draft->function.instructions);
    *instruction = (Instruction){
        .first_operand = draft->operands.count,
        .clobber = NO_CLOBBER,
        .line = reader->lexer.line,
        .source = draft->blocks.items[block].source,
        .no_edit_before = draft->blocks.items[block].after_branch ? ALL_FILES : 0,
    };
    return instruction;
}

static bool at_register(const Lexer *lexer)
{
    if (lexer_peek(lexer) == '$')
        return true;
    return lexer_peek(lexer) == '%' && !lexer_sees(lexer, "%bb.") && !lexer_sees(lexer, "%subreg.");
}

/* Reads a register and the flags before it. False, with the cursor unmoved, at anything else. */
static bool read_flagged_register(Reader *reader, uint8_t flags)
{
    Lexer *lexer = &reader->lexer;
    Mark start = reader_mark(reader);
    while (!at_register(lexer)) {
        Mark mark = reader_mark(reader);
        char first = lexer_peek(lexer);
        const Word *word = first >= 'a' && first <= 'z'
                               ? reader_find_word(reader, lexer_word(lexer, "a flag"))
                               : NULL;
        if (word && word->role == WORD_OPERAND_FLAG) {
            flags |= (uint8_t)word->value;
            continue;
        }
        reader_return_to(reader, mark);
        if (mark != start)
            lexer_expected(lexer, "a register");
        return false;
    }
    read_register_operand(reader, start, flags);
    return true;
}

static void read_more_definitions(Reader *reader)
{
    while (lexer_take(&reader->lexer, ','))
        if (!read_flagged_register(reader, OPERAND_DEF))
            lexer_expected(&reader->lexer, "a register");
}

static void read_opcode(Reader *reader, Instruction *instruction)
{
    uint32_t stated_kind = NONE;
    for (;;) {
        Mark start = reader_mark(reader);
        Word word = read_word(reader);
        switch ((WordRole)word.role) {
        case WORD_OPCODE:
            instruction->opcode = word.text;
            instruction->kind =
                (uint8_t)(stated_kind != NONE ? stated_kind
                                              : implied_kind(word.value, instruction->flags));
            return;
        case WORD_KIND:
            stated_kind = word.value;
            break;
        case WORD_INSTRUCTION_FLAG:
            instruction->flags |= word.value;
            break;
        case WORD_NO_EDIT:
            instruction->no_edit_before = read_no_edit(reader);
            break;
        case WORD_OPERAND_FLAG:
            refuse_at(reader, start, "'%s' goes before a register, not before the opcode",
                      word.text);
        case WORD_RESERVED:
            refuse_at(reader, start, "'%s' cannot stand here; quote it if it is an opcode",
                      word.text);
        }
    }
}

/* The word after a use: the lanes that it supplies or reads, or the block that it comes from. */
static void read_tag(Reader *reader, const Instruction *instruction)
{
    FunctionDraft *draft = &reader->draft;
    if (instruction->operand_count < 2)
        lexer_expected(&reader->lexer, "a register, which starts with % or $");
    OperandText *use = &draft->operands.items[draft->operands.count - 1];
    bool extracts = strcmp(instruction->opcode, "EXTRACT_SUBREG") == 0;
    Mark *tag = extracts && instruction->kind == INSTRUCTION_RENAME ? &use->subregister : &use->tag;
    if (*tag)
        lexer_expected(&reader->lexer, "a register, which starts with % or $");
    if (instruction->kind == INSTRUCTION_PHI) {
        *tag = read_block_reference(reader);
        return;
    }
    lexer_take_text(&reader->lexer, "%subreg.");
    *tag = reader_mark(reader);
    lexer_name(&reader->lexer, "a register or a subregister");
}

/* True if the operand is a block. */
static bool read_operand(Reader *reader, Instruction *instruction)
{
    Lexer *lexer = &reader->lexer;
    char first = lexer_peek(lexer);
    if (read_flagged_register(reader, 0))
        return false;
    if (is_digit(first) || first == '-' || lexer_take(lexer, '@')) {
        lexer_word(lexer, "a symbol");
    } else if (lexer_sees(lexer, "clobber(")) {
        if (instruction->clobber != NO_CLOBBER)
            refuse_at(reader, reader_mark(reader), "an instruction has at most one clobber");
        lexer_expect(lexer, "clobber(");
        instruction->clobber = read_clobber_reference(reader);
        lexer_expect(lexer, ")");
    } else if (instruction->kind != INSTRUCTION_ORDINARY) {
        read_tag(reader, instruction);
    } else {
        if (first != '%' && first != '"' && !is_name_character(first))
            lexer_expected(lexer, "an operand");
        reader_limit(reader, reader->draft.branches.count, MAX_ITEMS, "blocks among its operands");
        BranchText branch = {read_block_reference(reader), current_block(reader)};
        vec_push(&reader->scratch, &reader->draft.branches, branch);
        return true;
    }
    return false;
}

static void link_tie(Reader *reader, const Instruction *instruction, uint16_t position)
{
    Operand *operands = reader->draft.function.operands.items + instruction->first_operand;
    uint16_t tied = operands[position].tied;
    if (tied >= instruction->operand_count || !(operands[tied].flags & OPERAND_DEF) ||
        operands[tied].tied != NOT_TIED)
        refuse_at(reader, reader->draft.operands.items[instruction->first_operand + position].start,
                  NOT_A_FREE_DEFINITION, tied);
    operands[tied].tied = position;
}

static void link_ties(Reader *reader, const Instruction *instruction)
{
    for (uint16_t o = 0; o < instruction->operand_count; o++) {
        const Operand *operand = &instruction_operands(&reader->draft.function, instruction)[o];
        if (operand->tied != NOT_TIED && !(operand->flags & OPERAND_DEF))
            link_tie(reader, instruction, o);
    }
}

void read_instruction(Reader *reader, bool erased)
{
    Lexer *lexer = &reader->lexer;
    Instruction *instruction = begin_instruction(reader, reader_mark(reader), erased);
    if (read_flagged_register(reader, OPERAND_DEF)) {
        read_more_definitions(reader);
        lexer_expect(lexer, "=");
    }
    read_opcode(reader, instruction);
    bool branches = false;
    if (!lexer_at_line_end(lexer) && !lexer_sees(lexer, "::")) {
        do
            branches |= read_operand(reader, instruction);
        while (lexer_take(lexer, ','));
    }
    if (lexer_sees(lexer, "::"))
        lexer_skip_comment(lexer);
    if (!lexer_at_line_end(lexer))
        lexer_expected(lexer, "',' or the end of the line");
    link_ties(reader, instruction);
    reader->draft.blocks.items[current_block(reader)].after_branch |= branches;
}

void read_live_ins(Reader *reader, Mark start)
{
    Instruction *instruction = begin_instruction(reader, start, false);
    instruction->opcode = "liveins";
    instruction->flags = INSTRUCTION_LIVE_INS;
    instruction->no_edit_before = ALL_FILES;
    if (lexer_take_keyword(&reader->lexer, "needs-frame"))
        instruction->flags |= INSTRUCTION_NEEDS_FRAME;
    if (read_flagged_register(reader, OPERAND_DEF))
        read_more_definitions(reader);
    else if (!lexer_at_line_end(&reader->lexer))
        lexer_expected(&reader->lexer, "a physical register, which starts with $");
}
