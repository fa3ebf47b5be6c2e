/* Where a debugger finds the variables of the source program in allocated code.
 *
 * A forward dataflow keeps facts of the form "this lane or slot holds what that register names".
 * Renamings copy names, edits copy locations, and a fact survives a join if it holds on all edges.
 * Each watch is one more name, so a variable is followed as its value moves, spills and returns. */
#pragma once

#include "ir/allocation.h"

/* From here on, bits [first_bit, end_bit) of a variable have the value that `operand` has now. */
typedef struct {
    uint32_t block, before; /* the next instruction, which may lie past the block */
    uint32_t variable;
    uint64_t first_bit, end_bit;
    Operand operand; /* without lanes if the value is in no register of this phase */
    bool follow;     /* also report where the value goes later */
} Watch;

typedef struct {
    uint32_t slot; /* NONE for a register */
    LaneId lane;   /* the first, within the slot or the target; NO_LANE if the value is nowhere */
} DebugLocation;

/* After the edits before an instruction, the value of a watch is best found somewhere new. */
typedef struct {
    uint32_t watch, block, before;
    DebugLocation location;
} Relocation;

typedef struct {
    DebugLocation *of_watch;
    VEC(Relocation) relocations;
} Locations;

/* The watches are in program order, and come before the edits in their gap. `first_edit` is by
 * place, and one more. */
Locations locations_find(const Function *function, const Allocation *allocation,
                         const uint32_t *first_edit, const Watch *watches, uint32_t watch_count,
                         Arena *arena);
