/* The .ra text format, for input and for allocated code. docs/format.md defines it. */
#pragma once

#include "ir/allocation.h"

#include <stdio.h>

typedef struct {
    Function function;
    Allocation *allocation; /* NULL unless the text is allocated code */
} ModuleEntry;

/* The phases of one function are consecutive entries with the same name. */
typedef VEC(ModuleEntry) Module;

/* Reads and validates. `path` names the text in errors, and anchors the target files that it names.
 * `default_target` serves text that names none, and may be NULL. All results live in `arena`. */
bool module_read(const char *text, size_t length, const char *path, const Target *default_target,
                 Arena *arena, Module *module, Diagnostic *diagnostic);

/* Checks every invariant that function.h states. Analyses, allocators and the checker assume them.
 */
bool function_validate(const Function *function, const char *path, Arena *scratch,
                       Diagnostic *diagnostic);

/* A file is one header and any number of functions. `allocation` may be NULL. */
void text_print_header(FILE *out);
void text_print_function(FILE *out, const Function *function, const Allocation *allocation);

/* One line each, without indentation or a newline. */
void text_print_instruction(FILE *out, const Function *function, const Allocation *allocation,
                            uint32_t instruction);
void text_print_edit(FILE *out, const Function *function, const Allocation *allocation,
                     const Edit *edit);
