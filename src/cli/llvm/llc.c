#include "cli/llvm/llc.h"

#include "cli/llvm/clang.h"
#include "cli/llvm/llc_flags.h"
#include "cli/llvm/tool.h"
#include "cli/paths.h"

bool llvm_reads(const char *path)
{
    return path_has_any_suffix(path, (const char *[]){".ll", ".bc", ".mir", NULL}) ||
           clang_reads(path);
}

const char *llvm_version(const Setup *setup, Arena *arena)
{
    ToolRun run = {.patience = 60};
    Diagnostic ignored;
    strings_add(&run.command, arena, setup->llc, "--version");
    tool_run(&run, arena, &ignored);
    const char *version = tool_value(run.output, "LLVM version ", arena);
    return version ? arena_string(arena, version, strcspn(version, " ")) : NULL;
}

static const char *find_plugin(Arena *arena, Diagnostic *diagnostic)
{
    const char *plugin = paths_plugin(arena);
    if (!plugin)
        diagnose(diagnostic, (SourcePlace){0},
                 "this ralab was built without its LLVM plugin, so it reads only .ra files; "
                 "install llvm-" LLVM_MAJOR "-dev and build it again");
    return plugin;
}

bool llvm_is_usable(const Setup *setup, Arena *arena, Diagnostic *diagnostic)
{
    if (!find_plugin(arena, diagnostic))
        return false;
    const char *version = llvm_version(setup, arena);
    if (!version)
        return diagnose(diagnostic, (SourcePlace){0},
                        "cannot run '%s' as llc; install llvm-" LLVM_MAJOR
                        ", or name its llc with --llc",
                        setup->llc);
    if (!text_starts_with(version, LLVM_MAJOR "."))
        return diagnose(diagnostic, (SourcePlace){0},
                        "'%s' is from LLVM %s, but the plugin needs LLVM " LLVM_MAJOR
                        "; name that llc with --llc",
                        setup->llc, version);
    return true;
}

/* The wrong llc fails in obscure ways, so that is the better explanation where it holds. */
static bool blame_wrong_llc(const Setup *setup, Arena *arena, Diagnostic *diagnostic)
{
    llvm_is_usable(setup, arena, diagnostic);
    return false;
}

bool llc_input_open(LlcInput *input, const Setup *setup, const char *path, Arena *arena,
                    Diagnostic *diagnostic)
{
    *input = (LlcInput){.path = path};
    if (!path_check_regular(path, diagnostic) || !file_uses_read(setup->files, path, diagnostic))
        return false;
    if (!has_option(setup->llc_arguments, "O O0 O1 O2 O3"))
        vec_push(arena, &input->flags, "-O2");
    if ((setup->is_linked || setup->counts) &&
        !has_option(setup->llc_arguments, "relocation-model"))
        vec_push(arena, &input->flags, "-relocation-model=pic");
    if (clang_reads(path))
        return temporary_open(&input->substitute, diagnostic) &&
               clang_compile(setup, path, input->substitute.path, &input->reads, arena,
                             diagnostic) &&
               file_uses_read_all(setup->files, input->reads, diagnostic);
    vec_push(arena, &input->reads, path);
    return llc_flags_for(setup, path, &input->flags, arena, diagnostic) ||
           blame_wrong_llc(setup, arena, diagnostic);
}

void llc_input_close(LlcInput *input)
{
    temporary_close(&input->substitute);
}

const char *llc_input_operand(const LlcInput *input, Arena *arena)
{
    return input->substitute.stream ? input->substitute.path : tool_operand(input->path, arena);
}

static void add_value(Strings *command, const char *option, const char *value, Arena *arena)
{
    if (value)
        vec_push(arena, command, arena_printf(arena, "%s=%s", option, value));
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
    add_value(command, "-ralab-counts", setup->counts, arena);
    add_value(command, "-ralab-frequencies", setup->frequencies, arena);
    add_value(command, "-ralab-filter", setup->filter, arena);
    add_value(command, "-ralab-time-limit",
              arena_printf(arena, "%g", setup->allocator_options.time_limit), arena);
    return plugin != NULL;
}

/* `run` may hold a first few arguments. */
static bool run_job(const Setup *setup, const LlcInput *input, const LlcJob *job, ToolRun *run,
                    Arena *arena, Diagnostic *diagnostic)
{
    Strings first = run->command;
    *run = (ToolRun){.subject = input->path,
                     .patience = job->is_unhurried ? 0 : setup->tool_patience,
                     .output = ""};
    vec_push(arena, &run->command, setup->llc);
    strings_append(&run->command, first, arena);
    if (job->allocator && !add_plugin(setup, job, &run->command, arena, diagnostic))
        return false;
    strings_append(&run->command, input->flags, arena);
    strings_append(&run->command, setup->llc_arguments, arena);
    const char *code = job->object ? job->object : job->assembly;
    add_value(&run->command, "-filetype", job->object ? "obj" : NULL, arena);
    add_value(&run->command, "-o", code ? code : "/dev/null", arena);
    vec_push(arena, &run->command, llc_input_operand(input, arena));
    return tool_run(run, arena, diagnostic) || blame_wrong_llc(setup, arena, diagnostic);
}

bool llc_run(const Setup *setup, const LlcInput *input, const LlcJob *job, Arena *arena,
             Diagnostic *diagnostic)
{
    return run_job(setup, input, job, &(ToolRun){0}, arena, diagnostic);
}

Objection llc_objection_in(const char *output, Arena *arena)
{
    const char *start = strstr(output, "Bad machine code");
    const char *end = start ? strstr(start, " ***") : NULL;
    if (!end)
        return (Objection){0};
    const char *function = tool_value(start, "- function:", arena);
    const char *properties = tool_value(output, "# Machine code for function ", arena);
    const char *pass = tool_value(output, "# After ", arena);
    return (Objection){arena_string(arena, start, (size_t)(end - start)),
                       function ? function + strspn(function, " ") : "",
                       (properties && strstr(properties, "NoVRegs")) ||
                           (pass && (strstr(pass, "Allocator") || strstr(pass, "Rewriter")))};
}

bool llc_verify(const Setup *setup, const LlcInput *input, const char *allocator,
                Objection *objection, Arena *arena, Diagnostic *diagnostic)
{
    ToolRun run = {0};
    vec_push(arena, &run.command, "-verify-machineinstrs");
    bool ran = run_job(setup, input, &(LlcJob){.allocator = allocator}, &run, arena, diagnostic);
    *objection = llc_objection_in(run.output, arena);
    return ran || objection->text;
}

bool llc_verify_input(const Setup *setup, const LlcInput *input, const char *allocator,
                      Objection *objection, Arena *arena, Diagnostic *diagnostic)
{
    *objection = (Objection){0};
    if (!path_has_suffix(input->path, ".mir") ||
        has_option(setup->llc_arguments, "verify-machineinstrs"))
        return true;
    if (!llc_verify(setup, input, allocator, objection, arena, diagnostic))
        return false;
    return !objection->text || objection->is_after_allocation ||
           diagnose(diagnostic, (SourcePlace){.file = input->path},
                    "LLVM's verifier rejects %s before it is allocated: %s", objection->function,
                    objection->text);
}
