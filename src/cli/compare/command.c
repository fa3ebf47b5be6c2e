#include "alloc/external/external.h"
#include "cli/compare/scheduler.h"
#include "cli/interrupt.h"
#include "cli/llvm.h"
#include "cli/paths.h"
#include "cli/publish.h"
#include "cli/what_if_options.h"
#include "support/hash.h"

#include <glpk.h>
#include <stdlib.h>

/* ilp uses all the time that it gets; a user's allocator is stopped when it runs out. */
#define SEARCH_SECONDS "0.25"
#define VISITOR_SECONDS "10"

typedef struct {
    Plan plan;
    Publisher publisher;
    WhatIfOptions what_ifs;
    Strings allocators;
    const char *baseline, *shard, *time_limit;
    bool restart;
} Settings;

static const Option OPTIONS[] = {
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(Settings, allocators), "LIST", NULL,
     "any of greedy, linear-scan, ilp, llvm-greedy, llvm-basic, llvm-pbqp, llvm-tuned, "
     "./YOURS.so, exec:COMMAND, and stored for the allocations that .ra files hold (default: the "
     "first three, and llvm-greedy for inputs that go through llc)"},
    {"baseline", 'b', OPTION_ALLOCATOR, offsetof(Settings, baseline), "NAME", NULL,
     "what ratios are to (default: llvm-greedy where it runs, else the first allocator)"},
    {"time-limit", 0, OPTION_TEXT, offsetof(Settings, time_limit), "SECONDS", NULL,
     "how long an allocator may search in each function (default: " SEARCH_SECONDS
     " for ilp, and " VISITOR_SECONDS " for your own)"},
    {"jobs", 'j', OPTION_COUNT, offsetof(Settings, plan.jobs), "N", NULL,
     "how many processes to run at once (default: one for each core)"},
    {0},
};

static const Option SCALE_OPTIONS[] = {
    {"min-size", 0, OPTION_COUNT, offsetof(Settings, plan.min_size), "N", NULL,
     "take only functions of at least N instructions"},
    {"max-size", 0, OPTION_COUNT, offsetof(Settings, plan.max_size), "N", NULL,
     "take only functions of at most N instructions"},
    {"sample", 0, OPTION_NUMBER, offsetof(Settings, plan.sample), "SHARE", "1",
     "take only this share of the functions, such as 0.1"},
    {"seed", 0, OPTION_COUNT, offsetof(Settings, plan.seed), "N", "1", "which sample to take"},
    {"shard", 0, OPTION_TEXT, offsetof(Settings, shard), "I/N", NULL,
     "do only part I of N, from 1; 'ralab merge' joins the reports"},
    {"restart", 0, OPTION_FLAG, offsetof(Settings, restart), NULL, NULL,
     "do not resume an interrupted run"},
    {"timeout", 0, OPTION_NUMBER, offsetof(Settings, plan.timeout), "SECONDS", "60",
     "how long past the time limit a function may take before its allocator counts as hung; llc "
     "has ten times as long for a file, and 0 is forever"},
    {"end-to-end", 0, OPTION_FLAG, offsetof(Settings, plan.end_to_end), NULL, NULL,
     "run each allocator inside llc, so that its second phase follows its own first; otherwise "
     "all get the problem that LLVM's greedy got"},
    {0},
};

static bool parse_shard(Settings *settings, Diagnostic *diagnostic)
{
    const char *text = settings->shard ? settings->shard : "1/1";
    char *end;
    unsigned long part = strtoul(text, &end, 10);
    unsigned long count = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    if (*end || part < 1 || part > count || count >= NONE)
        return diagnose(diagnostic, (SourcePlace){0},
                        "--shard takes I/N, with I from 1 to N, not '%s'", text);
    settings->plan.shard = (uint32_t)part - 1;
    settings->plan.shard_count = (uint32_t)count;
    return true;
}

static bool any_through_llc(const Plan *plan)
{
    for (uint32_t s = 0; s < plan->sources.count; s++)
        if (plan->sources.items[s].through_llc)
            return true;
    return false;
}

static bool has_contender(const Plan *plan, const char *name)
{
    for (uint32_t c = 0; c < plan->contenders.count; c++)
        if (strcmp(plan->contenders.items[c].name, name) == 0)
            return true;
    return false;
}

