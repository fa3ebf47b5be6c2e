/* A worker takes the functions of one source in turn with any others on that source, and writes a
 * line for each thing that it finishes:
 *
 *   ready DIGEST   the source is read, and through llc if need be, so other workers can join in
 *   INDEX JSON     a record for the journal
 *   ! MESSAGE      the source cannot be read
 *   !! MESSAGE     the whole run must stop
 */
#pragma once

#include "cli/compare/llc_runs.h"

#include <stdatomic.h>

/* A source that is being worked on, in memory that all processes share. */
typedef struct {
    InputFile *source;
    Contents text; /* of a .ra file */
    LlcRuns llc;
    bool ready;
    atomic_uint next;      /* the index of the first function that nobody has taken */
    atomic_bool exhausted; /* there is no such function */
} OpenSource;

/* One worker's task and how far it is, also shared, so that it outlives a crash. */
typedef struct {
    const Plan *plan;
    OpenSource *open;
    bool prepares;           /* it is the first on its source, and has to say when that is ready */
    volatile uint32_t index; /* the function in hand, or NONE; a new worker starts with it */
    volatile uint32_t contender; /* that is running, or NONE */
    /* How contenders ended earlier workers on that function; empty for the others. */
    char faults[MAX_CONTENDERS][128];
} Assignment;

#define WORKER_READY "ready "
#define WORKER_FAILURE "! "
#define WORKER_FATAL "!! "

enum {
    WORKER_OUT_OF_MEMORY = 99 /* an exit status */
};

/* A ChildWork for an Assignment. */
int worker_run(void *assignment, FILE *out);
