#include "cli/interrupt.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_UNFINISHED_FILES = 32
};

/* A signal handler takes no argument, so this is the program's one piece of global state. */
typedef struct {
    const char *files[MAX_UNFINISHED_FILES];
    const char *advice;
    pid_t owner; /* a child that runs out of memory also ends through main */
} Tracked;

static volatile Tracked tracked;

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGABRT, 0};

static void replace_file(const char *from, const char *to)
{
    for (int f = 0; f < MAX_UNFINISHED_FILES; f++)
        if (tracked.files[f] == from) {
            tracked.files[f] = to;
            return;
        }
}

void interrupt_track_file(const char *path)
{
    replace_file(NULL, path);
}

void interrupt_untrack_file(const char *path)
{
    replace_file(path, NULL);
}

void interrupt_set_advice(const char *advice)
{
    tracked.advice = advice;
}

/* With system calls alone, since a signal handler may not use readdir. */
static void remove_with_files(const char *path)
{
    int folder = unlink(path) == 0 ? -1 : open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
            unlinkat(folder, ((struct dirent64 *)(entries + at))->d_name, 0);
    close(folder);
    rmdir(path);
}

void interrupt_clean_up(void)
{
    if (getpid() != tracked.owner)
        return;
    for (int f = MAX_UNFINISHED_FILES - 1; f >= 0; f--)
        if (tracked.files[f]) {
            remove_with_files(tracked.files[f]);
            tracked.files[f] = NULL;
        }
}

static bool say(const char *text)
{
    return write(STDERR_FILENO, text, strlen(text)) >= 0;
}

static void on_signal(int number)
{
    interrupt_clean_up();
    if (number == SIGINT || number == SIGTERM) {
        say("\nralab: interrupted\n");
        if (tracked.advice)
            say(tracked.advice);
    }
    /* The handler is reset by now, so the caller sees which signal it was. */
    raise(number);
}

static sigset_t ending_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (const int *number = ENDING_SIGNALS; *number; number++)
        sigaddset(&set, *number);
    return set;
}

void interrupt_install(void)
{
    tracked.owner = getpid();
    struct sigaction action = {
        .sa_handler = on_signal, .sa_mask = ending_signals(), .sa_flags = (int)SA_RESETHAND};
    for (const int *number = ENDING_SIGNALS; *number; number++) {
        struct sigaction before;
        sigaction(*number, NULL, &before);
        if (before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(*number, &action, NULL);
    }
    /* A file past its size limit then fails as on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

sigset_t interrupt_hold(void)
{
    sigset_t set = ending_signals(), held;
    sigprocmask(SIG_BLOCK, &set, &held);
    return held;
}

void interrupt_release(const sigset_t *held)
{
    sigprocmask(SIG_SETMASK, held, NULL);
}
