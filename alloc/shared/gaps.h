/* Where one register file may be edited. */
#pragma once

#include "analysis/liveness.h"
#include "ir/allocation.h"

typedef enum {
    EDGE_AT_HEAD, /* its edits go at the start of its target, which has no other predecessor */
    EDGE_AT_TAIL, /* at the end of its source, which has no other successor */
    EDGE_SPLIT,   /* into a new block */
    EDGE_FROZEN,  /* nowhere: what is in a register at one end is in that register at the other */
} EdgeAccess;

typedef struct {
    const Liveness *liveness;
    FileMask file;
    uint8_t *edge_access; /* by edge */
} Gaps;

Gaps gaps_build(const Liveness *liveness, FileId file, Arena *arena);

static inline bool gap_is_editable(const Gaps *gaps, uint32_t step)
{
    return gaps->liveness->steps[step].editable & gaps->file;
}

/* The nearest step of the same block with an editable gap, `step` itself included, or NONE. */
static inline uint32_t gap_at_or_before(const Gaps *gaps, uint32_t step)
{
    uint32_t entry = gaps->liveness->entry_step[gaps->liveness->steps[step].block];
    while (step > entry && !gap_is_editable(gaps, step))
        step--;
    return step > entry ? step : NONE;
}

/* The nearest later step of the same block with an editable gap, or NONE. */
static inline uint32_t gap_after(const Gaps *gaps, uint32_t step)
{
    uint32_t end = gaps->liveness->entry_step[gaps->liveness->steps[step].block + 1];
    while (++step < end)
        if (gap_is_editable(gaps, step))
            return step;
    return NONE;
}

/* Until when a register stays as `step` leaves it, for a value that lives until `end`. */
static inline Point held_until(const Gaps *gaps, uint32_t step, Point end)
{
    uint32_t gap = gap_after(gaps, step);
    Point next = gap == NONE ? block_end(gaps->liveness, gaps->liveness->steps[step].block)
                             : read_point(gap);
    return next < end ? next : end;
}

static inline uint32_t gap_first_of_block(const Gaps *gaps, uint32_t block)
{
    return gap_after(gaps, gaps->liveness->entry_step[block]);
}

static inline uint32_t gap_last_of_block(const Gaps *gaps, uint32_t block)
{
    return gap_at_or_before(gaps, gaps->liveness->entry_step[block + 1] - 1);
}

/* The first of the steps that end the block with no gap between them. */
static inline uint32_t tail_step(const Gaps *gaps, uint32_t block)
{
    uint32_t gap = gap_last_of_block(gaps, block);
    return gap == NONE ? gaps->liveness->entry_step[block] : gap;
}

/* The place of an editable gap. */
Place gap_place(const Gaps *gaps, uint32_t step);

/* What comes in over the nth edge into a block for a value that is live at its start: a merge's
 * argument, or the value itself. */
typedef struct {
    uint32_t edge, from;
    ValueId value; /* NONE if nothing does */
} Inflow;

static inline Inflow inflow_of(const Liveness *liveness, ValueId v, uint32_t block, uint32_t nth)
{
    const Function *function = liveness->function;
    uint32_t edge = block_incoming(function, &function->blocks.items[block], nth);
    Inflow inflow = {edge, function->edges.items[edge].from, v};
    if (!flow_reaches(&liveness->flow, inflow.from))
        inflow.value = NONE;
    else if (liveness->values[v].step == liveness->entry_step[block])
        inflow.value = liveness->arguments[liveness->values[v].first_argument + nth];
    return inflow;
}

typedef VEC(Inflow) Inflows;

/* Adds a frozen inflow, and what feeds it for as long as blocks have no gap. The last chances to
 * edit are then the listed edges that are not frozen, and the last gaps before those that are. */
void inflows_trace(const Gaps *gaps, Inflow frozen, Inflows *inflows, Arena *arena);

/* Whether the value is defined after the block's last gap. */
bool is_defined_in_tail(const Gaps *gaps, ValueId value, uint32_t block);

/* Whether a merge can start in its stack slot: its frozen edges leave room for the stores. */
bool merge_can_start_in_memory(const Gaps *gaps, ValueId merge, Arena *scratch);
