/* One run of a build: under qemu, which counts, or on this machine, which is timed. */
#pragma once

#include "cli/measure/program.h"
#include "qemu/trace.h"

/* What a program shows of itself. Standard output and standard error are one stream. */
typedef struct {
    int exit_status;
    uint64_t length, digest;
    VEC(char) start; /* enough of the output to show where most outputs differ */
} Behaviour;

typedef struct {
    Behaviour behaviour;
    VEC(TraceRecord) trace;
    uint64_t lost_processes; /* which became other programs or were killed, and left no counts */
    double seconds;          /* of the processor, in a native run */
} ProgramRun;

/* Both are false if the program crashes or hangs. `marks` is NULL, or their file; see trace.h. */
bool run_emulated(const Program *program, const Build *build, const char *marks, ProgramRun *run,
                  Arena *arena, Diagnostic *diagnostic);
bool run_natively(const Program *program, const Build *build, ProgramRun *run, Arena *arena,
                  Diagnostic *diagnostic);

/* NULL if they agree; else a phrase such as "line 3 of the output is '7', not '8'". */
const char *behaviour_difference(const Behaviour *found, const Behaviour *expected, Arena *arena);

/* "with greedy", for messages. */
const char *build_description(const Build *build, Arena *arena);
