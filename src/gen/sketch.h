/* A copy of a function on which parts can be changed or struck out, and then swept away at once. */
#pragma once

#include "ir/function.h"

typedef struct {
    Function function; /* its derived fields stay those of the original, and it shares no forms */
    bool *instruction_gone, *operand_gone, *edge_gone, *form_gone;
    uint32_t *absorbs;     /* by block: its only successor, to be appended to it, or NONE */
    uint32_t *replacement; /* by virtual register: the one to use instead, or NONE */
} Sketch;

Sketch sketch_of(const Function *function, Arena *arena);

/* What is left, without the blocks that are cut off and the registers and clobbers that nothing
 * names. It may not be valid. */
Function sketch_sweep(const Sketch *sketch, Arena *arena);
