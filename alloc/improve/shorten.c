#include "alloc/improve/shorten.h"

#include "alloc/improve/swap_lanes.h"
#include "constraints/edit.h"
#include "support/sort.h"

enum {
    SWAP_ROUNDS = 2,
    /* In points and operands looked at, for each point of the function. */
    EFFORT = 48
};

typedef struct {
    FileView *view;
    const Placement *placement;
    PieceWebs webs;
    uint64_t short_lanes;
    Lists wishes; /* by web: the instructions with a short form that name it */
    Occupancy occupancy;
    int64_t effort_left;
} Shortener;

static PieceWeb *web_at(const Shortener *shortener, uint32_t web)
{
    return &shortener->webs.webs.items[web];
}

/* NO_LANE while its web has none, or its file is still to be assigned. */
static uint32_t lane_of(const Shortener *shortener, uint32_t operand)
{
    const FileView *view = shortener->view;
    uint32_t web = shortener->webs.of_operand[operand];
    if (web != NONE)
        return view->file->first_lane + web_at(shortener, web)->lane;
    RegId reg = operand_register(&view->function->operands.items[operand],
                                 shortener->placement->registers[operand]);
    return reg == NO_REG ? NO_LANE : view->function->target->registers[reg].lanes[0];
}

static bool is_short(const Shortener *shortener, uint32_t index)
{
    const Function *function = shortener->view->function;
    const Instruction *instruction = &function->instructions.items[index];
    bool wants_tie = false;
    bool has_tie = false;
    for (uint32_t o = instruction->first_operand;
         o < instruction->first_operand + instruction->operand_count; o++) {
        uint8_t flags = function->operands.items[o].flags;
        uint32_t lane = lane_of(shortener, o);
        if (flags & OPERAND_SHORT && lane != NO_LANE &&
            !lane_set_has(&function->short_registers, lane))
            return false;
        wants_tie |= flags & OPERAND_SHORT_TIE;
        has_tie |=
            flags & OPERAND_SHORT_TIE && lane == lane_of(shortener, instruction->first_operand);
    }
    return has_tie || !wants_tie;
}

static int32_t count_short(Shortener *shortener, uint32_t web)
{
    int32_t count = 0;
    for_each_in (instruction, shortener->wishes, web) {
        count += is_short(shortener, *instruction);
        shortener->effort_left--;
    }
    return count;
}

static void occupy(Shortener *shortener, uint32_t web, bool takes)
{
    for_each_in (p, shortener->webs.pieces, web) {
        const Piece *piece = &shortener->placement->pieces.items[*p];
        uint32_t lanes = shortener->view->liveness->values[piece->value].lane_count;
        uint32_t base = web_at(shortener, web)->lane;
        if (takes)
            occupancy_take(&shortener->occupancy, base, lanes, piece->from, piece->to);
        else
            occupancy_release(&shortener->occupancy, base, lanes, piece->from, piece->to);
    }
    shortener->effort_left -= web_at(shortener, web)->size / 8 + 1;
}

static uint64_t free_lanes(Shortener *shortener, uint32_t web, uint64_t lanes)
{
    for_each_in (p, shortener->webs.pieces, web) {
        const Piece *piece = &shortener->placement->pieces.items[*p];
        if (lanes)
            occupancy_keep_free(&shortener->occupancy, &lanes, 1, piece->from, piece->to);
        shortener->effort_left--;
    }
    return lanes;
}

/* The lanes that could make an instruction of the web short. */
static uint64_t wanted_lanes(const Shortener *shortener, uint32_t web)
{
    const FileView *view = shortener->view;
    uint64_t lanes = 0;
    for_each_in (index, shortener->wishes, web) {
        const Instruction *instruction = &view->function->instructions.items[*index];
        for (uint32_t o = instruction->first_operand;
             o < instruction->first_operand + instruction->operand_count; o++) {
            uint32_t other = shortener->webs.of_operand[o];
            uint8_t flags = view->function->operands.items[o].flags;
            if (other == web && flags & OPERAND_SHORT)
                lanes |= shortener->short_lanes;
            else if (other != NONE && other != web && flags & (OPERAND_SHORT_TIE | OPERAND_DEF))
                lanes |= (uint64_t)1 << web_at(shortener, other)->lane;
        }
    }
    return lanes & web_at(shortener, web)->allowed;
}

static void take_best_free_lane(Shortener *shortener, uint32_t web)
{
    const uint32_t *first = shortener->wishes.first;
    int32_t most = count_short(shortener, web);
    if (most == (int32_t)(first[web + 1] - first[web]))
        return;
    uint8_t *lane = &web_at(shortener, web)->lane;
    uint8_t own = *lane;
    uint8_t best = own;
    uint64_t wanted = wanted_lanes(shortener, web) & ~((uint64_t)1 << own);
    for (uint64_t rest = free_lanes(shortener, web, wanted); rest; rest &= rest - 1) {
        *lane = (uint8_t)__builtin_ctzll(rest);
        int32_t count = count_short(shortener, web);
        if (count > most) {
            most = count;
            best = *lane;
        }
    }
    *lane = own;
    if (best == own)
        return;
    occupy(shortener, web, false);
    *lane = best;
    occupy(shortener, web, true);
}

