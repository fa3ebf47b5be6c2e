/* Users' text on a terminal. A name may hold any byte, and some bytes move the cursor or worse. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* The length of the character that `text` starts with. 0 for a control character, for one that
 * turns the direction of writing, and for a byte that is not UTF-8. */
size_t printable_length(const char *text);

/* Spells out each byte that is not printable, as in "\x1b". */
void print_escaped(FILE *out, const char *text);

/* As fprintf and then a newline, with all before that newline escaped. */
__attribute__((format(printf, 2, 3))) void print_line(FILE *out, const char *format, ...);
