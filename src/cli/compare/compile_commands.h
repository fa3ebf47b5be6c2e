/* A project's compile_commands.json, as CMake, Meson and Bear write it. */
#pragma once

#include "cli/words.h"
#include "support/diagnostic.h"

typedef struct {
    const char *file, *folder;
    /* Those that decide what the file means. None of them makes clang write or load anything. */
    Strings arguments;
    const char *error; /* NULL, or what is wrong with the entry */
} CompileCommand;

typedef VEC(CompileCommand) CompileCommands;

/* With `retargets`, an entry that names no target loses the options for the machine that built it.
 */
bool compile_commands_read(const char *path, bool retargets, CompileCommands *commands,
                           Arena *arena, Diagnostic *diagnostic);
