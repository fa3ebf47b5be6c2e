#include "cli/llvm_flags.h"

#include "cli/files.h"

typedef struct {
    const char *processor, *architecture, *triple;
    const char *llc_flag, *clang_flag;
    bool hosted; /* it has a C library */
} Processor;

static const Processor PROCESSORS[] = {
    {"ppc64le", "powerpc64le", "powerpc64le-linux-gnu", "-mcpu=pwr10", "-mcpu=pwr10", true},
    {"riscv64", "riscv64", "riscv64-linux-gnu", "-mattr=+m,+a,+f,+d,+c,+v", "-march=rv64gcv", true},
    {"aarch64", "aarch64", "aarch64-linux-gnu", "-mattr=+sve2", "-march=armv8-a+sve2", true},
    {"gfx900", "amdgcn", "amdgcn-amd-amdhsa", "-mcpu=gfx900", "-mcpu=gfx900", false},
    {"gfx90a", "amdgcn", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-mcpu=gfx90a", false},
    {"gfx1100", "amdgcn", "amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-mcpu=gfx1100", false},
    {0},
};

static const char NAME_A_TARGET[] = "the file names no processor; choose one with --target "
                                    "ppc64le, riscv64, aarch64, gfx900, gfx90a or gfx1100";

static const Processor *chosen_processor(const Setup *setup)
{
    for (const Processor *known = PROCESSORS; setup->target && known->processor; known++)
        if (strcmp(known->processor, setup->target->processor) == 0)
            return known;
    return NULL;
}

/* Options take one dash or two. */
static bool is_option(const char *word, const char *prefix)
{
    return *word == '-' && strncmp(word + strspn(word, "-"), prefix, strlen(prefix)) == 0;
}

static bool has_option(Strings words, const char *prefix)
{
    for (uint32_t w = 0; w < words.count; w++)
        if (is_option(words.items[w], prefix))
            return true;
    return false;
}

bool llvm_flags_for_clang(const Setup *setup, const char *path, Strings *command, Arena *arena,
                          Diagnostic *diagnostic)
{
    vec_push(arena, command, "-O2");
    if (has_option(setup->clang_arguments, "target"))
        return true;
    const Processor *processor = chosen_processor(setup);
    if (!processor)
        return diagnose(diagnostic, (SourcePlace){.file = path}, NAME_A_TARGET);
    vec_push(arena, command, arena_printf(arena, "--target=%s", processor->triple));
    vec_push(arena, command, processor->clang_flag);
    if (!processor->hosted)
        vec_push(arena, command, "-nogpulib");
    return true;
}

static const char *find(Contents text, const char *wanted)
{
    const char *found = memmem(text.bytes, text.length, wanted, strlen(wanted));
    return found ? found + strlen(wanted) : NULL;
}

static char *copy_line(Contents text, const char *start, Arena *arena)
{
    size_t rest = text.length - (size_t)(start - text.bytes);
    const char *end = memchr(start, '\n', rest);
    return arena_string(arena, start, end ? (size_t)(end - start) : rest);
}

/* Takes only what selects the processor and the first pass, so that a file runs nothing else. */
static Strings flags_of_command(char *line, Arena *arena)
{
    static const char *const TAKEN[] = {"mtriple",    "march",       "mcpu",         "mattr",
                                        "target-abi", "start-after", "start-before", NULL};
    static const char SPACE[] = " \t\r";
    Strings flags = {0};
    char *rest;
    for (char *word = strtok_r(line, SPACE, &rest); word && *word != '|';
         word = strtok_r(NULL, SPACE, &rest))
        for (const char *const *name = TAKEN; *name; name++) {
            if (!is_option(word, *name))
                continue;
            const char *value = strchr(word, '=');
            value = value ? value + 1 : strtok_r(NULL, SPACE, &rest);
            if (value)
                vec_push(arena, &flags, arena_printf(arena, "-%s=%s", *name, value));
        }
    return flags;
}

/* From the first leading comment that is an llc command, as in "; RUN: llc -mtriple=... < %s". */
static Strings flags_in_comments(Contents text, Arena *arena)
{
    for (size_t at = 0; at < text.length && strchr(";#\r\n", text.bytes[at]);) {
        char *line = copy_line(text, text.bytes + at, arena);
        at += strlen(line) + 1;
        if (!*line && text.bytes[at - 1] != '\n')
            break;
        line += strspn(line, ";# \t");
        if (strncmp(line, "RUN:", 4) == 0)
            line += 4 + strspn(line + 4, " \t");
        if (strncmp(line, "llc", 3) == 0)
            return flags_of_command(line, arena);
    }
    return (Strings){0};
}

static void add_start_of_mir(Contents text, Strings *flags, Arena *arena)
{
    const char *property = find(text, "\nisSSA:");
    bool left_ssa = property && strstr(copy_line(text, property, arena), "false");
    vec_push(arena, flags,
             left_ssa ? "-start-after=machine-scheduler" : "-start-after=finalize-isel");
}

/* Functions that name their own processor keep it: llc's flags are only the default. */
static bool add_processor(const Setup *setup, const char *path, Contents text, Strings *flags,
                          Arena *arena, Diagnostic *diagnostic)
{
    const Processor *processor = chosen_processor(setup);
    bool is_bitcode = path_has_suffix(path, ".bc");
    const char *triple = is_bitcode ? NULL : find(text, "target triple = \"");
    if (!processor)
        return triple || is_bitcode ||
               diagnose(diagnostic, (SourcePlace){.file = path}, NAME_A_TARGET);
    /* Bitcode spells out its triple in its symbol table, which it has only if it has a triple. */
    for (const Processor *known = PROCESSORS; is_bitcode && !triple && known->processor; known++)
        if (find(text, arena_printf(arena, "%s-", known->architecture)))
            triple = known->triple;
    if (!triple)
        vec_push(arena, flags, arena_printf(arena, "-mtriple=%s", processor->triple));
    const char *named = triple && !is_bitcode ? copy_line(text, triple, arena) : triple;
    bool fits =
        !named || strncmp(named, processor->architecture, strlen(processor->architecture)) == 0;
    if (fits && !find(text, "target-cpu") && !has_option(*flags, "mcpu"))
        vec_push(arena, flags, processor->llc_flag);
    return true;
}

bool llvm_flags_for_llc(const Setup *setup, const char *path, Strings given, Strings *command,
                        Arena *arena, Diagnostic *diagnostic)
{
    if (!has_option(given, "O"))
        vec_push(arena, command, "-O2");
    if (path_has_suffix(path, ".c"))
        return true;
    Contents text;
    if (!contents_open(path, &text, diagnostic))
        return false;
    bool needs_start = path_has_suffix(path, ".mir") && !has_option(given, "start-") &&
                       !has_option(given, "run-pass");
    bool names_triple = has_option(given, "mtriple") || has_option(given, "march");
    Strings commented = flags_in_comments(text, arena), flags = {0};
    for (uint32_t f = 0; f < commented.count; f++) {
        bool is_start = is_option(commented.items[f], "start-");
        if (is_start ? needs_start : !names_triple)
            vec_push(arena, &flags, commented.items[f]);
    }
    if (needs_start && !has_option(flags, "start-"))
        add_start_of_mir(text, &flags, arena);
    /* This pass crashes on MIR that llc itself wrote, and registers do not depend on it. */
    if (path_has_suffix(path, ".mir"))
        vec_push(arena, &flags, "-no-stack-coloring");
    bool known = names_triple || has_option(flags, "mtriple") || has_option(flags, "march") ||
                 add_processor(setup, path, text, &flags, arena, diagnostic);
    for (uint32_t f = 0; f < flags.count; f++)
        vec_push(arena, command, flags.items[f]);
    contents_close(&text);
    return known;
}
