#include "cli/measure/program.h"

#include "cli/interrupt.h"
#include "cli/llvm/tool.h"
#include "cli/measure/labels.h"
#include "cli/paths.h"

#include <inttypes.h>
#include <stdlib.h>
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
    /* The program may change its folder before qemu's plugin writes there. */
    char *parent = realpath(temporary_folder(), NULL);
    char *folder = arena_printf(program->arena, "%s/ralab-XXXXXX", parent ? parent : "");
    bool is_made = parent && mkdtemp(folder);
    free(parent);
    if (!is_made)
        return diagnose_cannot("make a temporary file", temporary_folder(), diagnostic);
    interrupt_track_file(program->folder = folder);
    return true;
}

static bool write_whole(const char *path, const char *text, size_t length, Diagnostic *diagnostic)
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
    bool is_copied = write_whole(program->input_copy, text.bytes, text.length, diagnostic);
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

/* LLVM's own allocators run as their users get them, without the plugin, unless it brings counts.
 */
static bool run_llc(const Program *program, LlcInput source, const char *allocator,
                    const char *assembly, const char *notes, Diagnostic *diagnostic)
{
    Arena *arena = program->arena;
    const LlvmAllocator *llvms = allocator ? llvm_allocator_named(allocator) : NULL;
    LlcJob job = {.assembly = assembly, .is_unhurried = true};
    Strings flags = source.flags;
    source.flags = (Strings){0};
    strings_append(&source.flags, flags, arena);
    if (!allocator) {
        strings_add(&source.flags, arena, "-load", paths_plugin(arena), "-ralab-mark-blocks",
                    notes);
    } else if (llvms && !program->setup->counts) {
        strings_append(&source.flags, strings_split(llvms->llc_flags, " ", arena), arena);
    } else {
        job.allocator = allocator;
        job.report = llvms ? NULL : notes;
    }
    return llc_run(program->setup, &source, &job, arena, diagnostic);
}

/* The plugin's lines of JSON go to the functions from `first` on. With marks there is one for each
 * function in turn, but a report leaves some out. */
static bool read_notes(const Program *program, const char *path, Build *build, uint32_t first,
                       Diagnostic *diagnostic)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return diagnose_cannot("read", path, diagnostic);
    json_t *note = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
    for (uint32_t f = first; f < build->functions.count; f++) {
        const char *name = program->functions.items[build->functions.items[f]].name;
        const char *noted = json_string_value(json_object_get(note, "function"));
        bool fits = noted && (!build->allocator || strcmp(noted, name) == 0 ||
                              text_starts_with(noted, "unnamed."));
        json_array_append_new(build->notes, fits ? note : json_null());
        if (fits)
            note = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
    }
    json_decref(note);
    fclose(file);
    return true;
}

static ToolRun start_clang(const Program *program, const char *subject)
{
    ToolRun run = {.subject = subject};
    strings_add(&run.command, program->arena, program->setup->clang, "-fno-crash-diagnostics",
                "-target",
                arena_printf(program->arena, "%s-linux-gnu", program->machine->architecture));
    return run;
}

static bool compile(Program *program, uint32_t source, const char *object, Build *build,
                    Diagnostic *diagnostic)
{
    Arena *arena = program->arena;
    const LlcInput *input = &program->sources.items[source];
    const char *assembly = program_file(program, "plain.s"),
               *notes = program_file(program, "notes");
    const char *labelled = program_file(program, "labelled.s");
    uint32_t first = build->functions.count;
    ToolRun assemble = start_clang(program, input->path);
    strings_append(&assemble.command, strings_split(program->machine->assembler_flags, " ", arena),
                   arena);
    strings_add(&assemble.command, arena, "-w", "-c", "-fno-temp-file", labelled, "-o", object);
    return write_whole(notes, "", 0, diagnostic) &&
           run_llc(program, *input, build->allocator, assembly, notes, diagnostic) &&
           labels_add(program, source, assembly, labelled, build, diagnostic) &&
           read_notes(program, notes, build, first, diagnostic) &&
           tool_run(&assemble, arena, diagnostic);
}

bool program_link(const Program *program, const Build *build, uint64_t layout,
                  Diagnostic *diagnostic)
{
    Arena *arena = program->arena;
    ToolRun link = start_clang(program, NULL);
    strings_add(&link.command, arena, "-static", "-fuse-ld=lld", "-o", build->executable);
    if (build->needs_cxx_library)
        vec_push(arena, &link.command, "--driver-mode=g++");
    if (layout)
        vec_push(arena, &link.command,
                 arena_printf(arena, "-Wl,--shuffle-sections=.text*=%" PRIu64, layout));
    strings_append(&link.command, build->objects, arena);
    strings_append(&link.command, program->link_arguments, arena);
    vec_push(arena, &link.command, "-lm");
    if (tool_run(&link, arena, diagnostic))
        return true;
    if (strstr(link.output, "invalid linker name") || strstr(link.output, "cannot open crt"))
        diagnose(diagnostic, (SourcePlace){0},
                 "cannot link for %s: install lld-" LLVM_MAJOR " and libstdc++-12-dev-%s-cross",
                 program->machine->name, program->machine->debian_name);
    return false;
}

/* All executables have paths of one length, as a program's heap starts with its path. */
bool program_build(Program *program, const char *allocator, uint32_t number, Build *build,
                   Diagnostic *diagnostic)
{
    Arena *arena = program->arena;
    *build = (Build){.allocator = allocator,
                     .executable = program_file(program, arena_printf(arena, "%06u", number)),
                     .notes = json_array()};
    for (uint32_t s = 0; s < program->sources.count; s++) {
        const char *object = program_file(program, arena_printf(arena, "%u-%u.o", number, s));
        vec_push(arena, &build->objects, object);
        if (!compile(program, s, object, build, diagnostic))
            return false;
    }
    return program_link(program, build, 0, diagnostic);
}
