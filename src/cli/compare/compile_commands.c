#include "cli/compare/compile_commands.h"

#include "cli/files.h"
#include "cli/llvm/tool.h"
#include "target/load.h"

#include <fnmatch.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>

/* These take the next word as their value, */
static const char KEPT_PAIRS[] =
    "@(-[IDU]|-isystem|-iquote|-idirafter|-include|-imacros|-isysroot|--sysroot|-target)";
static const char DROPPED_PAIRS[] = "@(-o|-M[FTQJ]|-mllvm|--param|-arch|-X*|-include-pch)";
/* and these stand alone. */
static const char KEPT[] =
    "@(-[IDUOfm]*|-isystem*|-iquote*|-idirafter*|-include*|?(-)-std=*|-stdlib=*|-cl-*|-g?([0-3]|"
    "gdb*|"
    "dwarf*|line-*)|-ansi|-pthread|-nostd*inc*|-nogpu*|--@(target|sysroot|offload-arch|rocm-path|"
    "hip-path|gcc-toolchain)=*)";
static const char DROPPED[] =
    "-f@(lto*|fat-lto*|plugin*|pass-plugin*|*-record*|time-*|stack-usage|test-coverage|module*|"
    "*diagnostics*|message-*|dump-*|opt-info*|proc-stat*|syntax-only|deps-*|thin*|"
    "?(no-)@(tree|ipa|sched|ira|gcse|var-tracking|conserve-stack|allow-store|partial-inlining)*)";
static const char FOR_THE_BUILDER[] = "@(-m*|-fcf-protection*)";

enum {
    DEEPEST_RESPONSE_FILE = 8
};

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

/* With the shell's quotes and backslashes, and none of its expansions. */
static Strings split_command(const char *text, Arena *arena)
{
    static const char BLANKS[] = " \t\r\n";
    Strings words = {0};
    char *end = arena_alloc(arena, strlen(text) + 1);
    while (*(text += strspn(text, BLANKS))) {
        vec_push(arena, &words, end);
        for (char quote = 0; *text && (quote || !strchr(BLANKS, *text)); text++)
            if (*text == '\\' && text[1] && quote != '\'' && (!quote || strchr("\"\\$`", text[1])))
                *end++ = *++text;
            else if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? 0 : *text);
            else
                *end++ = *text;
        *end++ = '\0';
    }
    return words;
}

/* Puts each response file's words in the place of its name. */
static void expand(CompileCommand *command, Strings words, int depth, Strings *expanded,
                   Arena *arena)
{
    for (uint32_t w = 0; w < words.count && !command->error; w++) {
        const char *word = words.items[w];
        if (*word != '@') {
            vec_push(arena, expanded, word);
            continue;
        }
        const char *path = path_within(command->folder, word + 1, arena);
        Contents text;
        Diagnostic ignored;
        if (depth == DEEPEST_RESPONSE_FILE || !path_check_regular(path, &ignored) ||
            !contents_open(path, &text, &ignored)) {
            /* CMake writes those for C++'s modules only as it builds. */
            if (!path_has_suffix(path, ".modmap"))
                command->error = arena_printf(arena, "cannot read the response file %s", path);
            continue;
        }
        Strings inner = split_command(arena_string(arena, text.bytes, text.length), arena);
        contents_close(&text);
        expand(command, inner, depth + 1, expanded, arena);
    }
}

/* A cross compiler has its target in its name, and one for C++ takes even a .c file as that. */
static void add_compiler(CompileCommand *command, Strings words, Arena *arena)
{
    for (uint32_t w = 0; w < words.count && *words.items[w] != '-'; w++) {
        const char *name = basename(words.items[w]);
        if (!matches("?(*-)@(cc|c++|gcc|g++|clang|clang++|hipcc)?(-+([0-9.]))", name))
            continue;
        const char *end = name + strlen(name);
        while (end > name && strchr("-.0123456789", end[-1]))
            end--;
        end = memrchr(name, '-', (size_t)(end - name));
        if (end && matches("@(aarch64|riscv|powerpc|ppc|amdgcn)*", name))
            vec_push(arena, &command->arguments,
                     arena_printf(arena, "--target=%.*s", (int)(end - name), name));
        if (strstr(name, "hipcc") || strstr(name, "++"))
            vec_push(arena, &command->arguments,
                     strstr(name, "++") ? "--driver-mode=g++" : "-xhip");
        return;
    }
}

