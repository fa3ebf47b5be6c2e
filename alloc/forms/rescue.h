/* The last resort for a function that found no registers in the forms that were chosen for it.
 *
 * It starts from the written forms. Each failure names the instructions whose demands clash. These
 * first read from memory all that they may, and then go through the combinations of their forms. */
#pragma once

#include "alloc/allocator.h"

typedef struct {
    const Function *written;
    uint8_t *forms;    /* as in Allocation */
    bool *uses_memory; /* by instruction: every use that may be in memory is */
} Rescue;

Rescue rescue_start(const Function *written, Arena *arena);

/* Changes something about the failure's instructions. False if nothing is left to try. */
bool rescue_advance(Rescue *rescue, const Outcome *failure);

/* Whether one of the failure's instructions has a choice, so that it proves nothing. */
bool failure_had_choice(const Function *written, const Outcome *failure);
