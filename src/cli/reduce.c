#include "gen/reduce.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/input.h"
#include "cli/trials.h"
#include "support/child.h"
#include "support/escape.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    Setup setup;
    Strings allocator_names;
    const char *command, *output;
    double gap, timeout;
} ReduceSettings;

static const Option OPTIONS[] = {
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(ReduceSettings, allocator_names), "NAMES",
     "greedy", "the allocator that fails, then any that must go on succeeding"},
    {"gap", 0, OPTION_NUMBER, offsetof(ReduceSettings, gap), "COST", NULL,
     "keep the first of two allocators at least this much dearer than the second"},
    {"command", 'c', OPTION_TEXT, offsetof(ReduceSettings, command), "COMMAND", NULL,
     "keep this shell command succeeding; it gets the candidate's path as $1"},
    {"output", 'o', OPTION_PATH, offsetof(ReduceSettings, output), "FILE", "-",
     "where to write the result"},
    {"timeout", 0, OPTION_NUMBER, offsetof(ReduceSettings, timeout), "SECONDS", "10",
     "how long past twice the time limit an allocator or the command may take before it counts as "
     "hung"},
    {0},
};

typedef struct {
    const ReduceSettings *settings;
    Allocators allocators;
    Arena *arena;
    /* What the first allocator does wrong on the input, which each candidate must repeat. */
    char symptom[128];
    char detail[1024]; /* of the last candidate that had the property */
    uint32_t tries;
    bool broken; /* a process could not be started, and `diagnostic` says why */
    Diagnostic diagnostic;
} Reduction;

typedef struct {
    Reduction *reduction;
    const Allocator *allocator;
    const Function *function;
} ReduceJob;

/* `failure` is empty if there is a legal allocation. */
typedef struct {
    char failure[128], message[800];
    double cost;
} ChildVerdict;

static double patience(const ReduceSettings *settings)
{
    return attempt_patience(settings->timeout, &settings->setup.allocator_options);
}

static int allocate_in_child(void *context, FILE *out)
{
    const ReduceJob *job = context;
    Arena *arena = job->reduction->arena;
    Arena scratch = {.on_exhausted = arena->on_exhausted};
    Attempt attempt =
        attempt_allocation(job->allocator, job->function,
                           &job->reduction->settings->setup.allocator_options, arena, &scratch);
    ChildVerdict verdict = {.cost = attempt.assessment.score.cost};
    if (attempt.failure) {
        snprintf(verdict.failure, sizeof verdict.failure, "%s", attempt.failure);
        snprintf(verdict.message, sizeof verdict.message, ": %s", attempt.message);
    }
    arena_free(&scratch);
    return fwrite(&verdict, sizeof verdict, 1, out) != 1;
}

static ChildVerdict try_allocator(Reduction *reduction, uint32_t allocator,
                                  const Function *function)
{
    ReduceJob job = {reduction, &reduction->allocators.items[allocator], function};
    Child child = {0};
    ChildVerdict verdict = {0};
    if (!child_run(&child, allocate_in_child, &job, patience(reduction->settings),
                   &reduction->diagnostic))
        reduction->broken = true;
    else if (child_succeeded(&child) && child.length == sizeof verdict)
        memcpy(&verdict, child.output, sizeof verdict);
    else
        snprintf(verdict.failure, sizeof verdict.failure, "%s", child_ending(&child).text);
    child_release(&child);
    return verdict;
}

/* Giving up has many causes, a crash of a user's allocator among them. The first words of the
 * message tell them apart, and do not change with the function. */
static void name_symptom(const ChildVerdict *verdict, char *symptom, size_t size)
{
    const char *words = strcmp(verdict->failure, "gave-up") == 0 ? verdict->message : "";
    int length = (int)strspn(words, ": abcdefghijklmnopqrstuvwxyz");
    snprintf(symptom, size, "%.96s%.*s", verdict->failure, length < 24 ? length : 24, words);
}

static bool still_fails(Reduction *reduction, const Function *function)
{
    ChildVerdict verdict = try_allocator(reduction, 0, function);
    char symptom[sizeof reduction->symptom];
    name_symptom(&verdict, symptom, sizeof symptom);
    if (!*symptom || (*reduction->symptom && strcmp(symptom, reduction->symptom) != 0))
        return false;
    for (uint32_t a = 1; a < reduction->allocators.count; a++)
        if (*try_allocator(reduction, a, function).failure)
            return false;
    memcpy(reduction->symptom, symptom, sizeof symptom);
    snprintf(reduction->detail, sizeof reduction->detail, "%.80s: %s%s",
             reduction->allocators.items[0].name, verdict.failure, verdict.message);
    return true;
}

