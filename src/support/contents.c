#include "support/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const size_t LONGEST_PIPED_INPUT = (size_t)1 << 30;

bool path_is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *path_for_messages(const char *path)
{
    return path_is_standard_stream(path) ? "<stdin>" : path;
}

bool diagnose_cannot(const char *action, const char *path, Diagnostic *diagnostic)
{
    return diagnose(diagnostic, (SourcePlace){.file = path}, "cannot %s: %s", action,
                    strerror(errno));
}

static bool map(int descriptor, size_t length, Contents *contents)
{
    *contents = (Contents){"", 0};
    if (!length)
        return true;
    void *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes != MAP_FAILED)
        *contents = (Contents){bytes, length};
    return bytes != MAP_FAILED;
}

/* Replaces a pipe or a device with a file of its contents, which can be mapped, and read again. */
static bool replace_with_copy(int descriptor, struct stat *status)
{
    FILE *copy = tmpfile();
    if (!copy)
        return false;
    char buffer[1 << 16];
    size_t length = 0;
    ssize_t got;
    errno = EFBIG;
    while ((got = read(descriptor, buffer, sizeof buffer)) > 0 && length < LONGEST_PIPED_INPUT &&
           fwrite(buffer, (size_t)got, 1, copy))
        length += (size_t)got;
    bool copied = got == 0 && fflush(copy) == 0 && dup2(fileno(copy), descriptor) >= 0 &&
                  fstat(descriptor, status) == 0;
    int cause = errno;
    fclose(copy);
    errno = cause;
    return copied;
}

bool contents_open(const char *path, Contents *contents, Diagnostic *diagnostic)
{
    bool is_standard = path_is_standard_stream(path);
    int descriptor = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    bool mapped = descriptor >= 0 && fstat(descriptor, &status) == 0 &&
                  (S_ISREG(status.st_mode) || replace_with_copy(descriptor, &status)) &&
                  map(descriptor, (size_t)status.st_size, contents);
    if (!mapped)
        diagnose_cannot("read", path_for_messages(path), diagnostic);
    if (descriptor >= 0 && !is_standard)
        close(descriptor);
    return mapped;
}

void contents_close(Contents *contents)
{
    if (contents->length)
        munmap((void *)contents->bytes, contents->length);
    *contents = (Contents){0};
}

void contents_pass(Contents contents, size_t from, size_t to)
{
    const size_t stretch = 1 << 20;
    size_t start = from / stretch * stretch, end = to / stretch * stretch;
    if (end > start)
        madvise((void *)(contents.bytes + start), end - start, MADV_DONTNEED);
}
