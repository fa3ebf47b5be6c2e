#include "cli/command.h"
#include "cli/input.h"
#include "cli/measure/build.h"
#include "cli/measure/edge_counts.h"
#include "cli/measure/measurement.h"

#include <inttypes.h>

enum {
    MOST_TIMING_STEPS = 10000
};

typedef struct {
    Setup setup;
    Measurement measurement;
    Strings allocators;
    const char *baseline, *json, *markdown;
    uint64_t top;
    bool no_counts, time;
} MeasureSettings;

#define PROGRAM(field) offsetof(MeasureSettings, measurement.program.field)

static const Option OPTIONS[] = {
    {"allocators", 'a', OPTION_ALLOCATORS, offsetof(MeasureSettings, allocators), "LIST", "greedy",
     "build with each of these, and with the baseline"},
    {"baseline", 0, OPTION_ALLOCATOR, offsetof(MeasureSettings, baseline), "NAME", "llvm-greedy",
     "whose output the others must have, and what ratios are to"},
    {"input", 'i', OPTION_PATH, PROGRAM(input_path), "FILE", NULL,
     "the program's standard input (default: ralab's own, unless that is a terminal)"},
    {"timeout", 0, OPTION_LIMIT, PROGRAM(timeout), "SECONDS", "60",
     "after which a run counts as hung"},
    {"json", 'o', OPTION_PATH, offsetof(MeasureSettings, json), "FILE", NULL,
     "write the full report, for diff, plot and --counts"},
    {"no-counts", 0, OPTION_FLAG, offsetof(MeasureSettings, no_counts), NULL, NULL,
     "leave the counts of blocks and edges out of the report, which saves a build and a run"},
    {"markdown", 0, OPTION_PATH, offsetof(MeasureSettings, markdown), "FILE", NULL,
     "write the tables as Markdown"},
    {"top", 0, OPTION_COUNT, offsetof(MeasureSettings, top), "N", "5",
     "list the N dearest functions and lines; 0 lists all"},
    {"time", 0, OPTION_FLAG, offsetof(MeasureSettings, time), NULL, NULL,
     "also time the builds on this machine, which is then the default --target"},
    {"layouts", 0, OPTION_COUNT, offsetof(MeasureSettings, measurement.timing.layouts), "N", "12",
     "for --time: how many random orders of the functions to try"},
    {"rounds", 0, OPTION_COUNT, offsetof(MeasureSettings, measurement.timing.rounds), "N", "3",
     "for --time: how many pairs of runs each build gets in each order"},
    {"link-arg", 0, OPTION_TEXTS, PROGRAM(link_arguments), "ARG", NULL,
     "one more argument for clang when it links, such as a static library; may be repeated"},
    {"qemu", 0, OPTION_PATH, PROGRAM(qemu), "PATH", NULL,
     "the qemu to run (default: qemu-user's for the target)"},
    {"qemu-arg", 0, OPTION_TEXTS, PROGRAM(qemu_arguments), "ARG", NULL,
     "one more argument for qemu; may be repeated"},
    {"objdump", 0, OPTION_PATH, PROGRAM(objdump), "PATH", LLVM_TOOL_OBJDUMP,
     "the llvm-objdump to run"},
    {0},
};

typedef struct {
    Measurement *measurement;
    ProgramRun runs[2]; /* the baseline's first and last */
    Build marked;
    Arena *arena, scratch;
    Diagnostic diagnostic;
} Experiment;

static ExitStatus give_no_figures(const Experiment *experiment, ExitStatus status)
{
    fail(&experiment->diagnostic);
    return status;
}

