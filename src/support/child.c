#include "support/child.h"

#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 16
};

static const double POLL_SECONDS = 0.1;

/* Time in which the parent itself did not run, as after Ctrl-Z, is no child's silence. */
static const double LONGEST_COUNTED_WAIT = 1;

/* ---- In the child ---------------------------------------------------------------------------- */

static void end_group(int signal_number)
{
    (void)signal_number;
    kill(0, SIGKILL);
}

static void exit_at_once(int status, void *unused)
{
    (void)unused;
    fflush(stdout);
    _exit(status);
}

/* The parent's signal and exit handlers remove its output files, and its streams hold unwritten
 * bytes. None of that may act twice. */
static void leave_parent(pid_t parent)
{
    setpgid(0, 0);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* its group is in the terminal's background, but may print */
    signal(SIGXFSZ, SIG_IGN); /* a file past its size limit fails as on a full disk */
    signal(SIGHUP, end_group);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    on_exit(exit_at_once, NULL);
    __fpurge(stdout);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static int work_into(int descriptor, ChildWork *work, void *context)
{
    FILE *out = fdopen(descriptor, "w");
    if (!out)
        return EXIT_FAILURE;
    setvbuf(out, NULL, _IOLBF, READ_SIZE);
    int status = work(context, out);
    fflush(out);
    fflush(stdout);
    return status;
}

static void await_end(Child *child)
{
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->state = WIFEXITED(status) ? CHILD_EXITED : CHILD_CRASHED;
    child->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
}

Child child_await_program(const char *const *argv)
{
    Child program = {.state = CHILD_EXITED, .code = CHILD_CANNOT_EXECUTE};
    int error = posix_spawnp(&program.pid, argv[0], NULL, NULL, (char *const *)argv, environ);
    if (error)
        dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(error));
    else
        await_end(&program);
    return program;
}

/* The child stays beside the program, to end the whole group if the parent ends. */
static int execute(void *argv, FILE *out)
{
    dup2(fileno(out), STDOUT_FILENO);
    dup2(fileno(out), STDERR_FILENO);
    Child program = child_await_program(argv);
    if (program.state == CHILD_CRASHED)
        raise(program.code);
    return program.code;
}

typedef struct {
    void (*work)(void *context, FILE *reply);
    void *context;
} ChildQuestion;

/* Nothing is sent unless the work returns, and a last NUL keeps an empty reply from being that. */
static int answer(void *context, FILE *out)
{
    const ChildQuestion *question = context;
    int pipe = fileno(out);
    close_range(STDERR_FILENO + 1, (unsigned)pipe - 1, 0);
    close_range((unsigned)pipe + 1, ~0U, 0);
    FILE *reply = fdopen(memfd_create("ralab-reply", MFD_CLOEXEC), "w+");
    if (!reply)
        return EXIT_FAILURE;
    question->work(question->context, reply);
    if (fseek(reply, 0, SEEK_SET) != 0)
        return EXIT_FAILURE;
    char buffer[READ_SIZE];
    for (size_t got; (got = fread(buffer, 1, sizeof buffer, reply));)
        fwrite(buffer, 1, got, out);
    return fputc('\0', out) == EOF;
}

/* ---- In the parent --------------------------------------------------------------------------- */

/* Signals wait until the child has dropped the parent's handlers. */
static pid_t fork_worker(const int pipe_ends[2], ChildWork *work, void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(pipe_ends[0]);
        leave_parent(parent);
        _exit(work_into(pipe_ends[1], work, context));
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pid;
}

bool child_start(Child *child, ChildWork *work, void *context, double patience,
                 Diagnostic *diagnostic)
{
    int ends[2];
    *child = (Child){.patience = patience, .capacity = READ_SIZE + 1};
    if (pipe2(ends, O_CLOEXEC) != 0)
        return diagnose(diagnostic, (SourcePlace){0}, "cannot make a pipe: %s", strerror(errno));
    child->output = malloc(child->capacity);
    child->pid = child->output ? fork_worker(ends, work, context) : -1;
    if (child->pid < 0) {
        diagnose(diagnostic, (SourcePlace){0}, "cannot start a process: %s", strerror(errno));
        close(ends[0]);
        child_release(child);
    } else {
        setpgid(child->pid, child->pid); /* as the child does: either may run first */
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        child->pipe = ends[0];
        child->output[0] = '\0';
        child->state = CHILD_RUNNING;
    }
    close(ends[1]);
    return child->state == CHILD_RUNNING;
}

