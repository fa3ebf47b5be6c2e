/* llvm-reduce does the cutting, and asks `ralab reduce --test` about each candidate. */
#include "cli/llvm/tool.h"
#include "cli/paths.h"
#include "cli/reduce/property.h"
#include "support/child.h"
#include "support/escape.h"

#include <math.h>
#include <unistd.h>

/* llc has this many times as long for the user's whole file as for a candidate. */
static const double WHOLE_FILE_PATIENCE = 10;
/* Enough for ilp to settle a function that has become small. */
static const double LEAST_SEARCH_SECONDS = 0.05;

/* These try each operand or instruction in turn. They take two thirds of the time, and leave poison
 * and odd constants in a result that is no smaller. */
static const char SKIPPED_PASSES[] =
    "--skip-delta-passes=operands-zero,operands-one,operands-nan,operands-poison,operands-skip,"
    "opcodes,arguments-to-return,instructions-to-return,sink-defs-to-uses";

typedef struct {
    ReduceSettings settings;
    Specimen whole, alone;
    Specimen *start; /* one of those */
    Finding original;
    Arena *arena;
    Diagnostic diagnostic;
} ModuleReduction;

static bool examine(ModuleReduction *reduction, const Specimen *specimen, Finding *finding)
{
    return property_find(&reduction->settings, &specimen->setup, &specimen->input, finding,
                         reduction->arena, &reduction->diagnostic);
}

/* Taking the function out at once saves llvm-reduce many runs on the whole module. */
static void isolate(ModuleReduction *reduction)
{
    const char *function = reduction->original.function;
    Finding alone;
    specimen_select(&reduction->whole, function, reduction->arena);
    if (!reduction->whole.is_mir &&
        specimen_extract(&reduction->alone, &reduction->whole, function, reduction->arena,
                         &reduction->diagnostic) &&
        examine(reduction, &reduction->alone, &alone) && alone.holds) {
        reduction->start = &reduction->alone;
        reduction->original = alone;
    }
}

static void pass_on(Strings *command, const char *option, const char *value, Arena *arena)
{
    if (value)
        vec_push(arena, command, arena_printf(arena, "--test-arg=--%s=%s", option, value));
}

static void add_test(const ModuleReduction *reduction, Strings *command)
{
    Arena *arena = reduction->arena;
    const ReduceSettings *settings = &reduction->settings;
    const Setup *setup = &reduction->start->setup;
    /* A gap that a short search shows is there after a long one too. */
    double seconds = setup->allocator_options.time_limit;
    if (settings->gap > 0 && !text_starts_with(settings->allocator_names.items[0], "ilp"))
        seconds = fmin(seconds, fmax(2 * reduction->original.search_seconds, LEAST_SEARCH_SECONDS));
    strings_add(command, arena, arena_printf(arena, "--test=/proc/%d/exe", (int)getpid()),
                "--test-arg=reduce", "--test-arg=--test");
    for (uint32_t a = 0; a < settings->allocator_names.count; a++)
        pass_on(command, "allocators", settings->allocator_names.items[a], arena);
    for (uint32_t a = 0; a < setup->llc_arguments.count; a++)
        pass_on(command, "llc-arg", setup->llc_arguments.items[a], arena);
    pass_on(command, "gap", arena_printf(arena, "%.17g", settings->gap), arena);
    pass_on(command, "timeout", arena_printf(arena, "%g", settings->timeout), arena);
    pass_on(command, "time-limit", arena_printf(arena, "%g", seconds), arena);
    pass_on(command, "symptom", settings->symptom, arena);
    pass_on(command, "command", settings->command, arena);
    pass_on(command, "llc", setup->llc, arena);
    pass_on(command, "filter", setup->filter, arena);
    pass_on(command, "weights", setup->weights_text, arena);
    pass_on(command, "frequencies", setup->frequencies, arena);
}

static Strings reducer_command(const ModuleReduction *reduction, const char *folder,
                               const char *result)
{
    Arena *arena = reduction->arena;
    const Specimen *start = reduction->start;
    /* Its threads pass modules as bitcode, and crash on MIR. */
    uint32_t jobs = start->is_mir ? 1 : children_at_once(reduction->settings.jobs);
    Strings command = {0};
    strings_add(&command, arena, "env", arena_printf(arena, "TMPDIR=%s", folder), LLVM_TOOL_REDUCE,
                start->is_mir ? "-x=mir" : "-x=ir",
                "--skip-verify-interesting-after-counting-chunks",
                arena_printf(arena, "-j=%u", jobs), "-o", result);
    if (start->is_mir)
        strings_append(
            &command,
            options_named(start->setup.llc_arguments, "mtriple march mcpu mattr", true, arena),
            arena);
    else
        vec_push(arena, &command, SKIPPED_PASSES);
    add_test(reduction, &command);
    vec_push(arena, &command, start->input.substitute.path);
    return command;
}

static size_t count_lines(const char *path)
{
    Contents text;
    Diagnostic absent;
    size_t lines = 0;
    if (!contents_open(path, &text, &absent))
        return 0;
    for (size_t at = 0; at < text.length; at++)
        lines += text.bytes[at] == '\n';
    contents_close(&text);
    return lines;
}

