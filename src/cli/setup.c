#include "cli/setup.h"

#include "analysis/estimate.h"
#include "cli/files.h"
#include "cli/named_files.h"
#include "host/external.h"
#include "target/load.h"

#include <unistd.h>

const Option INPUT_OPTIONS[] = {
    {"target", 't', OPTION_TARGET, offsetof(Setup, target_name), "NAME", NULL,
     "for inputs that name no processor: x86_64, ppc64le, riscv64, aarch64, gfx900, gfx90a, "
     "gfx1100, any other that LLVM has for these architectures, or for .ra files the path of a "
     "target description; without it, C and C++ are compiled for the host"},
    {"filter", 0, OPTION_TEXT, offsetof(Setup, filter), "REGEX", NULL,
     "take only the functions whose names match this extended regular expression"},
    {"frequencies", 0, OPTION_TEXT, offsetof(Setup, frequencies), "auto|llvm|hedged|damped|flat",
     "auto",
     "how block frequencies are estimated; auto and llvm leave those of a .ra file as they are"},
    {"llc", 0, OPTION_PATH, offsetof(Setup, llc), "PATH", LLVM_TOOL_LLC, "the llc to run"},
    {"llc-arg", 0, OPTION_TEXTS, offsetof(Setup, llc_arguments), "ARG", NULL,
     "one more argument for llc; may be repeated"},
    {"clang", 0, OPTION_PATH, offsetof(Setup, clang), "PATH", LLVM_TOOL_CLANG,
     "the clang to run on C, C++, OpenCL and HIP files"},
    {"clang-arg", 0, OPTION_TEXTS, offsetof(Setup, clang_arguments), "ARG", NULL,
     "one more argument for clang; may be repeated"},
    {"counts", 0, OPTION_PATH, offsetof(Setup, counts), "FILE", NULL,
     "take frequencies from this report of 'ralab measure', and leave out what never ran"},
    {0},
};

const Option WEIGHT_OPTIONS[] = {
    {"weights", 0, OPTION_TEXT, offsetof(Setup, weights_text), "TEXT", NULL,
     "override weights of the cost, as in load=3,move=0.5"},
    {0},
};

const Option TIME_LIMIT_OPTIONS[] = {
    {"time-limit", 0, OPTION_NUMBER, offsetof(Setup, allocator_options.time_limit), "SECONDS", "5",
     "how long ilp may search in each function"},
    {0},
};

static bool compile_filter(Setup *setup, Diagnostic *diagnostic)
{
    int error = regcomp(&setup->filter_pattern, setup->filter, REG_EXTENDED | REG_NOSUB);
    if (!error)
        return true;
    char cause[128];
    regerror(error, &setup->filter_pattern, cause, sizeof cause);
    return diagnose(diagnostic, (SourcePlace){0}, "--filter '%s': %s", setup->filter, cause);
}

static bool find_target(Setup *setup, Arena *arena, Diagnostic *diagnostic)
{
    const char *name = setup->target_name;
    bool is_builtin = target_builtin_text(name) != NULL;
    if (!is_builtin && access(name, F_OK) != 0) {
        setup->processor = processor_find(name, setup->llc, arena);
        if (setup->processor.triple)
            return true;
    }
    if (!(is_builtin || file_uses_read(setup->files, name, diagnostic)) ||
        !(setup->target = target_load(name, arena, diagnostic)))
        return false;
    setup->processor = processor_find(setup->target->processor, NULL, arena);
    return true;
}

bool setup_note_command(const Setup *setup, const char *command, Arena *arena,
                        Diagnostic *diagnostic)
{
    return file_uses_read_all(setup->files, files_named_by_command(command, arena), diagnostic);
}

static bool note_arguments(const Setup *setup, Strings arguments, Arena *arena,
                           Diagnostic *diagnostic)
{
    for (uint32_t a = 0; a < arguments.count; a++)
        if (!setup_note_command(setup, arguments.items[a], arena, diagnostic))
            return false;
    return true;
}

bool setup_find_allocator(const Setup *setup, const char *name, Arena *arena, Allocator *allocator,
                          Diagnostic *diagnostic)
{
    if (!host_find_allocator(name, arena, allocator, diagnostic))
        return false;
    const char *command = external_allocator_command(name);
    return !external_allocator_named(name) ||
           setup_note_command(setup, command ? command : name, arena, diagnostic);
}

bool setup_finish(Setup *setup, Arena *arena, Diagnostic *diagnostic)
{
    setup->files = file_uses_new(arena);
    Weights *weights = &setup->allocator_options.weights;
    *weights = weights_default();
    if (setup->weights_text && !weights_parse(setup->weights_text, weights, diagnostic))
        return false;
    return (!setup->target_name || find_target(setup, arena, diagnostic)) &&
           (!setup->filter || compile_filter(setup, diagnostic)) &&
           (!setup->llc || file_uses_read(setup->files, setup->llc, diagnostic)) &&
           (!setup->clang || file_uses_read(setup->files, setup->clang, diagnostic)) &&
           (!setup->counts || (path_check_regular(setup->counts, diagnostic) &&
                               file_uses_read(setup->files, setup->counts, diagnostic))) &&
           note_arguments(setup, setup->llc_arguments, arena, diagnostic) &&
           note_arguments(setup, setup->clang_arguments, arena, diagnostic);
}

bool setup_takes_text(const Setup *setup, const char *name, Diagnostic *diagnostic)
{
    return !setup->counts ||
           diagnose(diagnostic, (SourcePlace){.file = name},
                    "--counts needs the program's source; a .ra file has its frequencies in it, "
                    "which 'ralab import --counts' sets");
}

void setup_estimate(const Setup *setup, Module module, Arena *scratch)
{
    Estimate estimate = ESTIMATE_AUTO;
    Diagnostic never;
    if (setup->frequencies)
        estimate_find(setup->frequencies, &estimate, &never);
    for (uint32_t e = 0; estimate != ESTIMATE_AUTO && estimate != ESTIMATE_LLVM && e < module.count;
         e++) {
        frequencies_estimate(&module.items[e].function, estimate, NULL, scratch);
        module.items[e].function.has_calls = false;
    }
}

bool setup_selects(const Setup *setup, const char *function_name)
{
    return !setup->filter || regexec(&setup->filter_pattern, function_name, 0, NULL, 0) == 0;
}
