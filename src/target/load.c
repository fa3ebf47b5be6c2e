#include "target/load.h"

#include "target/builtin.h"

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
    const BuiltinTarget *builtin = builtin_targets;
    for (; builtin->name && index; index--)
        builtin++;
    return builtin->name;
}

const char *target_builtin_text(const char *name)
{
    for (const BuiltinTarget *builtin = builtin_targets; builtin->name; builtin++)
        if (strcmp(builtin->name, name) == 0)
            return builtin->text;
    return NULL;
}

static const char *builtin_names(Arena *arena)
{
    const char *names = builtin_targets[0].name;
    for (const BuiltinTarget *builtin = builtin_targets + 1; builtin->name; builtin++)
        names = arena_printf(arena, "%s, %s", names, builtin->name);
    return names;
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
    /* Pages that are not read into are never touched. */
    size_t room = MAX_TARGET_TEXT + 4;
    char *text = arena_alloc(arena, room);
    FILE *in = fopen(name, "rb");
    size_t length = in ? fread(text, 1, room, in) : 0;
    int failure = !in || ferror(in) ? errno : 0;
    if (in)
        fclose(in);
    if (!failure)
        return target_read(text, length, name, arena, diagnostic);
    diagnose(diagnostic, place,
             "unknown target '%.200s' (as a file: %s); give a JSON description's path or one of %s",
             name, strerror(failure), builtin_names(arena));
    return NULL;
}

const Target *target_load(const char *name, Arena *arena, Diagnostic *diagnostic)
{
    return target_load_at(name, (SourcePlace){0}, arena, diagnostic);
}
