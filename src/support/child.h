/* Work in a process of its own, so that a crash or a hang is a result like any other.
 *
 * A child is a fork: it sees the parent's memory as it was, and answers by writing to `out`. What
 * it prints to standard output goes to standard error. Whatever it starts ends with it, and it ends
 * with its parent. It needs no signal handler or other help from the parent, which may be llc or a
 * user's program, and may be started from several threads at once.
 */
#pragma once

#include "support/arena.h"
#include "support/diagnostic.h"

#include <stdio.h>
#include <sys/types.h>

/* Returns the child's exit status. `out` is line-buffered, so whole lines survive a crash. */
typedef int ChildWork(void *context, FILE *out);

typedef enum {
    CHILD_IDLE,
    CHILD_RUNNING,
    CHILD_EXITED,  /* `code` is its exit status */
    CHILD_CRASHED, /* `code` is the signal */
    CHILD_HUNG,
} ChildState;

/* All zeros is idle. */
typedef struct {
    ChildState state;
    int code;
    char *output; /* what it has written, with a NUL after it */
    size_t length;
    double patience; /* may be changed while it runs */
    /* Private */
    size_t capacity;
    pid_t pid;
    int pipe;
    double silence;
} Child;

/* The child is killed, as hung, once it has written nothing for `patience` seconds; 0 is forever.
 * So a child that writes a line for each item has that long for each. */
bool child_start(Child *child, ChildWork *work, void *context, double patience,
                 Diagnostic *diagnostic);

/* Returns when any of the running children has written something or ended, or after a moment. */
void children_poll(Child *children, size_t count);

/* Starts a child and waits until it ends. False only if it could not be started. */
bool child_run(Child *child, ChildWork *work, void *context, double patience,
               Diagnostic *diagnostic);

/* The same for a program on the PATH, with arguments up to a NULL. Its standard output and standard
 * error both become `output`. It exits with CHILD_CANNOT_EXECUTE if it could not be run. */
bool child_run_program(Child *child, const char *const *argv, double patience,
                       Diagnostic *diagnostic);

typedef struct {
    const char *bytes; /* all that the child wrote to `reply`, with a NUL after it */
    size_t length;
    const char *failure; /* NULL if the work returned; else a phrase: "crashed (Aborted)" */
} ChildReply;

/* Runs work that answers once, at its end, and gives it `seconds` to do so. It may be code that
 * nobody vouches for: none of the parent's files is open to it. `reply` is a file in memory. */
ChildReply child_ask(void (*work)(void *context, FILE *reply), void *context, double seconds,
                     Arena *arena);

/* For use within a child: runs a program on the child's own descriptors, and gives the `state` and
 * `code` with which it ended. */
Child child_await_program(const char *const *argv);

enum {
    CHILD_CANNOT_EXECUTE = 127,
    MAX_CHILDREN = 256 /* at once */
};

static inline bool child_succeeded(const Child *child)
{
    return child->state == CHILD_EXITED && child->code == 0;
}

typedef struct {
    char text[96];
} ChildEnding;

/* "crashed (Segmentation fault)", "hung (no answer in 60 s)" or "exited with status 3". */
ChildEnding child_ending(const Child *child);

/* Drops the first `length` bytes of the output, once they are dealt with. */
void child_consume(Child *child, size_t length);

/* Kills it if it still runs, frees its output, and leaves it idle. */
void child_release(Child *child);

/* How many children to run at once when the user asks for `jobs`; 0 is one for each core. */
uint32_t children_at_once(uint64_t jobs);
