#include "cli/measure/run.h"

#include "cli/paths.h"
#include "support/child.h"
#include "support/clock.h"
#include "support/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    KEPT_OUTPUT = 1 << 22,
    SHOWN_COLUMNS = 60
};

typedef struct {
    const char *const *argv;
    const char *input;
    double *seconds; /* shared with the parent */
} Launch;

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static int launch(void *context, FILE *out)
{
    const Launch *what = context;
    dup2(open(what->input, O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(fileno(out), STDOUT_FILENO);
    dup2(fileno(out), STDERR_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    Child program = child_await_program(what->argv);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    *what->seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    if (program.state == CHILD_CRASHED)
        raise(program.code);
    return program.code;
}

/* As it comes, so that a program that prints forever takes no memory. */
static void take_output(Child *child, Behaviour *behaviour, Arena *arena)
{
    behaviour->digest = hash_bytes(behaviour->digest, child->output, child->length);
    behaviour->length += child->length;
    for (size_t b = 0; b < child->length && behaviour->start.count < KEPT_OUTPUT; b++)
        vec_push(arena, &behaviour->start, child->output[b]);
    child_consume(child, child->length);
}

/* The line of the output that holds the byte `at`, cut to the part around it. */
static const char *excerpt(const Behaviour *behaviour, uint32_t at, Arena *arena)
{
    const char *text = behaviour->start.items;
    uint32_t first = at, end = at;
    if (at >= behaviour->start.count && (!at || text[at - 1] == '\n'))
        return "missing";
    while (first && text[first - 1] != '\n' && at - first < SHOWN_COLUMNS)
        first--;
    while (end < behaviour->start.count && text[end] != '\n' && end - at < SHOWN_COLUMNS)
        end++;
    return arena_printf(arena, "'%.*s'", (int)(end - first), text + first);
}

static const char *last_words(const Behaviour *behaviour, Arena *arena)
{
    const char *text = behaviour->start.items;
    uint32_t length = behaviour->start.count;
    const char *qemus = length ? memmem(text, length, "qemu: uncaught", 14) : NULL;
    if (length != behaviour->length)
        return "";
    length = qemus ? (uint32_t)(qemus - text) : length;
    while (length && text[length - 1] == '\n')
        length--;
    Behaviour own = {.start = {behaviour->start.items, length, 0}};
    return length ? arena_printf(arena, " after it printed %s", excerpt(&own, length - 1, arena))
                  : "";
}

const char *build_description(const Build *build, Arena *arena)
{
    return build->allocator ? arena_printf(arena, "with %s", build->allocator)
                            : "with marks in its blocks";
}

/* Time in which ralab itself did not run, as after Ctrl-Z, does not count. */
static void follow(Child *child, double timeout, Behaviour *behaviour, Arena *arena)
{
    for (double waited = 0; child->state == CHILD_RUNNING && waited < timeout;) {
        double start = clock_wall_seconds();
        children_poll(child, 1);
        take_output(child, behaviour, arena);
        waited += fmin(clock_wall_seconds() - start, 1);
    }
}

static bool execute_command(const Program *program, const Build *build, Strings command,
                            ProgramRun *run, Arena *arena, Diagnostic *diagnostic)
{
    strings_append(&command, program->arguments, arena);
    vec_push(arena, &command, NULL);
    *run = (ProgramRun){.behaviour.digest = HASH_START};
    double *seconds =
        mmap(NULL, sizeof *seconds, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (seconds == MAP_FAILED)
        longjmp(*arena->on_exhausted, 1);
    Child child;
    Launch what = {command.items, program->input_copy, seconds};
    if (child_start(&child, launch, &what, 0, diagnostic))
        follow(&child, program->timeout, &run->behaviour, arena);
    run->seconds = *seconds;
    munmap(seconds, sizeof *seconds);
    run->behaviour.exit_status = child.code;
    bool has_exited = child.state == CHILD_EXITED;
    if (child.state == CHILD_RUNNING)
        diagnose(diagnostic, (SourcePlace){0},
                 "built %s, the program hung: it had not ended after %g s (--timeout gives it "
                 "longer)",
                 build_description(build, arena), program->timeout);
    else if (child.state == CHILD_CRASHED)
        diagnose(diagnostic, (SourcePlace){0}, "built %s, the program %s%s",
                 build_description(build, arena), child_ending(&child).text,
                 last_words(&run->behaviour, arena));
    child_release(&child);
    return has_exited;
}

bool run_natively(const Program *program, const Build *build, ProgramRun *run, Arena *arena,
                  Diagnostic *diagnostic)
{
    /* A program may print its name, so each build runs under the same one. */
    const char *name = program_file(program, "program");
    unlink(name);
    if (link(build->executable, name) != 0 || access(name, X_OK) != 0)
        return diagnose_cannot("run", name, diagnostic);
    Strings command = {0};
    vec_push(arena, &command, name);
    return execute_command(program, build, command, run, arena, diagnostic);
}

/* qemu's lists of settings take a comma as two. */
static const char *as_setting(const char *name, const char *value, Arena *arena)
{
    VEC(char) text = {0};
    for (; *value; value++)
        for (int copies = 1 + (*value == ','); copies; copies--)
            vec_push(arena, &text, *value);
    return arena_printf(arena, "%s=%.*s", name, (int)text.count, text.items);
}

static bool read_trace(const char *path, const char *qemu, ProgramRun *run, Arena *arena,
                       Diagnostic *diagnostic)
{
    FILE *file = fopen(path, "re");
    uint64_t started = 0, exited = 0;
    for (TraceRecord record; file && fread(&record, sizeof record, 1, file) == 1;) {
        started += record.kind == TRACE_STARTED;
        exited += record.kind == TRACE_EXITED;
        if (record.kind == TRACE_EXECUTED || record.kind == TRACE_PASSED)
            vec_push(arena, &run->trace, record);
    }
    if (file)
        fclose(file);
    if (!started || (exited && !run->trace.count))
        return diagnose(
            diagnostic, (SourcePlace){0},
            "'%s' did not start the program%s; measure needs qemu-user 7.2, with plugins", qemu,
            last_words(&run->behaviour, arena));
    run->lost_processes = started - exited;
    return exited ||
           diagnose(diagnostic, (SourcePlace){0},
                    "the program left no counts: it became another by exec, or %s is full",
                    temporary_folder());
}

bool run_emulated(const Program *program, const Build *build, const char *marks, ProgramRun *run,
                  Arena *arena, Diagnostic *diagnostic)
{
    const char *qemu = program->qemu ? program->qemu : program->machine->qemu;
    const char *plugin = paths_qemu_plugin(arena), *trace = program_file(program, "trace");
    if (!plugin)
        return diagnose(diagnostic, (SourcePlace){0}, "this ralab lacks its plugin for qemu");
    const char *settings = arena_printf(arena, "%s,%s%s%s", as_setting("file", plugin, arena),
                                        as_setting("trace", trace, arena), marks ? "," : "",
                                        marks ? as_setting("marks", marks, arena) : "");
    Strings command = {0};
    strings_add(&command, arena, qemu, "-cpu", program->machine->qemu_cpu, "-seed", "1", "-0",
                "program", "-plugin", settings);
    strings_append(&command, program->qemu_arguments, arena);
    vec_push(arena, &command, build->executable);
    unlink(trace);
    return execute_command(program, build, command, run, arena, diagnostic) &&
           read_trace(trace, qemu, run, arena, diagnostic);
}

const char *behaviour_difference(const Behaviour *found, const Behaviour *expected, Arena *arena)
{
    if (found->exit_status != expected->exit_status)
        return arena_printf(arena, "the exit status is %d, not %d", found->exit_status,
                            expected->exit_status);
    if (found->length == expected->length && found->digest == expected->digest)
        return NULL;
    uint32_t at = 0, line = 1;
    for (; at < found->start.count && at < expected->start.count &&
           found->start.items[at] == expected->start.items[at];
         at++)
        line += found->start.items[at] == '\n';
    if (at == KEPT_OUTPUT)
        return arena_printf(arena, "the output differs after line %u", line - 1);
    return arena_printf(arena, "line %u of the output is %s, not %s", line,
                        excerpt(found, at, arena), excerpt(expected, at, arena));
}
