/* Finds what ships with the program: beside it in a build folder, or where it was installed. */
#pragma once

#include "support/arena.h"

/* Both return NULL if it is not there. */
const char *paths_plugin(Arena *arena);
const char *paths_qemu_plugin(Arena *arena);
const char *paths_data(const char *relative, Arena *arena); /* such as "corpus/ppc64le" */

/* `path` itself, unless there is no such file and it names one that ships, such as "corpus". */
const char *paths_resolve(const char *path, Arena *arena);
