/* One function of llc's assembly, as people read it and as FileCheck does. */
#pragma once

#include "support/contents.h"
#include "support/vec.h"

#include <stdio.h>

typedef struct {
    const char *text; /* with single spaces */
    bool is_label;
    bool follows; /* nothing was left out between the last line and it */
} AssemblyLine;

/* Labels and instructions, without directives and lines of comment. The first is the function's
 * label. */
typedef VEC(AssemblyLine) Assembly;

/* Empty if the text has no such function. */
Assembly assembly_of_function(Contents text, const char *function, Arena *arena);

/* In two columns, lined up by their opcodes. '<' and '>' mark what only one side has. */
void assembly_print_beside(FILE *out, const char *const headings[2], Assembly left, Assembly right,
                           Arena *arena);

/* `comment` starts each line. */
void assembly_print_checks(FILE *out, Assembly code, const char *comment);
