#include "cli/compare/plan.h"
#include "cli/input.h"
#include "cli/llvm.h"
#include "cli/paths.h"
#include "support/clock.h"
#include "support/hash.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

uint64_t hash_file_identity(uint64_t hash, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return hash;
    if (!S_ISREG(status.st_mode)) {
        double now = clock_wall_seconds(); /* a pipe is never the same twice */
        return S_ISDIR(status.st_mode) ? hash : hash_bytes(hash, &now, sizeof now);
    }
    hash = hash_bytes(hash, &status.st_size, sizeof status.st_size);
    return hash_bytes(hash, &status.st_mtim, sizeof status.st_mtim);
}

static Source *add_source(Sources *sources, const char *name, const char *path, Arena *arena)
{
    Source *source = vec_add(arena, sources);
    *source = (Source){
        .name = arena_string(arena, name, strlen(name)),
        .path = arena_string(arena, path, strlen(path)),
        .through_llc = llvm_reads(path),
        .key = hash_file_identity(hash_text(HASH_START, name), path),
    };
    return source;
}

static void add_failure(Sources *sources, const char *name, const char *cause, Arena *arena)
{
    Diagnostic diagnostic;
    diagnose(&diagnostic, (SourcePlace){.file = name}, "%s", cause);
    Source *source = add_source(sources, name, name, arena);
    source->error = arena_printf(arena, "%s", diagnostic.text);
    source->through_llc = false;
}

static void add_entry(Sources *sources, const FTSENT *entry, const char *name, Arena *arena)
{
    bool wanted = entry->fts_level == FTS_ROOTLEVEL || input_has_known_suffix(entry->fts_path);
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
        (entry->fts_info == FTS_NS && wanted))
        add_failure(sources, name,
                    arena_printf(arena, "cannot read: %s", strerror(entry->fts_errno)), arena);
    else if (wanted && !S_ISDIR(entry->fts_statp->st_mode))
        add_source(sources, name, entry->fts_path, arena)->size =
            (uint64_t)entry->fts_statp->st_size;
}

static Strings ignored_in(const char *folder, Arena *arena)
{
    Strings patterns = {0};
    Contents list;
    Diagnostic absent;
    if (!contents_open(arena_printf(arena, "%s/.ralabignore", folder), &list, &absent))
        return patterns;
    char *text = arena_string(arena, list.bytes, list.length), *rest;
    contents_close(&list);
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        size_t length = strlen(line);
        while (length && strchr(" \t/", line[length - 1]))
            line[--length] = '\0';
        vec_push(arena, &patterns, line);
    }
    return patterns;
}

static bool is_skipped(const FTSENT *entry, const char *relative, Strings ignored)
{
    if (entry->fts_level == FTS_ROOTLEVEL)
        return false;
    for (uint32_t p = 0; p < ignored.count; p++)
        if (fnmatch(ignored.items[p], relative + strspn(relative, "/"), FNM_PATHNAME) == 0)
            return true;
    return entry->fts_name[0] == '.';
}

/* Results name a shipped file as the user did, not by where it is installed. */
static void add_tree(Sources *sources, const char *given, Arena *arena)
{
    size_t length = strlen(given);
    while (length > 1 && given[length - 1] == '/')
        length--;
    given = arena_string(arena, given, length);
    const char *root = paths_resolve(given, arena);
    Strings ignored = ignored_in(root, arena);
    uint32_t before = sources->count;
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        const char *relative = entry->fts_path + strlen(root);
        if (is_skipped(entry, relative, ignored))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_DP)
            add_entry(sources, entry, arena_printf(arena, "%s%s", given, relative), arena);
    }
    if (tree)
        fts_close(tree);
    if (sources->count == before)
        add_failure(sources, given, "it holds no .ra, .ll, .bc, .mir or .c file", arena);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Source *)a)->name, ((const Source *)b)->name);
}

Sources sources_find(Strings paths, Arena *arena)
{
    Sources sources = {0};
    for (uint32_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        if (strcmp(path, "-") == 0)
            add_source(&sources, path_for_messages(path), path, arena)->key =
                hash_file_identity(HASH_START, "/dev/null");
        else
            add_tree(&sources, path, arena);
    }
    if (!sources.count)
        return sources;
    qsort(sources.items, sources.count, sizeof *sources.items, by_name);
    uint32_t distinct = 1;
    for (uint32_t s = 1; s < sources.count; s++)
        if (by_name(&sources.items[s], &sources.items[distinct - 1]) != 0)
            sources.items[distinct++] = sources.items[s];
    sources.count = distinct;
    return sources;
}
