/* The lanes of one file over one rigid region: code within which no value can change its lanes.
 *
 * A span runs from an editable gap, or a block's start, to the next. A region is the spans that
 * frozen edges join, and is most often a single instruction. Regions are settled independently.
 */
#pragma once

#include "alloc/placement.h"
#include "alloc/shared/gaps.h"

typedef struct {
    Point from, to;
    uint32_t row;     /* of `from` in the tables, while its region is on the board */
    uint32_t visited; /* by the flood of this number */
} Span;

/* The value that starts in `lane` and covers this cell; NONE in a free one. */
typedef struct {
    ValueId value;
    LaneId lane;
} Cell;

typedef struct {
    const Liveness *liveness;
    const Function *function;
    const RegisterFile *file;
    FileId file_id;
    Gaps gaps;
    Arena *scratch;
    Arena *passing; /* rewound after each region */
    VEC(Span) spans;
    uint32_t *span_of;  /* by step */
    Cell *held, *homes; /* by row, then by lane of the file */
    VEC(Piece) claims;  /* what `held` shows, in the order of claiming */
    LaneId *born_in;    /* by value: the lane in which a claim has its definition put it */
    uint32_t *latest;   /* by value: its latest piece in the placement, or NONE */
    Placement *placement;
    LaneSet unopened; /* callee-saved lanes that nothing uses yet */
    uint32_t floods;
    VEC(Piece) pending;
    IndexVec reached;
} Board;

static inline Cell *board_cell(const Board *board, Cell *table, Point point, uint32_t lane)
{
    const Span *span = &board->spans.items[board->span_of[point / 2]];
    return table + (size_t)(span->row + point - span->from) * board->file->lane_count +
           (lane - board->file->first_lane);
}

/* Writes `cell` over the piece's points and lanes. */
void board_paint(const Board *board, Cell *table, Piece piece, Cell cell);

/* Holds the value in `lane` at `point`, and so since it last could be put there. On failure, part
 * of that may have been claimed. */
bool board_claim(Board *board, ValueId value, LaneId lane, Point point);

/* The same from the value's definition until it can first be moved. */
bool board_claim_from_birth(Board *board, ValueId value, LaneId lane);

/* Drops all but the first `count` claims. */
void board_undo(Board *board, uint32_t count);

/* Picks and claims a register for each operand of the spans, and lanes for the merges that cannot
 * start in memory. Returns NONE, or the step at which it is stuck. */
uint32_t board_meet_demands(Board *board, const uint32_t *spans, uint32_t span_count);
