#include "cli/command.h"
#include "cli/files.h"
#include "cli/fuzz_worker.h"
#include "cli/setup.h"
#include "support/child.h"
#include "support/escape.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    FunctionSource source;
    Setup setup;
    Strings allocator_names;
    uint64_t count, jobs, max_failures;
    double timeout;
    const char *folder;
} FuzzSettings;

static const Option OPTIONS[] = {
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(FuzzSettings, allocator_names), "NAMES",
     "greedy,linear-scan,graph-colouring,ssa", "the allocators to test"},
    {"count", 'n', OPTION_COUNT, offsetof(FuzzSettings, count), "N", "10000",
     "how many functions to try"},
    {"jobs", 'j', OPTION_COUNT, offsetof(FuzzSettings, jobs), "N", "0",
     "how many processes to run; 0 is one for each core"},
    {"save", 'o', OPTION_PATH, offsetof(FuzzSettings, folder), "FOLDER", "fuzz-failures",
     "where failing inputs go"},
    {"max-failures", 0, OPTION_COUNT, offsetof(FuzzSettings, max_failures), "N", "20",
     "stop after this many failures; 0 never stops"},
    {"timeout", 0, OPTION_NUMBER, offsetof(FuzzSettings, timeout), "SECONDS", "30",
     "how long past twice the time limit an allocator may take before it counts as hung"},
    {0},
};

typedef struct {
    const FuzzSettings *settings;
    Allocators allocators;
    Arena *arena, scratch;
    uint32_t job_count;
    Child *children;
    FuzzWorker *workers;
    FuzzProgress *progress;
    uint64_t failure_count, failures[MAX_FUZZED_ALLOCATORS];
    Diagnostic diagnostic;
} Fuzzer;

static bool has_had_enough(const Fuzzer *fuzzer)
{
    return fuzzer->settings->max_failures &&
           fuzzer->failure_count >= fuzzer->settings->max_failures;
}

static bool save_failure(Fuzzer *fuzzer, uint64_t index, uint32_t allocator, const char *what)
{
    const FuzzSettings *settings = fuzzer->settings;
    if (has_had_enough(fuzzer))
        return true;
    fuzzer->failure_count++;
    fuzzer->failures[allocator]++;
    if (!folder_make(settings->folder, &fuzzer->diagnostic))
        return false;
    Arena *arena = fuzzer->arena;
    ArenaMark mark = arena_mark(arena);
    uint64_t seed = settings->source.seed + index;
    const char *path = arena_printf(arena, "%s/seed%" PRIu64 ".ra", settings->folder, seed);
    what = arena_printf(arena, "%s: %s", fuzzer->allocators.items[allocator].name, what);
    print_line(stdout, "%s: %s", path, what);
    fflush(stdout);
    Generated made = source_generate(&settings->source, seed, arena, &fuzzer->scratch);
    Output output;
    if (!output_open(&output, path, settings->setup.files, arena, &fuzzer->diagnostic))
        return false;
    print_case(output.stream, what, &made.function, arena);
    bool saved = output_commit(&output, &fuzzer->diagnostic);
    arena_rewind(arena, mark);
    return saved;
}

static bool read_failures(Fuzzer *fuzzer, Child *child)
{
    char *end = NULL;
    while (child->length && (end = memchr(child->output, '\n', child->length))) {
        *end = '\0';
        char *rest = child->output;
        uint64_t index = strtoull(rest, &rest, 10);
        uint32_t allocator = (uint32_t)strtoul(rest, &rest, 10);
        if (*rest && !save_failure(fuzzer, index, allocator, rest + 1))
            return false;
        child_consume(child, (size_t)(end + 1 - child->output));
    }
    return true;
}

/* Deals with what a child has written, and replaces it if it has died. */
static bool tend(Fuzzer *fuzzer, uint32_t job)
{
    const FuzzSettings *settings = fuzzer->settings;
    Child *child = &fuzzer->children[job];
    FuzzProgress *progress = &fuzzer->progress[job];
    if (!read_failures(fuzzer, child))
        return false;
    if (child->state == CHILD_RUNNING)
        return true;
    if (child->state != CHILD_IDLE && progress->index < settings->count) {
        uint32_t last = fuzzer->allocators.count - 1;
        uint32_t culprit = progress->allocator < last ? progress->allocator : last;
        if (!save_failure(fuzzer, progress->index, culprit, child_ending(child).text))
            return false;
        progress->allocator = culprit < last ? culprit + 1 : 0;
        progress->index += culprit < last ? 0 : fuzzer->job_count;
    } else if (child->state != CHILD_IDLE && !child_succeeded(child)) {
        return diagnose(&fuzzer->diagnostic, (SourcePlace){0},
                        "after its last function, a worker %s", child_ending(child).text);
    }
    child_release(child);
    return progress->index >= settings->count ||
           child_start(child, fuzz_work, &fuzzer->workers[job],
                       attempt_patience(settings->timeout, &settings->setup.allocator_options),
                       &fuzzer->diagnostic);
}

static FuzzProgress total_progress(const Fuzzer *fuzzer)
{
    FuzzProgress total = {0};
    for (const FuzzProgress *part = fuzzer->progress; part < fuzzer->progress + fuzzer->job_count;
         part++) {
        total.functions += part->functions;
        total.instructions += part->instructions;
        for (uint32_t a = 0; a < fuzzer->allocators.count; a++) {
            total.tallies[a].allocated += part->tallies[a].allocated;
            total.tallies[a].infeasible += part->tallies[a].infeasible;
            total.tallies[a].fallbacks += part->tallies[a].fallbacks;
            total.tallies[a].optimal += part->tallies[a].optimal;
            total.tallies[a].cost += part->tallies[a].cost;
            total.tallies[a].seconds += part->tallies[a].seconds;
        }
    }
    return total;
}

