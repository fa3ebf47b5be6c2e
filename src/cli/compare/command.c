#include "cli/compare/repeats.h"
#include "cli/compare/scheduler.h"
#include "cli/compare/settings.h"
#include "cli/interrupt.h"
#include "cli/llvm/llc.h"

#include <stdlib.h>

/* llc has this many times as long for a file as an allocator has for a function. */
static const double LLC_TIMEOUTS = 10;

static const Option OPTIONS[] = {
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(CompareSettings, allocators), "LIST", NULL,
     "any that 'ralab allocators' lists, ./YOURS.so, exec:COMMAND, and stored for the allocations "
     "that .ra "
     "files hold; LABEL=NAME gives one a label (default: greedy, linear-scan, ilp, and llvm-greedy "
     "for "
     "inputs that go through llc)"},
    {"baseline", 'b', OPTION_ALLOCATOR, offsetof(CompareSettings, baseline), "NAME", NULL,
     "what ratios are to (default: llvm-greedy where it runs, else the first allocator)"},
    {"time-limit", 0, OPTION_TEXT, offsetof(CompareSettings, time_limit), "SECONDS", NULL,
     "how long an allocator may search in each function (default: " SEARCH_SECONDS
     " for ilp, and " VISITOR_SECONDS " for your own)"},
    {"sweep", 0, OPTION_TEXTS, offsetof(CompareSettings, sweeps), "NAME=VALUES", NULL,
     "run again at each value of registers, time-limit, a weight or a parameter, as in "
     "registers=6..16/2 or load=1,2,4; 'ralab plot' draws the curves"},
    {"repeats", 0, OPTION_COUNT, offsetof(CompareSettings, plan.repeats), "N", "1",
     "do the run N times, and give mean times with their confidence intervals"},
    {"jobs", 'j', OPTION_COUNT, offsetof(CompareSettings, plan.jobs), "N", NULL,
     "how many processes to run at once (default: one for each core)"},
    {0},
};

static const Option SCALE_OPTIONS[] = {
    {"min-size", 0, OPTION_COUNT, offsetof(CompareSettings, plan.min_size), "N", NULL,
     "take only functions of at least N instructions"},
    {"max-size", 0, OPTION_COUNT, offsetof(CompareSettings, plan.max_size), "N", NULL,
     "take only functions of at most N instructions"},
    {"sample", 0, OPTION_NUMBER, offsetof(CompareSettings, plan.sample), "SHARE", "1",
     "take only this share of the functions, such as 0.1"},
    {"seed", 0, OPTION_COUNT, offsetof(CompareSettings, plan.seed), "N", "1",
     "which sample to take"},
    {"shard", 0, OPTION_TEXT, offsetof(CompareSettings, shard), "I/N", NULL,
     "do only part I of N, from 1; 'ralab merge' joins the reports"},
    {"restart", 0, OPTION_FLAG, offsetof(CompareSettings, restart), NULL, NULL,
     "do not resume an interrupted run"},
    {"timeout", 0, OPTION_NUMBER, offsetof(CompareSettings, plan.timeout), "SECONDS", "60",
     "how long past the time limit a function may take before its allocator counts as hung; llc "
     "has ten times as long for a file, and 0 is forever"},
    {"end-to-end", 0, OPTION_FLAG, offsetof(CompareSettings, plan.end_to_end), NULL, NULL,
     "run each allocator inside llc, so that its second phase follows its own first and its bytes "
     "are known; otherwise all get the problem that LLVM's greedy got"},
    {0},
};

static bool parse_shard(CompareSettings *settings, Diagnostic *diagnostic)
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

/* One message for a missing llc, and the .ra files still run. */
static const char *check_llc(Plan *plan, Arena *arena)
{
    Diagnostic problem, diagnostic;
    if (!plan_any_through_llc(plan))
        return NULL;
    if (llvm_is_usable(&plan->setup, arena, &problem))
        return llvm_version(&plan->setup, arena);
    for (uint32_t s = 0; s < plan->sources.count; s++) {
        InputFile *source = &plan->sources.items[s];
        diagnose(&diagnostic, (SourcePlace){.file = source->name}, "%s",
                 problem.text + strlen("error: "));
        if (source->through_llc)
            source->error = arena_printf(arena, "%s", diagnostic.text);
    }
    return NULL;
}

/* Beside the first output that is a file. */
static const char *journal_path(const Publisher *publisher, Arena *arena)
{
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (publisher->outputs[format].destination)
            return arena_printf(arena, "%s.resume", publisher->paths[format]);
    return NULL;
}

static json_t *error_of(const InputFile *source, json_t *message)
{
    return json_pack("{so so}", "file", json_text(source->name), "message", message);
}

