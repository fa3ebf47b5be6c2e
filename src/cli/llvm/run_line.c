#include "cli/llvm/run_line.h"

#include "target/load.h"

#include <fnmatch.h>

static const char BLANKS[] = " \t";

typedef struct {
    const char *at, *end;
    bool is_past_heading; /* a line that is neither blank nor a comment has been seen */
    Arena *arena;
} CommentReader;

/* The text of the next comment that may hold a command, or NULL at the end. */
static char *next_comment(CommentReader *reader)
{
    while (reader->at < reader->end) {
        const char *line = reader->at, *end = line;
        while (end < reader->end && *end != '\n' && *end != '\r')
            end++;
        reader->at = end + (end < reader->end);
        while (line < end && strchr(BLANKS, *line))
            line++;
        bool is_comment = line < end && (*line == ';' || *line == '#');
        reader->is_past_heading |= line < end && !is_comment;
        while (is_comment && line < end && strchr(";# \t", *line))
            line++;
        bool runs = end - line >= 4 && memcmp(line, "RUN:", 4) == 0;
        if (!is_comment || (reader->is_past_heading && !runs))
            continue;
        while (end > line && strchr(BLANKS, end[-1]))
            end--;
        line += runs ? 4 : 0;
        return arena_string(reader->arena, line, (size_t)(end - line));
    }
    return NULL;
}

/* With the lines that continue it. */
static char *next_script(CommentReader *reader)
{
    VEC(char) script = {0};
    for (const char *line; (line = next_comment(reader));) {
        for (; *line; line++)
            vec_push(reader->arena, &script, *line);
        bool continues = script.count && script.items[script.count - 1] == '\\';
        script.count -= continues;
        vec_push(reader->arena, &script, continues ? ' ' : '\0');
        if (!continues)
            return script.items;
    }
    return script.count ? arena_string(reader->arena, script.items, script.count) : NULL;
}

/* Takes the words up to the next '|', ';' or '&' off `*script`, unquoting them in place. */
static Strings next_command(char **script, Arena *arena)
{
    Strings words = {0};
    char *at = *script;
    while (*(at += strspn(at, BLANKS)) && !strchr("|;&", *at)) {
        char *word = at, *end = at, quote = 0;
        for (; *at && (quote || !strchr(" \t|;&", *at)); at++)
            if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else
                *end++ = *at;
        vec_push(arena, &words, arena_string(arena, word, (size_t)(end - word)));
        if (end > word && end[-1] == '>' && *at == '&') /* 2>&1 */
            at++;
    }
    *script = at + (*at != '\0');
    return words;
}

static bool is_llc(const char *word)
{
    return fnmatch("?(%|*/)llc?(-+([0-9.]))", word, FNM_EXTMATCH) == 0;
}

/* What may stand before a program's name. The last are the pieces of lit's "%if FEATURE %{". */
static uint32_t count_prefixes(Strings words)
{
    uint32_t count = 0;
    while (count < words.count && (fnmatch("@(not|--crash|env|[A-Z]*=*|%if|%else|%{)",
                                           words.items[count], FNM_EXTMATCH) == 0 ||
                                   (count && strcmp(words.items[count - 1], "%if") == 0)))
        count++;
    return count;
}

Strings run_line_arguments(Contents text, Arena *arena)
{
    CommentReader reader = {text.bytes + byte_order_mark_length(text.bytes, text.length),
                            text.bytes + text.length, false, arena};
    Strings failing = {0};
    for (char *script; (script = next_script(&reader));)
        while (*script) {
            Strings words = next_command(&script, arena);
            uint32_t program = count_prefixes(words);
            if (program == words.count || !is_llc(words.items[program]))
                continue;
            Strings arguments = {words.items + program + 1, words.count - program - 1, 0};
            if (!strings_have((Strings){words.items, program, 0}, "not"))
                return arguments;
            failing = failing.items ? failing : arguments;
        }
    return failing;
}
