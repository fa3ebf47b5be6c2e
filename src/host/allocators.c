#include "host/allocators.h"

#include "alloc/registry.h"
#include "api/handles.h"
#include "host/external.h"

const LlvmAllocator LLVM_ALLOCATORS[] = {
    {"llvm-greedy", "LLVM's default allocator", ""},
    {"llvm-basic", "LLVM's allocator without splitting",
     "-regalloc=basic -riscv-rvv-regalloc=basic"},
    {"llvm-pbqp", "LLVM's allocator by partitioned Boolean quadratic programming",
     "-regalloc=pbqp"},
    {"llvm-tuned", "LLVM's greedy with a price on callee-saved registers",
     "-regalloc-csr-first-time-cost=80000"},
    {0},
};

const LlvmAllocator *llvm_allocator_named(const char *name)
{
    for (const LlvmAllocator *known = LLVM_ALLOCATORS; known->name; known++)
        if (strcmp(known->name, name) == 0)
            return known;
    return NULL;
}

bool allocator_is_llvms(const char *name)
{
    return llvm_allocator_named(name) != NULL;
}

bool host_find_allocator(const char *name, Arena *arena, Allocator *allocator,
                         Diagnostic *diagnostic)
{
    if (allocator_is_llvms(name))
        return diagnose(diagnostic, (SourcePlace){0},
                        "%s runs only inside llc, and cannot be used here", name);
    if (external_allocator_named(name))
        return external_allocator_find(name, arena, allocator, diagnostic);
    return builtin_allocator_find(name, arena, allocator, diagnostic);
}

/* The one call of the public API that needs this layer: it can name a user's allocator. */
bool ralab_run(RalabAllocation *allocation, const char *allocator)
{
    return api_run(allocation, host_find_allocator, allocator);
}
