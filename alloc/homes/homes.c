#include "alloc/homes/homes.h"

#include "alloc/homes/board.h"

typedef struct {
    Board board;
    const Piece *homes;
    uint32_t home_count;
    IndexVec *span_homes; /* by span: the homes that reach into it */
    IndexVec region;      /* its spans */
    VEC(Piece) present;   /* the homes, cut to the region's spans */
    uint32_t row_capacity;
} Settler;

bool homes_fit(const Liveness *liveness, ValueId value, uint32_t lane)
{
    const Target *target = liveness->function->target;
    const Value *found = &liveness->values[value];
    LaneId lanes[MAX_REGISTER_LANES];
    for (uint32_t i = 0; i < found->lane_count; i++) {
        if (lane + i >= target->lane_count || target->lane_file[lane + i] != found->file ||
            lane_set_has(&liveness->function->reserved, lane + i))
            return false;
        lanes[i] = (LaneId)(lane + i);
    }
    return found->cls == NO_CLASS || class_register_on(target, found->cls, lanes) != NO_REG;
}

static void cut_into_spans(Board *board)
{
    const Liveness *liveness = board->liveness;
    board->span_of = arena_array(board->scratch, uint32_t, liveness->step_count);
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        if (gap_is_editable(&board->gaps, step) ||
            step == liveness->entry_step[liveness->steps[step].block])
            vec_push(board->scratch, &board->spans, {.from = read_point(step), .row = NONE});
        board->span_of[step] = board->spans.count - 1;
        board->spans.items[board->spans.count - 1].to = read_point(step + 1);
    }
}

static void open_lanes(Board *board, Piece piece)
{
    for (uint32_t i = 0; i < board->liveness->values[piece.value].lane_count; i++)
        lane_set_remove(&board->unopened, piece.lane + i);
}

static void index_homes(Settler *settler)
{
    Board *board = &settler->board;
    settler->span_homes = arena_zeros(board->scratch, IndexVec, board->spans.count);
    for (uint32_t h = 0; h < settler->home_count; h++) {
        const Piece *home = &settler->homes[h];
        if (board->liveness->values[home->value].file != board->file_id)
            continue;
        open_lanes(board, *home);
        vec_push(board->scratch, &settler->span_homes[board->span_of[home->from / 2]], h);
    }
}

static void add_to_region(Settler *settler, uint32_t step, uint32_t *rows)
{
    Board *board = &settler->board;
    Span *span = &board->spans.items[board->span_of[step]];
    if (span->row != NONE)
        return;
    span->row = *rows;
    *rows += span->to - span->from;
    vec_push(board->scratch, &settler->region, board->span_of[step]);
}

static void add_frozen_neighbours(Settler *settler, const Span *span, uint32_t *rows)
{
    const Board *board = &settler->board;
    const Liveness *liveness = board->liveness;
    const Edge *edges = board->function->edges.items;
    uint32_t b = block_of_point(liveness, span->from);
    const Block *block = &board->function->blocks.items[b];
    for (uint32_t n = 0; span->from == block_start(liveness, b) && n < block->predecessor_count;
         n++) {
        uint32_t edge = block_incoming(board->function, block, n);
        if (board->gaps.edge_access[edge] == EDGE_FROZEN)
            add_to_region(settler, liveness->entry_step[edges[edge].from + 1] - 1, rows);
    }
    for (uint32_t n = 0; span->to == block_end(liveness, b) && n < block->successor_count; n++) {
        uint32_t edge = block->first_successor + n;
        if (board->gaps.edge_access[edge] == EDGE_FROZEN)
            add_to_region(settler, liveness->entry_step[edges[edge].to], rows);
    }
}

static void gather_region(Settler *settler, uint32_t first_span)
{
    Board *board = &settler->board;
    uint32_t rows = 0;
    settler->region.count = 0;
    add_to_region(settler, board->spans.items[first_span].from / 2, &rows);
    for (uint32_t i = 0; i < settler->region.count; i++)
        add_frozen_neighbours(settler, &board->spans.items[settler->region.items[i]], &rows);
    if (rows <= settler->row_capacity)
        return;
    settler->row_capacity = 2 * rows;
    size_t cells = (size_t)settler->row_capacity * board->file->lane_count;
    board->held = arena_nones(board->scratch, Cell, cells);
    board->homes = arena_nones(board->scratch, Cell, cells);
}

/* A home is listed at its first span. This lists it at the later ones too. */
static void spread_homes(Settler *settler)
{
    const Board *board = &settler->board;
    for (uint32_t s = 1; s < board->spans.count; s++)
        for (uint32_t i = 0; i < settler->span_homes[s - 1].count; i++) {
            uint32_t home = settler->span_homes[s - 1].items[i];
            if (settler->homes[home].to > board->spans.items[s].from)
                vec_push(board->scratch, &settler->span_homes[s], home);
        }
}

static const char *find_clash(const Board *board, Piece home)
{
    for (Point point = home.from; point < home.to; point++)
        for (uint32_t i = 0; i < board->liveness->values[home.value].lane_count; i++) {
            const Cell *cell = board_cell(board, board->homes, point, home.lane + i);
            if (cell->value != NONE && (cell->value != home.value || cell->lane != home.lane))
                return arena_printf(
                    board->scratch, "values %u and %u are both in lane %u (%s) at point %u",
                    cell->value, home.value, home.lane + i,
                    target_lane_name(board->function->target, (LaneId)(home.lane + i)), point);
        }
    return NULL;
}

