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

/* Whole functions, with all their phases. The spans of a text cover it without gaps, so reading
 * each finds the same functions as module_read, and a fault in one span spares the others. */
typedef struct {
    size_t offset, length;
    uint32_t line, line_count;
    /* The `target` lines in force at its start and at its end; 0 for none. */
    size_t target_offset, next_target_offset;
    uint32_t target_line, next_target_line;
    const char *name;   /* its first function's as spelled, quotes included, within the text */
    size_t name_length; /* 0 if it has no function */
} ModuleSpan;

/* Advances `span`, which starts as all zeros, without parsing. False past the last one. An empty
 * text has one span. */
bool module_next_span(const char *text, size_t length, ModuleSpan *span);

typedef struct {
    const char *spelling; /* a built-in name, a path or embedded JSON */
    size_t length;
    bool embedded;
    const Target *target;
} CachedTarget;

enum {
    TARGET_CACHE_SIZE = 32
};

/* Remembers the targets used last, for any number of texts. Set `arena`, and leave the rest zero.
 */
typedef struct {
    Arena *arena;
    CachedTarget entries[TARGET_CACHE_SIZE];
    uint32_t count;
    uint32_t
        load_count; /* the arena keeps every target that was loaded, until its owner resets both */
} TargetCache;

typedef struct {
    const char *text;
    size_t length;
    const char *path;
    const Target *default_target;
    TargetCache *targets;
} ModuleSource;

/* Like module_read, for one span. Functions live in `arena`, and their targets in the cache. */
bool module_read_span(const ModuleSource *source, const ModuleSpan *span, Arena *arena,
                      Module *module, Diagnostic *diagnostic);

/* The target description that this line of the file at `path` names; NULL if it names none. */
const char *module_line_target_file(const char *line, size_t length, const char *path,
                                    Arena *arena);

/* Checks every invariant that function.h states. Analyses, allocators and the checker assume them.
 */
bool function_validate(const Function *function, const char *path, Arena *scratch,
                       Diagnostic *diagnostic);

/* NULL if the two are the same problem; else the first difference, with `*line` set to its line in
 * `b`, or 0. Names of blocks, clobbers and virtual registers do not count. */
const char *function_difference(const Function *a, const Function *b, Arena *arena, uint32_t *line);

/* A file is a header and any number of functions; files may be concatenated. */
void text_print_header(FILE *out);

/* Prints functions, each preceded by its target if that has changed: by name if it has the
 * registers and classes of a built-in one, else in full. Set `out` and `arena`, and leave the rest
 * zero. A target must outlive the printer's next call, as it is recognized by its address. */
typedef struct {
    FILE *out;
    Arena *arena;
    const TargetIndex *printed;
    Target named;                 /* what a reader will take the last `target` line for */
    VEC(const Target *) builtins; /* those loaded so far */
} ModulePrinter;

/* `allocation` may be NULL. */
void module_print_function(ModulePrinter *module, const Function *function,
                           const Allocation *allocation);

/* The same with a new printer, so that it repeats the target. False if memory ran out. */
bool text_print_function(FILE *out, const Function *function, const Allocation *allocation);

/* One line each, without indentation or a newline. */
void text_print_instruction(FILE *out, const Function *function, const Allocation *allocation,
                            uint32_t instruction);
void text_print_form(FILE *out, const Function *function, uint32_t instruction, uint32_t form);
void text_print_edit(FILE *out, const Function *function, const Allocation *allocation,
                     const Edit *edit);
