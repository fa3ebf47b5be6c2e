/* MIR that is allocated already. */
#pragma once

#include "cli/command.h"
#include "cli/setup.h"
#include "ir/text.h"

/* Each function has physical operands only, and an allocation whose edits are its copies.
 * `*objection` is what LLVM's verifier has against the file, or NULL. */
bool allocated_mir_load(const Setup *setup, const char *path, Arena *arena, Module *module,
                        const char **objection, Diagnostic *diagnostic);

/* What `ralab check FILE.mir` does. */
ExitStatus allocated_mir_check(const Setup *setup, const char *path, Arena *arena);
