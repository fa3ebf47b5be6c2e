#include "cli/compare/compile_commands.h"
#include "cli/compare/plan.h"
#include "cli/input.h"
#include "cli/llvm/clang.h"
#include "cli/llvm/llc.h"
#include "cli/paths.h"
#include "support/hash.h"
#include "target/load.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static InputFile *add_source(InputFiles *sources, const char *name, const char *path, Arena *arena)
{
    InputFile *source = vec_add(arena, sources);
    *source = (InputFile){
        .name = arena_string(arena, name, strlen(name)),
        .path = arena_string(arena, path, strlen(path)),
        .through_llc = llvm_reads(path),
    };
    return source;
}

static void add_diagnosed(InputFiles *sources, const char *name, const Diagnostic *diagnostic,
                          Arena *arena)
{
    InputFile *source = add_source(sources, name, name, arena);
    source->error = arena_printf(arena, "%s", diagnostic->text);
    source->through_llc = false;
}

static void add_failure(InputFiles *sources, const char *name, const char *cause, Arena *arena)
{
    Diagnostic diagnostic;
    diagnose(&diagnostic, (SourcePlace){.file = name}, "%s", cause);
    add_diagnosed(sources, name, &diagnostic, arena);
}

/* A pipe is read only if the user names it. */
static void add_entry(InputFiles *sources, const FTSENT *entry, const char *name, Arena *arena)
{
    bool is_named = entry->fts_level == FTS_ROOTLEVEL;
    bool wanted = is_named || input_has_known_suffix(entry->fts_path);
    Diagnostic diagnostic;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
        (entry->fts_info == FTS_NS && wanted))
        add_failure(sources, name,
                    arena_printf(arena, "cannot read: %s", strerror(entry->fts_errno)), arena);
    else if (!wanted || S_ISDIR(entry->fts_statp->st_mode))
        return;
    else if (is_named || path_check_regular(entry->fts_path, &diagnostic))
        add_source(sources, name, entry->fts_path, arena);
    else
        add_diagnosed(sources, name, &diagnostic, arena);
}

static Strings ignored_in(const char *folder, FileUses *files, Arena *arena)
{
    Strings patterns = {0};
    Contents list;
    Diagnostic absent;
    const char *path = path_within(folder, ".ralabignore", arena);
    if (!path_check_regular(path, &absent) || !file_uses_read(files, path, &absent) ||
        !contents_open(path, &list, &absent))
        return patterns;
    size_t mark = byte_order_mark_length(list.bytes, list.length);
    char *text = arena_string(arena, list.bytes + mark, list.length - mark), *rest;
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
static void add_tree(InputFiles *sources, const char *given, FileUses *files, Arena *arena)
{
    size_t length = strlen(given);
    while (length > 1 && given[length - 1] == '/')
        length--;
    given = arena_string(arena, given, length);
    const char *root = paths_resolve(given, arena);
    Strings ignored = ignored_in(root, files, arena);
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
        add_failure(sources, given, "it holds no .ra, " LLVM_INPUTS " file", arena);
}

/* Compile commands have whole paths, which would keep reports from two checkouts apart. */
static const char *seen_from_here(const char *path)
{
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    return length && strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1
                                                                             : path;
}

static void add_compile_commands(InputFiles *sources, const char *path, const Setup *setup,
                                 Arena *arena)
{
    CompileCommands commands = {0};
    Diagnostic diagnostic;
    if (!file_uses_read(setup->files, path, &diagnostic) ||
        !compile_commands_read(path, setup->processor.triple != NULL, &commands, arena,
                               &diagnostic))
        add_diagnosed(sources, path, &diagnostic, arena);
    else if (!commands.count)
        add_failure(sources, path, "it holds no compile command", arena);
    for (uint32_t c = 0; c < commands.count; c++) {
        const CompileCommand *command = &commands.items[c];
        const char *name = command->file ? seen_from_here(command->file)
                                         : arena_printf(arena, "%s, entry %u", path, c + 1);
        if (!command->file || command->error || !clang_reads(name)) {
            add_failure(sources, name,
                        command->error ? command->error : "it is not C, C++, OpenCL or HIP", arena);
            continue;
        }
        InputFile *source = add_source(sources, name, command->file, arena);
        source->clang_arguments = command->arguments;
        source->clang_folder = command->folder;
    }
}

static uint64_t hash_arguments(uint64_t hash, const InputFile *source)
{
    for (uint32_t a = 0; a < source->clang_arguments.count; a++)
        hash = hash_text(hash, source->clang_arguments.items[a]);
    return hash;
}

static int by_name(const void *a, const void *b)
{
    const InputFile *first = a, *second = b;
    int order = strcmp(first->name, second->name);
    if (order)
        return order;
    uint64_t one = hash_arguments(HASH_START, first), other = hash_arguments(HASH_START, second);
    return (one > other) - (one < other);
}

/* A file is the same under any name, but not under other arguments. */
static bool is_repeated(HashTable *seen, InputFile *source, Arena *arena)
{
    struct stat status;
    bool exists = !path_is_standard_stream(source->path) && stat(source->path, &status) == 0;
    uint64_t hash = exists ? hash_bytes(HASH_START, &status.st_dev, sizeof status.st_dev)
                           : hash_text(HASH_START, source->name);
    uint64_t *is_seen =
        hash_table_at(seen, exists ? status.st_ino : 0, hash_arguments(hash, source), arena);
    source->size = exists ? (uint64_t)status.st_size : 0;
    return (*is_seen)++ != 0;
}

static void drop_repeats(InputFiles *sources, Arena *arena)
{
    qsort(sources->items, sources->count, sizeof *sources->items, by_name);
    HashTable seen = {0};
    uint32_t kept = 0, variant = 1;
    const char *last = "";
    for (uint32_t s = 0; s < sources->count; s++) {
        InputFile source = sources->items[s];
        if (is_repeated(&seen, &source, arena))
            continue;
        variant = strcmp(source.name, last) == 0 ? variant + 1 : 1;
        last = source.name;
        if (variant > 1)
            source.name = arena_printf(arena, "%s#%u", source.name, variant);
        sources->items[kept++] = source;
    }
    sources->count = kept;
    qsort(sources->items, sources->count, sizeof *sources->items, by_name);
}

InputFiles sources_find(const Setup *setup, Strings paths, Arena *arena)
{
    InputFiles sources = {0};
    for (uint32_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        if (path_is_standard_stream(path))
            add_source(&sources, path_for_messages(path), path, arena);
        else if (path_has_suffix(path, ".json"))
            add_compile_commands(&sources, path, setup, arena);
        else
            add_tree(&sources, path, setup->files, arena);
    }
    if (sources.count)
        drop_repeats(&sources, arena);
    return sources;
}

Setup source_setup(const Plan *plan, const InputFile *source, Arena *arena)
{
    Setup setup = plan->setup;
    setup.clang_folder = source->clang_folder;
    setup.clang_arguments = (Strings){0};
    strings_append(&setup.clang_arguments, source->clang_arguments, arena);
    strings_append(&setup.clang_arguments, plan->setup.clang_arguments, arena);
    return setup;
}