/* After the other builds, so that a program that reads the clock has had time to show it. */
static bool check_repeatable(Experiment *experiment)
{
    Program *program = &experiment->measurement->program;
    const Build *baseline = experiment->measurement->builds;
    Arena *arena = experiment->arena;
    Diagnostic *diagnostic = &experiment->diagnostic;
    ProgramRun *runs = experiment->runs;
    uint32_t function;
    if (!run_emulated(program, baseline, NULL, &runs[1], arena, diagnostic) ||
        !tally_compare_runs(program, baseline, runs, &function, &experiment->scratch, diagnostic))
        return false;
    const char *difference = behaviour_difference(&runs[1].behaviour, &runs[0].behaviour, arena);
    if (!difference && function != NONE)
        difference = arena_printf(arena, "%s executes other instructions",
                                  program->functions.items[function].name);
    return !difference ||
           diagnose(diagnostic, (SourcePlace){0},
                    "built with %s, the program differs from itself between runs: %s; it must not "
                    "depend on the time, on chance or on the order of threads",
                    baseline->allocator, difference);
}

/* A program that differs from itself is at fault before any allocator is. */
static ExitStatus blame_build(Experiment *experiment)
{
    Diagnostic own = experiment->diagnostic;
    if (!check_repeatable(experiment))
        return give_no_figures(experiment, EXIT_BAD_INPUT);
    experiment->diagnostic = own;
    return give_no_figures(experiment, EXIT_FAULT);
}

static bool check_agreement(Experiment *experiment, const Build *build, const ProgramRun *run)
{
    Arena *scratch = &experiment->scratch;
    const char *difference =
        behaviour_difference(&run->behaviour, &experiment->runs[0].behaviour, scratch);
    return !difference || diagnose(&experiment->diagnostic, (SourcePlace){0},
                                   "built %s, the program behaves otherwise than with %s: %s",
                                   build_description(build, scratch),
                                   experiment->measurement->builds->allocator, difference);
}

static ExitStatus measure_build(Experiment *experiment, const char *allocator, uint32_t number)
{
    Measurement *measurement = experiment->measurement;
    Program *program = &measurement->program;
    Build *build = &measurement->builds[number];
    Diagnostic *diagnostic = &experiment->diagnostic;
    Arena *scratch = &experiment->scratch;
    ProgramRun later, *run = number ? &later : &experiment->runs[0];
    arena_reset(scratch);
    if (!program_build(program, allocator, number, build, diagnostic))
        return give_no_figures(experiment, number ? EXIT_FAULT : EXIT_BAD_INPUT);
    if (!run_emulated(program, build, NULL, run, number ? scratch : experiment->arena,
                      diagnostic) ||
        !check_agreement(experiment, build, run))
        return number ? blame_build(experiment) : give_no_figures(experiment, EXIT_BAD_INPUT);
    return tally_run(program, build, run, &measurement->lines, &measurement->tallies[number],
                     scratch, diagnostic)
               ? EXIT_FINE
               : give_no_figures(experiment, EXIT_BAD_INPUT);
}

static bool take_counts(Experiment *experiment)
{
    Measurement *measurement = experiment->measurement;
    ProgramRun run;
    return program_build(&measurement->program, NULL, measurement->build_count, &experiment->marked,
                         &experiment->diagnostic) &&
           count_edges(&measurement->program, &experiment->marked, &run, &measurement->counts,
                       &experiment->scratch, &experiment->diagnostic) &&
           check_agreement(experiment, &experiment->marked, &run);
}

static void remark_on(const ProgramRun *run)
{
    if (run->behaviour.exit_status)
        fprintf(stderr, "ralab: note: every build of the program exits with status %d\n",
                run->behaviour.exit_status);
    if (run->lost_processes)
        fprintf(stderr,
                "ralab: note: %" PRIu64 " of the program's processes became other programs or were "
                "killed, and are not counted\n",
                run->lost_processes);
}