static void choose_arguments(CompileCommand *command, Strings words, bool retargets, Arena *arena)
{
    Strings *kept = &command->arguments;
    add_compiler(command, words, arena);
    retargets &= !has_option(words, "target") && !has_option(*kept, "target");
    for (uint32_t w = 0; w < words.count; w++) {
        const char *word = words.items[w];
        const char *value = w + 1 < words.count ? words.items[w + 1] : "";
        if (matches(KEPT_PAIRS, word))
            strings_add(kept, arena, word, value);
        else if (text_starts_with(word, "-x"))
            vec_push(arena, kept, arena_printf(arena, "%s%s", word, word[2] ? "" : value));
        else if (text_starts_with(word, "-Wp,-D") || text_starts_with(word, "-Wp,-U"))
            vec_push(arena, kept, word + strlen("-Wp,"));
        else if (matches(KEPT, word) && !matches(DROPPED, word) && !matches(DROPPED_PAIRS, word) &&
                 !(retargets && matches(FOR_THE_BUILDER, word)))
            vec_push(arena, kept, word);
        w += matches(KEPT_PAIRS, word) || matches(DROPPED_PAIRS, word) || strcmp(word, "-x") == 0;
    }
}

static const char *text_of(const json_t *value, Arena *arena)
{
    return json_is_string(value) ? arena_printf(arena, "%s", json_string_value(value)) : NULL;
}

static const char *resolved(const char *path, Arena *arena)
{
    char found[PATH_MAX];
    return realpath(path, found) ? arena_printf(arena, "%s", found) : path;
}

static CompileCommand read_entry(const json_t *entry, const char *home, bool retargets,
                                 Arena *arena)
{
    const char *folder = text_of(json_object_get(entry, "directory"), arena);
    const char *file = text_of(json_object_get(entry, "file"), arena);
    const char *line = text_of(json_object_get(entry, "command"), arena);
    const json_t *arguments = json_object_get(entry, "arguments"), *argument;
    if (!folder || !file || (!line && !json_is_array(arguments)))
        return (CompileCommand){
            .error = "it needs \"directory\", \"file\", and \"command\" or \"arguments\""};
    CompileCommand command = {.folder = resolved(path_within(home, folder, arena), arena)};
    command.file = resolved(path_within(command.folder, file, arena), arena);
    Strings words = json_is_array(arguments) ? (Strings){0} : split_command(line, arena),
            expanded = {0};
    size_t a;
    json_array_foreach (arguments, a, argument) {
        if (!json_is_string(argument))
            command.error = "its \"arguments\" are not all strings";
        vec_push(arena, &words, text_of(argument, arena));
    }
    expand(&command, words, 0, &expanded, arena);
    choose_arguments(&command, expanded, retargets, arena);
    return command;
}

bool compile_commands_read(const char *path, bool retargets, CompileCommands *commands,
                           Arena *arena, Diagnostic *diagnostic)
{
    Contents text;
    if (!contents_open(path, &text, diagnostic))
        return false;
    size_t mark = byte_order_mark_length(text.bytes, text.length), e;
    json_error_t error;
    json_t *entries = json_loadb(text.bytes + mark, text.length - mark, 0, &error), *entry;
    contents_close(&text);
    const char *home = arena_printf(arena, "%.*s.", (int)(basename(path) - path), path);
    json_array_foreach (entries, e, entry)
        vec_push(arena, commands, read_entry(entry, home, retargets, arena));
    bool is_list = json_is_array(entries);
    SourcePlace place = {path, entries ? 0 : (uint32_t)error.line,
                         entries ? 0 : (uint32_t)error.column};
    const char *cause = entries ? "it is not an array" : error.text;
    json_decref(entries);
    return is_list || diagnose(diagnostic, place, "not a list of compile commands: %s", cause);
}
