/* What the worker has found so far, in memory that it shares with its parent. It is whole at every
 * instant, so the worker may be killed at any. */
#pragma once

#include "ir/allocation.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    _Atomic double cost;
    Allocation allocation; /* its arrays are shared too, and have a fixed capacity */
    uint8_t *forms;        /* room for those of the allocation, which may have none */
    uint32_t *slots;
} Incumbent;

typedef struct {
    size_t size;
    _Atomic double bound, seconds;
    atomic_bool infeasible, exported, out_of_memory;
    _Atomic(const Incumbent *) best; /* NULL until the worker has an allocation */
    Incumbent entries[2];
    pthread_mutex_t lock; /* among the threads of the worker */
} SharedProgress;

/* NULL if there is no memory for it. */
SharedProgress *progress_open(const Function *function);
void progress_close(SharedProgress *progress);

/* False if the allocation has more edits than there is room for, or the best costs less. */
bool progress_record(SharedProgress *progress, const Function *function,
                     const Allocation *allocation, double cost);

/* Returns its cost. There must be one. */
double progress_copy_best(SharedProgress *progress, const Function *function, Allocation *copy,
                          Arena *arena);

void progress_raise_bound(SharedProgress *progress, double bound);
