#include "cli/compare/scheduler.h"

#include "cli/compare/worker.h"
#include "report/result.h"
#include "support/child.h"
#include "support/clock.h"
#include "target/load.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static const double PROGRESS_INTERVAL = 0.1;
static const uint32_t SOURCES_WORTH_PRELOADING = 16;

/* There are as many children, assignments and places for open sources as `width`. */
typedef struct {
    Plan *plan;
    Journal *journal;
    Arena *arena;
    Diagnostic *diagnostic;
    uint32_t width;
    Child *children;
    Assignment *assignments;
    OpenSource *open;
    VEC(InputFile *) queue; /* the largest last, to be started first */
    uint32_t sources, sources_done;
    bool shows_progress;
    double started, shown;
} Scheduler;

static double patience_per_function(const Plan *plan)
{
    double patience = plan->timeout;
    for (uint32_t c = 0; plan->timeout > 0 && c < plan->contenders.count; c++)
        patience += 2 * plan->contenders.items[c].options.time_limit;
    return patience;
}

static bool start_worker(Scheduler *scheduler, uint32_t slot)
{
    Assignment *assignment = &scheduler->assignments[slot];
    assignment->contender = NONE;
    assignment->prepares = !assignment->open->ready;
    double patience = assignment->open->ready ? patience_per_function(scheduler->plan) : 0;
    return child_start(&scheduler->children[slot], worker_run, assignment, patience,
                       scheduler->diagnostic);
}

static uint32_t workers_on(const Scheduler *scheduler, const OpenSource *open)
{
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < scheduler->width; slot++)
        count += scheduler->children[slot].state != CHILD_IDLE &&
                 scheduler->assignments[slot].open == open;
    return count;
}

static void close_source(Scheduler *scheduler, OpenSource *open)
{
    contents_close(&open->text);
    llc_runs_close(&open->llc);
    open->source = NULL;
    scheduler->sources_done++;
}

static void fail_source(Scheduler *scheduler, OpenSource *open, const char *error)
{
    open->source->error = arena_printf(scheduler->arena, "%s", error);
    open->exhausted = true;
    if (!open->ready)
        journal_set_digest(scheduler->journal, open->source, 0);
}

/* NULL when none is left. A slot is idle, so a place is free. */
static OpenSource *open_next_source(Scheduler *scheduler)
{
    OpenSource *open = scheduler->open;
    while (open->source)
        open++;
    while (scheduler->queue.count) {
        InputFile *source = scheduler->queue.items[--scheduler->queue.count];
        *open = (OpenSource){.source = source};
        Diagnostic diagnostic;
        if (source->through_llc ? llc_runs_open(&open->llc, scheduler->plan, &diagnostic)
                                : contents_open(source->path, &open->text, &diagnostic))
            return open;
        fail_source(scheduler, open, diagnostic.text);
        close_source(scheduler, open);
    }
    return NULL;
}

static OpenSource *source_to_join(const Scheduler *scheduler)
{
    OpenSource *best = NULL;
    for (OpenSource *open = scheduler->open; open < scheduler->open + scheduler->width; open++)
        if (open->source && open->ready && !open->exhausted &&
            (!best || workers_on(scheduler, open) < workers_on(scheduler, best)))
            best = open;
    return best;
}

static bool fill_slot(Scheduler *scheduler, uint32_t slot)
{
    OpenSource *open = open_next_source(scheduler);
    open = open ? open : source_to_join(scheduler);
    if (!open)
        return true;
    scheduler->assignments[slot] = (Assignment){scheduler->plan, open, .index = NONE};
    return start_worker(scheduler, slot);
}

static bool take_line(Scheduler *scheduler, uint32_t slot, const char *line)
{
    OpenSource *open = scheduler->assignments[slot].open;
    Diagnostic *diagnostic = scheduler->diagnostic;
    if (text_starts_with(line, WORKER_FATAL)) {
        snprintf(diagnostic->text, sizeof diagnostic->text, "%s", line + strlen(WORKER_FATAL));
        return false;
    }
    if (text_starts_with(line, WORKER_FAILURE)) {
        fail_source(scheduler, open, line + strlen(WORKER_FAILURE));
        return true;
    }
    if (!text_starts_with(line, WORKER_READY))
        return journal_add(scheduler->journal, open->source, line, scheduler->arena, diagnostic);
    open->ready = true;
    scheduler->children[slot].patience = patience_per_function(scheduler->plan);
    journal_set_digest(scheduler->journal, open->source,
                       strtoull(line + strlen(WORKER_READY), NULL, 16));
    return true;
}

static bool take_lines(Scheduler *scheduler, uint32_t slot)
{
    Child *child = &scheduler->children[slot];
    char *line = child->output;
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (!take_line(scheduler, slot, line))
            return false;
    }
    child_consume(child, (size_t)(line - child->output));
    return true;
}

