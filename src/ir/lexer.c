#include "ir/lexer.h"

#include "ir/syntax.h"
#include "target/json_place.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

SourcePlace lexer_place(const Lexer *lexer, const char *at)
{
    return place_in_text(lexer->place, lexer->start, (size_t)(at - lexer->start));
}

void lexer_refuse(Lexer *lexer, const char *at, const char *format, ...)
{
    Diagnostic cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    if (lexer->cut_function && !memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at)))
        diagnose(lexer->diagnostic, lexer_place(lexer, lexer->cut_function),
                 "a function may have at most %d MiB of text", MAX_FUNCTION_TEXT >> 20);
    else
        diagnose(lexer->diagnostic, lexer_place(lexer, at), "%s", cause.text);
    longjmp(lexer->refused, 1);
}

static const char *end_of_word(const Lexer *lexer, const char *at)
{
    while (at < lexer->end && is_word_character(*at))
        at++;
    return at;
}

void lexer_expected(Lexer *lexer, const char *what)
{
    const char *at = lexer->at;
    uint8_t c = (uint8_t)lexer_peek(lexer);
    if (at == lexer->end)
        lexer_refuse(lexer, at, "expected %s, but the text ends here; was it cut short?", what);
    if (lexer_at_line_end(lexer))
        lexer_refuse(lexer, at, "expected %s before the end of the line", what);
    if (lexer_sees(lexer, "\xff\xfe") || lexer_sees(lexer, "\xfe\xff"))
        lexer_refuse(lexer, at, "this text is UTF-16; save it as UTF-8");
    if (c < ' ' || c == 0x7f)
        lexer_refuse(lexer, at, "expected %s, but found the byte 0x%02x; is this a binary file?",
                     what, c);
    if (c > 0x7f)
        lexer_refuse(lexer, at,
                     "expected %s, but found the byte 0x%02x; only quoted names and comments may "
                     "hold more than ASCII",
                     what, c);
    Token found = {at, (uint32_t)(end_of_word(lexer, at + 1) - at), false};
    lexer_refuse(lexer, at, "expected %s, but found '%.*s'", what, TOKEN_TEXT(found));
}

void lexer_expect(Lexer *lexer, const char *text)
{
    if (!lexer_take_text(lexer, text))
        lexer_expected(lexer, arena_printf(lexer->scratch, "'%s'", text));
}

bool lexer_take_keyword(Lexer *lexer, const char *keyword)
{
    if (!lexer_sees(lexer, keyword))
        return false;
    const char *after = lexer->at + strlen(keyword);
    return (after == lexer->end || !is_word_character(*after)) && lexer_take_text(lexer, keyword);
}

static Token take_token(Lexer *lexer, const char *end, const char *what)
{
    if (end == lexer->at)
        lexer_expected(lexer, what);
    if (end - lexer->at > MAX_NAME)
        lexer_refuse(lexer, lexer->at, "a name may have at most %d bytes", MAX_NAME);
    Token token = {lexer->at, (uint32_t)(end - lexer->at), false};
    lexer->at = end;
    lexer_skip_blanks(lexer);
    return token;
}

static int hex_digit(char c)
{
    int lower = c | ' ';
    if (is_digit(c))
        return c - '0';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* `*at` is past a backslash, and before a closing quote that stops any escape. */
static char take_escape(Lexer *lexer, const char **at)
{
    const char *escape = (*at)++;
    if (*escape == '"' || *escape == '\\')
        return *escape;
    int high = hex_digit(escape[0]);
    int low = hex_digit(escape[1]);
    if (high < 0 || low < 0 || high + low == 0)
        lexer_refuse(lexer, escape - 1, "the escapes are \\\", \\\\ and \\01 to \\FF");
    ++*at;
    return (char)(16 * high + low);
}

static Token take_quoted(Lexer *lexer)
{
    const char *open = lexer->at;
    const char *close = open + 1;
    for (; close < lexer->end && *close != '"' && *close != '\n' && *close; close++)
        close += *close == '\\' && close + 1 < lexer->end && close[1] != '\n';
    if (close == lexer->end || *close != '"')
        lexer_refuse(lexer, open, "this name has no closing quote");
    char *text = arena_alloc(lexer->scratch, (size_t)(close - open));
    uint32_t length = 0;
    for (const char *at = open + 1; at < close; length++) {
        if (length == MAX_NAME)
            lexer_refuse(lexer, open, "a name may have at most %d bytes", MAX_NAME);
        text[length] = *at++;
        if (text[length] == '\\')
            text[length] = take_escape(lexer, &at);
    }
    lexer->at = close;
    lexer_take(lexer, '"');
    return (Token){text, length, true};
}

Token lexer_name(Lexer *lexer, const char *what)
{
    if (lexer_peek(lexer) == '"')
        return take_quoted(lexer);
    const char *end = lexer->at;
    while (end < lexer->end && is_name_character(*end))
        end++;
    return take_token(lexer, end, what);
}

Token lexer_word(Lexer *lexer, const char *what)
{
    if (lexer_peek(lexer) == '"')
        return take_quoted(lexer);
    return take_token(lexer, end_of_word(lexer, lexer->at), what);
}

uint32_t lexer_number(Lexer *lexer, const char *what, uint32_t most)
{
    const char *start = lexer->at;
    if (!is_digit(lexer_peek(lexer)))
        lexer_expected(lexer, what);
    uint64_t number = 0;
    for (; is_digit(lexer_peek(lexer)); lexer->at++) {
        number = 10 * number + (uint64_t)(*lexer->at - '0');
        if (number > most)
            lexer_refuse(lexer, start, "%s may be at most %u", what, most);
    }
    lexer_skip_blanks(lexer);
    return (uint32_t)number;
}

double lexer_frequency(Lexer *lexer)
{
    const char *start = lexer->at;
    char digits[64];
    size_t length = 0;
    while (length + 1 < sizeof digits &&
           (is_word_character(lexer_peek(lexer)) || lexer_peek(lexer) == '+'))
        digits[length++] = *lexer->at++;
    digits[length] = '\0';
    char *end = NULL;
    double frequency = strtod(digits, &end);
    if (!length || *end || !(frequency >= 0 && frequency <= MAX_FREQUENCY))
        lexer_refuse(lexer, start, "a frequency is a number from 0 to %g, such as 8 or 0.25",
                     MAX_FREQUENCY);
    lexer_skip_blanks(lexer);
    return frequency;
}

void lexer_skip_comment(Lexer *lexer)
{
    while (lexer_peek(lexer) != '\n' && lexer_peek(lexer) != '\r')
        lexer->at++;
}

void lexer_skip_empty_lines(Lexer *lexer)
{
    for (lexer_skip_blanks(lexer); lexer->at < lexer->end && lexer_at_line_end(lexer);) {
        lexer_skip_comment(lexer);
        while (lexer_peek(lexer) == '\r')
            lexer_take(lexer, '\r');
        if (lexer_peek(lexer) != '\n')
            lexer_refuse(lexer, lexer->at, "a line ends in a lone CR here; save with LF or CRLF");
        if (lexer->at < lexer->end)
            lexer->line += lexer_take(lexer, '\n');
    }
}

void lexer_end_line(Lexer *lexer)
{
    if (!lexer_at_line_end(lexer))
        lexer_expected(lexer, "the end of the line");
    lexer_skip_empty_lines(lexer);
}
