#include "cli/files.h"
#include "cli/reduce/settings.h"
#include "host/attempt.h"
#include "support/child.h"

static const Option OPTIONS[] = {
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(ReduceSettings, allocator_names), "NAMES",
     "greedy", "the allocator that fails, then any that must go on succeeding"},
    {"gap", 0, OPTION_NUMBER, offsetof(ReduceSettings, gap), "COST", NULL,
     "keep the first of two allocators at least this much dearer than the second"},
    {"command", 'c', OPTION_TEXT, offsetof(ReduceSettings, command), "COMMAND", NULL,
     "keep this shell command succeeding; it gets the candidate's path as $1"},
    {"output", 'o', OPTION_PATH, offsetof(ReduceSettings, output), "FILE", "-",
     "where to write the result; its suffix may choose its language"},
    {"timeout", 0, OPTION_NUMBER, offsetof(ReduceSettings, timeout), "SECONDS", "10",
     "how long past twice the time limit an allocator or the command may take before it counts as "
     "hung"},
    {"jobs", 'j', OPTION_COUNT, offsetof(ReduceSettings, jobs), "N", NULL,
     "how many candidates of IR llvm-reduce tries at once (default: one for each core)"},
    {"symptom", 0, OPTION_TEXT, offsetof(ReduceSettings, symptom), "TEXT", NULL,
     "on LLVM's input, keep only a failure that starts like this, such as invalid or crashed"},
    {"test", 0, OPTION_FLAG, offsetof(ReduceSettings, only_tests), NULL, NULL,
     "shrink nothing, and exit with 0 if LLVM's input has the property and 1 if not: a test for "
     "other reducers"},
    {0},
};

double reduce_patience(const ReduceSettings *settings)
{
    return attempt_patience(settings->timeout, &settings->setup.allocator_options);
}

bool reduce_run_command(const ReduceSettings *settings, const char *path, bool *succeeded,
                        Diagnostic *diagnostic)
{
    const char *const argv[] = {"sh", "-c", settings->command, "sh", path, NULL};
    Child child = {0};
    bool started = child_run_program(&child, argv, reduce_patience(settings), diagnostic);
    *succeeded = child_succeeded(&child);
    child_release(&child);
    return started;
}

ExitStatus fail_for_lack_of_property(const ReduceSettings *settings, const char *path)
{
    const char *const *names = settings->allocator_names.items;
    path = path_for_messages(path);
    if (settings->command)
        return fail_because("nothing to reduce: the command succeeds on no function of %s", path);
    if (settings->gap > 0)
        return fail_because("nothing to reduce: on no function of %s does %s cost %g more than %s",
                            path, names[0], settings->gap, names[1]);
    return fail_because("nothing to reduce: %s fails on no function of %s%s", names[0], path,
                        settings->allocator_names.count > 1 ? " that the others allocate" : "");
}

static bool goes_through_llvm(const ReduceSettings *settings)
{
    for (uint32_t a = 0; a < settings->allocator_names.count; a++)
        if (allocator_is_llvms(settings->allocator_names.items[a]))
            return true;
    return path_has_any_suffix(settings->output, (const char *[]){".ll", ".bc", ".mir", NULL});
}

static ExitStatus run(void *untyped, Strings operands, Arena *arena)
{
    ReduceSettings *settings = untyped;
    const char *path = operands.items[0];
    Diagnostic diagnostic;
    if (settings->gap > 0 && (settings->command || settings->allocator_names.count != 2))
        return fail_because("--gap needs two allocators, as in -a greedy,ilp, and no --command");
    if (settings->symptom && (settings->command || settings->gap > 0 ||
                              !(settings->only_tests || goes_through_llvm(settings))))
        return fail_because("--symptom is for a failure on LLVM IR or MIR");
    if (!setup_finish(&settings->setup, arena, &diagnostic) ||
        (settings->command &&
         !setup_note_command(&settings->setup, settings->command, arena, &diagnostic)))
        return fail(&diagnostic);
    if (settings->only_tests)
        return reduce_test(settings, path, arena);
    return goes_through_llvm(settings) ? reduce_through_llvm(settings, path, arena)
                                       : reduce_to_text(settings, path, arena);
}

const Command reduce_command = {
    .name = "reduce",
    .summary = "shrink a function while a failure or a cost gap remains",
    .operands = "FILE",
    .description =
        "Takes the first function of FILE that has a property, and cuts away edges, "
        "instructions, operands and constraints for as long as it keeps it. By default "
        "the property is that the allocator fails in the same way: with the same kind of "
        "violation, a crash, a hang, giving up, or calling the function infeasible.\n"
        "With one of LLVM's allocators, or an output that ends in .ll or .mir, it shrinks the LLVM "
        "IR or MIR itself, through llvm-reduce. It then starts from the function with the widest "
        "gap, and runs all allocators inside llc.",
    .examples = "ralab reduce fuzz-failures/seed17.ra -a ./mine.so -o small.ra\n"
                "ralab reduce kernel.ra -a greedy,ilp --gap 0.2\n"
                "ralab reduce x.ll -a llvm-greedy,ilp --gap 4 -o small.ll\n"
                "ralab reduce kernel.ra --command 'ralab alloc \"$1\" | grep -q ^+.reload'",
    .min_operands = 1,
    .max_operands = 1,
    .settings_size = sizeof(ReduceSettings),
    .groups = {{OPTIONS, 0},
               {INPUT_OPTIONS, offsetof(ReduceSettings, setup)},
               {WEIGHT_OPTIONS, offsetof(ReduceSettings, setup)},
               {TIME_LIMIT_OPTIONS, offsetof(ReduceSettings, setup)}},
    .run = run,
};
