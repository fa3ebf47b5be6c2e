/* The tables behind a target's look-ups: built in finish.c, read in index.c. */
#pragma once

#include "support/hash_table.h"
#include "target/target.h"

/* Bit r - first is set for each member r. */
typedef struct {
    const uint64_t *bits;
    uint32_t first, span;
} MemberSet;

struct TargetIndex {
    HashTable register_names, class_names;
    const MemberSet *members; /* by class */
    /* Registers on consecutive lanes form one chain for each base and lane count, narrowest first.
     * It starts at narrowest[base * size_count + size_rank[lane count]]; rank 0 is always empty. */
    uint8_t size_rank[MAX_REGISTER_LANES + 1];
    uint32_t size_count;
    RegId *narrowest;
    RegId *wider; /* by register */
};

typedef enum {
    PART_WHOLE,
    PART_FILE,
    PART_REGISTER,
    PART_CLASS,
} TargetPart;

/* Says where a part of the target was described. It is asked only for an error. */
typedef struct {
    SourcePlace (*locate)(const void *context, TargetPart part, uint32_t index);
    const void *context;
} PartLocator;

bool target_finish_located(Target *target, Arena *arena, PartLocator locator,
                           Diagnostic *diagnostic);

/* Derives the fields of a register that is in no class yet. Returns what is wrong with it, or NULL.
 */
const char *register_finish(const Target *target, Register *reg);
