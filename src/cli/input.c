#include "cli/input.h"

#include "cli/files.h"
#include "cli/llvm/llc.h"
#include "cli/paths.h"
#include "report/result.h"
#include "support/child.h"
#include "support/clock.h"
#include "support/escape.h"

#include <math.h>

bool input_has_known_suffix(const char *path)
{
    return path_has_suffix(path, ".ra") || llvm_reads(path);
}

Strings input_target_files(Contents text, const char *path, Arena *arena)
{
    Strings files = {0};
    for (size_t at = 0, next; at < text.length; at = next) {
        const char *line = text.bytes + at, *end = memchr(line, '\n', text.length - at);
        size_t length = end ? (size_t)(end - line) : text.length - at;
        ArenaMark mark = arena_mark(arena);
        const char *file = module_line_target_file(line, length, path, arena);
        if (file && !strings_have(files, file))
            vec_push(arena, &files, file);
        else
            arena_rewind(arena, mark);
        next = at + length + 1;
        contents_pass(text, at, at + length + (end != NULL));
    }
    return files;
}

void module_forget_lines(Module module)
{
    for (ModuleEntry *entry = module.items; entry < module.items + module.count; entry++) {
        for (uint32_t i = 0; i < entry->function.instructions.count; i++)
            entry->function.instructions.items[i].line = 0;
        if (entry->allocation)
            entry->allocation->edit_lines = NULL;
    }
}

static bool keep_selected(const Setup *setup, const char *name, Module *module,
                          Diagnostic *diagnostic)
{
    uint32_t kept = 0;
    for (uint32_t e = 0; e < module->count; e++)
        if (setup_selects(setup, module->items[e].function.name))
            module->items[kept++] = module->items[e];
    module->count = kept;
    if (kept)
        return true;
    SourcePlace place = {.file = name};
    return setup->filter ? diagnose(diagnostic, place, "no function matches '%s'", setup->filter)
                         : diagnose(diagnostic, place, "no function to allocate");
}

static bool read_text(const Setup *setup, const char *path, Arena *arena, Module *module,
                      Diagnostic *diagnostic)
{
    const char *name = path_for_messages(path);
    Contents text;
    if (!setup_takes_text(setup, name, diagnostic) ||
        !file_uses_read(setup->files, path, diagnostic) || !contents_open(path, &text, diagnostic))
        return false;
    bool read =
        file_uses_read_all(setup->files, input_target_files(text, name, arena), diagnostic) &&
        module_read(text.bytes, text.length, name, setup->target, arena, module, diagnostic);
    contents_close(&text);
    if (!read || !keep_selected(setup, name, module, diagnostic))
        return false;
    setup_estimate(setup, *module, arena);
    return true;
}

bool input_read_dump(const Setup *setup, const Temporary *dump, const char *name, Arena *arena,
                     Module *module, Diagnostic *diagnostic)
{
    Contents text;
    if (!contents_open(dump->path, &text, diagnostic))
        return false;
    *module = (Module){0};
    bool read = !text.length ||
                module_read(text.bytes, text.length, arena_printf(arena, "%s (as imported)", name),
                            NULL, arena, module, diagnostic);
    contents_close(&text);
    module_forget_lines(*module);
    return read && keep_selected(setup, name, module, diagnostic);
}

