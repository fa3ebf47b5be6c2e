/* Forbids the edits that a GPU's exec mask would make wrong.
 *
 * A move, spill or reload of a vector register touches only the active threads. Each thread takes
 * one path through the flow graph, and must run exactly the edits on it. No edit may go
 *
 *   - on an edge that the wave takes only when no thread is active, and from there until the mask
 *     is restored: the threads that went that way are waiting, and miss the edit;
 *   - before the mask is set up at the function's entry;
 *   - where the mask is widened to threads that are elsewhere, or narrowed for a branch.
 *
 * Threads that are switched off for longer get paths of their own: see bypasses.h.
 */
#pragma once

#include "analysis/operands.h"

typedef enum {
    EXEC_BRANCH,       /* a branch on whether any thread is active */
    EXEC_WAKE,         /* adds the threads that wait for it */
    EXEC_RESTORE,      /* brings back a saved mask */
    EXEC_NARROW,       /* saves the mask, and takes threads from it */
    EXEC_WIDEN,        /* saves the mask, and adds threads that are not on this path */
    EXEC_WIDEN_COPY,   /* the same, for LLVM's copy of a register that holds scalar spills */
    EXEC_ADD_HELPERS,  /* switches on each quad that has an active thread */
    EXEC_DROP_HELPERS, /* keeps only the threads that have a pixel */
    EXEC_KILL,         /* or demote */
    EXEC_ARBITRARY,    /* may switch any thread on or off */
    /* These leave the mask alone, but reach past it. */
    EXEC_READ_QUAD, /* needs the operands of helper threads */
    EXEC_READ_WAVE,
    /* Derived */
    EXEC_SET_UP,     /* an arbitrary write that comes before all code for threads */
    EXEC_WRITE_WAVE, /* a widening under which a register is written that is not reserved */
} ExecEffect;

typedef struct {
    uint32_t instruction;
    ExecEffect effect;
    /* Derived. For one that opens a region and a kill within it, the event that closes it; for
     * that, the one that opened it; else NONE. */
    uint32_t partner;
} ExecEvent;

typedef struct {
    FileMask files;
    VEC(ExecEvent) events; /* in the order of the instructions */
    IndexVec threadless_edges;
    IndexVec skipping_edges; /* for the threads that skip the body of a waterfall loop */
    /* Derived */
    uint32_t *first_event; /* by block, and one more */
    bool has_stray_wake;   /* some threads may wait past the block that their branch leads to */
} ExecMask;

/* Adds the mask's files to `no_edit` of instructions, blocks and edges. An event that fits no
 * pattern, such as a restore of nothing that was saved, becomes EXEC_ARBITRARY. */
void exec_mask_forbid_edits(Function *function, ExecMask *mask, Arena *arena);

/* Closes all places and edges from after the instruction `first` to before `last`, which must lie
 * in a straight line from `block` on. */
void close_straight_line(Function *function, FileMask files, uint32_t block, uint32_t first,
                         uint32_t last);

static inline bool operand_is_in_files(const Target *target, const Operand *operand, FileMask files)
{
    return files >> operand_file(target, operand) & 1;
}
