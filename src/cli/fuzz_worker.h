/* The part of `fuzz` that runs in a child process. */
#pragma once

#include "cli/source.h"
#include "cli/trials.h"

enum {
    MAX_FUZZED_ALLOCATORS = 16
};

typedef struct {
    uint64_t allocated, infeasible, fallbacks, optimal;
    double cost, seconds;
} FuzzTally;

/* In memory shared with the parent, which so learns where a child died and loses no count. */
typedef struct {
    uint64_t index;     /* of the function at hand, from 0 */
    uint32_t allocator; /* the one at work, or the next */
    uint64_t functions, instructions;
    FuzzTally tallies[MAX_FUZZED_ALLOCATORS];
} FuzzProgress;

typedef struct {
    const FunctionSource *source;
    Allocators allocators;
    const AllocatorOptions *options;
    uint64_t count, stride; /* it takes every `stride`th function before `count` */
    FuzzProgress *progress;
    jmp_buf *on_exhausted;
} FuzzWorker;

/* A ChildWork for a FuzzWorker, which goes on from its `progress`. It writes "INDEX ALLOCATOR KIND:
 * MESSAGE" for each failure, and empty lines to show that it is alive. */
int fuzz_work(void *untyped, FILE *out);
