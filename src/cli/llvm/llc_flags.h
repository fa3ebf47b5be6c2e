/* Works out the arguments that make llc compile a file for the right processor, from the right
 * pass.
 *
 * They come from, in rising order of precedence: --target, the file's triple, its RUN line, and
 * --llc-arg. A function that names its own processor keeps it.
 */
#pragma once

#include "cli/setup.h"

/* For a .ll, .bc or .mir file. Adds nothing that --llc-arg already settles. */
bool llc_flags_for(const Setup *setup, const char *path, Strings *flags, Arena *arena,
                   Diagnostic *diagnostic);

/* The names of those of llc's options with values that describe the machine, as for has_option. */
extern const char MACHINE_OPTIONS[];

/* What LLVM's parser finds in a file, in the lines of llvm/describe_input.cpp; NULL if it fails. */
const char *llc_describe(const Setup *setup, const char *operand, const char *subject,
                         bool with_processor, Arena *arena, Diagnostic *diagnostic);
