/* What stands behind the public handles, for the API itself and for those who host allocators. */
#pragma once

#include "alloc/placement.h"

#include <ralab/ralab.h>

struct RalabFunction {
    const Function *written;
    const uint8_t *suggested_forms; /* by instruction; NULL if it has no forms */
    Problem problem;                /* in those forms */
    AllocatorOptions options;
    const Liveness *liveness;
    const RalabGraph *graph;
    Arena arena; /* for the analyses */
};

typedef enum {
    BUILT_NOT_YET,
    BUILT_BY_PIECES,
    BUILT_BY_EDITS,
    BUILT_AND_FINISHED,
} BuildState;

struct RalabAllocation {
    RalabFunction *function;
    BuildState state;
    VEC(Piece) homes; /* clipped to where their values are live */
    uint32_t *forms;  /* by instruction: the user's, or NONE. NULL until there is one */
    Allocation allocation;
    const char *error; /* NULL, or the text of `failure` */
    RalabError failure;
    Arena arena, scratch;
};

/* NULL if memory runs out. */
RalabFunction *api_function_new(const Function *code, const AllocatorOptions *options);

/* Records the allocation's first failure, and returns false. */
__attribute__((format(printf, 2, 3))) bool api_fail(RalabAllocation *allocation, const char *format,
                                                    ...);

/* Leads each call that allocates, so that running out of memory is a failure like any other. */
#define FAIL_WHEN_EXHAUSTED(allocation)                                                            \
    jmp_buf exhausted;                                                                             \
    (allocation)->arena.on_exhausted = (allocation)->scratch.on_exhausted = &exhausted;            \
    if (setjmp(exhausted))                                                                         \
    return api_fail(allocation, "out of memory")

typedef bool AllocatorFinder(const char *name, Arena *arena, Allocator *allocator,
                             Diagnostic *diagnostic);

/* ralab_run, for the allocators that `find` knows. */
bool api_run(RalabAllocation *allocation, AllocatorFinder *find, const char *allocator);

/* Completes `allocation->allocation`. */
bool api_finish(RalabAllocation *allocation);

static inline uint32_t api_widen(uint16_t index)
{
    return index == UINT16_MAX ? RALAB_NONE : index;
}
