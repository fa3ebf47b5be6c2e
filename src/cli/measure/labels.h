/* Symbols that carry what llc knew into the executable, without changing a byte of its code.
 *
 *   ralab.function.N                   has the address and size of the program's Nth function
 *   ralab.spill.N, ralab.reload.N      stand at such an instruction
 *   ralab.enter.B.N, ralab.return.B.N  are the marks of block B; see llvm/counts.h
 */
#pragma once

#include "cli/measure/program.h"

/* Copies the assembly of one source with the first three kinds added, and notes its functions in
 * `build`. */
bool labels_add(Program *program, uint32_t source, const char *from, const char *to, Build *build,
                Diagnostic *diagnostic);

typedef enum {
    LABEL_FUNCTION, /* before any other at its address */
    LABEL_SPILL,
    LABEL_RELOAD,
    LABEL_ENTER,
    LABEL_RETURN,
    LABEL_KIND_COUNT
} LabelKind;

typedef struct {
    uint64_t address, size;
    LabelKind kind;
    uint32_t number;   /* the first in its name */
    uint32_t function; /* in which it stands */
} Label;

typedef VEC(Label) Labels;

/* In the order of their addresses, and starting with a function. */
bool labels_read(const Program *program, const Build *build, Labels *labels, Arena *arena,
                 Diagnostic *diagnostic);
