#include "cli/child.h"

#include "cli/interrupt.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 16,
    POLL_MILLISECONDS = 100,
    MOST_AT_ONCE = 256
};

/* Time in which the parent itself did not run, as after Ctrl-Z, is no child's silence. */
static const double LONGEST_COUNTED_WAIT = 1;

/* A child of the main process leads a process group, so that whatever it starts is killed too. */
static pid_t victim_of(const Child *child)
{
    return interrupt_in_child() ? child->pid : -child->pid;
}

static void become_child(pid_t parent)
{
    if (!interrupt_in_child())
        setpgid(0, 0);
    interrupt_enter_child();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGTTOU, SIG_IGN);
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
    interrupt_clean_up();
    return status;
}

bool child_start(Child *child, ChildWork *work, void *context, double patience,
                 Diagnostic *diagnostic)
{
    int ends[2];
    *child = (Child){.patience = patience, .capacity = READ_SIZE + 1};
    if (pipe2(ends, O_CLOEXEC) != 0)
        return diagnose(diagnostic, (SourcePlace){0}, "cannot make a pipe: %s", strerror(errno));
    fflush(NULL);
    pid_t parent = getpid();
    sigset_t held = interrupt_hold();
    child->output = malloc(child->capacity);
    child->pid = child->output ? fork() : -1;
    if (child->pid == 0) {
        close(ends[0]);
        become_child(parent);
        interrupt_release(&held);
        _exit(work_into(ends[1], work, context));
    }
    if (child->pid < 0) {
        diagnose(diagnostic, (SourcePlace){0}, "cannot start a process: %s", strerror(errno));
        close(ends[0]);
        child_release(child);
    } else {
        if (!interrupt_in_child())
            setpgid(child->pid, child->pid);
        interrupt_track_process(victim_of(child));
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        child->pipe = ends[0];
        child->output[0] = '\0';
        child->state = CHILD_RUNNING;
    }
    close(ends[1]);
    interrupt_release(&held);
    return child->state == CHILD_RUNNING;
}

/* Kills what is left of the child. One that is already exiting keeps its own status. */
static void reap(Child *child)
{
    int status = 0;
    sigset_t held = interrupt_hold();
    kill(victim_of(child), SIGKILL);
    waitpid(child->pid, &status, 0);
    interrupt_untrack_process(victim_of(child));
    interrupt_release(&held);
    close(child->pipe);
    child->state = WIFEXITED(status) ? CHILD_EXITED : CHILD_CRASHED;
    child->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
}

/* As read(). Output for which there is no memory reads as its end. */
static ssize_t read_more(Child *child)
{
    if (child->length + READ_SIZE >= child->capacity) {
        char *grown = realloc(child->output, 2 * child->capacity);
        if (!grown) {
            kill(child->pid, SIGKILL);
            return 0;
        }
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

/* The pipe does not tell when a child ends: it may close it early, or pass it on. */
static void attend(Child *child, double waited)
{
    bool ended = has_ended(child);
    ssize_t got = read_more(child);
    if (got > 0)
        return;
    child->silence += waited;
    if (ended) {
        reap(child);
    } else if (child->patience > 0 && child->silence > child->patience) {
        reap(child);
        child->state = CHILD_HUNG;
    } else if (got == 0) {
        poll(NULL, 0, 1);
    }
}

void children_poll(Child *children, size_t count)
{
    struct pollfd watched[MAX_CHILDREN];
    nfds_t running = 0;
    for (size_t c = 0; c < count && running < MAX_CHILDREN; c++)
        if (children[c].state == CHILD_RUNNING)
            watched[running++] = (struct pollfd){.fd = children[c].pipe, .events = POLLIN};
    if (!running)
        return;
    double start = clock_wall_seconds();
    poll(watched, running, POLL_MILLISECONDS);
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

static int execute(void *context, FILE *out)
{
    char *const *argv = context;
    dup2(fileno(out), STDOUT_FILENO);
    dup2(fileno(out), STDERR_FILENO);
    execvp(argv[0], argv);
    fprintf(out, "cannot run %s: %s\n", argv[0], strerror(errno));
    return CHILD_CANNOT_EXECUTE;
}

bool child_run_program(Child *child, const char *const *argv, double patience,
                       Diagnostic *diagnostic)
{
    return child_run(child, execute, (void *)argv, patience, diagnostic);
}

ChildEnding child_ending(const Child *child)
{
    ChildEnding ending;
    if (child->state == CHILD_HUNG)
        snprintf(ending.text, sizeof ending.text, "hung (no answer in %g s)", child->patience);
    else if (child->state == CHILD_CRASHED)
        snprintf(ending.text, sizeof ending.text, "crashed (%s)", strsignal(child->code));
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
    return jobs < MOST_AT_ONCE ? (uint32_t)jobs : MOST_AT_ONCE;
}
