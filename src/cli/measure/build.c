#include "cli/measure/build.h"

#include "cli/llvm/tool.h"
#include "cli/measure/labels.h"
#include "cli/paths.h"

#include <inttypes.h>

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
    /* Under DWARF 5 the assembler loses the number of a file that is the unit's own, spelled in
     * another way. */
    vec_push(arena, &source.flags, "-dwarf-version=4");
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
    return program_write(notes, "", 0, diagnostic) &&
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
