/* The names of a family, as one text whose numbers in braces advance.
 *
 *   "q{30}_q{31}", step 1, wrap 32   gives   q30_q31, q31_q0, q0_q1, ...
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_TARGET_NAME = 1024
};

typedef struct {
    char text[MAX_TARGET_NAME + 1];
} NameBuffer;

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* What the names of files, registers, classes and subregisters consist of. */
static inline bool is_name_character(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/* `number`, modulo `wrap` unless that is 0. */
static inline int64_t wrap_number(int64_t number, uint32_t wrap)
{
    return wrap ? (number % wrap + wrap) % wrap : number;
}

/* Adds `advance` to the numbers in braces. Returns the name's length, or 0 if it is no valid name.
 */
size_t name_pattern_expand(const char *pattern, int64_t advance, uint32_t wrap, NameBuffer *name);

/* Finds the pattern that gives `first`, and `second` when advanced by `*step`. */
bool name_pattern_infer(const char *first, const char *second, uint32_t wrap, NameBuffer *pattern,
                        int32_t *step);

bool name_pattern_gives(const char *pattern, int64_t advance, uint32_t wrap, const char *name);