static bool set_time_limit(const Settings *settings, const char *otherwise, Setup *setup,
                           Arena *arena, Diagnostic *diagnostic)
{
    const char *limit = settings->time_limit ? settings->time_limit : otherwise;
    return option_store(TIME_LIMIT_OPTIONS, limit, setup, arena, diagnostic);
}

static bool enter(Settings *settings, const char *name, Arena *arena, Diagnostic *diagnostic)
{
    Plan *plan = &settings->plan;
    if (has_contender(plan, name))
        return true;
    Setup setup = plan->setup;
    if (external_allocator_named(name) &&
        !set_time_limit(settings, VISITOR_SECONDS, &setup, arena, diagnostic))
        return false;
    Contender contender = {.name = name, .options = setup.allocator_options};
    if (llvm_has_allocator(name))
        contender.kind = CONTENDER_IN_LLC;
    else if (strcmp(name, "stored") == 0)
        contender.kind = CONTENDER_STORED;
    else if (!allocator_find(name, arena, &contender.allocator, diagnostic))
        return false;
    if (contender.kind == CONTENDER_IN_LLC && !any_through_llc(plan))
        return diagnose(diagnostic, (SourcePlace){0},
                        "%s runs inside llc, and no input is a .ll, .bc, .mir or .c file", name);
    vec_push(arena, &plan->contenders, contender);
    return true;
}

static bool apply_what_if(const Contender *contender, const Function *function, Arena *arena,
                          Function *changed, Diagnostic *diagnostic)
{
    return what_if_apply(contender->relaxation, function, arena, changed, diagnostic);
}

/* Each allocator that takes any constraints runs a second time, under the changed ones. */
static bool enter_what_ifs(Settings *settings, Arena *arena, Diagnostic *diagnostic)
{
    const WhatIf *what_if = &settings->what_ifs.what_if;
    Plan *plan = &settings->plan;
    uint32_t count = plan->contenders.count;
    for (uint32_t c = 0; c < count; c++) {
        Contender twin = plan->contenders.items[c];
        twin.name = arena_printf(arena, "%s if %s", twin.name, what_if->text);
        twin.relax = apply_what_if;
        twin.relaxed = what_if->text;
        twin.relaxation = what_if;
        if (twin.kind == CONTENDER_OURS)
            vec_push(arena, &plan->contenders, twin);
    }
    return plan->contenders.count > count ||
           diagnose(diagnostic, (SourcePlace){0},
                    "LLVM's allocators know only the real constraints; for a what-if, add one of "
                    "ralab's");
}

static bool enter_contenders(Settings *settings, Arena *arena, Diagnostic *diagnostic)
{
    Plan *plan = &settings->plan;
    const char *defaults[] = {"greedy", "linear-scan", "ilp", "llvm-greedy"};
    Strings names = settings->allocators;
    if (!names.count)
        names = (Strings){defaults, any_through_llc(plan) ? 4 : 3, 0};
    for (uint32_t n = 0; n < names.count; n++)
        if (!enter(settings, names.items[n], arena, diagnostic))
            return false;
    if (!settings->baseline)
        settings->baseline = has_contender(plan, "llvm-greedy") ? "llvm-greedy" : names.items[0];
    if (!enter(settings, settings->baseline, arena, diagnostic))
        return false;
    if (!what_if_options_finish(&settings->what_ifs, arena, diagnostic) ||
        (settings->what_ifs.what_if.text && !enter_what_ifs(settings, arena, diagnostic)))
        return false;
    return plan->contenders.count <= MAX_CONTENDERS ||
           diagnose(diagnostic, (SourcePlace){0}, "one run compares at most %d allocators",
                    MAX_CONTENDERS);
}

/* One message for a missing llc, and the .ra files still run. */
static const char *check_llc(Plan *plan, Arena *arena)
{
    Diagnostic problem, diagnostic;
    if (!any_through_llc(plan))
        return NULL;
    if (llvm_is_usable(&plan->setup, arena, &problem))
        return llvm_version(&plan->setup, arena);
    for (uint32_t s = 0; s < plan->sources.count; s++) {
        Source *source = &plan->sources.items[s];
        diagnose(&diagnostic, (SourcePlace){.file = source->name}, "%s",
                 problem.text + strlen("error: "));
        if (source->through_llc)
            source->error = arena_printf(arena, "%s", diagnostic.text);
    }
    return NULL;
}

