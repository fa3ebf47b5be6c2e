/* The stream of generated functions that `gen` prints and `fuzz` tests. A seed and the options
 * decide a function, whatever came before it. */
#pragma once

#include "cli/file_uses.h"
#include "cli/options.h"
#include "gen/generate.h"

typedef struct {
    /* SOURCE_OPTIONS */
    uint64_t seed;
    const char *target_name, *shape_name, *knob_texts[KNOB_COUNT];
    /* Derived */
    Recipe recipe;
    VEC(const Target *) targets; /* NULL stands for a random one */
} FunctionSource;

extern const Option SOURCE_OPTIONS[];

bool source_finish(FunctionSource *source, FileUses *files, Arena *arena, Diagnostic *diagnostic);

/* A random target lives in `arena` too. */
Generated source_generate(const FunctionSource *source, uint64_t seed, Arena *arena,
                          Arena *scratch);
