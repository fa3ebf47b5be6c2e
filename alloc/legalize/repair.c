#include "alloc/legalize/repair.h"

#include "alloc/exact/search.h"
#include "alloc/legalize/board.h"
#include "analysis/step_operands.h"

/* The share of a move that is charged for the lane in which a value last was: it may still be
 * there. */
static const double LINGERING = 0.9;

/* The part of a home between two of the run's gaps. */
typedef struct {
    Piece piece;
    uint32_t home;
    bool stays_on; /* it lasts until the second gap */
} Resident;

typedef struct {
    Repairs *repairs;
    FileView *view;
    Run run;
    Board board;
    VEC(Resident) residents;
    bool is_full; /* a value that is displaced will probably find no lane */
} Repair;

Repairs repairs_start(const Homes *homes, Placement *placement)
{
    const FileView *view = homes->view;
    Repairs repairs = {
        .homes = homes,
        .placement = placement,
        .marks = arena_zeros(homes->arena, uint8_t, view->liveness->step_count),
        .place_of = arena_array(homes->arena, uint32_t, view->liveness->step_count),
        .last_lane = arena_nones(homes->arena, LaneId, view->liveness->value_count),
    };
    mask_copy(repairs.paid, view->free_of_charge, view->words);
    for (uint32_t lane = 0; lane < view->lane_count; lane++)
        if (homes->first_in_lane[lane] < homes->first_in_lane[lane + 1])
            bits_add(repairs.paid, lane);
    return repairs;
}

static bool follows_on(const FileView *view, uint32_t step)
{
    return step < view->liveness->step_count && !gap_is_editable(&view->gaps, step) &&
           step != view->liveness->entry_step[view->liveness->steps[step].block];
}

static void list_residents_between(Repair *repair, Point from, Point to)
{
    const Homes *homes = repair->repairs->homes;
    const FileView *view = repair->view;
    bool has_spare_lane = false;
    for (uint32_t lane = 0; lane < view->lane_count; lane++) {
        bool is_empty = true;
        for (uint32_t n = homes_seek(homes, lane, from);
             n < homes->first_in_lane[lane + 1] && homes->all[homes->in_lane[n]].from < to; n++) {
            Piece home = homes->all[homes->in_lane[n]];
            is_empty = false;
            if (home.lane != lane + view->file->first_lane)
                continue;
            home.from = home.from > from ? home.from : from;
            home.to = home.to < to ? home.to : to;
            board_paint(&repair->board, repair->board.homes, home);
            vec_push(repair->run.arena, &repair->residents,
                     {home, homes->in_lane[n], home.to == to});
        }
        has_spare_lane |= is_empty && bits_has(repair->repairs->paid, lane);
    }
    repair->is_full |= !has_spare_lane;
}

static void list_residents(Repair *repair)
{
    for (uint32_t s = 0; s < repair->run.steps.count; s++) {
        uint32_t first = repair->run.steps.items[s];
        if (follows_on(repair->view, first))
            continue;
        uint32_t end = first + 1;
        while (follows_on(repair->view, end))
            end++;
        list_residents_between(repair, read_point(first), read_point(end));
    }
}

/* A value costs a move unless it is at home. So does the one that it displaces, twice. */
static double price_of_value_at(const Repair *repair, ValueId value, LaneId lane, Point point)
{
    const FileView *view = repair->view;
    const Cell *cells = board_cell(&repair->board, repair->board.homes, point, lane);
    if (cells->value == value && cells->lane == lane)
        return 0;
    const FilePrices *prices = view->price;
    double eviction = repair->is_full ? prices->spill + prices->reload : 2 * prices->move;
    uint32_t lanes = view->liveness->values[value].lane_count;
    double price =
        price_move(prices, lanes) * (repair->repairs->last_lane[value] == lane ? LINGERING : 1);
    for (uint32_t i = 0; i < lanes; i++) {
        if (cells[i].value != NONE)
            price += eviction / prices->lanes_per_native;
        else if (!bits_has(repair->repairs->paid, lane + i - view->file->first_lane))
            price += view->save_price / bounded(step_frequency(view->liveness, point / 2));
    }
    return price;
}

static double price_of_operand_in(const Repair *repair, uint32_t step, uint32_t index,
                                  const Register *reg)
{
    const Liveness *liveness = repair->view->liveness;
    if (liveness->operand_lanes[index] == NONE)
        return 0;
    const ValueId *values = operand_values(liveness, index);
    bool defines = liveness->function->operands.items[index].flags & OPERAND_DEF;
    double price = 0;
    for (uint32_t i = 0; i < reg->lane_count; i += value_lanes(liveness, values[i]))
        if (values[i] != NONE)
            price +=
                price_of_value_at(repair, values[i], reg->lanes[i], read_point(step) + defines);
    return price;
}

