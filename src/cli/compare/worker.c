#include "cli/compare/worker.h"

#include "cli/compare/contest.h"
#include "report/gap.h"

#include <stdlib.h>

/* Fresh pages would be charged to whichever allocator touches them first. */
static const size_t WARM_SCRATCH = 1 << 21, WARM_RESULTS = 1 << 18, WARM_BYTES_PER_LETTER = 64;

enum {
    MOST_TARGETS_KEPT = 64 /* generated functions may each have their own */
};

typedef struct {
    Assignment *assignment;
    const Plan *plan;
    const Source *source;
    Arena lasting, arena, scratch, target_arena;
    TargetCache targets;
    Contents text;
    ModuleSource input;
    uint32_t passed; /* how many functions the cursors below have been moved over */
    ModuleSpan span;
    bool span_is_ahead; /* the dump lacks the current function, and `span` is a later one */
    LlcCursor llc;
} Worker;

static bool next_span(Worker *worker)
{
    size_t from = worker->span.offset;
    bool found = module_next_span(worker->text.bytes, worker->text.length, &worker->span);
    contents_pass(worker->text, from, worker->span.offset);
    return found;
}

static bool span_is_named(Worker *worker, const char *name)
{
    const ModuleSpan *span = &worker->span;
    if (!span->name_length || span->name[0] != '"')
        return span->name_length == strlen(name) && !memcmp(span->name, name, span->name_length);
    Module module;
    Diagnostic ignored;
    if (!module_read_span(&worker->input, span, &worker->scratch, &module, &ignored))
        return true;
    json_t *spelled = json_text(module.items[0].function.name);
    bool same = strcmp(json_string_value(spelled), name) == 0;
    json_decref(spelled);
    arena_reset(&worker->scratch);
    return same;
}

static bool pass_function(Worker *worker)
{
    if (!worker->source->through_llc)
        return next_span(worker);
    if (!llc_cursor_advance(&worker->llc))
        return false;
    const char *name = result_text(worker->llc.rows[LEADING_RUN], "function");
    bool has_span = worker->span_is_ahead || next_span(worker);
    worker->span_is_ahead = !has_span || !span_is_named(worker, name);
    return true;
}

static bool move_to(Worker *worker, uint32_t index)
{
    for (; worker->passed <= index; worker->passed++)
        if (!pass_function(worker))
            return false;
    return true;
}

static json_t *run_contenders(Worker *worker, const Contest *contest)
{
    const Plan *plan = worker->plan;
    Assignment *assignment = worker->assignment;
    json_t *rows = json_array();
    for (uint32_t c = 0; c < plan->contenders.count; c++) {
        const Contender *contender = &plan->contenders.items[c];
        assignment->contender = c;
        json_t *result = NULL;
        if (*assignment->faults[c])
            result = contest_forfeit(contest, contender, assignment->faults[c]);
        else if (worker->source->through_llc && contender_runs_in_llc(plan, contender))
            result = llc_cursor_result(&worker->llc, plan, c);
        else
            result = contest_run(contest, contender);
        if (!result)
            continue;
        json_t *row = json_pack("{so sI}", "file", json_text(worker->source->name), "index",
                                (json_int_t)assignment->index);
        json_object_update_new(row, result);
        json_array_append_new(rows, row);
    }
    assignment->contender = NONE;
    gap_annotate(rows);
    return rows;
}

/* The current function's rows, or the reason that it cannot be read. */
static json_t *make_record(Worker *worker)
{
    Contest contest = {
        .plan = worker->plan,
        .file = worker->source->name,
        .llvm_row = worker->llc.rows[LEADING_RUN],
        .arena = &worker->arena,
        .scratch = &worker->scratch,
    };
    Diagnostic diagnostic;
    if (!worker->span_is_ahead && !module_read_span(&worker->input, &worker->span, &worker->arena,
                                                    &contest.phases, &diagnostic))
        return json_text(diagnostic.text);
    return contest_is_selected(&contest) ? run_contenders(worker, &contest) : json_array();
}

