/* A function with its blocks in reverse postorder. Points then ascend along the control flow
 * whatever the input's layout, so passages are long and a scan meets a definition before its uses.
 * Instructions and operands keep their numbers. */
#pragma once

#include "analysis/flow.h"
#include "ir/allocation.h"

typedef struct {
    Function function;
    const uint32_t *original_block, *original_edge; /* NULL if the order is the input's */
} BlockLayout;

/* With ARMS_AS_WRITTEN, a function of few blocks keeps its order. */
BlockLayout layout_by_flow(const Function *original, ArmOrder arms, Arena *arena);

/* Turns an allocation of the layout's function into one of the original. */
void layout_restore(const BlockLayout *layout, Allocation *allocation);
