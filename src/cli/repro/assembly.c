#include "cli/repro/assembly.h"

#include "cli/words.h"
#include "support/escape.h"

#include <fnmatch.h>

enum {
    MOST_ALIGNED_PAIRS = 1 << 26, /* of lines; longer functions are only set side by side */
    WIDEST_COLUMN = 64
};

static const char *with_single_spaces(const char *line, size_t length, Arena *arena)
{
    char *text = arena_alloc(arena, length + 1), *end = text;
    for (size_t at = 0; at < length; at++)
        if (!strchr(" \t\r", line[at]))
            *end++ = line[at];
        else if (end > text && end[-1] != ' ')
            *end++ = ' ';
    end[end > text && end[-1] == ' ' ? -1 : 0] = '\0';
    return text;
}

static size_t first_word_length(const char *text)
{
    return strcspn(text, " ");
}

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

Assembly assembly_of_function(Contents text, const char *function, Arena *arena)
{
    Assembly code = {0};
    const char *start = arena_printf(arena, "-- Begin function %s\n", function);
    const char *line = memmem(text.bytes, text.length, start, strlen(start));
    const char *last = text.bytes + text.length;
    bool follows = false;
    for (const char *end; line && (end = memchr(line, '\n', (size_t)(last - line)));
         line = end + 1) {
        const char *words = with_single_spaces(line, (size_t)(end - line), arena);
        const char *first = arena_string(arena, words, first_word_length(words));
        bool is_label = matches("[![:space:]#;/]*:", first) && *line != '\t';
        if (strstr(words, "-- End function") || matches("?(.)Lfunc_end*:", first))
            break;
        /* Constants come before the function, under labels that are as private as these. */
        bool is_kept = code.count ? is_label ? !matches("?(.)L@(tmp|func_begin)*", first)
                                             : matches("[!.#;/]*", first)
                                  : is_label && !matches("?(.)[Ll]CPI*", first);
        if (is_kept)
            vec_push(arena, &code, {is_label ? first : words, is_label, follows});
        follows = is_kept;
    }
    return code;
}

static bool have_same_opcode(const AssemblyLine *a, const AssemblyLine *b)
{
    size_t length = first_word_length(a->text);
    return length == first_word_length(b->text) && memcmp(a->text, b->text, length) == 0;
}

/* At [l * (right.count + 1) + r]: how many lines can be paired from those two on. */
static const uint16_t *count_pairs(Assembly left, Assembly right, Arena *arena)
{
    size_t width = right.count + 1;
    uint16_t *pairs = arena_zeros(arena, uint16_t, (left.count + 1) * width);
    for (size_t l = left.count; l--;)
        for (size_t r = right.count; r--;) {
            uint16_t *here = &pairs[l * width + r];
            *here = here[1] > here[width] ? here[1] : here[width];
            if (have_same_opcode(&left.items[l], &right.items[r]))
                *here = (uint16_t)(here[width + 1] + 1);
        }
    return pairs;
}

static const char *indented(const AssemblyLine *line, Arena *arena)
{
    return line ? arena_printf(arena, "%s%s", line->is_label ? "" : "  ", line->text) : "";
}

void assembly_print_beside(FILE *out, const char *const headings[2], Assembly left, Assembly right,
                           Arena *arena)
{
    size_t width = strlen(headings[0]), stride = right.count + 1;
    for (uint32_t l = 0; l < left.count; l++) {
        size_t length = strlen(left.items[l].text) + 2;
        width = length > width && length <= WIDEST_COLUMN ? length : width;
    }
    const uint16_t *pairs =
        left.count * stride <= MOST_ALIGNED_PAIRS ? count_pairs(left, right, arena) : NULL;
    print_line(out, "%-*s   %s", (int)width, headings[0], headings[1]);
    for (size_t l = 0, r = 0; l < left.count || r < right.count;) {
        const AssemblyLine *ours = l < left.count ? &left.items[l] : NULL;
        const AssemblyLine *theirs = r < right.count ? &right.items[r] : NULL;
        if (pairs && ours && theirs && !have_same_opcode(ours, theirs))
            *(pairs[(l + 1) * stride + r] >= pairs[l * stride + r + 1] ? &theirs : &ours) = NULL;
        const char *mark = ours ? "   " : " > ";
        print_line(out, "%-*s%s%s", (int)width, indented(ours, arena), theirs ? mark : " <",
                   indented(theirs, arena));
        l += ours != NULL;
        r += theirs != NULL;
    }
}

void assembly_print_checks(FILE *out, Assembly code, const char *comment)
{
    for (uint32_t l = 0; l < code.count; l++) {
        const AssemblyLine *line = &code.items[l];
        const char *kind = line->follows ? "-NEXT" : "";
        bool has_pattern = strstr(line->text, "{{") || strstr(line->text, "[[");
        char directive[32];
        snprintf(directive, sizeof directive, "CHECK%s%s:", l ? kind : "-LABEL",
                 has_pattern ? "{LITERAL}" : "");
        print_line(out, "%s %-12s %s%s", comment, directive, line->is_label ? "" : "  ",
                   line->text);
    }
}
