/* Lines that start with '!': what the compiler knew about the source, and about a run. */
#include "ir/reader.h"

static const char *read_file_name(Reader *reader)
{
    Token name = lexer_word(&reader->lexer, "a file's name");
    const Function *function = &reader->draft.function;
    const char *last =
        function->sources.count ? function->sources.items[function->sources.count - 1].file : "";
    return strlen(last) == name.length && memcmp(last, name.text, name.length) == 0
               ? last
               : reader_keep_name(reader, name);
}

static void read_source_line(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    FunctionDraft *draft = &reader->draft;
    uint32_t block = current_block(reader);
    draft->blocks.items[block].source = 0;
    if (lexer_take_keyword(lexer, "none"))
        return;
    reader_limit(reader, draft->function.sources.count, MAX_SOURCE_LINES, "source lines");
    SourceLine source = {.file = read_file_name(reader)};
    source.line = lexer_number(lexer, "a line's number", INT32_MAX);
    if (lexer_take_keyword(lexer, "in")) {
        source.caller_file = read_file_name(reader);
        source.caller_line = lexer_number(lexer, "a line's number", INT32_MAX);
    }
    vec_push(&reader->scratch, &draft->function.sources, source);
    draft->blocks.items[block].source = (uint16_t)draft->function.sources.count;
}

void read_note(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    Function *function = &reader->draft.function;
    if (lexer_take_keyword(lexer, "line")) {
        read_source_line(reader);
    } else if (lexer_take_keyword(lexer, "variable")) {
        uint32_t virtual = read_virtual(reader);
        function->virtuals.items[virtual].variable =
            reader_keep_name(reader, lexer_word(lexer, "a variable's name"));
    } else if (lexer_take_keyword(lexer, "calls")) {
        function->calls = lexer_frequency(lexer);
        function->has_calls = true;
    } else {
        lexer_expected(lexer, "'line', 'variable' or 'calls'");
    }
}
