/* What the plugin for qemu and `ralab measure` tell each other.
 *
 *   qemu-ARCH -plugin ralab-qemu.so,trace=FILE[,marks=FILE] PROGRAM
 *
 * The marks are addresses, as a rising array of uint64_t. Each process of the program appends
 * TraceRecords to the trace: one when it starts, and the others when it exits.
 */
#pragma once

#include <stdint.h>

typedef enum {
    TRACE_STARTED,
    TRACE_EXECUTED, /* without marks: the instruction at the address `at` */
    TRACE_PASSED,   /* the mark with the index `at`, next after the mark `from` in its thread */
    TRACE_EXITED,
} TraceKind;

/* Several may have the same kind and place. They add up. */
typedef struct {
    uint32_t kind;
    uint32_t from; /* UINT32_MAX for a thread's first */
    uint64_t at, count;
} TraceRecord;
