/* Greedy's allocation is the one to beat. A worker process does the rest, so that the time limit is
 * hard, and neither an error in GLPK nor a lack of memory can cost more than further progress. */
#include "alloc/ilp/ilp.h"

#include "alloc/ilp/solver/simplex.h"
#include "alloc/ilp/strategy.h"
#include "alloc/recipes.h"
#include "constraints/assessment.h"
#include "support/child.h"
#include "support/clock.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_KILOBYTES = 1 << 20, /* for each thread, and for the pooled model */
    MOST_THREADS = 8,
    TICK_NANOSECONDS = 10000000
};

/* The worker stops by itself at the limit. This much later it is stopped. */
static const double GRACE = 0.05;
/* Most functions are done by then, and have had the same result on any number of cores. */
static const struct timespec HELP_AFTER = {0, 250000000};
static const double EXPORT_PATIENCE = 600;

typedef struct {
    IlpSearch search;
    double seconds; /* that the worker has */
    uint32_t threads;
    long inherited_kilobytes;
} WorkerTask;

static double process_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void on_tick(int number, siginfo_t *information, void *context)
{
    (void)number;
    (void)context;
    WorkerTask *work = information->si_value.sival_ptr;
    work->search.progress->seconds = process_seconds();
    if (work->search.settings->on_cpu_time && !work->search.model_path &&
        work->search.progress->seconds > work->seconds + GRACE)
        _exit(0);
    if (peak_kilobytes() > work->inherited_kilobytes + (work->threads + 1L) * MOST_KILOBYTES) {
        work->search.progress->out_of_memory = true;
        _exit(1);
    }
}

/* Watches the worker's memory, and publishes its time, as it may not live to report it. */
static void start_ticking(WorkerTask *work)
{
    work->inherited_kilobytes = peak_kilobytes();
    sigaction(SIGPROF,
              &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = work};
    timer_t timer;
    if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){{0, TICK_NANOSECONDS}, {0, TICK_NANOSECONDS}},
                      NULL);
}

typedef struct {
    IlpSearch search;
    uint32_t nth;
} Helper;

static void *help(void *context)
{
    Helper *helper = context;
    jmp_buf exhausted;
    if (setjmp(exhausted))
        _exit(1);
    search_set_exhausted(&helper->search, &exhausted);
    simplex_take_over_thread();
    for (struct timespec left = HELP_AFTER; nanosleep(&left, &left);)
        continue;
    search_help(&helper->search, helper->nth);
    return NULL;
}

/* They end with the process. False if there are none. */
static bool start_helpers(WorkerTask *work)
{
    IlpSearch fresh = work->search;
    Helper *helpers = arena_array(&work->search.lasting, Helper, work->threads);
    uint32_t started = 0;
    for (pthread_t thread; started + 1 < work->threads; started++) {
        helpers[started] = (Helper){fresh, started};
        helpers[started].search.model_path = NULL;
        helpers[started].search.seed = (uint64_t)(started + 1) << 32;
        if (pthread_create(&thread, NULL, help, &helpers[started]))
            break;
    }
    return started;
}

static void work_in_child(void *context, FILE *reply)
{
    WorkerTask *work = context;
    IlpSearch *search = &work->search;
    jmp_buf exhausted;
    if (setjmp(exhausted))
        _exit(1);
    search_set_exhausted(search, &exhausted);
    if (search->settings->on_cpu_time)
        search->deadline = search->clock() + work->seconds;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(reply));
    if (search->settings->model)
        search->model_path = path;
    start_ticking(work);
    simplex_take_over_thread();

    search_run(search, start_helpers(work));
    search->progress->seconds = process_seconds();
}

/* The cost of greedy's allocation, which becomes the outcome; infinite if it has no legal one. */
static double start_from_greedy(Problem *problem, Outcome *outcome)
{
    Allocator greedy;
    Diagnostic diagnostic;
    outcome->status = OUTCOME_GAVE_UP;
    if (!allocator_configure(&GREEDY, "greedy", problem->scratch, &greedy, &diagnostic))
        return INFINITY;
    *outcome = (Outcome){0};
    greedy.run(&greedy, problem, outcome);
    if (outcome->status != OUTCOME_ALLOCATED)
        return INFINITY;
    Arena checking = {.on_exhausted = problem->scratch->on_exhausted};
    Assessment assessment =
        assess_allocation(problem->function, &outcome->allocation, &problem->options->weights,
                          problem->scratch, &checking);
    arena_free(&checking);
    if (!assessment.violations.count)
        return assessment.score.cost;
    outcome->status = OUTCOME_GAVE_UP;
    return INFINITY;
}

