#include "target/load.h"

#include "support/embedded.h"

#include <errno.h>

size_t byte_order_mark_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

const Target *target_read(const char *text, size_t length, const char *path, Arena *arena,
                          Diagnostic *diagnostic)
{
    size_t mark = byte_order_mark_length(text, length);
    return target_read_at(text + mark, length - mark, (SourcePlace){path, 1, 1}, NULL, arena,
                          diagnostic);
}

const char *target_builtin_name(uint32_t index)
{
    const EmbeddedFile *builtin = builtin_targets;
    for (; builtin->name && index; index--)
        builtin++;
    return builtin->name;
}

const char *target_builtin_text(const char *name)
{
    return embedded_text(builtin_targets, name);
}

static const char *builtin_names(Arena *arena)
{
    const char *names = builtin_targets[0].name;
    for (const EmbeddedFile *builtin = builtin_targets + 1; builtin->name; builtin++)
        names = arena_printf(arena, "%s, %s", names, builtin->name);
    return names;
}

/* As much as a description may have, and a little more to show that it is too long. NULL with errno
 * set on failure. */
static const char *read_file(const char *path, Arena *arena, size_t *length)
{
    FILE *in = fopen(path, "rb");
    if (!in)
        return NULL;
    size_t room = MAX_TARGET_TEXT + 4;
    char *text = arena_alloc(arena, room);
    *length = fread(text, 1, room, in);
    int failure = ferror(in) ? errno : 0;
    fclose(in);
    errno = failure;
    return failure ? NULL : text;
}

const Target *target_load_at(const char *name, SourcePlace place, Arena *arena,
                             Diagnostic *diagnostic)
{
    const char *builtin = target_builtin_text(name);
    if (builtin) {
        const Target *target = target_read(builtin, strlen(builtin), name, arena, diagnostic);
        if (target)
            ((Target *)target)->builtin = target;
        return target;
    }
    size_t length = 0;
    const char *text = read_file(name, arena, &length);
    if (text)
        return target_read(text, length, name, arena, diagnostic);
    const char *failure = strerror(errno);
    diagnose(diagnostic, place,
             "unknown target '%.200s' (as a file: %s); give a JSON description's path or one of %s",
             name, failure, builtin_names(arena));
    return NULL;
}

const Target *target_load(const char *name, Arena *arena, Diagnostic *diagnostic)
{
    return target_load_at(name, (SourcePlace){0}, arena, diagnostic);
}
