#include "cli/files.h"

#include "cli/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path), wanted = strlen(suffix);
    return length >= wanted && strcasecmp(path + length - wanted, suffix) == 0;
}

bool path_has_any_suffix(const char *path, const char *const *suffixes)
{
    while (*suffixes && !path_has_suffix(path, *suffixes))
        suffixes++;
    return *suffixes != NULL;
}

const char *path_within(const char *folder, const char *path, Arena *arena)
{
    return folder && *path != '/' ? arena_printf(arena, "%s/%s", folder, path) : path;
}

bool path_check_regular(const char *path, Diagnostic *diagnostic)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return diagnose_cannot("read", path, diagnostic);
    return S_ISREG(status.st_mode) || diagnose(diagnostic, (SourcePlace){.file = path},
                                               "cannot read: it is not a regular file");
}

bool folder_make(const char *path, Diagnostic *diagnostic)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST ||
           diagnose_cannot("make this folder", path, diagnostic);
}

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

bool temporary_open(Temporary *temporary, Diagnostic *diagnostic)
{
    const char *folder = temporary_folder();
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/ralab-XXXXXX", folder);
    sigset_t held = interrupt_hold();
    int descriptor = mkstemp(name);
    if (descriptor >= 0)
        unlink(name);
    interrupt_release(&held);
    temporary->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    snprintf(temporary->path, sizeof temporary->path, "/proc/self/fd/%d", descriptor);
    return temporary->stream || diagnose_cannot("make a temporary file", folder, diagnostic);
}

void temporary_close(Temporary *temporary)
{
    if (temporary->stream)
        fclose(temporary->stream);
    temporary->stream = NULL;
}

const char *temporary_folder_make(Arena *arena, Diagnostic *diagnostic)
{
    char parent[PATH_MAX];
    char *folder = realpath(temporary_folder(), parent)
                       ? arena_printf(arena, "%s/ralab-XXXXXX", parent)
                       : NULL;
    if (!folder || !mkdtemp(folder)) {
        diagnose_cannot("make a temporary file", temporary_folder(), diagnostic);
        return NULL;
    }
    interrupt_track_file(folder);
    return folder;
}

static mode_t mode_of_new_files(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Through a symbolic link, it is the file at the other end that is replaced. */
static const char *find_destination(const char *path, Arena *arena)
{
    char found[PATH_MAX];
    if (realpath(path, found))
        return arena_printf(arena, "%s", found);
    const char *name = basename(path);
    return realpath(arena_printf(arena, "%.*s.", (int)(name - path), path), found)
               ? path_within(found, name, arena)
               : path;
}

static FILE *open_beside(Output *output, mode_t mode, Arena *arena)
{
    const char *path = output->destination = find_destination(output->path, arena);
    char *name = arena_printf(arena, "%.*s.ralab-XXXXXX", (int)(basename(path) - path), path);
    sigset_t held = interrupt_hold();
    int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0) {
        output->unfinished = name;
        interrupt_track_file(name);
        fchmod(descriptor, mode);
    }
    interrupt_release(&held);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

bool output_open(Output *output, const char *path, FileUses *files, Arena *arena,
                 Diagnostic *diagnostic)
{
    *output = (Output){.path = path};
    struct stat status;
    if (path_is_standard_stream(path) || strcmp(path, "/dev/stdout") == 0)
        output->stream = stdout;
    else if (!file_uses_write(files, path, diagnostic))
        return false;
    else if (stat(path, &status) != 0)
        output->stream =
            errno == ENOENT && *path ? open_beside(output, mode_of_new_files(), arena) : NULL;
    else if (!S_ISREG(status.st_mode))
        output->stream = fopen(path, "we");
    else if (access(path, W_OK) == 0)
        output->stream = open_beside(output, status.st_mode & 0777, arena);
    if (!output->stream)
        return diagnose_cannot("write", path, diagnostic);
    output->replaces = output->destination && access(output->destination, F_OK) == 0;
    return true;
}

static const char *place_of(const Output *output)
{
    return output->destination        ? output->destination
           : output->stream == stdout ? "-"
                                      : output->path;
}

bool outputs_open(Output *outputs, const char *const *paths, size_t count, FileUses *files,
                  Arena *arena, Diagnostic *diagnostic)
{
    for (size_t o = 0; o < count; o++) {
        if (paths[o] && !output_open(&outputs[o], paths[o], files, arena, diagnostic))
            return false;
        for (size_t earlier = 0; paths[o] && earlier < o; earlier++)
            if (paths[earlier] && strcmp(place_of(&outputs[earlier]), place_of(&outputs[o])) == 0)
                return diagnose(diagnostic, (SourcePlace){0}, "two outputs cannot both go to '%s'",
                                paths[o]);
    }
    return true;
}

static bool finish_writing(Output *output)
{
    FILE *stream = output->stream;
    if (stream == stdout) /* main() reports its errors */
        return true;
    if (fflush(stream) != 0 || ferror(stream))
        return false;
    output->stream = NULL;
    return fclose(stream) == 0 &&
           (!output->unfinished || rename(output->unfinished, output->destination) == 0);
}

bool output_commit(Output *output, Diagnostic *diagnostic)
{
    bool written = finish_writing(output) || diagnose_cannot("write", output->path, diagnostic);
    output_discard(output);
    return written;
}

void output_discard(Output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->unfinished) {
        unlink(output->unfinished);
        interrupt_untrack_file(output->unfinished);
    }
    output->stream = NULL;
    output->unfinished = NULL;
}
