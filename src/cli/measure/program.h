/* A user's program, and what a build of it leaves. */
#pragma once

#include "cli/llvm/llc.h"
#include "cli/measure/machine.h"

#include <jansson.h>

typedef struct {
    uint32_t source; /* in the program's `sources` */
    const char *name;
} ProgramFunction;

typedef struct {
    /* Set by the command */
    const Setup *setup;
    const char *qemu, *objdump; /* a NULL `qemu` is the machine's */
    Strings link_arguments, qemu_arguments, arguments;
    const char *input_path; /* NULL for ralab's own standard input */
    double timeout;         /* seconds, for each run */
    /* Derived */
    const RunnableMachine *machine;
    VEC(LlcInput) sources;
    VEC(ProgramFunction) functions; /* of all builds so far, which need not have the same */
    HashTable function_numbers;
    const char *input_copy;
    const char *folder;
    Arena *arena;
} Program;

/* Compiles the sources as far as they do not depend on the allocator. Close it even if this fails.
 */
bool program_open(Program *program, Strings paths, Arena *arena, Diagnostic *diagnostic);
void program_close(Program *program);

/* The path for a file that lasts until ralab ends. */
const char *program_file(const Program *program, const char *name);

bool program_write(const char *path, const char *text, size_t length, Diagnostic *diagnostic);

/* The number of a function in `functions`, to which it is added if it is new. */
uint32_t program_function(Program *program, uint32_t source, const char *name, size_t length);

typedef struct {
    const char *allocator; /* NULL for the build with marks in its blocks; see llvm/counts.h */
    Strings objects;
    bool needs_cxx_library;
    const char *executable;
    IndexVec functions; /* in the order in which llc emitted them */
    /* For each of those, what the plugin wrote: a report's row or, with marks, the edges. Null
     * where it wrote nothing. The caller owns it, even after a failure. */
    json_t *notes;
} Build;
