/* Where values are in registers: what an allocator decides. Edits follow from it.
 *
 *   v0 in r1 over [3, 8), v0 in r4 over [8, 11), v0 in r2 over [20, 21)
 *
 * becomes a move before step 4, a reload before step 10, and a spill at the coldest places that
 * precede the reload. A live value that is in no piece is in its stack slot, or is rematerialized.
 */
#pragma once

#include "alloc/allocator.h"
#include "alloc/shared/gaps.h"

/* A value occupies the lanes from `lane` on over the points [from, to) of one block.
 *
 * It starts at the value's definition, at the block's start, or at the reading point of a step with
 * an editable gap. Pieces of different values never share a lane at a point; pieces of one value
 * may overlap. Over an edge that cannot be edited, a piece that starts a block continues one in the
 * same lane that ends the predecessor (of the argument, for a merge). A piece from a definition
 * lasts until the next editable gaps, as far as the value is live. */
typedef struct {
    ValueId value;
    Point from, to;
    LaneId lane;
} Piece;

typedef VEC(Piece) Pieces;

/* A use that reads its value's slot. The liveness no longer has it. */
typedef struct {
    ValueId value;
    uint32_t step, operand;
} MemoryUse;

typedef struct {
    Pieces pieces;
    VEC(MemoryUse) memory_uses;
    /* By value, or NULL. To save time, a value that is read, not primed and needs no edit may have
     * just its lane here, and no pieces; the others have NO_LANE. Then so must each merge that it
     * feeds. */
    LaneId *only_lane;
    LaneSet paid_for; /* callee-saved lanes that are in use, though no piece may show it */
    /* By operand, as in Allocation, and in the problem's `arena`. Pieces hold each operand's values
     * in its register at its point. A physical operand may be left NO_REG. */
    RegId *registers;
    const bool *frameless; /* by block, or NULL: blocks that should not touch the stack */
    Gaps gaps[MAX_FILES];  /* where the allocator has built them; else zeros */
    bool is_fragmented; /* so many ranges were split within blocks that another way may do better */
    bool no_remat;
    bool sinks; /* a definition may be put off until where its result would be moved */
} Placement;
