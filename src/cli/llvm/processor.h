/* What --target means to clang and llc. */
#pragma once

#include "support/arena.h"

typedef struct {
    const char *name;
    const char *triple; /* NULL for no processor */
    const char *llc_flag, *clang_flag;
} Processor;

/* Those that have a name of ralab's own. A NULL name ends the table. */
extern const Processor PROCESSORS[];

/* One of those, or any that `llc` has for their architectures unless that is NULL. All zeros if
 * there is none. */
Processor processor_find(const char *name, const char *llc, Arena *arena);

/* `architecture` is LLVM's own spelling of it. */
bool processor_has_architecture(const Processor *processor, const char *architecture);

/* Says that a file's processor is unknown, and how to name one. */
extern const char NAME_A_TARGET[];
