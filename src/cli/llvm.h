/* Runs llc, with the plugin, on .ll, .bc, .mir and .c files. */
#pragma once

#include "cli/setup.h"

bool llvm_reads(const char *path);

/* Whether the plugin is there and llc can load it; if not, `diagnostic` says why. */
bool llvm_is_usable(const Setup *setup, Arena *arena, Diagnostic *diagnostic);

/* What `llc --version` says, as "22.1.8"; NULL if it does not run. */
const char *llvm_version(const Setup *setup, Arena *arena);

typedef struct {
    const char *allocator; /* NULL runs llc as it is, without the plugin */
    /* Files for the plugin and llc to write; NULL for none. A Temporary's path will do. */
    const char *report, *dump, *dump_allocated, *assembly;
    Strings arguments; /* after all others, so that they win */
    double patience;   /* seconds until llc counts as hung; 0 is forever */
} LlcJob;

/* The processor and the first pass come from, in rising order of precedence: --target, an llc
 * command in the file's leading comments, the file itself, --llc-arg and `job->arguments`.
 * If llc fails, `diagnostic` has the cause that it gave. */
bool llvm_run(const Setup *setup, const char *path, const LlcJob *job, Arena *arena,
              Diagnostic *diagnostic);
