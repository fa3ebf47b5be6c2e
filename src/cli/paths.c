#include "cli/paths.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char *find(const char *built_folder, const char *installed_folder, const char *name,
                        Arena *arena)
{
    char program[PATH_MAX], found[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return NULL;
    const char *home = dirname(program);
    if (realpath(arena_printf(arena, "%s/%s/%s", home, built_folder, name), found) ||
        realpath(arena_printf(arena, "%s/%s/%s", home, installed_folder, name), found))
        return arena_string(arena, found, strlen(found));
    return NULL;
}

const char *paths_plugin(Arena *arena)
{
    return find(".", INSTALLED_PLUGIN_FOLDER, "ralab-llvm.so", arena);
}

const char *paths_qemu_plugin(Arena *arena)
{
    return find(".", INSTALLED_PLUGIN_FOLDER, "ralab-qemu.so", arena);
}

const char *paths_data(const char *relative, Arena *arena)
{
    return find("data", INSTALLED_DATA_FOLDER, relative, arena);
}

const char *paths_resolve(const char *path, Arena *arena)
{
    if (!*path || *path == '/' || *path == '.' || access(path, F_OK) == 0)
        return path;
    const char *shipped = paths_data(path, arena);
    return shipped ? shipped : path;
}
