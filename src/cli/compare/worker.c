#include "cli/compare/worker.h"

#include "cli/compare/contest.h"
#include "cli/compare/digest.h"
#include "cli/input.h"
#include "cli/llvm/clang.h"
#include "report/gap.h"
#include "support/child.h"
#include "support/escape.h"
#include "support/hash.h"
#include "support/random.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Fresh pages would be charged to whichever allocator touches them first. */
static const size_t WARM_SCRATCH = 1 << 21, WARM_RESULTS = 1 << 18, WARM_BYTES_PER_LETTER = 64;

enum {
    MOST_TARGETS_KEPT = 64 /* generated functions may each have their own */
};

typedef struct {
    Assignment *assignment;
    const Plan *plan;
    InputFile *source; /* this process's own copy */
    Arena lasting, arena, scratch, target_arena;
    TargetCache targets;
    Contents text;
    ModuleSource input;
    uint32_t passed; /* how many functions the cursors below have been moved over */
    ModuleSpan span;
    bool span_is_ahead; /* the dump lacks the current function, and `span` is a later one */
    LlcCursor llc;
    bool has_one_function; /* and there is no other source, so that it may take every core */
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

static void mark(json_t *row, const Contender *contender)
{
    json_object_update_new(
        row,
        json_pack("{so* so* so* so*}", "relaxed",
                  json_text(contender->what_if ? contender->what_if->text : NULL), "series",
                  json_text(contender->series), "point", json_text(contender->point), "reweighted",
                  json_text(contender->is_reweighted ? contender->point : NULL)));
}

static json_t *run_contender(Worker *worker, const Contest *contest, uint32_t c)
{
    const Plan *plan = worker->plan;
    const Contender *contender = &plan->contenders.items[c];
    const char *fault = worker->assignment->faults[c];
    if (*fault)
        return contest_forfeit(contest, contender, fault);
    return worker->source->through_llc && contender_runs_in_llc(plan, contender)
               ? llc_cursor_result(&worker->llc, plan, c)
               : contest_run(contest, contender);
}

/* A contender warms the caches for those after it, and most for one that is like it. */
static void order_contenders(const Worker *worker, uint32_t *order)
{
    const Plan *plan = worker->plan;
    uint64_t source = (uint64_t)(worker->source - plan->sources.items);
    Random random = random_stream(source << 32 | worker->assignment->index, plan->repeat);
    for (uint32_t c = 0; c < plan->contenders.count; c++) {
        uint32_t place = plan->shuffles ? random_below(&random, c + 1) : c;
        order[c] = order[place];
        order[place] = c;
    }
}

static json_t *run_contenders(Worker *worker, const Contest *contest)
{
    const Plan *plan = worker->plan;
    Assignment *assignment = worker->assignment;
    json_t *results[MAX_CONTENDERS] = {0}, *rows = json_array();
    uint32_t order[MAX_CONTENDERS] = {0};
    order_contenders(worker, order);
    for (uint32_t n = 0; n < plan->contenders.count; n++) {
        assignment->contender = order[n];
        results[order[n]] = run_contender(worker, contest, order[n]);
    }
    assignment->contender = NONE;
    for (uint32_t c = 0; c < plan->contenders.count; c++) {
        if (!results[c])
            continue;
        json_t *row = json_pack("{so sI}", "file", json_text(worker->source->name), "index",
                                (json_int_t)assignment->index);
        json_object_update_new(row, results[c]);
        mark(row, &plan->contenders.items[c]);
        json_array_append_new(rows, row);
    }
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
        .cores = worker->has_one_function ? children_at_once(worker->plan->jobs) : 1,
    };
    Diagnostic diagnostic;
    if (!worker->span_is_ahead && !module_read_span(&worker->input, &worker->span, &worker->arena,
                                                    &contest.phases, &diagnostic))
        return json_text(diagnostic.text);
    if (worker->source->through_llc)
        module_forget_lines(contest.phases);
    else
        setup_estimate(&worker->plan->setup, contest.phases, &worker->scratch);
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

/* As far as the names tell. */
static bool has_one_function(Worker *worker)
{
    uint32_t count = 0;
    ModuleSpan span = {0};
    while (count < 2 && module_next_span(worker->text.bytes, worker->text.length, &span))
        count += span.name_length &&
                 setup_selects(&worker->plan->setup,
                               arena_string(&worker->scratch, span.name, span.name_length));
    arena_reset(&worker->scratch);
    return count == 1;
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

static uint64_t digest_of(const InputFile *source, uint64_t hash, Strings reads)
{
    for (uint32_t a = 0; a < source->clang_arguments.count; a++)
        hash = hash_text(hash, source->clang_arguments.items[a]);
    return digest_files(hash, reads);
}

/* Earlier work holds only if it was made from the same contents. */
static void announce(Worker *worker, uint64_t digest, FILE *out)
{
    InputFile *source = worker->source;
    if (digest != source->digest) {
        source->records.count = 0;
        source->finished = false;
    }
    fprintf(out, WORKER_READY "%" PRIx64 "\n", digest);
}

static bool prepare_text(Worker *worker, FILE *out, Diagnostic *diagnostic)
{
    const InputFile *source = worker->source;
    if (!setup_takes_text(&worker->plan->setup, source->name, diagnostic))
        return false;
    Strings targets =
        input_target_files(worker->text, path_for_messages(source->path), &worker->lasting);
    for (uint32_t t = 0; t < targets.count; t++)
        if (access(targets.items[t], F_OK) == 0 &&
            !path_check_regular(targets.items[t], diagnostic))
            return false;
    if (!file_uses_read_all(worker->plan->setup.files, targets, diagnostic))
        return false;
    announce(worker, digest_of(source, digest_contents(HASH_START, worker->text), targets), out);
    return true;
}

/* Preprocessing is enough to tell that a finished source need not be compiled again. */
static bool is_unchanged(Worker *worker, const Setup *setup)
{
    const InputFile *source = worker->source;
    Strings reads = {0};
    Diagnostic ignored;
    if (!clang_reads(source->path))
        vec_push(&worker->lasting, &reads, source->path);
    else if (!clang_compile(setup, source->path, NULL, &reads, &worker->lasting, &ignored))
        return false;
    return file_uses_read_all(setup->files, reads, &ignored) &&
           digest_of(source, HASH_START, reads) == source->digest;
}

static bool prepare_with_llc(Worker *worker, FILE *out, Diagnostic *diagnostic)
{
    const InputFile *source = worker->source;
    Setup setup = source_setup(worker->plan, source, &worker->lasting);
    if (source->finished && is_unchanged(worker, &setup)) {
        announce(worker, source->digest, out);
        return true;
    }
    LlcInput input;
    bool opened = llc_input_open(&input, &setup, source->path, &worker->lasting, diagnostic);
    uint64_t digest = digest_of(source, HASH_START, input.reads);
    bool ran = opened && llc_runs_perform(&worker->assignment->open->llc, worker->plan, &input,
                                          &worker->lasting, diagnostic);
    llc_input_close(&input);
    if (ran)
        announce(worker, digest, out);
    return ran;
}

static void warm(Arena *arena, size_t size)
{
    arena_alloc_filled(arena, size, 0);
    arena_reset(arena);
}

static bool work(Worker *worker, FILE *out, Diagnostic *diagnostic)
{
    const InputFile *source = worker->source;
    OpenSource *open = worker->assignment->open;
    worker->text = open->text;
    if (worker->assignment->prepares &&
        !(source->through_llc ? prepare_with_llc : prepare_text)(worker, out, diagnostic))
        return false;
    if (source->finished) {
        open->exhausted = true;
        return true;
    }
    if (source->through_llc && !(llc_cursor_open(&worker->llc, &open->llc, diagnostic) &&
                                 contents_open(open->llc.dump.path, &worker->text, diagnostic)))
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
    worker->has_one_function = worker->plan->sources.count == 1 && has_one_function(worker);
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
    if (!work(&worker, out, &diagnostic))
        print_line(out, "%s%s",
                   worker.plan->setup.files->has_refused ? WORKER_FATAL : WORKER_FAILURE,
                   diagnostic.text);
    return 0;
}
