/* Searches a region for its operands' registers, trying first those that disturb the fewest homes.
 * A search that runs long starts again with the demand that it was stuck on, and every other time
 * packs registers tightly instead of minding the homes. */
#include "alloc/homes/board.h"

#include "alloc/homes/homes.h"
#include "support/sort.h"

enum {
    MOVE_PENALTY = 2,
    EVICTION_PENALTY = 5,
    CALLEE_SAVED_PENALTY = 12,
    ATTEMPTS = 40,
    SPARE_TRIES = 2000
};

/* An operand with the use that is tied to it, or else a merge. */
typedef struct {
    uint32_t step;
    uint32_t operand, tied;
    ValueId merge;
} Demand;

typedef struct {
    Board *board;
    const Target *target;
    RegId *registers;
    VEC(Demand) demands;
    VEC(uint64_t) candidates; /* a stack of lists, each entry a penalty and a register or a lane */
    uint32_t tries_left, deepest;
    bool tight;
} Search;

static const Operand *operand_at(const Search *search, uint32_t operand)
{
    return &search->board->function->operands.items[operand];
}

static const Instruction *instruction_at(const Search *search, uint32_t step)
{
    return &search->board->function->instructions
                .items[search->board->liveness->steps[step].instruction];
}

static bool is_in_file(const Search *search, uint32_t operand)
{
    return search->board->liveness->operand_lanes[operand] != NONE &&
           operand_file(search->target, operand_at(search, operand)) == search->board->file_id;
}

static void list_demands(Search *search, uint32_t step)
{
    const Board *board = search->board;
    const Liveness *liveness = board->liveness;
    uint32_t block = liveness->steps[step].block;
    if (step == liveness->entry_step[block])
        for (ValueId v = liveness->first_merge[block]; v < liveness->first_merge[block + 1]; v++)
            if (liveness->values[v].file == board->file_id &&
                !merge_can_start_in_memory(&board->gaps, v, board->passing))
                vec_push(board->passing, &search->demands, {step, NONE, NONE, v});
    if (liveness->steps[step].instruction == NONE)
        return;
    uint32_t first = instruction_at(search, step)->first_operand;
    for (uint32_t o = first; o < first + instruction_at(search, step)->operand_count; o++) {
        const Operand *operand = operand_at(search, o);
        uint32_t tied = operand->tied == NOT_TIED ? NONE : first + operand->tied;
        if (!is_in_file(search, o) || (tied != NONE && !(operand->flags & OPERAND_DEF)))
            continue;
        bool by_use = tied != NONE && operand_at(search, tied)->flags & OPERAND_PHYSICAL;
        vec_push(board->passing, &search->demands,
                 {step, by_use ? tied : o, by_use ? o : tied, NONE});
    }
}

/* Fixed registers first, then wide tuples, then small classes. */
static uint32_t urgency(const Search *search, const Demand *demand)
{
    if (demand->operand == NONE)
        return UINT32_MAX;
    const Operand *operand = operand_at(search, demand->operand);
    if (operand->flags & OPERAND_PHYSICAL)
        return 0;
    uint32_t members = search->target->classes[operand->cls].member_count;
    return members == 1 ? 0 : (uint32_t)(MAX_REGISTER_LANES - operand->lane_count) << 16 | members;
}

static void sort_demands(Search *search)
{
    uint32_t count = search->demands.count;
    Arena *scratch = search->board->passing;
    uint64_t *order = arena_array(scratch, uint64_t, count);
    Demand *sorted = arena_array(scratch, Demand, count);
    for (uint32_t d = 0; d < count; d++)
        order[d] = sort_entry(urgency(search, &search->demands.items[d]), d);
    sort_entries(order, count, scratch);
    for (uint32_t d = 0; d < count; d++)
        sorted[d] = search->demands.items[(uint32_t)order[d]];
    search->demands.items = sorted;
}

/* A value without a home is at ease in the lane that it has just been in. */
static bool is_at_ease(const Board *board, ValueId value, LaneId lane, Point point)
{
    const Cell *home = board_cell(board, board->homes, point, lane);
    if (home->value == value && home->lane == lane)
        return true;
    const Piece *latest =
        board->latest[value] == NONE ? NULL : &board->placement->pieces.items[board->latest[value]];
    return latest && latest->lane == lane && latest->to == point;
}

