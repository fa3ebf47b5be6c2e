/* Finds allocators by name. */
#include "alloc/allocator.h"
#include "alloc/greedy/greedy.h"
#include "alloc/ilp/ilp.h"
#include "alloc/linear_scan/linear_scan.h"

typedef struct {
    const char *name;
    void (*run)(const Allocator *allocator, Problem *problem, Outcome *outcome);
} BuiltIn;

static const BuiltIn BUILT_IN[] = {
    {"greedy", greedy_run}, {"linear-scan", linear_scan_run},
    {"ilp", ilp_run},       {"ilp-cpu", ilp_run_on_cpu_time},
    {NULL, NULL},
};

static const AllocatorStep STEPS[] = {
    {"coalesce", STEP_COALESCE, "join values that want one register, hottest first"},
    {"keep-copies", STEP_KEEP_COPIES, "keep a second copy of a value between uses and round loops"},
    {"remat", STEP_REMAT, "recompute constants instead of spilling or copying them"},
    {"spill-cut", STEP_SPILL_CUT, "choose victims and place reloads by minimum cut"},
    {"callee-saved", STEP_CALLEE_SAVED, "open only the callee-saved registers that pay"},
    {"shrink-wrap", STEP_SHRINK_WRAP, "keep early exits free of callee-saved registers"},
    {"evict", STEP_EVICT, "take a register from cheaper values"},
    {"recolour", STEP_RECOLOUR, "change registers along the hottest remaining copies"},
    {"sink", STEP_SINK, "compute a value where it is wanted instead of moving it there"},
    {"passages", STEP_PASSAGES,
     "one interval for a run of blocks that a value only passes through"},
    {"park", STEP_PARK, "keep spilled values in idle registers outside their class"},
};

const AllocatorStep *allocator_step(uint32_t index)
{
    return index < sizeof STEPS / sizeof *STEPS ? &STEPS[index] : NULL;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && !memcmp(text, word, length);
}

static bool disable_steps(const char *switches, Arena *arena, Allocator *allocator,
                          Diagnostic *diagnostic)
{
    while (*switches++) {
        size_t length = strcspn(switches, ":");
        const char *known = "";
        uint32_t found = 0;
        for (uint32_t s = 0; allocator_step(s); s++) {
            const char *word = arena_printf(arena, "no-%s", STEPS[s].name);
            found |= is_word(switches, length, word) ? STEPS[s].flag : 0;
            known = arena_printf(arena, "%s%s%s", known, s ? ", " : "", word);
        }
        if (!found)
            return diagnose(diagnostic, (SourcePlace){0}, "unknown switch '%.*s' in '%s' (use %s)",
                            (int)length, switches, allocator->name, known);
        allocator->disabled_steps |= found;
        switches += length;
    }
    return true;
}

bool allocator_find(const char *name, Arena *arena, Allocator *allocator, Diagnostic *diagnostic)
{
    *allocator = (Allocator){.name = arena_string(arena, name, strlen(name))};
    size_t length = strcspn(name, ":");
    for (const BuiltIn *entry = BUILT_IN; entry->name; entry++) {
        if (!is_word(name, length, entry->name))
            continue;
        allocator->run = entry->run;

        return disable_steps(name + length, arena, allocator, diagnostic);
    }
    return diagnose(diagnostic, (SourcePlace){0},
                    "unknown allocator '%s' (use greedy, linear-scan, ilp, llvm-greedy, "
                    "llvm-basic, llvm-pbqp, llvm-tuned, the path of a .so file "
                    "or exec:COMMAND)",
                    name);
}
