/* What an allocation keeps where, as far as something later reads it. */
#pragma once

#include "analysis/step_operands.h"
#include "ir/allocation.h"
#include "support/lists.h"

/* One lane of a value is in one cell over the points [from, to) of a block. */
typedef struct {
    ValueId value;
    Point from, to;
    uint32_t cell; /* a lane of the target, or as slot_cell gives it */
    uint8_t lane;
    bool in_slot;
} Hold;

typedef VEC(Hold) Holds;

typedef struct {
    const Allocation *allocation;
    Holds holds;
    Lists of_value, of_block;
    RegId *slot_shapes; /* by slot: a register like those that use it */
} Holdings;

static inline uint32_t slot_cell(uint32_t slot, uint32_t lane)
{
    return slot * MAX_REGISTER_LANES + lane;
}

/* The allocation must be legal. */
Holdings holdings_trace(const Liveness *liveness, const Allocation *allocation, Arena *arena);