/* Kills what is left of the child. One that is already exiting keeps its own status. */
static void reap(Child *child)
{
    kill(-child->pid, SIGKILL);
    await_end(child);
    close(child->pipe);
}

/* As read(). Output for which there is no memory reads as its end. */
static ssize_t read_more(Child *child)
{
    if (child->length + READ_SIZE >= child->capacity) {
        char *grown = realloc(child->output, 2 * child->capacity);
        if (!grown)
            return 0;
        child->output = grown;
        child->capacity *= 2;
    }
    ssize_t got = read(child->pipe, child->output + child->length, READ_SIZE);
    if (got > 0) {
        child->length += (size_t)got;
        child->output[child->length] = '\0';
        child->silence = 0;
    }
    return got;
}

static bool has_ended(const Child *child)
{
    siginfo_t info = {0};
    waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid != 0;
}

/* The pipe may outlast the child, if that has passed it on. */
static void attend(Child *child, double waited)
{
    bool ended = has_ended(child);
    ssize_t got = read_more(child);
    if (got > 0)
        return;
    child->silence += waited;
    if (ended || got == 0) {
        reap(child);
    } else if (child->patience > 0 && child->silence > child->patience) {
        reap(child);
        child->state = CHILD_HUNG;
    }
}

void children_poll(Child *children, size_t count)
{
    struct pollfd watched[MAX_CHILDREN];
    nfds_t running = 0;
    double longest = POLL_SECONDS;
    for (const Child *child = children; child < children + count && running < MAX_CHILDREN;
         child++) {
        if (child->state != CHILD_RUNNING)
            continue;
        watched[running++] = (struct pollfd){.fd = child->pipe, .events = POLLIN};
        if (child->patience > 0)
            longest = fmin(longest, fmax(0, child->patience - child->silence));
    }
    if (!running)
        return;
    double start = clock_wall_seconds();
    poll(watched, running, (int)ceil(1000 * longest));
    double waited = fmin(clock_wall_seconds() - start, LONGEST_COUNTED_WAIT);
    for (size_t c = 0; c < count; c++)
        if (children[c].state == CHILD_RUNNING)
            attend(&children[c], waited);
}

bool child_run(Child *child, ChildWork *work, void *context, double patience,
               Diagnostic *diagnostic)
{
    if (!child_start(child, work, context, patience, diagnostic))
        return false;
    while (child->state == CHILD_RUNNING)
        children_poll(child, 1);
    return true;
}

bool child_run_program(Child *child, const char *const *argv, double patience,
                       Diagnostic *diagnostic)
{
    return child_run(child, execute, (void *)argv, patience, diagnostic);
}

ChildReply child_ask(void (*work)(void *context, FILE *reply), void *context, double seconds,
                     Arena *arena)
{
    Child child;
    Diagnostic diagnostic;
    if (!child_run(&child, answer, &(ChildQuestion){work, context}, seconds, &diagnostic))
        return (ChildReply){.failure = arena_printf(arena, "did not run (%s)", diagnostic.text)};
    ChildReply reply = {0};
    if (child.state == CHILD_HUNG)
        reply.failure = arena_printf(
            arena, "was stopped after %g s (a higher time limit gives it longer)", seconds);
    else if (!child_succeeded(&child))
        reply.failure = arena_printf(arena, "%s", child_ending(&child).text);
    else if (!child.length)
        reply.failure = "called exit";
    else
        reply =
            (ChildReply){arena_string(arena, child.output, child.length), child.length - 1, NULL};
    child_release(&child);
    return reply;
}

ChildEnding child_ending(const Child *child)
{
    ChildEnding ending;
    if (child->state == CHILD_HUNG)
        snprintf(ending.text, sizeof ending.text, "hung (no answer in %g s)", child->patience);
    else if (child->state == CHILD_CRASHED)
        snprintf(ending.text, sizeof ending.text, "crashed (%s)", sigdescr_np(child->code));
    else
        snprintf(ending.text, sizeof ending.text, "exited with status %d", child->code);
    return ending;
}

void child_consume(Child *child, size_t length)
{
    child->length -= length;
    memmove(child->output, child->output + length, child->length + 1);
}

void child_release(Child *child)
{
    if (child->state == CHILD_RUNNING)
        reap(child);
    free(child->output);
    *child = (Child){0};
}

uint32_t children_at_once(uint64_t jobs)
{
    cpu_set_t cores;
    if (!jobs)
        jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
    return jobs < MAX_CHILDREN ? (uint32_t)jobs : MAX_CHILDREN;
}