static ExitStatus conduct(const MeasureSettings *settings, Experiment *experiment)
{
    Measurement *measurement = experiment->measurement;
    uint32_t count = measurement->build_count;
    for (uint32_t b = 0; b < count; b++) {
        ExitStatus status = measure_build(experiment, settings->allocators.items[b], b);
        if (status != EXIT_FINE)
            return status;
        if (!measurement->tallies->total.instructions)
            return fail_because("no function matches '%s'", settings->setup.filter);
    }
    if (!check_repeatable(experiment) ||
        (settings->json && !settings->no_counts && !take_counts(experiment)))
        return give_no_figures(experiment, EXIT_BAD_INPUT);
    measurement->times = settings->time ? arena_array(experiment->arena, BuildTime, count) : NULL;
    if (settings->time &&
        !time_builds(&measurement->program, measurement->builds, count, measurement->timing,
                     measurement->times, &experiment->scratch, &experiment->diagnostic))
        return give_no_figures(experiment, EXIT_FAULT);
    measurement->exit_status = experiment->runs[0].behaviour.exit_status;
    remark_on(&experiment->runs[0]);
    return EXIT_FINE;
}

static ExitStatus measure(MeasureSettings *settings, Arena *arena)
{
    Measurement *measurement = &settings->measurement;
    Experiment experiment = {measurement, .arena = arena,
                             .scratch.on_exhausted = arena->on_exhausted};
    measurement->build_count = settings->allocators.count;
    measurement->builds = arena_zeros(arena, Build, measurement->build_count);
    measurement->tallies = arena_zeros(arena, ExecutionTally, measurement->build_count);
    ExitStatus status = conduct(settings, &experiment);
    json_decref(experiment.marked.notes);
    arena_free(&experiment.scratch);
    return status;
}

/* The baseline comes first, and none twice. */
static bool settle_allocators(MeasureSettings *settings, Arena *arena, Diagnostic *diagnostic)
{
    Strings named = settings->allocators, *all = &settings->allocators;
    *all = (Strings){0};
    vec_push(arena, all, settings->baseline);
    for (uint32_t a = 0; a < named.count; a++)
        if (!strings_have(*all, named.items[a]))
            vec_push(arena, all, named.items[a]);
    Allocator unused;
    for (uint32_t a = 0; a < all->count; a++)
        if (!allocator_is_llvms(all->items[a]) &&
            !setup_find_allocator(&settings->setup, all->items[a], arena, &unused, diagnostic))
            return false;
    return true;
}

static bool check_timing(const MeasureSettings *settings, Diagnostic *diagnostic)
{
    TimingPlan plan = settings->measurement.timing;
    const RunnableMachine *machine = settings->measurement.program.machine;
    if (plan.layouts < FEWEST_LAYOUTS || plan.layouts > MOST_TIMING_STEPS || !plan.rounds ||
        plan.rounds > MOST_TIMING_STEPS)
        return diagnose(diagnostic, (SourcePlace){0},
                        "--layouts takes %d to %d, and --rounds 1 to %d", FEWEST_LAYOUTS,
                        MOST_TIMING_STEPS, MOST_TIMING_STEPS);
    return !settings->time || machine == machine_of_host() ||
           diagnose(diagnostic, (SourcePlace){0},
                    "--time runs the program on this machine, which is not %s", machine->name);
}

static bool prepare(MeasureSettings *settings, Strings sources, Arena *arena,
                    Diagnostic *diagnostic)
{
    Setup *setup = &settings->setup;
    Program *program = &settings->measurement.program;
    program->setup = setup;
    setup->is_linked = true;
    if (settings->time && !setup->target_name && machine_of_host())
        setup->target_name = machine_of_host()->name;
    Strings given = setup->clang_arguments;
    setup->clang_arguments = (Strings){0};
    vec_push(arena, &setup->clang_arguments, "-gline-tables-only");
    strings_append(&setup->clang_arguments, given, arena);
    return setup_finish(setup, arena, diagnostic) &&
           settle_allocators(settings, arena, diagnostic) &&
           file_uses_read_all(setup->files, program->arguments, diagnostic) &&
           file_uses_read_all(setup->files, program->link_arguments, diagnostic) &&
           program_open(program, sources, arena, diagnostic) && check_timing(settings, diagnostic);
}

