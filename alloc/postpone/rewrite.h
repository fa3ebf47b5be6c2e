/* Moves repeatable instructions to later places, before anything is allocated. In the allocation,
 * such an instruction is erased, and its copies are rematerializations.
 *
 *   %b = remat ADD %a                  %kept = COPY %a
 *   ...                    becomes     ...
 *   USE %b                             %b = remat ADD %kept
 *                                      USE %b
 */
#pragma once

#include "ir/allocation.h"

/* A plan has an entry for each instruction: NONE if it stays, the later instruction of its block
 * before which it goes, or AT_USES. It may go past a reader that goes at least as far, if nothing
 * else defines its result.
 *
 * With AT_USES nothing else defines its result, and it dominates the uses. Each block gets a copy
 * before its first use, and again after each call. */
static const uint32_t AT_USES = NONE - 1;

typedef struct {
    Function function;
    const Function *original;
    const uint32_t *plan; /* NULL if nothing changed */
    struct Origin *origins;
} Postponed;

/* `plan` may be NULL. */
Postponed postpone(const Function *original, const uint32_t *plan, Arena *arena);

/* Turns an allocation of the new function, with sorted edits, into one of the original. */
void postponed_restore(const Postponed *postponed, Allocation *allocation, Arena *arena);

/* Whether it can be repeated as it is written, with operand 0 as its result. */
bool instruction_can_be_postponed(const Function *function, const Instruction *instruction);