static const char *lay_out_homes(Settler *settler)
{
    Board *board = &settler->board;
    settler->present.count = 0;
    for (uint32_t r = 0; r < settler->region.count; r++) {
        const Span *span = &board->spans.items[settler->region.items[r]];
        const IndexVec *homes = &settler->span_homes[settler->region.items[r]];
        for (uint32_t i = 0; i < homes->count; i++) {
            Piece home = settler->homes[homes->items[i]];
            home.from = home.from > span->from ? home.from : span->from;
            home.to = home.to < span->to ? home.to : span->to;
            const char *clash = find_clash(board, home);
            if (clash)
                return clash;
            board_paint(board, board->homes, home, (Cell){home.value, home.lane});
            vec_push(board->scratch, &settler->present, home);
        }
    }
    return NULL;
}

static bool try_to_stay(Board *board, Piece home, LaneId lane)
{
    uint32_t before = board->claims.count;
    if (board_claim(board, home.value, lane, home.to - 1))
        return true;
    board_undo(board, before);
    return false;
}

static bool is_held_at_end(const Board *board, Piece home)
{
    const Cell *cells = board_cell(board, board->held, home.to - 1, board->file->first_lane);
    for (uint32_t i = 0; i < board->file->lane_count; i++)
        if (cells[i].value == home.value)
            return true;
    return false;
}

static void step_aside(Board *board, Piece home)
{
    if (is_held_at_end(board, home))
        return;
    for (uint32_t i = 0; i < board->file->lane_count; i++) {
        LaneId lane = board->file->order[i];
        if (!lane_set_has(&board->unopened, lane) && homes_fit(board->liveness, home.value, lane) &&
            try_to_stay(board, home, lane))
            return;
    }
}

static void keep_residents(Settler *settler)
{
    Board *board = &settler->board;
    IndexVec displaced = {0};
    for (uint32_t i = 0; i < settler->present.count; i++) {
        Piece home = settler->present.items[i];
        if (!try_to_stay(board, home, home.lane) &&
            home.to == board->spans.items[board->span_of[home.from / 2]].to)
            vec_push(board->passing, &displaced, i);
    }
    for (uint32_t i = 0; i < displaced.count; i++)
        step_aside(board, settler->present.items[displaced.items[i]]);
}

static void record_piece(Board *board, Piece claim)
{
    Placement *placement = board->placement;
    uint32_t *latest = &board->latest[claim.value];
    Piece *last = *latest == NONE ? NULL : &placement->pieces.items[*latest];
    open_lanes(board, claim);
    if (last && last->lane == claim.lane && last->to == claim.from &&
        claim.from != block_start(board->liveness, block_of_point(board->liveness, claim.from))) {
        last->to = claim.to;
        return;
    }
    *latest = placement->pieces.count;
    vec_push(board->scratch, &placement->pieces, claim);
}

static void clear_board(Settler *settler)
{
    Board *board = &settler->board;
    for (uint32_t c = 0; c < board->claims.count; c++)
        record_piece(board, board->claims.items[c]);
    board_undo(board, 0);
    for (uint32_t i = 0; i < settler->present.count; i++)
        board_paint(board, board->homes, settler->present.items[i], (Cell){NONE, NO_LANE});
}

static const char *describe_dead_end(const Board *board, uint32_t step)
{
    uint32_t instruction = board->liveness->steps[step].instruction;
    return arena_printf(
        board->scratch, "found no registers of %s that suit step %u (%s)", board->file->name, step,
        instruction == NONE ? "the merges of a block"
                            : board->function->instructions.items[instruction].opcode);
}

static const char *settle_file(Settler *settler)
{
    Board *board = &settler->board;
    cut_into_spans(board);
    index_homes(settler);
    spread_homes(settler);
    for (uint32_t span = 0; span < board->spans.count; span++) {
        if (board->spans.items[span].row != NONE)
            continue;
        gather_region(settler, span);
        const char *clash = lay_out_homes(settler);
        if (clash)
            return clash;
        ArenaMark mark = arena_mark(board->passing);
        uint32_t stuck = board_meet_demands(board, settler->region.items, settler->region.count);
        if (stuck != NONE)
            return describe_dead_end(board, stuck);
        keep_residents(settler);
        clear_board(settler);
        arena_rewind(board->passing, mark);
    }
    return NULL;
}

const char *homes_settle(Problem *problem, const Piece *homes, uint32_t count, Placement *placement)
{
    const Liveness *liveness = problem_liveness(problem);
    const Function *function = problem->function;
    Board board = {
        .liveness = liveness,
        .function = function,
        .scratch = problem->scratch,
        .passing = problem->arena,
        .born_in = arena_nones(problem->scratch, LaneId, liveness->value_count),
        .latest = arena_nones(problem->scratch, uint32_t, liveness->value_count),
        .placement = placement,
        .unopened = function->callee_saved,
    };
    *placement =
        (Placement){.registers = arena_nones(problem->arena, RegId, function->operands.count)};
    const char *failure = NULL;
    for (FileId file = 0; !failure && file < function->target->file_count; file++) {
        if (!(liveness->files >> file & 1))
            continue;
        board.file = &function->target->files[file];
        board.file_id = file;
        board.gaps = gaps_build(liveness, file, problem->scratch);
        failure = settle_file(&(Settler){.board = board, .homes = homes, .home_count = count});
    }
    return failure;
}