static bool open_output(const MeasureSettings *settings, Output *output, const char *path,
                        Arena *arena, Diagnostic *diagnostic)
{
    if (path && input_has_known_suffix(path))
        return diagnose(diagnostic, (SourcePlace){.file = path},
                        "this is the name of an input; give the report another");
    return !path || output_open(output, path, settings->setup.files, arena, diagnostic);
}

static bool open_outputs(const MeasureSettings *settings, Output *json, Output *markdown,
                         Arena *arena, Diagnostic *diagnostic)
{
    if (!open_output(settings, json, settings->json, arena, diagnostic) ||
        !open_output(settings, markdown, settings->markdown, arena, diagnostic))
        return false;
    bool collide = json->stream && markdown->stream &&
                   (json->stream == markdown->stream ||
                    (json->destination && markdown->destination &&
                     strcmp(json->destination, markdown->destination) == 0));
    return !collide || diagnose(diagnostic, (SourcePlace){0}, "two outputs cannot both go to '%s'",
                                settings->json);
}

static bool write_outputs(const MeasureSettings *settings, Output *json, Output *markdown,
                          Arena *arena, Diagnostic *diagnostic)
{
    const Measurement *measurement = &settings->measurement;
    if (json->stream != stdout && markdown->stream != stdout)
        measurement_print(stdout, measurement, settings->top, TABLE_TEXT, arena);
    if (markdown->stream)
        measurement_print(markdown->stream, measurement, settings->top, TABLE_MARKDOWN, arena);
    if (json->stream)
        measurement_write_report(json->stream, measurement, arena);
    return (!json->stream || output_commit(json, diagnostic)) &&
           (!markdown->stream || output_commit(markdown, diagnostic));
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    MeasureSettings *settings = data;
    Measurement *measurement = &settings->measurement;
    Output json = {0}, markdown = {0};
    Diagnostic diagnostic;
    ExitStatus status = prepare(settings, operands, arena, &diagnostic) &&
                                open_outputs(settings, &json, &markdown, arena, &diagnostic)
                            ? measure(settings, arena)
                            : fail(&diagnostic);
    if (status == EXIT_FINE && !write_outputs(settings, &json, &markdown, arena, &diagnostic))
        status = fail(&diagnostic);
    output_discard(&json);
    output_discard(&markdown);
    for (uint32_t b = 0; b < measurement->build_count; b++)
        json_decref(measurement->builds[b].notes);
    json_decref(measurement->counts);
    program_close(&measurement->program);
    return status;
}

const Command measure_command = {
    .name = "measure",
    .summary = "run a program built with each allocator, and count what it executes",
    .operands = "SOURCE... [-- ARGUMENT...]",
    .description =
        "Builds one program from C, C++, .ll and .bc files with each allocator, and runs it under "
        "qemu-user, for " MACHINE_NAMES ". It counts the instructions, memory accesses, moves, "
        "spills and reloads that the program's own code executes: in total, for each function and "
        "for each line.\n"
        "All builds must print the same and exit alike. A program that crashes, hangs or differs "
        "from itself between runs gets no figures. The program runs several times, with your "
        "rights and in this folder.",
    .examples = "ralab measure main.c parse.c --target riscv64 -a greedy,linear-scan -- data.txt\n"
                "ralab measure main.c -t aarch64 --json run.json < input.txt\n"
                "ralab compare main.c -t aarch64 -a greedy,llvm-greedy,ilp --counts run.json\n"
                "ralab measure main.c --time -a llvm-basic",
    .min_operands = 1,
    .max_operands = NONE,
    .settings_size = sizeof(MeasureSettings),
    .arguments_offset = PROGRAM(arguments),
    .groups = {{OPTIONS, 0},
               {INPUT_OPTIONS, offsetof(MeasureSettings, setup)},
               {WEIGHT_OPTIONS, offsetof(MeasureSettings, setup)},
               {TIME_LIMIT_OPTIONS, offsetof(MeasureSettings, setup)}},
    .run = run,
};
