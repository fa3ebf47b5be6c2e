/* Gives threads that are switched off a path of their own, from where that happens to where their
 * registers matter again. It is an edge that takes no edit:
 *
 *   %saved = S_AND_SAVEEXEC %live   --+    the helper threads go off
 *   BUFFER_STORE %x                   |
 *   $exec = COPY %saved             <-+    and come back
 *
 * So the other threads may move and spill anything in between, if all that lives on is back in its
 * place at the end. Bypasses lead to where the threads come back, to instructions that read their
 * registers, and through those that write them.
 */
#pragma once

#include "llvm/exec_mask.h"

typedef struct {
    uint32_t from_block, after; /* an instruction of that block */
    uint32_t to_block, before;  /* likewise, or NONE for the block's start */
} Bypass;

typedef VEC(Bypass) Bypasses;

/* For a mask that exec_mask_forbid_edits has seen. Where no code for threads lies between two ends,
 * it closes the places there instead.
 *
 * What is read from a thread that is off must be in a register when it goes off. A helper's value
 * always is. That of a thread which took another branch, or was killed, is undefined by the rules
 * of LLVM's IR, and is kept only if all such values at that point fit in `room` lanes. */
Bypasses bypasses_find(Function *function, const ExecMask *mask, uint32_t room, Arena *arena);

/* Cuts the blocks at the ends of the bypasses, and adds their edges. Afterwards each bypass is the
 * whole of one edge, and names the new blocks. Returns the old number of each new block. */
uint32_t *bypasses_add(Function *function, Bypasses *bypasses, FileMask files, Arena *arena);
