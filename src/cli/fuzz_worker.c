#include "cli/fuzz_worker.h"

#include "ir/text.h"
#include "support/clock.h"

#include <inttypes.h>
#include <math.h>

static const double HEARTBEAT_SECONDS = 0.05;
static const double COST_TOLERANCE = 1e-6;

typedef struct {
    const FuzzWorker *worker;
    FILE *out;
    Arena arena, scratch;
    double last_heartbeat;
    /* Of the function at hand */
    double least_cost, greatest_bound;
    uint32_t cheapest, boldest;
} FuzzRun;

static void report(FuzzRun *run, uint32_t allocator, const char *kind, const char *message)
{
    fprintf(run->out, "%" PRIu64 " %u %s: %.*s\n", run->worker->progress->index, allocator, kind,
            (int)strcspn(message, "\n"), message);
}

static void note_allocation(FuzzRun *run, uint32_t allocator, const Attempt *attempt)
{
    FuzzTally *tally = &run->worker->progress->tallies[allocator];
    tally->allocated++;
    tally->cost += attempt->assessment.score.cost;
    tally->fallbacks += attempt->outcome.fallback != NULL;
    tally->optimal += attempt->outcome.optimal;
    if (attempt->assessment.score.cost < run->least_cost) {
        run->least_cost = attempt->assessment.score.cost;
        run->cheapest = allocator;
    }
    if (attempt->outcome.has_bound && attempt->outcome.lower_bound > run->greatest_bound) {
        run->greatest_bound = attempt->outcome.lower_bound;
        run->boldest = allocator;
    }
}

static void try_allocator(FuzzRun *run, uint32_t allocator, const Generated *made)
{
    const FuzzWorker *worker = run->worker;
    FuzzTally *tally = &worker->progress->tallies[allocator];
    Attempt attempt = attempt_allocation(&worker->allocators.items[allocator], &made->function,
                                         worker->options, &run->arena, &run->scratch);
    tally->seconds += attempt.outcome.seconds;
    if (!made->feasible && attempt.outcome.status == OUTCOME_INFEASIBLE && *attempt.message)
        tally->infeasible++;
    else if (attempt.failure)
        report(run, allocator, attempt.failure, attempt.message);
    else if (!made->feasible)
        report(run, allocator, "accepted", "the checker passed a function made to be infeasible");
    else
        note_allocation(run, allocator, &attempt);
    double now = clock_wall_seconds();
    if (now - run->last_heartbeat > HEARTBEAT_SECONDS) {
        fputc('\n', run->out);
        run->last_heartbeat = now;
    }
}

static void try_function(FuzzRun *run)
{
    const FuzzWorker *worker = run->worker;
    FuzzProgress *progress = worker->progress;
    Generated made = source_generate(worker->source, worker->source->seed + progress->index,
                                     &run->arena, &run->scratch);
    Diagnostic diagnostic;
    if (!function_validate(&made.function, NULL, &run->scratch, &diagnostic)) {
        report(run, 0, "invalid-input", diagnostic.text);
        return;
    }
    if (progress->allocator == 0) {
        progress->functions++;
        progress->instructions += made.function.instructions.count;
    }
    run->least_cost = INFINITY;
    run->greatest_bound = 0;
    for (; progress->allocator < worker->allocators.count; progress->allocator++)
        try_allocator(run, progress->allocator, &made);
    if (run->greatest_bound > run->least_cost + COST_TOLERANCE * (1 + run->least_cost))
        report(run, run->boldest, "bound",
               arena_printf(&run->arena, "its lower bound is %g, but the allocation of %s costs %g",
                            run->greatest_bound, worker->allocators.items[run->cheapest].name,
                            run->least_cost));
}

int fuzz_work(void *untyped, FILE *out)
{
    const FuzzWorker *worker = untyped;
    Arena empty = {.on_exhausted = worker->on_exhausted};
    FuzzRun run = {.worker = worker, .out = out, .arena = empty, .scratch = empty};
    for (FuzzProgress *at = worker->progress; at->index < worker->count;
         at->index += worker->stride) {
        try_function(&run);
        at->allocator = 0;
        arena_reset(&run.arena);
        arena_reset(&run.scratch);
    }
    arena_free(&run.arena);
    arena_free(&run.scratch);
    return 0;
}
