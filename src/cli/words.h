/* Lists of words, such as a command line. */
#pragma once

#include "support/vec.h"

typedef VEC(const char *) Strings;

static inline void strings_append(Strings *list, Strings more, Arena *arena)
{
    for (uint32_t s = 0; s < more.count; s++)
        vec_push(arena, list, more.items[s]);
}

/* A list that lasts as long as the block that it stands in. */
#define STRINGS(...)                                                                               \
    ((Strings){(const char *[]){__VA_ARGS__},                                                      \
               sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *), 0})

#define strings_add(list, arena, ...) strings_append(list, STRINGS(__VA_ARGS__), arena)

static inline bool strings_have(Strings list, const char *word)
{
    for (uint32_t s = 0; s < list.count; s++)
        if (strcmp(list.items[s], word) == 0)
            return true;
    return false;
}

/* The parts of `text` between any of the `separators`, without empty ones. */
static inline Strings strings_split(const char *text, const char *separators, Arena *arena)
{
    Strings parts = {0};
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        vec_push(arena, &parts, arena_string(arena, text, length));
        text += length;
    }
    return parts;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