static void answer(Worker *worker, uint32_t index, FILE *out)
{
    json_t *record = make_record(worker);
    char *text = json_dumps(record, REPORT_JSON_FLAGS | JSON_COMPACT);
    if (!text)
        longjmp(*worker->arena.on_exhausted, 1);
    fprintf(out, "%u %s\n", index, text);
    free(text);
    json_decref(record);
    arena_reset(&worker->arena);
    if (worker->targets.load_count > MOST_TARGETS_KEPT) {
        arena_reset(&worker->target_arena);
        worker->targets = (TargetCache){.arena = &worker->target_arena};
    }
}

static void take_functions(Worker *worker, FILE *out)
{
    Assignment *assignment = worker->assignment;
    OpenSource *open = assignment->open;
    for (;; assignment->index = NONE) {
        if (assignment->index == NONE) {
            assignment->index = atomic_fetch_add(&open->next, 1);
            memset(assignment->faults, 0,
                   worker->plan->contenders.count * sizeof *assignment->faults);
        }
        uint32_t index = assignment->index;
        if (!move_to(worker, index))
            break;
        if (plan_shard_has(worker->plan, worker->source, index) &&
            !source_has_record(worker->source, index))
            answer(worker, index, out);
    }
    assignment->index = NONE;
    open->exhausted = true;
}

static bool open_llc_results(Worker *worker, FILE *out, Diagnostic *diagnostic)
{
    OpenSource *open = worker->assignment->open;
    if (!open->ready) {
        if (!llc_runs_perform(&open->llc, worker->plan, worker->source, &worker->lasting,
                              diagnostic))
            return false;
        fputs(WORKER_READY "\n", out);
    }
    return llc_cursor_open(&worker->llc, &open->llc, diagnostic) &&
           contents_open(open->llc.dump.path, &worker->text, diagnostic);
}

static void warm(Arena *arena, size_t size)
{
    arena_alloc_filled(arena, size, 0);
    arena_reset(arena);
}

static bool work(Worker *worker, FILE *out, Diagnostic *diagnostic)
{
    const Source *source = worker->source;
    worker->text = worker->assignment->open->text;
    if (source->through_llc && !open_llc_results(worker, out, diagnostic))
        return false;
    worker->targets = worker->plan->targets;
    worker->targets.arena = &worker->target_arena;
    /* The path anchors the target files that the text names. */
    const char *path = source->through_llc
                           ? arena_printf(&worker->lasting, "%s (as imported)", source->name)
                           : path_for_messages(source->path);
    worker->input = (ModuleSource){worker->text.bytes, worker->text.length, path,
                                   worker->plan->setup.target, &worker->targets};
    size_t wanted = WARM_BYTES_PER_LETTER * worker->text.length;
    warm(&worker->scratch, wanted < WARM_SCRATCH ? wanted : WARM_SCRATCH);
    warm(&worker->arena, wanted < WARM_RESULTS ? wanted : WARM_RESULTS);
    take_functions(worker, out);
    return true;
}

int worker_run(void *assignment, FILE *out)
{
    jmp_buf exhausted;
    if (setjmp(exhausted))
        return WORKER_OUT_OF_MEMORY;
    Arena empty = {.on_exhausted = &exhausted};
    Worker worker = {.assignment = assignment,
                     .lasting = empty,
                     .arena = empty,
                     .scratch = empty,
                     .target_arena = empty};
    worker.plan = worker.assignment->plan;
    worker.source = worker.assignment->open->source;
    Diagnostic diagnostic;
    if (!work(&worker, out, &diagnostic)) {
        for (char *newline; (newline = strchr(diagnostic.text, '\n'));)
            *newline = ' ';
        fprintf(out, "%c %s\n", WORKER_FAILURE, diagnostic.text);
    }
    return 0;
}
