#include "cli/file_uses.h"

#include <sys/stat.h>
#include <unistd.h>

typedef enum {
    USE_NONE,
    USE_READ,
    USE_WRITE
} FileUse;

static uint64_t *use_of(FileUses *files, const struct stat *status)
{
    return hash_table_at(&files->uses, status->st_dev, status->st_ino, &files->arena);
}

FileUses *file_uses_new(Arena *arena)
{
    FileUses *files = arena_zeros(arena, FileUses, 1);
    files->arena.on_exhausted = arena->on_exhausted;
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        *use_of(files, &status) = USE_READ;
    return files;
}

static bool note_use(FileUses *files, const char *path, FileUse wanted, Diagnostic *diagnostic)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    uint64_t *use = use_of(files, &status);
    if (*use != USE_NONE && *use != wanted) {
        files->has_refused = true;
        return diagnose(diagnostic, (SourcePlace){.file = path},
                        "this is an input, and an output would replace it; name another output");
    }
    if (*use == USE_NONE && wanted == USE_READ)
        vec_push(&files->arena, &files->read, arena_string(&files->arena, path, strlen(path)));
    *use = wanted;
    return true;
}

bool file_uses_read(FileUses *files, const char *path, Diagnostic *diagnostic)
{
    return note_use(files, path, USE_READ, diagnostic);
}

bool file_uses_write(FileUses *files, const char *path, Diagnostic *diagnostic)
{
    return note_use(files, path, USE_WRITE, diagnostic);
}

bool file_uses_read_all(FileUses *files, Strings paths, Diagnostic *diagnostic)
{
    for (uint32_t p = 0; p < paths.count; p++)
        if (!file_uses_read(files, paths.items[p], diagnostic))
            return false;
    return true;
}