static json_t *strings_to_json(Strings strings)
{
    json_t *array = json_array();
    for (uint32_t s = 0; s < strings.count; s++)
        json_array_append_new(array, json_text(strings.items[s]));
    return array;
}

/* All that decides the results, and so neither -j nor where they are written. */
static json_t *make_header(const Settings *settings, const char *llvm)
{
    const Plan *plan = &settings->plan;
    const Setup *setup = &plan->setup;
    const Weights *weights = &setup->allocator_options.weights;
    json_t *allocators = json_array();
    for (uint32_t c = 0; c < plan->contenders.count; c++)
        json_array_append_new(allocators, json_text(plan->contenders.items[c].name));
    json_t *options = json_pack(
        "{so so sf so? so? so so so so sb sI sI sf sI}", "allocators", allocators, "baseline",
        json_text(settings->baseline), "time_limit", setup->allocator_options.time_limit, "target",
        json_text(setup->target_name), "filter", json_text(setup->filter), "llc",
        json_text(setup->llc), "llc_arguments", strings_to_json(setup->llc_arguments), "clang",
        json_text(setup->clang), "clang_arguments", strings_to_json(setup->clang_arguments),
        "end_to_end", plan->end_to_end, "min_size", (json_int_t)plan->min_size, "max_size",
        (json_int_t)plan->max_size, "sample", plan->sample, "seed", (json_int_t)plan->seed);
    json_t *shard = settings->shard ? json_pack("{sI sI}", "index", (json_int_t)plan->shard + 1,
                                                "count", (json_int_t)plan->shard_count)
                                    : NULL;
    return json_pack("{si s{ss so? ss} so s{sf sf sf sf sf} so*}", "schema", REPORT_SCHEMA,
                     "versions", "ralab", RALAB_VERSION, "llvm", json_text(llvm), "glpk",
                     glp_version(), "options", options, "weights", "move", weights->move, "store",
                     weights->store, "load", weights->load, "cheap_remat", weights->cheap_remat,
                     "dear_remat", weights->dear_remat, "shard", shard);
}

/* Work is resumed only by the same options and the same programs. Any word of the options may name
 * a file that matters: llc, an allocator's library or script, or a target. */
static uint64_t fingerprint(const Plan *plan, const json_t *header, Arena *arena)
{
    char *text = json_dumps(header, JSON_COMPACT), *rest;
    if (!text)
        longjmp(*arena->on_exhausted, 1);
    uint64_t hash = hash_file_identity(hash_text(HASH_START, text), "/proc/self/exe");
    for (char *word = strtok_r(text, "\"' :=", &rest); word; word = strtok_r(NULL, "\"' :=", &rest))
        if (strchr(word, '.') || strchr(word, '/'))
            hash = hash_file_identity(hash, word);
    free(text);
    /* Which functions a shard has depends on the list of files. */
    for (uint32_t s = 0; plan->shard_count > 1 && s < plan->sources.count; s++)
        hash = hash_text(hash, plan->sources.items[s].name);
    const char *plugin = paths_plugin(arena);
    return plugin ? hash_file_identity(hash, plugin) : hash;
}

/* Beside the first output that is a file. */
static const char *journal_path(const Publisher *publisher, Arena *arena)
{
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (publisher->outputs[format].unfinished)
            return arena_printf(arena, "%s.resume", publisher->paths[format]);
    return NULL;
}

static json_t *error_of(const Source *source, json_t *message)
{
    return json_pack("{so so}", "file", json_text(source->name), "message", message);
}

static bool publish_source(Publisher *publisher, Journal *journal, const Source *source,
                           Diagnostic *diagnostic)
{
    if (source->error)
        publish_error(publisher, error_of(source, json_text(source->error)));
    for (uint32_t index = 0; index < source->records.count; index++) {
        if (!source_has_record(source, index))
            continue;
        json_t *record = journal_read(journal, source->records.items[index], diagnostic);
        if (!record)
            return false;
        if (json_is_string(record)) {
            json_t *error = error_of(source, json_incref(record));
            json_object_set_new(error, "index", json_integer(index));
            publish_error(publisher, error);
        } else {
            publish_function(publisher, record);
        }
        json_decref(record);
    }
    return true;
}

