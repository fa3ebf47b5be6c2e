/* Where callee-saved registers are paid for, given shrink-wrapping.
 *
 * A block needs the frame if one of its instructions says so, names a callee-saved register, or
 * touches a stack slot. The prologue goes to the cheapest eligible block that dominates all those.
 * Eligibility depends on the input alone: the entry is, and so is a colder block outside all loops
 * from which one epilogue can be placed.
 */
#pragma once

#include "analysis/flow.h"
#include "ir/allocation.h"

typedef struct {
    uint32_t block;
    double saves, restores; /* how often the prologue and the epilogue run */
} Prologue;

Prologue prologue_at_entry(const Function *function, const Flow *flow);

/* By reachable block: the prologue of a function in which just that block needs the frame. It is
 * never dearer than that of the block's dominator. */
Prologue *prologues_find(const Function *function, const Flow *flow, Arena *arena);

/* The nearest block that dominates `block` and `covering`, which may be NONE. */
static inline uint32_t prologue_cover(const Flow *flow, uint32_t covering, uint32_t block)
{
    if (!flow_reaches(flow, block))
        return covering;
    return covering == NONE ? block : flow_common_dominator(flow, covering, block);
}

/* The nearest block that dominates all that need the frame whatever the allocation, or NONE. */
uint32_t frame_block_of_input(const Function *function, const Flow *flow);

/* The same with the needs of an allocation, from `covering` on. */
uint32_t frame_block_of_allocation(const Function *function, const Flow *flow,
                                   const Allocation *allocation, uint32_t covering);

/* The block that an edit on the edge counts for. */
static inline uint32_t frame_block_of_edge(const Function *function, const Edge *edge)
{
    return function->blocks.items[edge->to].predecessor_count == 1 ? edge->to : edge->from;
}