/* A contender's fault costs only its own result: a new worker does the function without it. */
static bool bury(Scheduler *scheduler, uint32_t slot)
{
    Child *child = &scheduler->children[slot];
    Assignment *assignment = &scheduler->assignments[slot];
    OpenSource *open = assignment->open;
    ChildEnding ending = child_ending(child);
    if (child->state == CHILD_EXITED && child->code == WORKER_OUT_OF_MEMORY)
        ending = (ChildEnding){"ran out of memory"};
    bool finished = child_succeeded(child) && assignment->index == NONE;
    child_release(child);
    if (assignment->contender != NONE && !*assignment->faults[assignment->contender]) {
        snprintf(assignment->faults[assignment->contender], sizeof *assignment->faults,
                 "the allocator %s", ending.text);
        return start_worker(scheduler, slot);
    }
    if (!finished) {
        Diagnostic diagnostic;
        diagnose(&diagnostic, (SourcePlace){.file = open->source->name}, "the reader %s",
                 ending.text);
        fail_source(scheduler, open, diagnostic.text);
    }
    if (workers_on(scheduler, open))
        return true;
    InputFile *source = open->source;
    close_source(scheduler, open);
    return source->error ||
           journal_finish_source(scheduler->journal, source, scheduler->diagnostic);
}

static void show_progress(Scheduler *scheduler)
{
    double now = clock_wall_seconds();
    if (!scheduler->shows_progress || now - scheduler->shown < PROGRESS_INTERVAL)
        return;
    scheduler->shown = now;
    fprintf(stderr, "\r%u of %u files, %llu functions, %.0f s\033[K", scheduler->sources_done,
            scheduler->sources, (unsigned long long)scheduler->journal->records,
            now - scheduler->started);
}

static bool run_until_done(Scheduler *scheduler)
{
    for (;;) {
        bool busy = false;
        for (uint32_t slot = 0; slot < scheduler->width; slot++) {
            const Child *child = &scheduler->children[slot];
            if (child->state != CHILD_IDLE && !take_lines(scheduler, slot))
                return false;
            if (child->state > CHILD_RUNNING && !bury(scheduler, slot))
                return false;
            if (child->state == CHILD_IDLE && !fill_slot(scheduler, slot))
                return false;
            busy |= child->state != CHILD_IDLE;
        }
        if (!busy)
            return true;
        children_poll(scheduler->children, scheduler->width);
        show_progress(scheduler);
    }
}

static int by_size(const void *a, const void *b)
{
    const InputFile *first = *(InputFile *const *)a, *second = *(InputFile *const *)b;
    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    return strcmp(second->name, first->name);
}

static void queue_sources(Scheduler *scheduler)
{
    const Plan *plan = scheduler->plan;
    for (uint32_t s = 0; s < plan->sources.count; s++) {
        InputFile *source = &plan->sources.items[s];
        bool is_ours = !source->through_llc || plan_shard_has(plan, source, 0);
        if (is_ours && !source->error)
            vec_push(scheduler->arena, &scheduler->queue, source);
    }
    scheduler->sources = scheduler->queue.count;
    if (scheduler->queue.count)
        qsort((void *)scheduler->queue.items, scheduler->queue.count, sizeof(InputFile *), by_size);
}

/* Loading its target takes a worker longer than a small file does. */
static void preload_targets(Plan *plan, Arena *arena)
{
    TargetCache *cache = &plan->targets;
    Diagnostic unused;
    for (const char *name; (name = target_builtin_name(cache->count)); cache->count++)
        cache->entries[cache->count] =
            (CachedTarget){name, strlen(name), false, target_load(name, arena, &unused)};
}

/* Each worker holds a few files open, and there may be hundreds of them. */
static void allow_many_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool schedule(Plan *plan, Journal *journal, Arena *arena, Diagnostic *diagnostic)
{
    uint32_t width = children_at_once(plan->jobs);
    size_t shared_size = width * (sizeof(OpenSource) + sizeof(Assignment));
    OpenSource *shared =
        mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return diagnose_cannot("share memory with workers", NULL, diagnostic);
    Scheduler scheduler = {
        .plan = plan,
        .journal = journal,
        .arena = arena,
        .diagnostic = diagnostic,
        .width = width,
        .children = arena_zeros(arena, Child, width),
        .open = shared,
        .assignments = (Assignment *)(shared + width),
        .shows_progress = isatty(STDERR_FILENO),
        .started = clock_wall_seconds(),
    };
    scheduler.shown = scheduler.started;
    allow_many_open_files();
    queue_sources(&scheduler);
    if (scheduler.sources >= SOURCES_WORTH_PRELOADING)
        preload_targets(plan, arena);
    bool done = run_until_done(&scheduler);
    if (scheduler.shown > scheduler.started)
        fputs("\r\033[K", stderr);
    for (uint32_t slot = 0; slot < width; slot++) {
        child_release(&scheduler.children[slot]);
        close_source(&scheduler, &scheduler.open[slot]);
    }
    munmap(shared, shared_size);
    return done;
}
