/* Works out the arguments that make clang and llc compile a file for the right processor. */
#pragma once

#include "cli/setup.h"

bool llvm_flags_for_clang(const Setup *setup, const char *path, Strings *command, Arena *arena,
                          Diagnostic *diagnostic);

/* Adds nothing that `given`, the user's own arguments, already settles. */
bool llvm_flags_for_llc(const Setup *setup, const char *path, Strings given, Strings *command,
                        Arena *arena, Diagnostic *diagnostic);
