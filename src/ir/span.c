/* Cuts a text into functions by the first word of each line. Only `function`, `target` and `ralab`
 * matter, and none of them can start a line of a function's body or of embedded JSON. */
#include "ir/lexer.h"
#include "ir/text.h"

typedef struct {
    const char *name;
    size_t name_length;
    bool has_phase;
} Heading;

static Heading scan_heading(Lexer *line)
{
    lexer_take(line, '@');
    Heading heading = {.name = line->at};
    if (lexer_peek(line) == '"') {
        for (line->at++; line->at < line->end && *line->at != '"'; line->at++)
            line->at += *line->at == '\\' && line->at + 1 < line->end;
        line->at += line->at < line->end;
    } else {
        while (is_word_character(lexer_peek(line)))
            line->at++;
    }
    heading.name_length = (size_t)(line->at - heading.name);
    lexer_skip_blanks(line);
    heading.has_phase = lexer_take_keyword(line, "phase");
    return heading;
}

static bool is_later_phase(Heading first, Heading next)
{
    return first.has_phase && next.has_phase && first.name_length == next.name_length &&
           memcmp(first.name, next.name, first.name_length) == 0;
}

/* A block may be labelled with any word. */
static bool starts_with(Lexer *line, const char *keyword)
{
    return lexer_take_keyword(line, keyword) && lexer_peek(line) != ':';
}

static void extend_to(ModuleSpan *span, size_t offset, uint32_t line)
{
    span->length = offset - span->offset;
    span->line_count = line - span->line;
}

bool module_next_span(const char *text, size_t length, ModuleSpan *span)
{
    if (span->line && span->offset + span->length == length)
        return false;
    ModuleSpan open = {.offset = span->offset + span->length,
                       .line = span->line ? span->line + span->line_count : 1,
                       .target_offset = span->next_target_offset,
                       .next_target_offset = span->next_target_offset,
                       .target_line = span->next_target_line,
                       .next_target_line = span->next_target_line};
    Heading first = {0};
    bool may_end = false; /* `*span` is the span, unless another phase follows */
    uint32_t number = open.line;
    for (size_t at = open.offset; at < length; number++) {
        const char *newline = memchr(text + at, '\n', length - at);
        Lexer line;
        line.at = text + at;
        line.end = newline ? newline : text + length;
        lexer_skip_blanks(&line);
        bool is_function = starts_with(&line, "function");
        bool is_target = starts_with(&line, "target");
        if (is_function || is_target || starts_with(&line, "ralab")) {
            if (first.name && !may_end) {
                *span = open;
                extend_to(span, at, number);
                may_end = true;
            }
            if (is_function) {
                Heading heading = scan_heading(&line);
                if (first.name && !is_later_phase(first, heading))
                    return true;
                first = heading;
                open.name = heading.name;
                open.name_length = heading.name_length;
                may_end = false;
            } else {
                open.next_target_offset = at;
                open.next_target_line = is_target ? number : 0;
            }
        }
        at = newline ? (size_t)(newline - text) + 1 : length;
    }
    if (!may_end) {
        *span = open;
        extend_to(span, length, number);
    }
    return true;
}