static uint32_t penalty_of_lanes(const Board *board, ValueId value, LaneId lane, Point point)
{
    if (value == NONE)
        return 0;
    uint32_t penalty = 0;
    bool at_ease = is_at_ease(board, value, lane, point);
    for (uint32_t i = 0; i < board->liveness->values[value].lane_count; i++) {
        ValueId resident = board_cell(board, board->homes, point, lane + i)->value;
        penalty += (at_ease ? 0 : MOVE_PENALTY) +
                   (resident != NONE && resident != value ? EVICTION_PENALTY : 0) +
                   (lane_set_has(&board->unopened, lane + i) ? CALLEE_SAVED_PENALTY : 0);
    }
    return penalty;
}

static uint32_t penalty_of_operand(const Search *search, uint32_t operand, uint32_t step,
                                   const Register *reg)
{
    if (operand == NONE || !is_in_file(search, operand))
        return 0;
    const Liveness *liveness = search->board->liveness;
    const ValueId *values = operand_values(liveness, operand);
    uint8_t flags = operand_at(search, operand)->flags;
    uint32_t penalty = 0;
    for (uint32_t i = 0; i < reg->lane_count; i += value_lanes(liveness, values[i])) {
        penalty += penalty_of_lanes(search->board, values[i], reg->lanes[i],
                                    flags & OPERAND_DEF ? write_point(step) : read_point(step));
    }
    return penalty;
}

static bool has_reserved_lane(const Search *search, const Register *reg)
{
    for (uint32_t i = 0; i < reg->lane_count; i++)
        if (lane_set_has(&search->board->function->reserved, reg->lanes[i]))
            return true;
    return false;
}

static void offer(Search *search, uint32_t penalty, LaneId first_lane, uint32_t choice)
{
    vec_push(search->board->passing, &search->candidates,
             sort_entry(search->tight ? first_lane : penalty, choice));
}

static void offer_candidates(Search *search, const Demand *demand)
{
    const Board *board = search->board;
    if (demand->operand == NONE) {
        for (uint32_t i = 0; i < board->file->lane_count; i++) {
            LaneId lane = board->file->order[i];
            if (homes_fit(board->liveness, demand->merge, lane))
                offer(search,
                      penalty_of_lanes(board, demand->merge, lane, read_point(demand->step)), lane,
                      lane);
        }
        return;
    }
    const Operand *operand = operand_at(search, demand->operand);
    if (operand->flags & OPERAND_PHYSICAL) {
        offer(search, 0, 0, operand->reg);
        return;
    }
    const RegisterClass *cls = &search->target->classes[operand->cls];
    for (uint32_t m = 0; m < cls->member_count; m++) {
        const Register *reg = &search->target->registers[cls->members[m]];
        if (!has_reserved_lane(search, reg))
            offer(search,
                  penalty_of_operand(search, demand->operand, demand->step, reg) +
                      penalty_of_operand(search, demand->tied, demand->step, reg),
                  reg->lanes[0], cls->members[m]);
    }
}

static bool overlap(const Register *a, const Register *b)
{
    for (uint32_t i = 0; i < a->lane_count; i++)
        for (uint32_t j = 0; j < b->lane_count; j++)
            if (a->lanes[i] == b->lanes[j])
                return true;
    return false;
}

/* Claims do not cover this: a use that dies, or is undefined, holds nothing when results appear. */
static bool breaks_early_clobber(const Search *search, uint32_t step, uint32_t index)
{
    const Operand *operand = operand_at(search, index);
    uint32_t first = instruction_at(search, step)->first_operand;
    for (uint32_t n = 0; n < instruction_at(search, step)->operand_count; n++) {
        const Operand *other = operand_at(search, first + n);
        if ((operand->flags | other->flags) & OPERAND_EARLY_CLOBBER &&
            (operand->flags ^ other->flags) & OPERAND_DEF && operand->tied != n &&
            search->registers[first + n] != NO_REG &&
            overlap(&search->target->registers[search->registers[index]],
                    &search->target->registers[search->registers[first + n]]))
            return true;
    }
    return false;
}

