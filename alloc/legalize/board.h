/* The lanes of one file over one run of steps, as two tables: whose home each is at each point, and
 * who holds it once the run is repaired. */
#pragma once

#include "alloc/exact/run.h"
#include "alloc/placement.h"

/* The value that starts in `lane` and covers this cell; NONE in a free one. */
typedef struct {
    ValueId value;
    LaneId lane;
} Cell;

typedef struct {
    Piece piece;
    Point painted_from; /* before this, an earlier holding has the same cells */
} Holding;

typedef struct {
    const FileView *view;
    Arena *arena;
    const uint32_t *place_of; /* by step: its place among the run's steps */
    Cell *homes, *held;
    VEC(Holding) holdings;
    Pieces pending;
} Board;

/* An empty one, in the run's arena. It writes to `place_of`, which has room for every step. */
Board board_for(const Run *run, uint32_t *place_of);

/* The cell of one of the two tables. Those of the following lanes come after it. */
static inline Cell *board_cell(const Board *board, Cell *table, Point point, uint32_t lane)
{
    size_t row = 2 * (size_t)board->place_of[point / 2] + point % 2;
    return table + row * board->view->lane_count + (lane - board->view->file->first_lane);
}

/* Writes the piece into a table, or wipes its cells. */
void board_paint(const Board *board, Cell *table, Piece piece);
void board_wipe(const Board *board, Cell *table, Piece piece);

/* Whether the table has all of the piece. */
bool board_shows(const Board *board, Cell *table, Piece piece);

/* Holds a piece that the search has found room for. */
void board_hold(Board *board, Piece piece);

/* Holds the value in `lane` at `point`, and so since it last could be put there, over frozen edges
 * too. If anything is in the way it holds nothing. The run's results must be held already. */
bool board_try_to_hold(Board *board, ValueId value, LaneId lane, Point point);
