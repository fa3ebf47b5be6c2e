/* | OPCODE CONSTRAINTS moves N bytes N */
#include "ir/forms.h"
#include "ir/reader.h"

static uint8_t read_constraint_flags(Reader *reader)
{
    uint8_t flags = 0;
    for (;;) {
        Mark start = reader_mark(reader);
        Token token = lexer_word(&reader->lexer, "'_', which stands for an operand");
        if (token_is(token, "_"))
            return flags;
        const Word *word = reader_find_word(reader, token);
        if (!word || word->role != WORD_OPERAND_FLAG || !(word->value & OPERAND_CONSTRAINTS))
            refuse_at(reader, start,
                      "a form has '_' for each operand, after any of early-clobber, or-memory, "
                      "short-register and short-tie");
        flags |= (uint8_t)word->value;
    }
}

static Constraint read_constraint(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    Constraint constraint = {NO_CLASS, NOT_TIED, read_constraint_flags(reader)};
    if (!lexer_take(lexer, '('))
        return constraint;
    do {
        if (lexer_take_keyword(lexer, "tied-def"))
            constraint.tied = (uint16_t)lexer_number(lexer, "an operand's position", NOT_TIED - 1);
        else if (lexer_take_keyword(lexer, "class"))
            constraint.cls = read_class(reader);
        else
            lexer_expected(lexer, "'class' or 'tied-def'");
    } while (lexer_take(lexer, ','));
    lexer_expect(lexer, ")");
    return constraint;
}

static void link_ties(Reader *reader, Mark start, const Instruction *instruction,
                      Constraint *constraints)
{
    const Operand *operands = instruction_operands(&reader->draft.function, instruction);
    for (uint16_t n = 0; n < instruction->operand_count; n++) {
        uint16_t tied = constraints[n].tied;
        if (tied == NOT_TIED || operands[n].flags & OPERAND_DEF)
            continue;
        if (tied >= instruction->operand_count || !(operands[tied].flags & OPERAND_DEF) ||
            constraints[tied].tied != NOT_TIED)
            refuse_at(reader, start, NOT_A_FREE_DEFINITION, tied);
        constraints[tied].tied = n;
    }
}

static int16_t read_difference(Lexer *lexer, const char *what)
{
    int sign = lexer_take(lexer, '-') ? -1 : 1;
    return (int16_t)(sign * (int)lexer_number(lexer, what, MAX_FORM_DIFFERENCE));
}

static void take_form(Reader *reader, Mark start, const Instruction *instruction)
{
    InstructionText *text = &reader->draft.instructions.items[reader->draft.instructions.count - 1];
    require_allocated(reader, start);
    if (text->form)
        refuse_at(reader, start, "an instruction takes one form, and an earlier one has '>' too");
    text->form = instruction->form_count;
}

void read_form(Reader *reader, Mark start)
{
    Lexer *lexer = &reader->lexer;
    Function *function = &reader->draft.function;
    uint32_t block = current_block(reader);
    if (!function->blocks.items[block].instruction_count)
        refuse_at(reader, start, "a form follows its instruction");
    Instruction *instruction = &function->instructions.items[function->instructions.count - 1];
    reader_limit(reader, instruction->form_count, MAX_FORMS, "forms of one instruction");
    reader_limit(reader, function->forms.count, MAX_OPERANDS, "forms");
    if (!instruction->form_count++)
        instruction->first_form = function->forms.count;
    if (lexer_take(lexer, '>'))
        take_form(reader, start, instruction);
    Form form = {read_opcode_label(reader), function->constraints.count, 0, 0};
    do {
        reader_limit(reader, function->constraints.count, MAX_CONSTRAINTS, "operands in forms");
        Constraint constraint = read_constraint(reader);
        vec_push(&reader->scratch, &function->constraints, constraint);
    } while (lexer_take(lexer, ','));
    if (function->constraints.count - form.first_constraint != instruction->operand_count)
        refuse_at(reader, start, "this form needs %u operands: one for each register on line %u",
                  instruction->operand_count, instruction->line);
    link_ties(reader, start, instruction, function->constraints.items + form.first_constraint);
    if (lexer_take_keyword(lexer, "moves"))
        form.moves = read_difference(lexer, "a number of moves");
    if (lexer_take_keyword(lexer, "bytes"))
        form.bytes = read_difference(lexer, "a number of bytes");
    vec_push(&reader->scratch, &function->forms, form);
}
