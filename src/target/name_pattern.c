#include "target/name_pattern.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_DIGITS = 6,
    LONGEST_NUMBER = 20
};

/* -1 if there is no number, or a very long one. */
static int32_t take_number(const char **text)
{
    int32_t number = 0;
    int digits = 0;
    for (; is_digit(**text); ++*text)
        if (++digits <= MOST_DIGITS)
            number = 10 * number + (**text - '0');
    return digits && digits <= MOST_DIGITS ? number : -1;
}

static char *put_number(char *out, uint64_t number)
{
    if (number >= 10)
        out = put_number(out, number / 10);
    *out = (char)('0' + number % 10);
    return out + 1;
}

size_t name_pattern_expand(const char *pattern, int64_t advance, uint32_t wrap, NameBuffer *name)
{
    char *out = name->text;
    const char *end = name->text + MAX_TARGET_NAME;
    while (*pattern) {
        if (is_name_character(*pattern) && out < end) {
            *out++ = *pattern++;
            continue;
        }
        if (*pattern++ != '{' || end - out < LONGEST_NUMBER)
            return 0;
        int32_t first = take_number(&pattern);
        int64_t number = wrap_number(first + advance, wrap);
        if (first < 0 || number < 0 || *pattern++ != '}')
            return 0;
        out = put_number(out, (uint64_t)number);
    }
    *out = '\0';
    return (size_t)(out - name->text);
}

bool name_pattern_gives(const char *pattern, int64_t advance, uint32_t wrap, const char *name)
{
    NameBuffer given;
    return name_pattern_expand(pattern, advance, wrap, &given) && strcmp(given.text, name) == 0;
}

bool name_pattern_infer(const char *first, const char *second, uint32_t wrap, NameBuffer *pattern,
                        int32_t *step)
{
    char *out = pattern->text;
    const char *a = first;
    const char *b = second;
    *step = 0;
    while (*a && out < pattern->text + MAX_TARGET_NAME - LONGEST_NUMBER) {
        if (!is_digit(*a)) {
            if (*a != *b++)
                return false;
            *out++ = *a++;
            continue;
        }
        int32_t from = take_number(&a);
        int32_t to = take_number(&b);
        if (from != to)
            *step = (int32_t)wrap_number(to - from, wrap);
        out += snprintf(out, LONGEST_NUMBER, from == to ? "%d" : "{%d}", from);
    }
    *out = '\0';
    return name_pattern_gives(pattern->text, 0, wrap, first) &&
           name_pattern_gives(pattern->text, *step, wrap, second);
}
