#include "cli/named_files.h"

#include "cli/files.h"
#include "support/child.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

static const char PUNCTUATION[] = " \t\r\n;|&<>(){}[]=,:@`'\"$\\*#";
static const size_t LONGEST_SCRIPT = 1 << 20;
static const double LDD_PATIENCE = 60;

typedef struct {
    Strings found;
    Strings folders; /* in which a relative name may be meant */
    HashTable known;
    Arena *arena;
} FileSearch;

static void try_path(FileSearch *search, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    uint64_t *known = hash_table_at(&search->known, status.st_dev, status.st_ino, search->arena);
    if (!*known)
        vec_push(search->arena, &search->found, path);
    *known = true;
}

static void try_in(FileSearch *search, Strings folders, const char *name)
{
    for (uint32_t f = 0; f < folders.count && *name != '/'; f++)
        try_path(search, arena_printf(search->arena, "%s/%s", folders.items[f], name));
}

static void try_name(FileSearch *search, const char *name)
{
    try_path(search, name);
    try_in(search, search->folders, name);
}

/* The module a.b is the file a/b with the suffix of its language. */
static void try_word(FileSearch *search, const char *word, const char *suffix)
{
    try_name(search, word);
    char *module = arena_printf(search->arena, "%s", word + strspn(word, "./"));
    for (char *dot; (dot = strchr(module, '.'));)
        *dot = '/';
    try_name(search, arena_printf(search->arena, "%s%s", module, suffix));
    if (strcmp(suffix, ".py") == 0) {
        try_name(search, arena_printf(search->arena, "%s/__init__.py", module));
        try_name(search, arena_printf(search->arena, "%s/__main__.py", module));
    }
}

/* As the shell would unquote and expand them, and also cut at all punctuation. */
static Strings words_of_command(const char *command, Arena *arena)
{
    Strings words = strings_split(command, PUNCTUATION, arena);
    vec_push(arena, &words, command);
    char *plain = arena_printf(arena, "%s", command);
    for (char *special; (special = strpbrk(plain, ";|&<>()`\n"));)
        *special = ' ';
    wordexp_t expanded;
    if (wordexp(plain, &expanded, WRDE_NOCMD) != 0)
        return words;
    for (size_t w = 0; w < expanded.we_wordc; w++) {
        const char *word = arena_printf(arena, "%s", expanded.we_wordv[w]);
        strings_add(&words, arena, word, strchr(word, '=') ? strchr(word, '=') + 1 : word);
    }
    wordfree(&expanded);
    return words;
}

Strings files_named_by_command(const char *command, Arena *arena)
{
    FileSearch search = {.arena = arena};
    Strings words = words_of_command(command, arena);
    Strings path = strings_split(getenv("PATH") ? getenv("PATH") : "", ":", arena);
    for (uint32_t w = 0; w < words.count; w++) {
        struct stat status;
        if (stat(words.items[w], &status) == 0 && S_ISDIR(status.st_mode))
            vec_push(arena, &search.folders, words.items[w]); /* as after `cd` */
    }
    for (uint32_t w = 0; w < words.count; w++) {
        try_word(&search, words.items[w], ".py");
        try_in(&search, path, words.items[w]);
    }
    return search.found;
}

bool file_is_program(const char *path)
{
    static const char *const SUFFIXES[] = {".so", ".py", ".sh",  ".js",  ".rb",
                                           ".pl", ".jl", ".lua", ".jar", NULL};
    return path_has_any_suffix(path, SUFFIXES) || access(path, X_OK) == 0;
}

static void follow_script(FileSearch *search, const char *path, Contents text)
{
    Arena *arena = search->arena;
    const char *name = basename(path), *suffix = strrchr(name, '.');
    search->folders.count = 0;
    vec_push(arena, &search->folders, arena_printf(arena, "%.*s.", (int)(name - path), path));
    Strings words = strings_split(arena_string(arena, text.bytes, text.length), PUNCTUATION, arena);
    HashTable tried = {0};
    for (uint32_t w = 0; w < words.count; w++) {
        const char *word = words.items[w];
        if (hash_table_intern(&tried, word, strlen(word), w, arena) != w)
            continue;
        try_word(search, word, suffix ? suffix : ".py");
        if (*word == '/') /* as in "$folder/name" */
            try_name(search, word + 1);
    }
}

static void add_libraries(FileSearch *search, Strings binaries)
{
    Strings command = {0};
    strings_add(&command, search->arena, "ldd", "--");
    strings_append(&command, binaries, search->arena);
    vec_push(search->arena, &command, NULL);
    Child ldd;
    Diagnostic ignored;
    if (!child_run_program(&ldd, command.items, LDD_PATIENCE, &ignored))
        return;
    /* "\tlibm.so.6 => /lib/libm.so.6 (0x7f...)", or only the path */
    Strings lines = strings_split(ldd.output, "\n", search->arena);
    for (uint32_t l = 0; l < lines.count; l++) {
        const char *arrow = strstr(lines.items[l], "=> ");
        const char *path = arrow ? arrow + 3 : lines.items[l] + 1, *end = strstr(path, " (0x");
        if (end)
            try_path(search, arena_string(search->arena, path, (size_t)(end - path)));
    }
    child_release(&ldd);
}

Strings files_reached_from(Strings files, Arena *arena)
{
    FileSearch search = {.arena = arena};
    Strings binaries = {0};
    for (uint32_t f = 0; f < files.count; f++)
        try_path(&search, files.items[f]);
    uint32_t given = search.found.count;
    for (uint32_t f = 0; f < search.found.count; f++) {
        const char *path = search.found.items[f];
        Contents text;
        Diagnostic ignored;
        if ((f >= given && !file_is_program(path)) || !contents_open(path, &text, &ignored))
            continue;
        if (text.length >= 4 && memcmp(text.bytes, "\177ELF", 4) == 0)
            vec_push(arena, &binaries, path);
        else if (text.length <= LONGEST_SCRIPT)
            follow_script(&search, path, text);
        contents_close(&text);
    }
    if (binaries.count)
        add_libraries(&search, binaries);
    return search.found;
}
