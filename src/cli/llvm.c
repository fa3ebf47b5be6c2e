#include "cli/llvm.h"

#include "cli/files.h"
#include "cli/llvm_flags.h"
#include "cli/paths.h"
#include "support/child.h"

static const char SUPPORTED_VERSION[] = "22.";

bool llvm_reads(const char *path)
{
    return path_has_suffix(path, ".ll") || path_has_suffix(path, ".bc") ||
           path_has_suffix(path, ".mir") || path_has_suffix(path, ".c");
}

const char *llvm_version(const Setup *setup, Arena *arena)
{
    static const char LABEL[] = "LLVM version ";
    Child child;
    Diagnostic ignored;
    if (!child_run_program(&child, (const char *[]){setup->llc, "--version", NULL}, 60, &ignored))
        return NULL;
    const char *version = strstr(child.output, LABEL);
    if (version) {
        version += strlen(LABEL);
        version = arena_string(arena, version, strcspn(version, " \r\n"));
    }
    child_release(&child);
    return version;
}

static const char *find_plugin(Arena *arena, Diagnostic *diagnostic)
{
    const char *plugin = paths_plugin(arena);
    if (!plugin)
        diagnose(diagnostic, (SourcePlace){0},
                 "this ralab was built without its LLVM plugin, so it reads only .ra files; "
                 "install llvm-22-dev and build it again");
    return plugin;
}

bool llvm_is_usable(const Setup *setup, Arena *arena, Diagnostic *diagnostic)
{
    if (!find_plugin(arena, diagnostic))
        return false;
    const char *version = llvm_version(setup, arena);
    if (!version)
        return diagnose(diagnostic, (SourcePlace){0},
                        "cannot run '%s' as llc; install llvm-22, or name its llc with --llc",
                        setup->llc);
    if (strncmp(version, SUPPORTED_VERSION, strlen(SUPPORTED_VERSION)) != 0)
        return diagnose(diagnostic, (SourcePlace){0},
                        "'%s' is from LLVM %s, but the plugin needs LLVM 22; name that llc with "
                        "--llc",
                        setup->llc, version);
    return true;
}

/* The line of a tool's output that says what went wrong: the rest is warnings and stack traces. */
static const char *cause_in(const char *output, Arena *arena)
{
    static const char *const MARKS[] = {"*** Bad machine code", "error: ", "LLVM ERROR",
                                        "Assertion", NULL};
    const char *start = NULL;
    for (const char *const *mark = MARKS; *mark && !start; mark++)
        start = strstr(output, *mark);
    /* After a crash, the innermost pass is the last one named. */
    for (const char *pass = start ? NULL : output; pass && (pass = strstr(pass, "\tRunning pass"));)
        start = ++pass;
    if (!start)
        start = output + strspn(output, "\n");
    while (start > output && start[-1] != '\n' && start[-1] != '\t')
        start--;
    return arena_string(arena, start, strcspn(start, "\n"));
}

static bool run_tool(Strings *command, const char *path, double patience, Arena *arena,
                     Diagnostic *diagnostic)
{
    vec_push(arena, command, NULL);
    Child child;
    if (!child_run_program(&child, command->items, patience, diagnostic))
        return false;
    bool succeeded = child_succeeded(&child);
    if (!succeeded) {
        const char *cause = cause_in(child.output, arena);
        diagnose(diagnostic, (SourcePlace){.file = path}, "%s %s%s%s", command->items[0],
                 child.state == CHILD_EXITED && *cause ? "failed" : child_ending(&child).text,
                 *cause ? ": " : "", cause);
    }
    child_release(&child);
    return succeeded;
}

static void append(Strings *command, Strings more, Arena *arena)
{
    for (uint32_t w = 0; w < more.count; w++)
        vec_push(arena, command, more.items[w]);
}

static void add_value(Strings *command, const char *option, const char *value, Arena *arena)
{
    if (value)
        vec_push(arena, command, arena_printf(arena, "%s=%s", option, value));
}

/* So that no tool takes a file's name for an option or a response file. */
static const char *as_operand(const char *path, Arena *arena)
{
    return *path == '-' || *path == '@' ? arena_printf(arena, "./%s", path) : path;
}

static bool compile_c(const Setup *setup, const char *path, const char *bitcode, Arena *arena,
                      Diagnostic *diagnostic)
{
    Strings command = {0};
    vec_push(arena, &command, setup->clang);
    if (!llvm_flags_for_clang(setup, path, &command, arena, diagnostic))
        return false;
    append(&command, setup->clang_arguments, arena);
    const char *rest[] = {"-w", "-c", "-emit-llvm", "-o", bitcode, as_operand(path, arena)};
    append(&command, (Strings){rest, sizeof rest / sizeof *rest, 0}, arena);
    return run_tool(&command, path, 0, arena, diagnostic);
}

static bool add_plugin(const Setup *setup, const LlcJob *job, Strings *command, Arena *arena,
                       Diagnostic *diagnostic)
{
    const char *plugin = find_plugin(arena, diagnostic);
    add_value(command, "-load", plugin, arena);
    add_value(command, "-ralab", job->allocator, arena);
    add_value(command, "-ralab-report", job->report, arena);
    add_value(command, "-ralab-trap-on-failure", job->assembly ? NULL : "true", arena);
    add_value(command, "-ralab-dump", job->dump, arena);
    add_value(command, "-ralab-dump-allocated", job->dump_allocated, arena);
    add_value(command, "-ralab-stage", setup->ssa_stage ? "ssa" : NULL, arena);
    add_value(command, "-ralab-weights", setup->weights_text, arena);
    add_value(command, "-ralab-filter", setup->filter, arena);
    add_value(command, "-ralab-time-limit",
              arena_printf(arena, "%g", setup->allocator_options.time_limit), arena);
    return plugin != NULL;
}

static bool run_llc(const Setup *setup, const char *path, const char *input, const LlcJob *job,
                    Arena *arena, Diagnostic *diagnostic)
{
    Strings command = {0}, given = {0};
    vec_push(arena, &command, setup->llc);
    if (job->allocator && !add_plugin(setup, job, &command, arena, diagnostic))
        return false;
    append(&given, setup->llc_arguments, arena);
    append(&given, job->arguments, arena);
    if (!llvm_flags_for_llc(setup, path, given, &command, arena, diagnostic))
        return false;
    append(&command, given, arena);
    add_value(&command, "-o", job->assembly ? job->assembly : "/dev/null", arena);
    vec_push(arena, &command, input);
    if (run_tool(&command, path, job->patience, arena, diagnostic))
        return true;
    /* The wrong llc fails in obscure ways, so that is the better explanation where it holds. */
    if (job->allocator)
        llvm_is_usable(setup, arena, diagnostic);
    return false;
}

bool llvm_run(const Setup *setup, const char *path, const LlcJob *job, Arena *arena,
              Diagnostic *diagnostic)
{
    if (!path_has_suffix(path, ".c"))
        return run_llc(setup, path, as_operand(path, arena), job, arena, diagnostic);
    Temporary bitcode;
    bool ran = temporary_open(&bitcode, diagnostic) &&
               compile_c(setup, path, bitcode.path, arena, diagnostic) &&
               run_llc(setup, path, bitcode.path, job, arena, diagnostic);
    temporary_close(&bitcode);
    return ran;
}
