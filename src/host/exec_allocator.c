#include "host/exec_allocator.h"

#include "api/handles.h"
#include "api/json.h"
#include "support/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* The shell reports a command that a signal ended as this plus the signal. */
enum {
    SHELL_SIGNAL_STATUS = 128
};

/* Files in memory stand in for pipes, so a command may read and write in any order. */
static FILE *open_as(int descriptor)
{
    int file = memfd_create("ralab-exec", 0);
    return file >= 0 && dup2(file, descriptor) >= 0 ? fdopen(file, "w+") : NULL;
}

static Child run_shell(const char *command)
{
    Child shell = child_await_program((const char *[]){"/bin/sh", "-c", command, NULL});
    int signal_number = shell.code - SHELL_SIGNAL_STATUS;
    if (shell.state == CHILD_EXITED && signal_number > 0 && signal_number <= SIGSYS)
        return (Child){.state = CHILD_CRASHED, .code = signal_number};
    return shell;
}

void exec_allocate(const char *command, RalabFunction *function, RalabAllocation *allocation)
{
    FILE *problem = open_as(STDIN_FILENO);
    FILE *answer = open_as(STDOUT_FILENO);
    if (!problem || !answer || !api_write_problem(function, problem) ||
        fseek(problem, 0, SEEK_SET) != 0) {
        api_fail(allocation, "the command could not be run: %s", strerror(errno));
        return;
    }
    Child shell = run_shell(command);
    if (!child_succeeded(&shell))
        api_fail(allocation, "the command %s", child_ending(&shell).text);
    else if (fseek(answer, 0, SEEK_SET) == 0)
        api_read_answer(answer, allocation);
}
