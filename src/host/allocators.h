/* Every allocator that a user can name: ralab's, LLVM's and their own. */
#pragma once

#include "alloc/allocator.h"

/* As builtin_allocator_find, and also for "./mine.so" and "exec:COMMAND". */
bool host_find_allocator(const char *name, Arena *arena, Allocator *allocator,
                         Diagnostic *diagnostic);

typedef struct {
    const char *name, *summary;
    const char *llc_flags; /* that choose it for a CPU without the plugin, separated by spaces */
} LlvmAllocator;

/* These run only inside LLVM, so host_find_allocator refuses them. A NULL name ends the table. */
extern const LlvmAllocator LLVM_ALLOCATORS[];

const LlvmAllocator *llvm_allocator_named(const char *name); /* or NULL */
bool allocator_is_llvms(const char *name);
