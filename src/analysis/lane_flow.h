/* Which physical lanes are live in allocated code, as LLVM's later passes want it spelled out:
 * live-in lists, last uses, dead definitions, and a definition for every lane that is read.
 *
 * A lane counts as live only where some path has written it. So a read of undefined contents is
 * given its definition nearby, and does not keep a register busy from the function's entry on. */
#pragma once

#include "ir/allocation.h"

typedef struct {
    uint32_t block;
    uint32_t after; /* the instruction that clobbers it, or NONE for the block's start */
    LaneId lane;
} UndefinedLane;

typedef struct {
    uint32_t words;       /* in each set of lanes */
    uint32_t *first_edit; /* by place, and one more */
    uint64_t *block_sets; /* see lane_flow_at_block */
    uint64_t **edge_sets; /* by edge: what is live before its edits; NULL if it has none */
    bool *operand_ends;   /* by operand: none of its lanes is read after it */
    bool *edit_ends;      /* by edit: likewise for its `from` */
    VEC(UndefinedLane) undefined;
} LaneFlow;

/* No operand or edit may have a lane past `lane_count`. */
LaneFlow lane_flow_build(const Function *function, const Allocation *allocation,
                         uint32_t lane_count, Arena *arena);

/* What is live at the block's start. */
static inline uint64_t *lane_flow_at_block(const LaneFlow *flow, uint32_t block)
{
    return flow->block_sets + (size_t)block * flow->words;
}