static void conclude(Outcome *outcome, double cost, double bound, bool improved)
{
    outcome->has_bound = true;
    outcome->optimal = fabs(cost - bound) <= bound_tolerance(cost);
    outcome->lower_bound = outcome->optimal ? cost : bound;
    if (!improved && !outcome->optimal)
        outcome->fallback = "greedy";
    if (!outcome->optimal && !outcome->message && bound <= 0)
        outcome->message = "nothing was proved within the time limit";
}

static void read_progress(Problem *problem, const SharedProgress *progress, double cost,
                          Outcome *outcome)
{
    const Incumbent *best = progress->best;
    outcome->seconds = progress->seconds;
    if (best) {
        outcome->status = OUTCOME_ALLOCATED;
        outcome->allocation = allocation_copy(problem->function, &best->allocation, problem->arena);
        outcome->message = outcome->fallback = NULL;
    }
    if (outcome->status == OUTCOME_ALLOCATED) {
        conclude(outcome, best ? best->cost : cost, progress->bound, best);
    } else if (progress->infeasible) {
        outcome->status = OUTCOME_INFEASIBLE;
        outcome->message = "no allocation is legal: even the relaxed model has no solution";
    } else {
        outcome->message = "no allocation was found, and none was proved impossible";
    }
}

/* On processor time, more threads would only share the same seconds. */
static uint32_t count_threads(const AllocatorOptions *options, const IlpSettings *settings)
{
    if (settings->on_cpu_time || !options->cores || !simplex_allows_threads())
        return 1;
    return options->cores < MOST_THREADS ? options->cores : MOST_THREADS;
}

bool ilp_solve(Problem *problem, const IlpSettings *settings, Outcome *outcome)
{
    double (*clock)(void) = settings->on_cpu_time ? clock_thread_seconds : clock_wall_seconds;
    double deadline = clock() + problem->options->time_limit;
    double cost = start_from_greedy(problem, outcome);
    if (!settings->model && outcome->status == OUTCOME_INFEASIBLE)
        return true;
    bool worth_it = settings->model || (cost > bound_tolerance(0) && clock() < deadline);
    SharedProgress *progress = worth_it ? progress_open(problem->function) : NULL;
    if (!progress) {
        read_progress(problem, &(SharedProgress){0}, cost, outcome);
        return !settings->model;
    }
    WorkerTask work = {{.function = problem->function,
                        .weights = &problem->options->weights,
                        .prices = &problem->prices,
                        .settings = settings,
                        .progress = progress,
                        .best = isinf(cost) ? NULL : &outcome->allocation,
                        .cost = cost,
                        .clock = clock,
                        .deadline = deadline},
                       deadline - clock(),
                       count_threads(problem->options, settings),
                       0};
    double patience = settings->on_cpu_time
                          ? INFINITY
                          : work.seconds + (settings->model ? EXPORT_PATIENCE : GRACE);
    ChildReply result = child_ask(work_in_child, &work, patience, problem->scratch);
    read_progress(problem, progress, cost, outcome);
    bool in_time = settings->on_cpu_time ? progress->seconds < work.seconds : clock() < deadline;
    if (result.failure && in_time)
        outcome->message =
            arena_printf(problem->arena, "the solver %s; what it had found is kept",
                         progress->out_of_memory ? "ran out of memory" : result.failure);
    bool exported = !result.failure && progress->exported;
    progress_close(progress);
    if (exported)
        fwrite(result.bytes, 1, result.length, settings->model);
    else if (settings->model && !result.failure)
        outcome->message = "it would have more than 500,000 rows";
    return exported || !settings->model;
}

void ilp_run(const Allocator *allocator, Problem *problem, Outcome *outcome)
{
    (void)allocator;
    ilp_solve(problem, &(IlpSettings){0}, outcome);
}

void ilp_run_on_cpu_time(const Allocator *allocator, Problem *problem, Outcome *outcome)
{
    (void)allocator;
    ilp_solve(problem, &(IlpSettings){.on_cpu_time = true}, outcome);
}
