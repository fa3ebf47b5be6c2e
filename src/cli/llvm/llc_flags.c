#include "cli/llvm/llc_flags.h"

#include "cli/files.h"
#include "cli/llvm/run_line.h"
#include "cli/llvm/tool.h"
#include "cli/paths.h"

/* Only options that describe the machine are taken from a file, so that it runs nothing else. */
const char MACHINE_OPTIONS[] =
    "mtriple march mcpu mattr target-abi float-abi relocation-model code-model frame-pointer "
    "riscv-v-vector-bits-min riscv-v-vector-bits-max aarch64-sve-vector-bits-min "
    "aarch64-sve-vector-bits-max";
static const char MACHINE_SWITCHES[] = "force-streaming force-streaming-compatible vec-extabi";
static const char START_OPTIONS[] = "start-after start-before";
static const char PASS_OPTIONS[] = "run-pass passes";

/* Where allocation starts, whichever allocator does it. */
static const char BEFORE_ALLOCATION[] = "-start-after=machine-scheduler";

typedef struct {
    const Setup *setup;
    const char *path;
    Strings run_line;
    const char *triple; /* the file's own, once LLVM has been asked */
    Strings *flags;
    Arena *arena;
    Diagnostic *diagnostic;
} FlagFinder;

static Strings options_of_run_line(const FlagFinder *finder, const char *names, bool have_values)
{
    return options_named(finder->run_line, names, have_values, finder->arena);
}

const char *llc_describe(const Setup *setup, const char *operand, const char *subject,
                         bool with_processor, Arena *arena, Diagnostic *diagnostic)
{
    const char *plugin = paths_plugin(arena);
    ToolRun ask = {.subject = subject, .patience = setup->tool_patience};
    strings_add(&ask.command, arena, setup->llc, "-load", plugin ? plugin : "ralab-llvm.so",
                with_processor ? "-ralab-print-processor" : "-ralab-print-triple", operand);
    return tool_run(&ask, arena, diagnostic) ? ask.output : NULL;
}

static bool check_substitutions(const FlagFinder *finder, Strings machine)
{
    for (uint32_t w = 0; w < finder->run_line.count; w++) {
        const char *word = finder->run_line.items[w];
        if ((text_starts_with(word, "%{") && word[2]) ||
            (strchr(word, '%') && strings_have(machine, word)))
            return diagnose(finder->diagnostic, (SourcePlace){.file = finder->path},
                            "only lit can expand '%s' in its RUN line; name the processor with "
                            "--llc-arg=-mtriple=...",
                            word);
    }
    return true;
}

/* Adds what --target says, where the file says nothing. */
static bool add_chosen_processor(FlagFinder *finder, Strings machine)
{
    const Setup *setup = finder->setup;
    const Processor *chosen = &setup->processor;
    Arena *arena = finder->arena;
    const char *answer = llc_describe(setup, tool_operand(finder->path, arena), finder->path,
                                      chosen->triple != NULL, arena, finder->diagnostic);
    if (!answer)
        return false;
    finder->triple = tool_value(answer, "triple: ", arena);
    const char *architecture = tool_value(answer, "architecture: ", arena);
    if (!architecture && !chosen->triple)
        return diagnose(finder->diagnostic, (SourcePlace){.file = finder->path}, "%s",
                        NAME_A_TARGET);
    if (!architecture)
        vec_push(arena, finder->flags, arena_printf(arena, "-mtriple=%s", chosen->triple));
    if ((!architecture || processor_has_architecture(chosen, architecture)) &&
        !strstr(answer, "processor: ") && !has_option(machine, "mcpu"))
        vec_push(arena, finder->flags, chosen->llc_flag);
    return true;
}

static bool add_machine(FlagFinder *finder)
{
    if (has_option(finder->setup->llc_arguments, "mtriple march"))
        return true;
    Strings machine = options_of_run_line(finder, MACHINE_OPTIONS, true);
    strings_append(&machine, options_of_run_line(finder, MACHINE_SWITCHES, false), finder->arena);
    if (!check_substitutions(finder, machine) ||
        (!has_option(machine, "mtriple march") && !add_chosen_processor(finder, machine)))
        return false;
    strings_append(finder->flags, machine, finder->arena);
    return true;
}

