#include "cli/input.h"

#include "cli/files.h"
#include "cli/llvm.h"
#include "cli/paths.h"
#include "support/clock.h"

#include <math.h>

bool input_has_known_suffix(const char *path)
{
    return path_has_suffix(path, ".ra") || llvm_reads(path);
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

static bool read_text(const Setup *setup, const char *path, const char *name, bool may_be_empty,
                      Arena *arena, Module *module, Diagnostic *diagnostic)
{
    Contents text;
    if (!contents_open(path, &text, diagnostic))
        return false;
    *module = (Module){0};
    bool read =
        (may_be_empty && !text.length) ||
        module_read(text.bytes, text.length, name, setup->target, arena, module, diagnostic);
    contents_close(&text);
    return read && keep_selected(setup, name, module, diagnostic);
}

bool input_through_llc(const Setup *setup, const char *path, const char *allocator, Arena *arena,
                       Module *module, Diagnostic *diagnostic)
{
    Temporary dump;
    /* With a report, a function that fails does not stop llc. */
    LlcJob job = {.allocator = allocator ? allocator : "llvm-greedy", .report = "/dev/null"};
    *(allocator ? &job.dump_allocated : &job.dump) = dump.path;
    bool read = temporary_open(&dump, diagnostic) &&
                llvm_run(setup, path, &job, arena, diagnostic) &&
                read_text(setup, dump.path, path, true, arena, module, diagnostic);
    temporary_close(&dump);
    return read;
}

bool input_load(const Setup *setup, const char *path, Arena *arena, Module *module,
                Diagnostic *diagnostic)
{
    path = paths_resolve(path, arena);
    if (llvm_reads(path))
        return input_through_llc(setup, path, NULL, arena, module, diagnostic);
    return read_text(setup, path, path_for_messages(path), false, arena, module, diagnostic);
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
    options.time_limit /= phases_left;
    return options;
}

bool module_allocate(const Setup *setup, Module module, const char *allocator, Arena *arena,
                     AllocatedModule *allocated, Diagnostic *diagnostic)
{
    Allocator found;
    if (!host_find_allocator(allocator ? allocator : "greedy", arena, &found, diagnostic))
        return false;
    Arena scratch = {.on_exhausted = arena->on_exhausted};
    *allocated = (AllocatedModule){0};
    TimeBudget budget = {0};
    for (uint32_t e = 0; e < module.count; e++) {
        const ModuleEntry *entry = &module.items[e];
        AllocatorOptions options = options_for_phase(setup->allocator_options, module, e, &budget);
        Outcome outcome = !allocator && entry->allocation
                              ? outcome_of_entry(entry)
                              : allocator_run(&found, &entry->function, &options, arena, &scratch);
        vec_push(arena, allocated, (AllocatedPhase){&entry->function, outcome});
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
                        "%s runs inside llc, so it needs a .ll, .bc, .mir or .c file", allocator);
    if (!input_through_llc(setup, paths_resolve(path, arena), allocator, arena, &module,
                           diagnostic))
        return false;
    *allocated = (AllocatedModule){0};
    for (const ModuleEntry *entry = module.items; entry < module.items + module.count; entry++)
        vec_push(arena, allocated, (AllocatedPhase){&entry->function, outcome_of_entry(entry)});
    return true;
}