static bool write_result(ModuleReduction *reduction, const char *result, Output *output)
{
    const ReduceSettings *settings = &reduction->settings;
    Arena *arena = reduction->arena;
    Specimen reduced = *reduction->start;
    reduced.input = (LlcInput){.path = result};
    Finding finding = {
        .holds = true,
        .detail = arena_printf(arena, "passes: %s", settings->command ? settings->command : "")};
    if (!settings->command && !examine(reduction, &reduced, &finding))
        return false;
    if (!finding.holds)
        return diagnose(&reduction->diagnostic, (SourcePlace){0},
                        "the property comes and goes from run to run, and the result lacks it");
    if (finding.function)
        print_line(stderr, "reduced %s from %.0f instructions to %.0f", finding.function,
                   reduction->original.instructions, finding.instructions);
    else
        fprintf(stderr, "reduced from %zu lines to %zu\n",
                count_lines(reduction->whole.input.substitute.path), count_lines(result));
    specimen_print_run_line(output->stream, &reduced, "", arena);
    print_line(output->stream, "%s %s", specimen_comment(&reduced), finding.detail);
    return specimen_print_text(output->stream, result, &reduction->diagnostic) &&
           output_commit(output, &reduction->diagnostic);
}

static ExitStatus shrink(ModuleReduction *reduction, const char *path, Output *output)
{
    ReduceSettings *settings = &reduction->settings;
    Arena *arena = reduction->arena;
    Diagnostic *diagnostic = &reduction->diagnostic;
    if (!settings->command && !examine(reduction, &reduction->whole, &reduction->original))
        return fail(diagnostic);
    if (!settings->command && !reduction->original.holds)
        return fail_for_lack_of_property(settings, path);
    settings->symptom = reduction->original.symptom;
    if (reduction->original.function)
        isolate(reduction);
    if (reduction->original.holds)
        print_line(stderr, "reducing %s: %s",
                   reduction->original.function ? reduction->original.function : path,
                   reduction->original.detail);
    const char *folder = temporary_folder_make(arena, diagnostic);
    if (!folder)
        return fail(diagnostic);
    const char *result =
        path_within(folder, reduction->whole.is_mir ? "reduced.mir" : "reduced.ll", arena);
    ToolRun run = {reducer_command(reduction, folder, result), path, .name = LLVM_TOOL_REDUCE};
    if (!tool_run(&run, arena, diagnostic))
        return strstr(run.output, "Input isn't interesting")
                   ? fail_for_lack_of_property(settings, path)
                   : fail(diagnostic);
    return write_result(reduction, result, output) ? EXIT_FINE : fail(diagnostic);
}

static bool check_suffix(const ModuleReduction *reduction, Diagnostic *diagnostic)
{
    const char *output = reduction->settings.output,
               *suffix = reduction->whole.is_mir ? ".mir" : ".ll";
    return path_has_suffix(output, suffix) ||
           !(llvm_reads(output) || path_has_suffix(output, ".ra")) ||
           diagnose(diagnostic, (SourcePlace){.file = output},
                    "the result is LLVM's text, so give it a name that ends in %s", suffix);
}

/* A name that is wrong would otherwise be a failure to shrink. */
static bool check_allocators(const ReduceSettings *settings, Arena *arena, Diagnostic *diagnostic)
{
    Allocator found;
    for (uint32_t a = 0; a < settings->allocator_names.count; a++) {
        const char *name = settings->allocator_names.items[a];
        if (!allocator_is_llvms(name) &&
            !setup_find_allocator(&settings->setup, name, arena, &found, diagnostic))
            return false;
    }
    return true;
}

ExitStatus reduce_through_llvm(const ReduceSettings *settings, const char *path, Arena *arena)
{
    ModuleReduction reduction = {.settings = *settings, .arena = arena};
    Diagnostic *diagnostic = &reduction.diagnostic;
    Setup setup = settings->setup;
    setup.tool_patience = settings->gap > 0 ? 0 : WHOLE_FILE_PATIENCE * reduce_patience(settings);
    reduction.start = &reduction.whole;
    Output output = {0};
    bool is_ready =
        check_allocators(settings, arena, diagnostic) &&
        specimen_open(&reduction.whole, &setup, paths_resolve(path, arena), arena, diagnostic) &&
        check_suffix(&reduction, diagnostic) &&
        output_open(&output, settings->output, setup.files, arena, diagnostic);
    ExitStatus status = is_ready ? shrink(&reduction, path, &output) : fail(diagnostic);
    output_discard(&output);
    specimen_close(&reduction.whole);
    specimen_close(&reduction.alone);
    return status;
}

ExitStatus reduce_test(const ReduceSettings *settings, const char *path, Arena *arena)
{
    Setup setup = settings->setup;
    setup.tool_patience = reduce_patience(settings);
    Diagnostic diagnostic;
    LlcInput input = {0};
    Finding finding = {0};
    if (!llvm_reads(path))
        return fail_because("--test needs a " LLVM_INPUTS " file");
    bool is_known = settings->command
                        ? reduce_run_command(settings, path, &finding.holds, &diagnostic)
                        : check_allocators(settings, arena, &diagnostic) &&
                              llc_input_open(&input, &setup, path, arena, &diagnostic) &&
                              property_find(settings, &setup, &input, &finding, arena, &diagnostic);
    llc_input_close(&input);
    if (!is_known)
        return fail(&diagnostic);
    return finding.holds ? EXIT_FINE : EXIT_FAULT;
}