/* What llc prints, on the file's machine; "" if it fails. */
static const char *ask_llc(const FlagFinder *finder, Strings question)
{
    Arena *arena = finder->arena;
    ToolRun ask = {.patience = finder->setup->tool_patience};
    vec_push(arena, &ask.command, finder->setup->llc);
    if (finder->triple)
        strings_add(&ask.command, arena, "-mtriple", finder->triple);
    strings_append(&ask.command, *finder->flags, arena);
    strings_append(&ask.command, finder->setup->llc_arguments, arena);
    strings_append(&ask.command, question, arena);
    Diagnostic ignored;
    return tool_run(&ask, arena, &ignored) ? ask.output : "";
}

/* llc lists the passes that it would run on an empty module. */
static bool can_start_before(const FlagFinder *finder, const char *pass)
{
    Arena *arena = finder->arena;
    const char *passes = ask_llc(
        finder, STRINGS("-debug-pass=Arguments", "-x=ir", "-o=/dev/null", "-start-before", pass));
    return strings_have(strings_split(passes, " \n", arena), arena_printf(arena, "-%s", pass));
}

/* A test of one pass holds what that pass is given. */
static const char *start_of_tested_pass(const FlagFinder *finder)
{
    Strings options = options_of_run_line(finder, PASS_OPTIONS, true);
    for (uint32_t o = 0; o < options.count; o++) {
        const char *list = strchrnul(options.items[o], '=');
        Strings passes = strings_split(list, "=,()<>", finder->arena);
        for (uint32_t p = 0; p < passes.count; p++) {
            const char *pass = passes.items[p];
            if (strcmp(pass, "greedy") == 0 || text_starts_with(pass, "regalloc"))
                return BEFORE_ALLOCATION;
            if (can_start_before(finder, pass))
                return arena_printf(finder->arena, "-start-before=%s", pass);
        }
    }
    return NULL;
}

/* LLVM's parser works out whether code is in SSA form, and its printer tells. */
static const char *start_by_form(const FlagFinder *finder)
{
    const char *code = ask_llc(
        finder, STRINGS("-run-pass=none", "-o=-", tool_operand(finder->path, finder->arena)));
    for (const char *at = code; (at = strstr(at, "\nisSSA:")); at++)
        if (strstr(tool_value(at, "isSSA:", finder->arena), "false"))
            return BEFORE_ALLOCATION;
    return "-start-after=finalize-isel";
}

static void add_start(FlagFinder *finder)
{
    Strings given = finder->setup->llc_arguments;
    if (has_option(given, START_OPTIONS) || has_option(given, PASS_OPTIONS))
        return;
    Strings stated = options_of_run_line(finder, START_OPTIONS, true);
    const char *start = stated.count ? stated.items[0] : start_of_tested_pass(finder);
    vec_push(finder->arena, finder->flags, start ? start : start_by_form(finder));
}

bool llc_flags_for(const Setup *setup, const char *path, Strings *flags, Arena *arena,
                   Diagnostic *diagnostic)
{
    FlagFinder finder = {setup, path, .flags = flags, .arena = arena, .diagnostic = diagnostic};
    Contents text;
    if (!contents_open(path, &text, diagnostic))
        return false;
    if (!path_has_suffix(path, ".bc"))
        finder.run_line = run_line_arguments(text, arena);
    contents_close(&text);
    if (!add_machine(&finder))
        return false;
    if (path_has_suffix(path, ".mir")) {
        vec_push(arena, flags, "-x=mir"); /* llc knows the suffix only in lower case */
        add_start(&finder);
        /* This pass crashes on MIR that llc itself wrote, and registers do not depend on it. */
        vec_push(arena, flags, "-no-stack-coloring");
    }
    return true;
}
