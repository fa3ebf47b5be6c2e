/* A cursor in .ra text. Each step also skips the blanks that follow what it takes.
 * Any misfit ends the reading, with its place.
 */
#pragma once

#include "support/arena.h"
#include "support/diagnostic.h"
#include "target/name_pattern.h"

typedef struct {
    const char *at, *end;
    uint32_t line;
    const char *start; /* of the text, which is at `place` */
    SourcePlace place;
    /* The function being read, if `end` is its size limit: a misfit on the last line is then due to
     * that. */
    const char *cut_function;
    Arena *scratch; /* for names with escapes */
    Diagnostic *diagnostic;
    jmp_buf refused;
} Lexer;

typedef struct {
    const char *text; /* not terminated */
    uint32_t length;
    bool quoted;
} Token;

/* Arguments for "%.*s". A long name must not crowd out the rest of a message. */
#define TOKEN_TEXT(token) (int)((token).length < 80 ? (token).length : 80), (token).text

/* What the names of functions, blocks, opcodes, targets and clobbers may hold without quotes. */
static inline bool is_word_character(char c)
{
    return is_name_character(c) || c == '.' || c == '-';
}

static inline bool token_is(Token token, const char *word)
{
    return !token.quoted && token.length == strlen(word) &&
           memcmp(token.text, word, token.length) == 0;
}

SourcePlace lexer_place(const Lexer *lexer, const char *at);

__attribute__((format(printf, 3, 4))) _Noreturn void lexer_refuse(Lexer *lexer, const char *at,
                                                                  const char *format, ...);

/* Says what stands at the cursor instead. */
_Noreturn void lexer_expected(Lexer *lexer, const char *what);

/* The end of the text looks like the end of a line. */
static inline char lexer_peek(const Lexer *lexer)
{
    return (char)(lexer->at < lexer->end ? *lexer->at : '\n');
}

static inline void lexer_skip_blanks(Lexer *lexer)
{
    while (lexer->at < lexer->end && (*lexer->at == ' ' || *lexer->at == '\t'))
        lexer->at++;
}

static inline bool lexer_take(Lexer *lexer, char c)
{
    if (lexer_peek(lexer) != c)
        return false;
    lexer->at++;
    lexer_skip_blanks(lexer);
    return true;
}

static inline bool lexer_at_line_end(const Lexer *lexer)
{
    char c = lexer_peek(lexer);
    return c == '\n' || c == '\r' || c == ';' || c == '#';
}

static inline bool lexer_sees(const Lexer *lexer, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(lexer->end - lexer->at) >= length && memcmp(lexer->at, text, length) == 0;
}

static inline bool lexer_take_text(Lexer *lexer, const char *text)
{
    if (!lexer_sees(lexer, text))
        return false;
    lexer->at += strlen(text);
    lexer_skip_blanks(lexer);
    return true;
}

void lexer_expect(Lexer *lexer, const char *text);

/* Takes the next word if it is this one. */
bool lexer_take_keyword(Lexer *lexer, const char *keyword);

/* `what` is for the message if there is none. Both may be quoted. */
Token lexer_name(Lexer *lexer, const char *what);
Token lexer_word(Lexer *lexer, const char *what);

uint32_t lexer_number(Lexer *lexer, const char *what, uint32_t most);
double lexer_frequency(Lexer *lexer);

/* Moves to the end of the line, whatever it holds. */
void lexer_skip_comment(Lexer *lexer);

/* Expects the end of the line, and moves to the next statement or the end of the text. */
void lexer_end_line(Lexer *lexer);

/* Moves past blank lines and comments. */
void lexer_skip_empty_lines(Lexer *lexer);
