#include "alloc/homes/board.h"

void board_paint(const Board *board, Cell *table, Piece piece, Cell cell)
{
    for (Point point = piece.from; point < piece.to; point++) {
        Cell *cells = board_cell(board, table, point, piece.lane);
        for (uint32_t i = 0; i < board->liveness->values[piece.value].lane_count; i++)
            cells[i] = cell;
    }
}

void board_undo(Board *board, uint32_t count)
{
    while (board->claims.count > count) {
        Piece claim = board->claims.items[--board->claims.count];
        board_paint(board, board->held, claim, (Cell){NONE, NO_LANE});
        if (claim.from == birth_of(&board->liveness->values[claim.value]))
            board->born_in[claim.value] = NO_LANE;
    }
}

static bool can_hold(const Board *board, const Value *value, LaneId lane, Point point)
{
    const Function *function = board->function;
    uint32_t instruction = board->liveness->steps[point / 2].instruction;
    bool outlives_step = point % 2 && point != birth_of(value) && instruction != NONE;
    uint16_t clobber =
        outlives_step ? function->instructions.items[instruction].clobber : NO_CLOBBER;
    const Cell *cells = board_cell(board, board->held, point, lane);
    for (uint32_t i = 0; i < value->lane_count; i++)
        if (cells[i].value != NONE ||
            (clobber != NO_CLOBBER &&
             function->clobbers.items[clobber].keeps[lane + i] < value->width))
            return false;
    return true;
}

static void claim_in_frozen_predecessors(Board *board, ValueId v, LaneId lane, uint32_t b)
{
    const Liveness *liveness = board->liveness;
    const Value *value = &liveness->values[v];
    const Block *block = &board->function->blocks.items[b];
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        uint32_t edge = block_incoming(board->function, block, nth);
        if (board->gaps.edge_access[edge] != EDGE_FROZEN)
            continue;
        ValueId source = value->step == liveness->entry_step[b]
                             ? liveness->arguments[value->first_argument + nth]
                             : v;
        Point end = block_end(liveness, board->function->edges.items[edge].from);
        if (source != NONE && liveness_interval_at(liveness, source, end - 1) != NONE)
            vec_push(board->scratch, &board->pending, {source, end, end, lane});
    }
}

/* Grows an empty claim backwards to its span's start, its definition, or an earlier claim. */
static bool grow_backwards(Board *board, Piece claim)
{
    const Value *value = &board->liveness->values[claim.value];
    Point start = board->spans.items[board->span_of[(claim.to - 1) / 2]].from;
    Point birth = birth_of(value);
    if (birth > start && birth < claim.to)
        start = birth;
    for (; claim.from > start; claim.from--) {
        const Cell *cell = board_cell(board, board->held, claim.from - 1, claim.lane);
        if (cell->value == claim.value && cell->lane == claim.lane)
            break;
        if (!can_hold(board, value, claim.lane, claim.from - 1))
            return false;
    }
    if (claim.from == claim.to)
        return true;
    if (claim.from == birth && value->operand != NONE) {
        if (board->born_in[claim.value] != NO_LANE)
            return false;
        board->born_in[claim.value] = claim.lane;
    }
    vec_push(board->scratch, &board->claims, claim);
    board_paint(board, board->held, claim, (Cell){claim.value, claim.lane});
    uint32_t block = block_of_point(board->liveness, claim.from);
    if (claim.from == block_start(board->liveness, block))
        claim_in_frozen_predecessors(board, claim.value, claim.lane, block);
    return true;
}

bool board_claim(Board *board, ValueId value, LaneId lane, Point point)
{
    board->pending.count = 0;
    bool claimed = grow_backwards(board, (Piece){value, point + 1, point + 1, lane});
    while (claimed && board->pending.count)
        claimed = grow_backwards(board, board->pending.items[--board->pending.count]);
    return claimed;
}

static void reach_frozen_successors(Board *board, uint32_t b)
{
    const Block *block = &board->function->blocks.items[b];
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++) {
        uint32_t entry = board->liveness->entry_step[board->function->edges.items[e].to];
        Span *span = &board->spans.items[board->span_of[entry]];
        if (board->gaps.edge_access[e] == EDGE_FROZEN && span->visited != board->floods) {
            span->visited = board->floods;
            vec_push(board->scratch, &board->reached, span->from);
        }
    }
}

bool board_claim_from_birth(Board *board, ValueId value, LaneId lane)
{
    const Liveness *liveness = board->liveness;
    board->floods++;
    board->reached.count = 0;
    vec_push(board->scratch, &board->reached, birth_of(&liveness->values[value]));
    while (board->reached.count) {
        Point point = board->reached.items[--board->reached.count];
        uint32_t interval = liveness_interval_at(liveness, value, point);
        if (interval == NONE)
            continue;
        Point span_end = board->spans.items[board->span_of[point / 2]].to;
        Point end = liveness->intervals[interval].to < span_end ? liveness->intervals[interval].to
                                                                : span_end;
        if (!board_claim(board, value, lane, end - 1))
            return false;
        if (end == block_end(liveness, block_of_point(liveness, point)))
            reach_frozen_successors(board, block_of_point(liveness, point));
    }
    return true;
}
