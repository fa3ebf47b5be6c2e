#include "cli/llvm/clang.h"

#include "cli/files.h"
#include "cli/llvm/tool.h"

bool clang_reads(const char *path)
{
    static const char *const SUFFIXES[] = {".c",  ".i",  ".cpp", ".cc",    ".cxx", ".c++",
                                           ".cp", ".ii", ".cl",  ".clcpp", ".hip", NULL};
    return path_has_any_suffix(path, SUFFIXES);
}

static bool is_hip(Strings arguments, const char *path)
{
    return path_has_suffix(path, ".hip") || strings_have(arguments, "-xhip");
}

static bool add_processor(const Setup *setup, const char *path, Strings *command, Arena *arena,
                          Diagnostic *diagnostic)
{
    const Processor *chosen = &setup->processor;
    Strings given = setup->clang_arguments;
    bool hip = is_hip(given, path);
    if (hip)
        strings_add(command, arena, "--offload-device-only", "--no-gpu-bundle-output", "-nogpulib");
    if (has_option(given, hip ? "offload-arch" : "target"))
        return true;
    bool is_for_device = hip || path_has_suffix(path, ".cl") || path_has_suffix(path, ".clcpp");
    /* clang then compiles for the host. */
    if (!chosen->triple && !is_for_device)
        return true;
    if (!chosen->triple)
        return diagnose(diagnostic, (SourcePlace){.file = path}, "%s", NAME_A_TARGET);
    bool is_gpu = processor_has_architecture(chosen, "amdgcn");
    if (hip && !is_gpu)
        return diagnose(diagnostic, (SourcePlace){.file = path},
                        "HIP's device code needs a GPU as the --target, not %s", chosen->name);
    if (hip)
        vec_push(arena, command, arena_printf(arena, "--offload-arch=%s", chosen->name));
    else
        strings_add(command, arena, "-target", chosen->triple, chosen->clang_flag);
    if (is_gpu)
        vec_push(arena, command, "-nogpulib");
    return true;
}

/* The rule is "TARGET: a.c my\ file.h \", and so on. Its paths are relative to `folder`. */
static void read_prerequisites(Contents rule, const char *folder, Strings *reads, Arena *arena)
{
    char *at = strchrnul(arena_string(arena, rule.bytes, rule.length), ':');
    for (at += *at != '\0'; *at;) {
        char *path = at, *end = at;
        for (; *at && !strchr(" \n", *at); at++) {
            bool escapes = at[1] && strchr(*at == '\\' ? " #" : *at == '$' ? "$" : "", at[1]);
            at += escapes;
            *end++ = *at;
        }
        at += *at != '\0';
        *end = '\0';
        if (*path && strcmp(path, "\\") != 0)
            vec_push(arena, reads, path_within(folder, path, arena));
    }
}

bool clang_compile(const Setup *setup, const char *path, const char *bitcode, Strings *reads,
                   Arena *arena, Diagnostic *diagnostic)
{
    ToolRun run = {.subject = path, .patience = setup->tool_patience};
    Temporary rule;
    Contents text = {0};
    strings_add(&run.command, arena, setup->clang, "-O2", "-fno-crash-diagnostics");
    if (setup->clang_folder)
        strings_add(&run.command, arena, "-working-directory", setup->clang_folder);
    if (!add_processor(setup, path, &run.command, arena, diagnostic) ||
        !temporary_open(&rule, diagnostic))
        return false;
    strings_append(&run.command, setup->clang_arguments, arena);
    if (bitcode)
        strings_add(&run.command, arena, "-c", "-emit-llvm", "-o", bitcode, "-MD");
    else
        vec_push(arena, &run.command, "-M");
    strings_add(&run.command, arena, "-w", "-MT", "reads", "-MF", rule.path,
                tool_operand(path, arena));
    bool compiled =
        tool_run(&run, arena, diagnostic) && contents_open(rule.path, &text, diagnostic);
    vec_push(arena, reads, path);
    if (compiled)
        read_prerequisites(text, setup->clang_folder, reads, arena);
    contents_close(&text);
    temporary_close(&rule);
    return compiled;
}