static bool claim_operand(Search *search, uint32_t step, uint32_t index, RegId reg)
{
    Board *board = search->board;
    search->registers[index] = reg;
    if (reg == NO_REG || breaks_early_clobber(search, step, index))
        return false;
    const LaneId *lanes = search->target->registers[reg].lanes;
    const ValueId *values = operand_values(board->liveness, index);
    const Operand *operand = operand_at(search, index);
    for (uint32_t i = 0; i < operand->lane_count; i += value_lanes(board->liveness, values[i]))
        if (values[i] != NONE && !(operand->flags & OPERAND_DEF
                                       ? board_claim_from_birth(board, values[i], lanes[i])
                                       : board_claim(board, values[i], lanes[i], read_point(step))))
            return false;
    return true;
}

static bool meet(Search *search, const Demand *demand, uint32_t choice)
{
    if (demand->operand == NONE)
        return board_claim_from_birth(search->board, demand->merge, (LaneId)choice);
    if (!claim_operand(search, demand->step, demand->operand, (RegId)choice))
        return false;
    if (demand->tied == NONE || !is_in_file(search, demand->tied))
        return true;
    const Operand *tied = operand_at(search, demand->tied);
    return claim_operand(search, demand->step, demand->tied,
                         tied->flags & OPERAND_PHYSICAL
                             ? (RegId)tied->reg
                             : class_register_on(search->target, tied->cls,
                                                 search->target->registers[choice].lanes));
}

/* The first choice nearly always serves, so sorting them would not pay. */
static uint32_t pop_best(Search *search, uint32_t first)
{
    uint64_t *candidates = search->candidates.items;
    uint32_t best = first;
    for (uint32_t c = first + 1; c < search->candidates.count; c++)
        best = candidates[c] < candidates[best] ? c : best;
    uint32_t choice = (uint32_t)candidates[best];
    candidates[best] = candidates[--search->candidates.count];
    return choice;
}

/* Where the search stood when it came to a demand. */
typedef struct {
    uint32_t candidates, claims;
} Level;

static void withdraw(Search *search, const Demand *demand, Level level)
{
    board_undo(search->board, level.claims);
    if (demand->operand != NONE)
        search->registers[demand->operand] = NO_REG;
    if (demand->tied != NONE)
        search->registers[demand->tied] = NO_REG;
}

static bool backtrack(Search *search, Level *levels)
{
    uint32_t met = 0;
    for (bool advanced = true; met < search->demands.count;) {
        const Demand *demand = &search->demands.items[met];
        if (advanced) {
            levels[met] = (Level){search->candidates.count, search->board->claims.count};
            offer_candidates(search, demand);
            search->deepest = met > search->deepest ? met : search->deepest;
        }
        advanced = false;
        withdraw(search, demand, levels[met]);
        if (search->candidates.count > levels[met].candidates && search->tries_left) {
            advanced = meet(search, demand, pop_best(search, levels[met].candidates));
            met += advanced;
        } else if (met-- == 0) {
            return false;
        } else {
            search->tries_left -= search->tries_left > 0;
        }
    }
    return true;
}

uint32_t board_meet_demands(Board *board, const uint32_t *spans, uint32_t span_count)
{
    Search search = {.board = board,
                     .target = board->function->target,
                     .registers = board->placement->registers};
    for (uint32_t s = 0; s < span_count; s++) {
        const Span *span = &board->spans.items[spans[s]];
        for (uint32_t step = span->from / 2; step < span->to / 2; step++)
            list_demands(&search, step);
    }
    sort_demands(&search);
    Level *levels = arena_array(board->passing, Level, search.demands.count);
    for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
        search.tight = attempt % 4 == 3;
        search.tries_left = SPARE_TRIES;
        search.candidates.count = search.deepest = 0;
        if (backtrack(&search, levels))
            return NONE;
        Demand stuck = search.demands.items[search.deepest];
        memmove(search.demands.items + 1, search.demands.items, search.deepest * sizeof stuck);
        search.demands.items[0] = stuck;
        if (search.tries_left)
            break;
    }
    return search.demands.items[0].step;
}
