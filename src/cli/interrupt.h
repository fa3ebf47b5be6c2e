/* Leaves nothing behind when the program ends early: Ctrl-C, or any other signal that ends it,
 * first removes the unfinished files. */
#pragma once

#include <signal.h>

void interrupt_install(void);

/* Signals wait between these two, so that making a thing and tracking it are one step. */
sigset_t interrupt_hold(void);
void interrupt_release(const sigset_t *held);

/* `path` must last until it is untracked; it may be a folder, which goes with its files. */
void interrupt_track_file(const char *path);
void interrupt_untrack_file(const char *path);

/* A line to add to the message that an interruption prints; NULL for none. */
void interrupt_set_advice(const char *advice);

/* Does now what an interruption would. */
void interrupt_clean_up(void);