static bool has_gap(Reduction *reduction, const Function *function)
{
    static const double ROUNDING = 1e-9;
    double gap = reduction->settings->gap * (1 - ROUNDING);
    ChildVerdict dear = try_allocator(reduction, 0, function);
    if (*dear.failure || dear.cost < gap)
        return false;
    ChildVerdict cheap = try_allocator(reduction, 1, function);
    if (*cheap.failure || dear.cost - cheap.cost < gap)
        return false;
    snprintf(reduction->detail, sizeof reduction->detail, "%s costs %g, and %s costs %g",
             reduction->allocators.items[0].name, dear.cost, reduction->allocators.items[1].name,
             cheap.cost);
    return true;
}

static bool pleases_command(Reduction *reduction, const Function *function)
{
    Temporary candidate;
    if (!temporary_open(&candidate, &reduction->diagnostic)) {
        reduction->broken = true;
        return false;
    }
    ArenaMark mark = arena_mark(reduction->arena);
    print_case(candidate.stream, "", function, reduction->arena);
    arena_rewind(reduction->arena, mark);
    const char *command = reduction->settings->command;
    const char *const argv[] = {"sh", "-c", command, "sh", candidate.path, NULL};
    Child child = {0};
    if (fflush(candidate.stream) != 0)
        reduction->broken = !diagnose(&reduction->diagnostic, (SourcePlace){0},
                                      "cannot write a temporary file: %s", strerror(errno));
    else if (!child_run_program(&child, argv, patience(reduction->settings),
                                &reduction->diagnostic))
        reduction->broken = true;
    bool pleased = child_succeeded(&child);
    child_release(&child);
    temporary_close(&candidate);
    snprintf(reduction->detail, sizeof reduction->detail, "passes: %s", command);
    return pleased;
}

static bool has_property(void *context, const Function *function)
{
    Reduction *reduction = context;
    if (reduction->broken)
        return false;
    reduction->tries++;
    bool holds = false;
    if (reduction->settings->command)
        holds = pleases_command(reduction, function);
    else
        holds = reduction->settings->gap > 0 ? has_gap(reduction, function)
                                             : still_fails(reduction, function);
    if (holds && isatty(STDERR_FILENO))
        fprintf(stderr, "\033[K%u instructions\r", function->instructions.count);
    return holds && !reduction->broken;
}

static ExitStatus fail_for_lack_of_property(const ReduceSettings *settings, const char *path)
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

static ExitStatus reduce_module(Reduction *reduction, Module module, const char *path,
                                Output *output)
{
    const Function *original = NULL;
    for (uint32_t f = 0; !original && f < module.count; f++)
        if (has_property(reduction, &module.items[f].function))
            original = &module.items[f].function;
    if (!original)
        return reduction->broken ? fail(&reduction->diagnostic)
                                 : fail_for_lack_of_property(reduction->settings, path);
    Function reduced = reduce_function(original, has_property, reduction, reduction->arena);
    if (reduction->broken)
        return fail(&reduction->diagnostic);
    print_line(stderr, "reduced %s from %u instructions to %u, in %u tries", reduced.name,
               original->instructions.count, reduced.instructions.count, reduction->tries);
    print_case(output->stream, reduction->detail, &reduced, reduction->arena);
    return output_commit(output, &reduction->diagnostic) ? EXIT_FINE : fail(&reduction->diagnostic);
}

static ExitStatus run(void *untyped, Strings operands, Arena *arena)
{
    ReduceSettings *settings = untyped;
    if (settings->gap > 0 && (settings->command || settings->allocator_names.count != 2))
        return fail_because("--gap needs two allocators, as in -a greedy,ilp, and no --command");
    Reduction reduction = {.settings = settings, .arena = arena};
    Diagnostic *diagnostic = &reduction.diagnostic;
    Module module = {0};
    Output output;
    if (!setup_finish(&settings->setup, arena, diagnostic) ||
        !allocators_find(&settings->setup, settings->allocator_names, arena, &reduction.allocators,
                         diagnostic) ||
        (settings->command &&
         !setup_note_command(&settings->setup, settings->command, arena, diagnostic)) ||
        !input_load(&settings->setup, operands.items[0], arena, &module, diagnostic) ||
        !output_open(&output, settings->output, settings->setup.files, arena, diagnostic))
        return fail(diagnostic);
    ExitStatus status = reduce_module(&reduction, module, operands.items[0], &output);
    output_discard(&output);
    return status;
}

const Command reduce_command = {
    .name = "reduce",
    .summary = "shrink a function while a failure or a cost gap remains",
    .operands = "FILE",
    .description =
        "Takes the first function of FILE that has a property, and cuts away edges, "
        "instructions, operands and constraints for as long as it keeps it. By default "
        "the property is that the allocator fails in the same way: with the same kind of "
        "violation, a crash, a hang, giving up, or calling the function infeasible.",
    .examples = "ralab reduce fuzz-failures/seed17.ra -a ./mine.so -o small.ra\n"
                "ralab reduce kernel.ra -a greedy,ilp --gap 0.2\n"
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
