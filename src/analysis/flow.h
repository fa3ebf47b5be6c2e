/* Order, dominators and loops of the control-flow graph. */
#pragma once

#include "ir/function.h"

/* A natural loop. Irreducible cycles are not loops; only heuristics depend on loops. */
typedef struct {
    uint32_t header;
    uint32_t parent; /* or NONE */
    uint32_t depth;  /* 1 for an outermost loop */
    double entry_frequency;
} Loop;

typedef struct {
    uint32_t *order; /* the reachable blocks in reverse postorder */
    uint32_t reachable_count;
    uint32_t *rank;      /* by block: its position in `order`, or NONE if unreachable */
    uint32_t *dominator; /* by block: the immediate one; NONE for the entry and the unreachable */
    uint32_t *tree_first, *tree_size; /* by block: its subtree of dominated blocks, in preorder */
    uint32_t *loop_of;                /* by block: the innermost loop, or NONE */
    VEC(Loop) loops;                  /* inner loops before the loops around them */
} Flow;

Flow flow_build(const Function *function, Arena *arena);

/* Which arm of a branch comes first. The hotter one mostly stays in the loop, so that order also
 * keeps the blocks of a loop together. */
typedef enum {
    ARMS_AS_WRITTEN,
    ARMS_HOT_FIRST,
} ArmOrder;

/* Fills only `order`, `reachable_count` and `rank`. */
Flow flow_order(const Function *function, ArmOrder arms, Arena *arena);

static inline bool flow_reaches(const Flow *flow, uint32_t block)
{
    return flow->rank[block] != NONE;
}

/* A reachable block dominates itself. */
static inline bool flow_dominates(const Flow *flow, uint32_t above, uint32_t below)
{
    return flow->tree_first[below] - flow->tree_first[above] < flow->tree_size[above];
}

/* The nearest block that dominates two reachable blocks. */
uint32_t flow_common_dominator(const Flow *flow, uint32_t a, uint32_t b);

/* Which of the block's incoming edges comes from `from`. They are sorted by their source. */
static inline uint32_t position_of_predecessor(const Function *function, const Block *block,
                                               uint32_t from)
{
    uint32_t low = 0;
    uint32_t high = block->predecessor_count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (function->edges.items[block_incoming(function, block, middle)].from < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