static Lists list_wishes(const Shortener *shortener, Arena *arena)
{
    const Function *function = shortener->view->function;
    IndexVec rows = {0};
    IndexVec instructions = {0};
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        const uint32_t *webs = shortener->webs.of_operand + instruction->first_operand;
        uint8_t flags = 0;
        for (uint32_t o = 0; o < instruction->operand_count; o++)
            flags |= instruction_operands(function, instruction)[o].flags;
        for (uint32_t o = 0; flags & OPERAND_WISHES && o < instruction->operand_count; o++) {
            uint32_t same = 0;
            while (webs[same] != webs[o])
                same++;
            if (webs[o] == NONE || same < o)
                continue;
            vec_push(arena, &rows, webs[o]);
            vec_push(arena, &instructions, i);
        }
    }
    return lists_build(arena, shortener->webs.webs.count, rows, instructions.items);
}

/* The webs with most wishes go first. */
static void move_to_free_lanes(Shortener *shortener, Arena *arena)
{
    Point points = read_point(shortener->view->liveness->step_count);
    shortener->occupancy = occupancy_empty(points, shortener->view->lane_count, arena);
    shortener->effort_left = (int64_t)EFFORT * points + 4096;
    shortener->wishes = list_wishes(shortener, arena);
    uint64_t *order = arena_array(arena, uint64_t, shortener->webs.webs.count);
    uint32_t count = 0;
    for (uint32_t w = 0; w < shortener->webs.webs.count; w++) {
        uint32_t wishes = shortener->wishes.first[w + 1] - shortener->wishes.first[w];
        occupy(shortener, w, true);
        if (wishes && web_at(shortener, w)->allowed)
            order[count++] = sort_entry(~wishes, w);
    }
    sort_entries(order, count, arena);
    for (uint32_t n = 0; n < count && shortener->effort_left > 0; n++)
        take_best_free_lane(shortener, (uint32_t)order[n]);
}

/* An instruction's gain is shared among the webs that it needs in short registers. One whose result
 * is not yet in a source's register is a long shot. */
static void add_gains(const Shortener *shortener, const Instruction *instruction, int32_t *gains)
{
    enum {
        WHOLE_GAIN = 16
    };
    const Operand *operands = instruction_operands(shortener->view->function, instruction);
    const uint32_t *webs = shortener->webs.of_operand + instruction->first_operand;
    uint64_t sharing = 0;
    bool wants_tie = false;
    bool has_tie = false;
    for (uint32_t o = 0; o < instruction->operand_count && o < 64; o++) {
        bool is_tied = operands[o].flags & OPERAND_SHORT_TIE && webs[o] == webs[0];
        wants_tie |= operands[o].flags & OPERAND_SHORT_TIE;
        has_tie |= is_tied;
        sharing |= (uint64_t)(operands[o].flags & OPERAND_SHORT && webs[o] != NONE && !is_tied)
                   << o;
    }
    for (uint64_t rest = sharing; rest; rest &= rest - 1)
        gains[webs[__builtin_ctzll(rest)]] +=
            wants_tie && !has_tie ? 1 : WHOLE_GAIN / __builtin_popcountll(sharing);
}

static void share_out_short_lanes(Shortener *shortener, Arena *arena)
{
    const Function *function = shortener->view->function;
    int32_t *gains = arena_zeros(arena, int32_t, shortener->webs.webs.count);
    for (uint32_t i = 0; i < function->instructions.count; i++)
        add_gains(shortener, &function->instructions.items[i], gains);
    piece_webs_swap_lanes(&shortener->webs, shortener->view, shortener->placement,
                          shortener->short_lanes, gains, SWAP_ROUNDS, arena);
}

void placement_shorten(FileView *view, Placement *placement, uint32_t first_piece)
{
    uint64_t short_lanes = view->usable[0] & bits_window(view->function->short_registers.words,
                                                         LANE_SET_WORDS, view->file->first_lane);
    if (!short_lanes || view->words > 1)
        return;
    for (uint32_t pass = 0; pass < 3; pass++) {
        Arena *arena = arena_borrow(view->scratch);
        bool swaps = pass == 1;
        Shortener shortener = {view, placement,
                               piece_webs_build(view, placement, first_piece, swaps, arena),
                               .short_lanes = short_lanes};
        (swaps ? share_out_short_lanes : move_to_free_lanes)(&shortener, arena);
        piece_webs_apply(&shortener.webs, view, placement);
        arena_give_back(view->scratch);
    }
}
