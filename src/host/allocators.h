/* Every allocator that a user can name: ralab's, LLVM's and their own. */
#pragma once

#include "alloc/allocator.h"

/* As builtin_allocator_find, and also for "./mine.so" and "exec:COMMAND". */
bool host_find_allocator(const char *name, Arena *arena, Allocator *allocator,
                         Diagnostic *diagnostic);

typedef struct {
    const char *name, *summary;
} LlvmAllocator;

/* These run only inside LLVM, so host_find_allocator refuses them. A NULL name ends the table. */
extern const LlvmAllocator LLVM_ALLOCATORS[];

bool allocator_is_llvms(const char *name);
