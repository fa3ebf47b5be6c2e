/* Finds the files on which a user's command depends, without running it. */
#pragma once

#include "cli/words.h"

/* The files that a shell command, or one argument of a program, names: by their paths, as programs
 * on the PATH, or as modules of Python. */
Strings files_named_by_command(const char *command, Arena *arena);

/* `files` and what they lead to: the files that scripts name or import, to any depth, and the
 * shared libraries of programs. It errs toward too many. */
Strings files_reached_from(Strings files, Arena *arena);

/* Whether it is code rather than data, by its suffix or its mode. */
bool file_is_program(const char *path);
