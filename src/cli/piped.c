#include "cli/piped.h"

#include "cli/files.h"

static const struct {
    const char *start, *suffix;
} LANGUAGES[] = {
    {"BC\xc0\xde", "bc"},
    {"---", "mir"},
    {"\xde\xc0\x17\x0b", "bc"},
    {"source_filename", "ll"},
    {"target datalayout", "ll"},
    {"target triple", "ll"},
    {"module", "ll"},
    {"define", "ll"},
    {"declare", "ll"},
    {"attributes", "ll"},
    {"$", "ll"},
    {"!", "ll"},
    {"@", "ll"},
    {"%", "ll"},
};

/* By the first line that is no comment; NULL for any other text. */
static const char *suffix_for(Contents text)
{
    size_t at = 0;
    for (bool in_comment = false; at < text.length; at++) {
        char letter = text.bytes[at];
        in_comment = letter != '\n' && (in_comment || letter == ';' || letter == '#');
        if (!in_comment && !strchr(" \t\r\n", letter))
            break;
    }
    for (size_t l = 0; l < sizeof LANGUAGES / sizeof *LANGUAGES; l++) {
        size_t length = strlen(LANGUAGES[l].start);
        if (length <= text.length - at && memcmp(text.bytes + at, LANGUAGES[l].start, length) == 0)
            return LANGUAGES[l].suffix;
    }
    return NULL;
}

static bool keep_copy(Contents text, const char *suffix, const char **path, Arena *arena,
                      Diagnostic *diagnostic)
{
    const char *folder = temporary_folder_make(arena, diagnostic);
    if (!folder)
        return false;
    *path = arena_printf(arena, "%s/stdin.%s", folder, suffix);
    Output copy;
    if (!output_open(&copy, *path, file_uses_new(arena), arena, diagnostic))
        return false;
    fwrite(text.bytes, 1, text.length, copy.stream);
    return output_commit(&copy, diagnostic);
}

bool piped_input_adopt(Strings operands, Arena *arena, Diagnostic *diagnostic)
{
    uint32_t o = 0;
    while (o < operands.count && !path_is_standard_stream(operands.items[o]))
        o++;
    if (o == operands.count)
        return true;
    Contents text;
    if (!contents_open("-", &text, diagnostic))
        return false;
    const char *suffix = suffix_for(text);
    bool adopted = !suffix || keep_copy(text, suffix, &operands.items[o], arena, diagnostic);
    contents_close(&text);
    return adopted;
}