static bool publish_journal(Settings *settings, Journal *journal, const json_t *header,
                            Diagnostic *diagnostic)
{
    Publisher *publisher = &settings->publisher;
    Sources sources = settings->plan.sources;
    publish_header(publisher, header);
    for (uint32_t s = 0; s < sources.count; s++)
        if (!publish_source(publisher, journal, &sources.items[s], diagnostic))
            return false;
    /* A shard may well be empty. Anything else that compares nothing must not pass for a success.
     */
    if (!publisher->rows && publisher->status == EXIT_FINE && !settings->shard)
        publisher->status = fail_because("no function was selected");
    return publish_finish(publisher, diagnostic);
}

static ExitStatus compare(Settings *settings, Arena *arena)
{
    Plan *plan = &settings->plan;
    json_t *header = make_header(settings, check_llc(plan, arena));
    const char *path = journal_path(&settings->publisher, arena);
    const char *advice = arena_printf(
        arena, "ralab: finished work is kept in %s; the same command resumes from there\n",
        path ? path : "");
    Journal journal;
    Diagnostic diagnostic;
    bool done = journal_open(&journal, path, fingerprint(plan, header, arena), !settings->restart,
                             plan->sources, arena, &diagnostic);
    if (done && journal.records)
        fprintf(stderr, "ralab: resuming after %llu functions\n",
                (unsigned long long)journal.records);
    interrupt_set_advice(path ? advice : NULL);
    done = done && schedule(plan, &journal, arena, &diagnostic) &&
           publish_journal(settings, &journal, header, &diagnostic);
    interrupt_set_advice(NULL);
    ExitStatus status = done ? settings->publisher.status : fail(&diagnostic);
    if (journal_close(&journal, !done))
        fputs(advice, stderr);
    json_decref(header);
    return status;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    Settings *settings = data;
    Plan *plan = &settings->plan;
    if (plan->sample > 1)
        return fail_because("--sample takes a share from 0 to 1, not %g", plan->sample);
    Diagnostic diagnostic;
    plan->sources = sources_find(operands, arena);
    bool prepared = setup_finish(&plan->setup, arena, &diagnostic) &&
                    set_time_limit(settings, SEARCH_SECONDS, &plan->setup, arena, &diagnostic) &&
                    parse_shard(settings, &diagnostic) &&
                    enter_contenders(settings, arena, &diagnostic) &&
                    publish_open(&settings->publisher, arena, &diagnostic);
    ExitStatus status = prepared ? compare(settings, arena) : fail(&diagnostic);
    publish_close(&settings->publisher);
    return status;
}

const Command compare_command = {
    .name = "compare",
    .summary = "run allocators on files and folders, check them, and compare them",
    .operands = "PATH...",
    .description =
        "Runs each allocator on each function of the .ra, .ll, .bc, .mir and .c files given, or "
        "found in the folders given, checks every allocation, and prints a table for each target. "
        "The path 'corpus' is the kernels that come with ralab.\n"
        "Counts, cost and seconds are sums. 'x cost' and 'x moves' are geometric means of ratios "
        "to the baseline, and 'worse' is the share of functions that cost over 10% + 1 more. 'gap' "
        "is the mean distance above ilp's lower bound, and 'optimal' counts the functions that "
        "meet it.\n"
        "A file that fails, or an allocator that crashes or hangs, is reported and the rest go on. "
        "A run that writes to a file resumes where it was interrupted.",
    .examples = "ralab compare corpus\n"
                "ralab compare kernel.c --target riscv64 -a greedy,llvm-greedy --json report.json",
    .min_operands = 1,
    .max_operands = NONE,
    .settings_size = sizeof(Settings),
    .groups = {{OPTIONS, 0},
               {PUBLISH_OPTIONS, offsetof(Settings, publisher)},
               {WHAT_IF_OPTIONS, offsetof(Settings, what_ifs)},
               {INPUT_OPTIONS, offsetof(Settings, plan.setup)},
               {WEIGHT_OPTIONS, offsetof(Settings, plan.setup)},
               {SCALE_OPTIONS, 0}},
    .run = run,
};