static bool publish_source(Publisher *publisher, Repeats repeats, uint32_t number,
                           Diagnostic *diagnostic)
{
    const InputFile *source = &repeats.items->plan.sources.items[number];
    if (source->error)
        publish_error(publisher, error_of(source, json_text(source->error)));
    for (uint32_t index = 0; index < source->records.count; index++) {
        if (!source_has_record(source, index))
            continue;
        json_t *record = repeats_read(repeats, number, index, diagnostic);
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

static bool publish_results(CompareSettings *settings, Repeats repeats, const json_t *header,
                            Diagnostic *diagnostic)
{
    Publisher *publisher = &settings->publisher;
    publish_header(publisher, header);
    for (uint32_t s = 0; s < settings->plan.sources.count; s++)
        if (!publish_source(publisher, repeats, s, diagnostic))
            return false;
    /* A shard may well be empty. Anything else that compares nothing must not pass for a success.
     */
    if (!publisher->rows && publisher->status == EXIT_FINE && !settings->shard)
        publisher->status = fail_because("no function was selected");
    return publish_finish(publisher, diagnostic);
}

static ExitStatus compare(CompareSettings *settings, Arena *arena)
{
    Plan *plan = &settings->plan;
    json_t *header = header_make(settings, check_llc(plan, arena));
    json_object_set_new(header, "configurations", contenders_describe(plan));
    const char *path = journal_path(&settings->publisher, arena);
    const char *advice = arena_printf(
        arena, "ralab: finished work is kept in %s; the same command resumes from there\n",
        text_escape(path ? path : "", TABLE_TEXT, arena));
    Repeats repeats = {0};
    Diagnostic diagnostic;
    Fingerprint fingerprint = path ? header_fingerprint(plan, header, arena) : (Fingerprint){0};
    bool done =
        repeats_open(&repeats, plan, path, fingerprint, !settings->restart, arena, &diagnostic);
    if (done && repeats.items->journal.records)
        fprintf(stderr, "ralab: resuming after %llu functions\n",
                (unsigned long long)repeats.items->journal.records);
    interrupt_set_advice(path ? advice : NULL);
    for (RepeatedRun *repeat = repeats.items; done && repeat < repeats.items + repeats.count;
         repeat++)
        done = schedule(&repeat->plan, &repeat->journal, arena, &diagnostic);
    done = done && publish_results(settings, repeats, header, &diagnostic);
    interrupt_set_advice(NULL);
    ExitStatus status = done ? settings->publisher.status : fail(&diagnostic);
    if (repeats_close(repeats, !done))
        fputs(advice, stderr);
    json_decref(header);
    return status;
}

static bool prepare(CompareSettings *settings, Strings operands, Arena *arena,
                    Diagnostic *diagnostic)
{
    Plan *plan = &settings->plan;
    plan->shuffles = plan->repeats > 1 || settings->sweeps.count;
    plan->setup.tool_patience = LLC_TIMEOUTS * plan->timeout;
    if (!setup_finish(&plan->setup, arena, diagnostic) || !parse_shard(settings, diagnostic))
        return false;
    /* A list of sources is an input too, but a change to it spoils no finished work. */
    FileUses *files = plan->setup.files;
    strings_append(&plan->named_files, files->read, arena);
    plan->sources = sources_find(&plan->setup, operands, arena);
    uint32_t known = files->read.count;
    if (!contenders_enter(settings, arena, diagnostic))
        return false;
    for (uint32_t f = known; f < files->read.count; f++)
        vec_push(arena, &plan->named_files, files->read.items[f]);
    for (uint32_t s = 0; s < plan->sources.count; s++)
        if (!file_uses_read(files, plan->sources.items[s].path, diagnostic))
            return false;
    return publish_open(&settings->publisher, files, arena, diagnostic);
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    CompareSettings *settings = data;
    Plan *plan = &settings->plan;
    if (plan->sample > 1)
        return fail_because("--sample takes a share from 0 to 1, not %g", plan->sample);
    if (plan->repeats < 1 || plan->repeats > MAX_REPEATS)
        return fail_because("--repeats takes a number from 1 to %d", MAX_REPEATS);
    Diagnostic diagnostic;
    ExitStatus status = prepare(settings, operands, arena, &diagnostic) ? compare(settings, arena)
                                                                        : fail(&diagnostic);
    publish_close(&settings->publisher);
    return status;
}

const Command compare_command = {
    .name = "compare",
    .summary = "run allocators on files and folders, check them, and compare them",
    .operands = "PATH...",
    .description =
        "Runs each allocator on each function of the .ra, " LLVM_INPUTS
        " files given, found in the "
        "folders given or listed in a compile_commands.json, checks every allocation, and prints a "
        "table for each target. "
        "The path 'corpus' is the kernels that come with ralab.\n"
        "Counts, cost and seconds are sums. 'x cost' and 'x moves' are geometric means of ratios "
        "to the baseline, and 'worse' is the share of functions that cost over 10% + 1 more. 'gap' "
        "is the mean distance above the optimum, from the best allocation found to ilp's lower "
        "bound, and 'optimal' counts the functions that "
        "meet it.\n"
        "A file that fails, or an allocator that crashes or hangs, is reported and the rest go on. "
        "A run that writes to a file resumes where it was interrupted.",
    .examples = "ralab compare corpus\n"
                "ralab compare kernel.c --target riscv64 -a greedy,llvm-greedy --json report.json",
    .min_operands = 1,
    .max_operands = NONE,
    .settings_size = sizeof(CompareSettings),
    .groups = {{OPTIONS, 0},
               {PUBLISH_OPTIONS, offsetof(CompareSettings, publisher)},
               {WHAT_IF_OPTIONS, offsetof(CompareSettings, what_ifs)},
               {INPUT_OPTIONS, offsetof(CompareSettings, plan.setup)},
               {WEIGHT_OPTIONS, offsetof(CompareSettings, plan.setup)},
               {SCALE_OPTIONS, 0}},
    .run = run,
};
