#include "cli/measure/program.h"

#include "cli/interrupt.h"
#include "cli/llvm/tool.h"
#include "cli/paths.h"

#include <unistd.h>

const char *program_file(const Program *program, const char *name)
{
    return arena_printf(program->arena, "%s/%s", program->folder, name);
}

uint32_t program_function(Program *program, uint32_t source, const char *name, size_t length)
{
    Arena *arena = program->arena;
    const char *key = arena_printf(arena, "%u %.*s", source, (int)length, name);
    uint32_t number = hash_table_intern(&program->function_numbers, key, strlen(key),
                                        program->functions.count, arena);
    if (number == program->functions.count)
        vec_push(arena, &program->functions, {source, strchr(key, ' ') + 1});
    return number;
}

static bool make_folder(Program *program, Diagnostic *diagnostic)
{
    program->folder = temporary_folder_make(program->arena, diagnostic);
    return program->folder != NULL;
}

bool program_write(const char *path, const char *text, size_t length, Diagnostic *diagnostic)
{
    FILE *file = fopen(path, "we");
    bool is_written = file && (!length || fwrite(text, length, 1, file) == 1);
    return (file && fclose(file) == 0 && is_written) || diagnose_cannot("write", path, diagnostic);
}

/* Every run reads the same bytes. Nobody means to type them. */
static bool copy_input(Program *program, Diagnostic *diagnostic)
{
    const char *path = program->input_path;
    Contents text = {0};
    if (path && !path_is_standard_stream(path) &&
        !file_uses_read(program->setup->files, path, diagnostic))
        return false;
    if ((path || !isatty(STDIN_FILENO)) && !contents_open(path ? path : "-", &text, diagnostic))
        return false;
    program->input_copy = program_file(program, "input");
    bool is_copied = program_write(program->input_copy, text.bytes, text.length, diagnostic);
    contents_close(&text);
    return is_copied;
}

static const char *architecture_of(const Program *program, const LlcInput *source,
                                   Diagnostic *diagnostic)
{
    Arena *arena = program->arena;
    ToolRun ask = {.subject = source->path};
    strings_add(&ask.command, arena, program->setup->llc, "-load", paths_plugin(arena),
                "-ralab-print-triple",
                source->substitute.stream ? source->substitute.path
                                          : tool_operand(source->path, arena));
    if (!tool_run(&ask, arena, diagnostic))
        return NULL;
    const char *triple = tool_value(ask.output, "triple: ", arena);
    triple = triple && *triple ? triple : program->setup->processor.triple;
    if (!triple)
        diagnose(diagnostic, (SourcePlace){.file = source->path},
                 "the file names no processor; choose one with --target " MACHINE_NAMES);
    return triple ? arena_string(arena, triple, strcspn(triple, "-")) : NULL;
}

static bool settle_machine(Program *program, const char *architecture, SourcePlace place,
                           Diagnostic *diagnostic)
{
    const RunnableMachine *machine = machine_of_architecture(architecture);
    if (!machine)
        return diagnose(diagnostic, place,
                        "code for %s cannot be run; measure takes " MACHINE_NAMES, architecture);
    if (program->machine && program->machine != machine)
        return diagnose(diagnostic, place, "this is code for %s, but the program is for %s",
                        machine->name, program->machine->name);
    program->machine = machine;
    return true;
}

static bool add_source(Program *program, const char *path, Diagnostic *diagnostic)
{
    Arena *arena = program->arena;
    SourcePlace place = {.file = path};
    if (!llvm_reads(path) || path_has_suffix(path, ".mir"))
        return diagnose(diagnostic, place,
                        "measure takes C, C++, .ll and .bc files; a library goes in --link-arg, "
                        "and the program's arguments after '--'");
    LlcInput *source = vec_add(arena, &program->sources);
    if (!llc_input_open(source, program->setup, path, arena, diagnostic))
        return false;
    vec_push(arena, &source->flags, "-function-sections");
    const char *architecture = architecture_of(program, source, diagnostic);
    return architecture && settle_machine(program, architecture, place, diagnostic);
}

bool program_open(Program *program, Strings paths, Arena *arena, Diagnostic *diagnostic)
{
    const char *triple = program->setup->processor.triple;
    program->arena = arena;
    if (!llvm_is_usable(program->setup, arena, diagnostic) ||
        (triple && !settle_machine(program, arena_string(arena, triple, strcspn(triple, "-")),
                                   (SourcePlace){0}, diagnostic)))
        return false;
    for (uint32_t p = 0; p < paths.count; p++)
        if (!add_source(program, paths.items[p], diagnostic))
            return false;
    return make_folder(program, diagnostic) && copy_input(program, diagnostic);
}

void program_close(Program *program)
{
    for (uint32_t s = 0; s < program->sources.count; s++)
        llc_input_close(&program->sources.items[s]);
}