static double price_of_choice(void *context, const Choice *choice, RegId option)
{
    const Repair *repair = context;
    const Function *function = repair->view->function;
    const Register *reg = &function->target->registers[option];
    if (choice->operand == NONE)
        return price_of_value_at(repair, choice->merge, reg->lanes[0], read_point(choice->step));
    double price = price_of_operand_in(repair, choice->step, choice->operand, reg);
    uint32_t tied = step_tie(repair->view->liveness, choice->step, choice->operand);
    if (tied == NONE)
        return price;
    return price + price_of_operand_in(repair, choice->step, tied, reg);
}

static void hold_operands(Repair *repair, const RegId *chosen)
{
    const Run *run = &repair->run;
    for (uint32_t index = 0; index < run->choices.count; index++) {
        const Choice *choice = &run->choices.items[index];
        const LaneId *lanes = run->view->function->target->registers[chosen[index]].lanes;
        if (choice->operand != NONE)
            repair->repairs->placement->registers[choice->operand] = chosen[index];
        for (const Claim *claim = run->claims.items + choice->first_claim;
             claim < run->claims.items + choice->end_claim; claim++)
            board_hold(&repair->board,
                       (Piece){claim->value, claim->from, claim->to, lanes[claim->lane]});
    }
}

static void step_aside(Repair *repair, Piece home)
{
    FileView *view = repair->view;
    const Cell *cells =
        board_cell(&repair->board, repair->board.held, home.to - 1, view->file->first_lane);
    for (uint32_t lane = 0; lane < view->lane_count; lane++)
        if (cells[lane].value == home.value)
            return;
    const Value *value = &view->liveness->values[home.value];
    bool is_frameless =
        view->frameless && view->frameless[block_of_point(view->liveness, home.from)];
    uint64_t bases[MASK_WORDS];
    mask_copy(bases, view_home_mask(view, value), view->words);
    for (int32_t part = 0; part < value->lane_count; part++)
        mask_and_at(bases, is_frameless ? view->free_of_charge : repair->repairs->paid, part,
                    view->words);
    FOR_EACH_LANE (base, bases, view->words)
        if (cells[base].value == NONE &&
            board_try_to_hold(&repair->board, home.value, (LaneId)(base + view->file->first_lane),
                              home.to - 1))
            return;
}

static void keep_residents(Repair *repair)
{
    Board *board = &repair->board;
    uint32_t displaced = 0;
    for (uint32_t r = 0; r < repair->residents.count; r++) {
        Resident resident = repair->residents.items[r];
        Piece piece = resident.piece;
        if (board_try_to_hold(board, piece.value, piece.lane, piece.to - 1))
            continue;
        board_wipe(board, board->homes, piece);
        vec_push(repair->view->scratch, &repair->repairs->vacancies,
                 {resident.home, piece.from, piece.to});
        if (resident.stays_on)
            repair->residents.items[displaced++] = resident;
    }
    for (uint32_t r = 0; r < displaced; r++)
        step_aside(repair, repair->residents.items[r].piece);
}

static void add_pieces_away_from_home(Repair *repair)
{
    const FileView *view = repair->view;
    const Board *board = &repair->board;
    for (uint32_t h = 0; h < board->holdings.count; h++) {
        Piece piece = board->holdings.items[h].piece;
        if (board_shows(board, board->homes, piece))
            continue;
        vec_push(view->scratch, &repair->repairs->placement->pieces, piece);
        repair->repairs->last_lane[piece.value] = piece.lane;
        for (uint32_t part = 0; part < view->liveness->values[piece.value].lane_count; part++)
            bits_add(repair->repairs->paid, piece.lane + part - view->file->first_lane);
    }
}

bool repair_run(Repairs *repairs, uint32_t step, Outcome *outcome)
{
    FileView *view = repairs->homes->view;
    Arena *arena = repairs->homes->arena;
    ArenaMark mark = arena_mark(arena);
    Repair repair = {repairs, view, .run = run_around(view, step, repairs->marks, arena)};
    repair.board = board_for(&repair.run, repairs->place_of);
    list_residents(&repair);
    RegId *chosen = arena_array(arena, RegId, repair.run.choices.count);
    RunVerdict verdict = run_solve(&repair.run, &(ChoicePrices){price_of_choice, &repair}, chosen);
    if (verdict == RUN_SOLVED) {
        hold_operands(&repair, chosen);
        keep_residents(&repair);
        add_pieces_away_from_home(&repair);
    } else {
        run_report_failure(&repair.run, verdict, outcome);
    }
    arena_rewind(arena, mark);
    return verdict == RUN_SOLVED;
}
