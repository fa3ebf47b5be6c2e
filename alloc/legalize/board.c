#include "alloc/legalize/board.h"

Board board_for(const Run *run, uint32_t *place_of)
{
    for (uint32_t s = 0; s < run->steps.count; s++)
        place_of[run->steps.items[s]] = s;
    size_t cells = 2 * (size_t)run->steps.count * run->view->lane_count;
    return (Board){.view = run->view,
                   .arena = run->arena,
                   .place_of = place_of,
                   .homes = arena_nones(run->arena, Cell, cells),
                   .held = arena_nones(run->arena, Cell, cells)};
}

static void fill(const Board *board, Cell *table, Piece piece, Cell cell)
{
    for (Point point = piece.from; point < piece.to; point++) {
        Cell *cells = board_cell(board, table, point, piece.lane);
        for (uint32_t i = 0; i < board->view->liveness->values[piece.value].lane_count; i++)
            cells[i] = cell;
    }
}

void board_paint(const Board *board, Cell *table, Piece piece)
{
    fill(board, table, piece, (Cell){piece.value, piece.lane});
}

void board_wipe(const Board *board, Cell *table, Piece piece)
{
    fill(board, table, piece, (Cell){NONE, NO_LANE});
}

static bool shows_at(const Board *board, Cell *table, Piece piece, Point point)
{
    const Cell *cell = board_cell(board, table, point, piece.lane);
    return cell->value == piece.value && cell->lane == piece.lane;
}

bool board_shows(const Board *board, Cell *table, Piece piece)
{
    for (Point point = piece.from; point < piece.to; point++)
        if (!shows_at(board, table, piece, point))
            return false;
    return true;
}

void board_hold(Board *board, Piece piece)
{
    vec_push(board->arena, &board->holdings, {piece, piece.from});
    board_paint(board, board->held, piece);
}

static bool is_free(const Board *board, Piece piece, Point point)
{
    const Liveness *liveness = board->view->liveness;
    const Value *value = &liveness->values[piece.value];
    uint32_t clobber = point % 2 && liveness->steps[point / 2].instruction != NONE
                           ? step_instruction(liveness, point / 2)->clobber
                           : NO_CLOBBER;
    const Cell *cells = board_cell(board, board->held, point, piece.lane);
    for (uint32_t i = 0; i < value->lane_count; i++)
        if (cells[i].value != NONE ||
            (clobber != NO_CLOBBER &&
             liveness->function->clobbers.items[clobber].keeps[piece.lane + i] < value->width))
            return false;
    return true;
}

static void want_before_block(Board *board, Piece piece, uint32_t block)
{
    const Liveness *liveness = board->view->liveness;
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, piece.value, block, nth);
        if (inflow.value != NONE && edge_binds(board->view, inflow.edge))
            vec_push(board->arena, &board->pending,
                     {inflow.value, NONE, block_end(liveness, inflow.from), piece.lane});
    }
}

/* Holds the piece from as far back as it has to reach within its block. */
static bool grow_backwards(Board *board, Piece piece)
{
    const Liveness *liveness = board->view->liveness;
    piece.from = claim_start(board->view, piece.value, piece.to - 1);
    Piece fresh = {piece.value, piece.to, piece.to, piece.lane};
    for (; fresh.from > piece.from && !shows_at(board, board->held, piece, fresh.from - 1);
         fresh.from--)
        if (!is_free(board, piece, fresh.from - 1))
            return false;
    if (fresh.from == fresh.to)
        return true;
    bool is_new = fresh.from == piece.from;
    /* A result appears only in its operand's register. */
    if (is_new && piece.from % 2)
        return false;
    vec_push(board->arena, &board->holdings, {piece, fresh.from});
    board_paint(board, board->held, fresh);
    uint32_t block = block_of_point(liveness, piece.from);
    if (is_new && piece.from == block_start(liveness, block))
        want_before_block(board, piece, block);
    return true;
}

bool board_try_to_hold(Board *board, ValueId value, LaneId lane, Point point)
{
    uint32_t before = board->holdings.count;
    board->pending.count = 0;
    bool held = grow_backwards(board, (Piece){value, NONE, point + 1, lane});
    while (held && board->pending.count)
        held = grow_backwards(board, board->pending.items[--board->pending.count]);
    while (!held && board->holdings.count > before) {
        Holding undone = board->holdings.items[--board->holdings.count];
        undone.piece.from = undone.painted_from;
        board_wipe(board, board->held, undone.piece);
    }
    return held;
}
