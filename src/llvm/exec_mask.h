/* Forbids the edits that a GPU's exec mask would make wrong.
 *
 * A move, spill or reload of a vector register touches only the active threads. Each thread takes
 * one path through the flow graph, and must run exactly the edits on it. That fails
 *
 *   - on an edge that the wave takes only when no thread is active, and from there until the mask
 *     is restored: the threads that went that way are waiting, and miss the edit;
 *   - while the mask is changed within a block, to the whole wave or to some of its threads.
 */
#pragma once

#include "ir/function.h"

typedef enum {
    EXEC_RESTORE, /* undoes a change if there is one, and else wakes the waiting threads */
    EXEC_CHANGE,
    EXEC_BRANCH, /* picks the threads for the branch that follows, which also ends a change */
} ExecEffect;

typedef struct {
    uint32_t instruction;
    ExecEffect effect;
} ExecWrite;

typedef struct {
    const ExecWrite *writes; /* in the order of the instructions */
    uint32_t write_count;
    const uint32_t *threadless_edges;
    uint32_t threadless_count;
} ExecMask;

/* Adds `files` to the `no_edit` masks of instructions, blocks and edges. */
void exec_mask_forbid_edits(Function *function, const ExecMask *mask, FileMask files,
                            Arena *scratch);