static bool supervise(Fuzzer *fuzzer)
{
    bool shows_progress = isatty(STDERR_FILENO);
    for (;;) {
        bool busy = false;
        for (uint32_t job = 0; job < fuzzer->job_count; job++) {
            if (!tend(fuzzer, job))
                return false;
            busy |= fuzzer->children[job].state == CHILD_RUNNING;
        }
        if (!busy || has_had_enough(fuzzer))
            return true;
        if (shows_progress)
            fprintf(stderr, "%" PRIu64 " of %" PRIu64 "\r", total_progress(fuzzer).functions,
                    fuzzer->settings->count);
        children_poll(fuzzer->children, fuzzer->job_count);
        if (shows_progress)
            fputs("\033[K", stderr);
    }
}

static void print_summary(const Fuzzer *fuzzer)
{
    FuzzProgress total = total_progress(fuzzer);
    printf("%" PRIu64 " functions, %" PRIu64 " instructions%s\n", total.functions,
           total.instructions, has_had_enough(fuzzer) ? ", until --max-failures" : "");
    print_line(stdout, "%10s %10s %8s %8s %9s %16s %8s  %s", "allocated", "infeasible", "failed",
               "optimal", "fallbacks", "cost", "seconds", "allocator");
    for (uint32_t a = 0; a < fuzzer->allocators.count; a++) {
        const FuzzTally *tally = &total.tallies[a];
        print_line(stdout,
                   "%10" PRIu64 " %10" PRIu64 " %8" PRIu64 " %8" PRIu64 " %9" PRIu64
                   " %16.1f %8.2f  %s",
                   tally->allocated, tally->infeasible, fuzzer->failures[a], tally->optimal,
                   tally->fallbacks, tally->cost, tally->seconds, fuzzer->allocators.items[a].name);
    }
}

static ExitStatus fuzz(Fuzzer *fuzzer)
{
    const FuzzSettings *settings = fuzzer->settings;
    size_t shared_size = fuzzer->job_count * sizeof(FuzzProgress);
    fuzzer->progress =
        mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fuzzer->progress == MAP_FAILED)
        return fail_because("cannot share memory with the workers: %s", strerror(errno));
    fuzzer->children = arena_zeros(fuzzer->arena, Child, fuzzer->job_count);
    fuzzer->workers = arena_array(fuzzer->arena, FuzzWorker, fuzzer->job_count);
    for (uint32_t job = 0; job < fuzzer->job_count; job++) {
        fuzzer->progress[job].index = job;
        fuzzer->workers[job] = (FuzzWorker){&settings->source,
                                            fuzzer->allocators,
                                            &settings->setup.allocator_options,
                                            settings->count,
                                            fuzzer->job_count,
                                            &fuzzer->progress[job],
                                            fuzzer->arena->on_exhausted};
    }
    bool finished = supervise(fuzzer);
    for (uint32_t job = 0; job < fuzzer->job_count; job++)
        child_release(&fuzzer->children[job]);
    print_summary(fuzzer);
    munmap(fuzzer->progress, shared_size);
    arena_free(&fuzzer->scratch);
    if (!finished)
        return fail(&fuzzer->diagnostic);
    return fuzzer->failure_count ? EXIT_FAULT : EXIT_FINE;
}

static ExitStatus run(void *untyped, Strings operands, Arena *arena)
{
    (void)operands;
    FuzzSettings *settings = untyped;
    Fuzzer fuzzer = {.settings = settings,
                     .arena = arena,
                     .scratch = {.on_exhausted = arena->on_exhausted},
                     .job_count = children_at_once(settings->jobs)};
    if (!setup_finish(&settings->setup, arena, &fuzzer.diagnostic) ||
        !source_finish(&settings->source, settings->setup.files, arena, &fuzzer.diagnostic) ||
        !allocators_find(&settings->setup, settings->allocator_names, arena, &fuzzer.allocators,
                         &fuzzer.diagnostic))
        return fail(&fuzzer.diagnostic);
    if (fuzzer.allocators.count == 0 || fuzzer.allocators.count > MAX_FUZZED_ALLOCATORS)
        return fail_because("fuzz takes from 1 to %d allocators", MAX_FUZZED_ALLOCATORS);
    return fuzz(&fuzzer);
}

const Command fuzz_command = {
    .name = "fuzz",
    .summary = "generate, allocate and check random functions",
    .operands = "",
    .description = "Runs allocators on the functions that gen would write, and checks each result. "
                   "A failure is a violation, a crash, a hang, giving up, a wrong verdict on "
                   "feasibility, or a lower bound above the cost of an allocation. Each failing "
                   "input is saved, ready for reduce, and the run goes on.\n"
                   "A RANGE is a number, or LOW..HIGH, from which each function draws its own.",
    .examples = "ralab fuzz -n 100000\n"
                "ralab fuzz -a greedy,ilp --shape tiny -n 1000\n"
                "ralab fuzz -a ./mine.so --target riscv64 --no-edit 0",
    .settings_size = sizeof(FuzzSettings),
    .groups = {{OPTIONS, 0},
               {WEIGHT_OPTIONS, offsetof(FuzzSettings, setup)},
               {TIME_LIMIT_OPTIONS, offsetof(FuzzSettings, setup)},
               {SOURCE_OPTIONS, offsetof(FuzzSettings, source)}},
    .run = run,
};