/* A function that the plugin refuses is in its report, without figures, and not in its dump. */
static void name_refused(FILE *report, const char *path)
{
    for (json_t *row; (row = json_loadf(report, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(row))
        if (result_has_status(row, "unchecked") && !json_is_number(json_object_get(row, "cost")))
            print_line(stderr, "%s: warning: %s is left out: %s", path,
                       result_text(row, "function"), result_text(row, "message"));
}

bool input_import(const Setup *setup, const LlcInput *input, const char *allocator, Arena *arena,
                  Module *module, Diagnostic *diagnostic)
{
    Temporary dump = {0}, report = {0};
    LlcJob job = {.allocator = allocator ? allocator : "llvm-greedy", .report = report.path};
    *(allocator ? &job.dump_allocated : &job.dump) = dump.path;
    bool ran = temporary_open(&dump, diagnostic) && temporary_open(&report, diagnostic) &&
               llc_run(setup, input, &job, arena, diagnostic);
    if (ran)
        name_refused(report.stream, input->path);
    bool read = ran && input_read_dump(setup, &dump, input->path, arena, module, diagnostic);
    temporary_close(&dump);
    temporary_close(&report);
    return read;
}

/* It verifies MIR unless `objection` is NULL. */
static bool import_file(const Setup *setup, const char *path, const char *allocator,
                        Objection *objection, Arena *arena, Module *module, Diagnostic *diagnostic)
{
    LlcInput input;
    bool read =
        llc_input_open(&input, setup, path, arena, diagnostic) &&
        (!objection || llc_verify_input(setup, &input, allocator, objection, arena, diagnostic)) &&
        input_import(setup, &input, allocator, arena, module, diagnostic);
    llc_input_close(&input);
    return read;
}

bool input_through_llc(const Setup *setup, const char *path, const char *allocator, Arena *arena,
                       Module *module, Diagnostic *diagnostic)
{
    return import_file(setup, path, allocator, NULL, arena, module, diagnostic);
}

bool input_load(const Setup *setup, const char *path, Arena *arena, Module *module,
                Diagnostic *diagnostic)
{
    path = paths_resolve(path, arena);
    Objection to_llvms_allocation;
    return llvm_reads(path)
               ? import_file(setup, path, NULL, &to_llvms_allocation, arena, module, diagnostic)
               : read_text(setup, path, arena, module, diagnostic);
}

Outcome outcome_of_entry(const ModuleEntry *entry)
{
    if (!entry->allocation)
        return (Outcome){.status = OUTCOME_GAVE_UP,
                         .message = "LLVM's allocation could not be followed"};
    return (Outcome){.status = OUTCOME_ALLOCATED, .allocation = *entry->allocation};
}

bool entry_continues(Module module, uint32_t entry)
{
    return entry > 0 && entry < module.count &&
           strcmp(module.items[entry].function.name, module.items[entry - 1].function.name) == 0;
}

AllocatorOptions options_for_phase(AllocatorOptions options, Module module, uint32_t entry,
                                   TimeBudget *budget)
{
    double now = clock_wall_seconds();
    if (entry_continues(module, entry))
        options.time_limit = fmax(0, budget->deadline - now);
    else
        budget->deadline = now + options.time_limit;
    uint32_t phases_left = 1;
    while (entry_continues(module, entry + phases_left))
        phases_left++;
    if (!entry_continues(module, entry))
        budget->even_share = options.time_limit / phases_left;
    options.time_limit = fmax(options.time_limit / phases_left, budget->even_share);
    return options;
}

bool module_allocate(const Setup *setup, Module module, const char *allocator, Arena *arena,
                     AllocatedModule *allocated, Diagnostic *diagnostic)
{
    Allocator found;
    if (!setup_find_allocator(setup, allocator ? allocator : "greedy", arena, &found, diagnostic))
        return false;
    Arena scratch = {.on_exhausted = arena->on_exhausted};
    *allocated = (AllocatedModule){0};
    TimeBudget budget = {0};
    for (uint32_t e = 0; e < module.count; e++) {
        const ModuleEntry *entry = &module.items[e];
        AllocatorOptions options = options_for_phase(setup->allocator_options, module, e, &budget);
        options.cores = children_at_once(0);
        Outcome outcome = !allocator && entry->allocation
                              ? outcome_of_entry(entry)
                              : allocator_run(&found, &entry->function, &options, arena, &scratch);
        vec_push(arena, allocated, (AllocatedPhase){&entry->function, outcome, false});
    }
    arena_free(&scratch);
    return true;
}

bool input_allocate(const Setup *setup, const char *path, const char *allocator, Arena *arena,
                    AllocatedModule *allocated, Diagnostic *diagnostic)
{
    Module module;
    if (!allocator || !allocator_is_llvms(allocator))
        return input_load(setup, path, arena, &module, diagnostic) &&
               module_allocate(setup, module, allocator, arena, allocated, diagnostic);
    if (!llvm_reads(path))
        return diagnose(diagnostic, (SourcePlace){.file = path_for_messages(path)},
                        "%s runs inside llc, so it needs a " LLVM_INPUTS " file", allocator);
    Objection objection;
    if (!import_file(setup, paths_resolve(path, arena), allocator, &objection, arena, &module,
                     diagnostic))
        return false;
    *allocated = (AllocatedModule){0};
    for (const ModuleEntry *entry = module.items; entry < module.items + module.count; entry++) {
        AllocatedPhase phase = {&entry->function, outcome_of_entry(entry), false};
        phase.fails_verifier =
            objection.text && strcmp(objection.function, entry->function.name) == 0;
        if (phase.fails_verifier)
            phase.outcome.message =
                arena_printf(arena, "LLVM's verifier rejects the code that %s leads to: %s",
                             allocator, objection.text);
        vec_push(arena, allocated, phase);
    }
    return true;
}
