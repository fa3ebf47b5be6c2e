#include "alloc/registry.h"

#include "alloc/ilp/ilp.h"
#include "alloc/recipes.h"
#include "support/hash_table.h"

static const BuiltinAllocator ILP = {.name = "ilp",
                                     .summary =
                                         "the optimum, or a bound on it, by integer programming",
                                     .run = ilp_run};
static const BuiltinAllocator ILP_CPU = {.name = "ilp-cpu",
                                         .summary =
                                             "the same, with its time limit on processor time",
                                         .run = ilp_run_on_cpu_time};

static const BuiltinAllocator *const BUILTIN[] = {
    &GREEDY, &LINEAR_SCAN, &GRAPH_COLOURING, &SSA, &ILP, &ILP_CPU, NULL};

const BuiltinAllocator *builtin_allocator(uint32_t index)
{
    return BUILTIN[index];
}

const BuiltinAllocator *builtin_allocator_named(const char *name)
{
    const BuiltinAllocator *const *builtin = BUILTIN;
    while (*builtin && !name_is((*builtin)->name, name, strcspn(name, ":")))
        builtin++;
    return *builtin;
}

bool builtin_allocator_find(const char *name, Arena *arena, Allocator *allocator,
                            Diagnostic *diagnostic)
{
    const BuiltinAllocator *builtin = builtin_allocator_named(name);
    if (builtin)
        return allocator_configure(builtin, name, arena, allocator, diagnostic);
    const char *known = "";
    for (uint32_t b = 0; BUILTIN[b]; b++)
        known = arena_printf(arena, "%s%s, ", known, BUILTIN[b]->name);
    return diagnose(diagnostic, (SourcePlace){0},
                    "unknown allocator '%s' (use %sllvm-greedy, llvm-basic, llvm-pbqp, llvm-tuned, "
                    "the path of a .so file or exec:COMMAND)",
                    name, known);
}
