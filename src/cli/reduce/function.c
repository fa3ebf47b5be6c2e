#include "cli/files.h"
#include "cli/input.h"
#include "cli/reduce/settings.h"
#include "cli/trials.h"
#include "gen/reduce.h"
#include "support/child.h"
#include "support/escape.h"

#include <errno.h>
#include <unistd.h>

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
    if (!child_run(&child, allocate_in_child, &job, reduce_patience(reduction->settings),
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
    double gap = reduce_gap(reduction->settings);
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
    bool pleased = false;
    if (fflush(candidate.stream) != 0)
        reduction->broken = !diagnose(&reduction->diagnostic, (SourcePlace){0},
                                      "cannot write a temporary file: %s", strerror(errno));
    else if (!reduce_run_command(reduction->settings, candidate.path, &pleased,
                                 &reduction->diagnostic))
        reduction->broken = true;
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

ExitStatus reduce_to_text(const ReduceSettings *settings, const char *path, Arena *arena)
{
    Reduction reduction = {.settings = settings, .arena = arena};
    Diagnostic *diagnostic = &reduction.diagnostic;
    Module module = {0};
    Output output;
    if (!allocators_find(&settings->setup, settings->allocator_names, arena, &reduction.allocators,
                         diagnostic) ||
        !input_load(&settings->setup, path, arena, &module, diagnostic) ||
        !output_open(&output, settings->output, settings->setup.files, arena, diagnostic))
        return fail(diagnostic);
    ExitStatus status = reduce_module(&reduction, module, path, &output);
    output_discard(&output);
    return status;
}
