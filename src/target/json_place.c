#include "target/json_place.h"

#include <string.h>

SourcePlace place_in_text(SourcePlace start, const char *text, size_t offset)
{
    SourcePlace place = start;
    for (size_t at = 0; at < offset; at++) {
        if (text[at] == '\n') {
            place.line++;
            place.column = 1;
        } else if (((uint8_t)text[at] & 0xc0) != 0x80) {
            place.column++;
        }
    }
    return place;
}

/* Counts the keys and values that precede `wanted`. */
static bool count_before(const json_t *wanted, json_t *value, size_t *count)
{
    if (value == wanted)
        return true;
    ++*count;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (count_before(wanted, json_array_get(value, i), count))
            return true;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        ++*count;
        if (count_before(wanted, json_object_iter_value(at), count))
            return true;
    }
    return false;
}

static bool is_between_values(char c)
{
    return strchr(" \t\r\n,:]}", c) != NULL;
}

static size_t skip_token(const char *text, size_t length, size_t at)
{
    if (text[at] == '[' || text[at] == '{')
        return at + 1;
    if (text[at] == '"') {
        for (at++; at < length && text[at] != '"'; at++)
            at += text[at] == '\\';
        return at + 1;
    }
    while (at < length && !is_between_values(text[at]))
        at++;
    return at;
}

size_t json_offset_of(const json_t *value, json_t *root, const char *text, size_t length)
{
    size_t before = 0;
    if (!count_before(value, root, &before))
        return 0;
    for (size_t at = 0; at < length;) {
        if (is_between_values(text[at]))
            at++;
        else if (before--)
            at = skip_token(text, length, at);
        else
            return at;
    }
    return 0;
}
