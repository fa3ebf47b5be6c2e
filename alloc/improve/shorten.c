#include "alloc/improve/shorten.h"

#include "alloc/improve/piece_webs.h"
#include "constraints/edit.h"
#include "support/sort.h"

enum {
    MOST_VICTIMS = 4,
    ROUNDS = 2,
    /* In points and operands looked at, for each point of the function. */
    EFFORT = 96
};

typedef struct {
    FileView *view;
    const Placement *placement;
    PieceWebs webs;
    uint64_t short_lanes;
    Lists wishes; /* by web: the instructions with a short form that name it */
    Occupancy occupancy;
    uint32_t *tenants[64]; /* by short lane and point: the web that last took it */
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

/* Returns how many more instructions are short. It does not touch the occupancy. */
static int32_t set_lane(Shortener *shortener, uint32_t web, uint32_t lane)
{
    int32_t before = count_short(shortener, web);
    web_at(shortener, web)->lane = (uint8_t)lane;
    return count_short(shortener, web) - before;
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
        for (uint32_t lane = base; takes && lane < base + lanes; lane++)
            for (Point point = piece->from; shortener->tenants[lane] && point < piece->to; point++)
                shortener->tenants[lane][point] = web;
    }
    shortener->effort_left -= web_at(shortener, web)->size / 8 + 1;
}

static uint64_t free_lanes(Shortener *shortener, uint32_t web)
{
    uint64_t lanes = web_at(shortener, web)->allowed;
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

/* The web has released its lane. Takes the best of `lanes`, and returns the gain. A lane that is
 * not short wins a tie, which leaves the short ones to others. */
static int32_t take_best(Shortener *shortener, uint32_t web, uint64_t lanes)
{
    uint64_t plain = lanes & ~shortener->short_lanes ? lanes & ~shortener->short_lanes : lanes;
    uint32_t best = (uint32_t)__builtin_ctzll(plain);
    int32_t gain = set_lane(shortener, web, best);
    for (uint64_t rest = lanes & wanted_lanes(shortener, web); rest; rest &= rest - 1) {
        int32_t more = set_lane(shortener, web, (uint32_t)__builtin_ctzll(rest));
        if (more > 0) {
            gain += more;
            best = web_at(shortener, web)->lane;
        }
        web_at(shortener, web)->lane = (uint8_t)best;
    }
    occupy(shortener, web, true);
    return gain;
}

/* Releases the webs in the way at a short lane, and lists them. False if one of them cannot go. */
static bool clear_lane(Shortener *shortener, uint32_t web, uint32_t lane, uint32_t *victims,
                       uint32_t *count)
{
    for_each_in (p, shortener->webs.pieces, web) {
        const Piece *piece = &shortener->placement->pieces.items[*p];
        for (Point point; (point = occupancy_free_until(&shortener->occupancy, lane, 1, piece->from,
                                                        piece->to)) < piece->to;) {
            uint32_t tenant = shortener->tenants[lane][point];
            if (*count == MOST_VICTIMS || !web_at(shortener, tenant)->allowed)
                return false;
            occupy(shortener, victims[(*count)++] = tenant, false);
        }
    }
    return true;
}

/* The web has released its lane, and has done so again if this fails. */
static bool displace(Shortener *shortener, uint32_t web, uint32_t lane)
{
    uint32_t previous = web_at(shortener, web)->lane;
    uint32_t victims[MOST_VICTIMS];
    uint32_t count = 0;
    uint32_t moved = 0;
    int32_t gain = set_lane(shortener, web, lane);
    if (gain > 0 && clear_lane(shortener, web, lane, victims, &count)) {
        occupy(shortener, web, true);
        for (uint64_t lanes; moved < count && (lanes = free_lanes(shortener, victims[moved]));)
            gain += take_best(shortener, victims[moved++], lanes);
        if (moved == count && gain > 0)
            return true;
        occupy(shortener, web, false);
    }
    web_at(shortener, web)->lane = (uint8_t)previous;
    for (uint32_t v = 0; v < moved; v++)
        occupy(shortener, victims[v], false);
    for (uint32_t v = 0; v < count; v++) {
        web_at(shortener, victims[v])->lane = (uint8_t)lane;
        occupy(shortener, victims[v], true);
    }
    return false;
}

static void improve(Shortener *shortener, uint32_t web)
{
    const uint32_t *first = shortener->wishes.first;
    if (count_short(shortener, web) == (int32_t)(first[web + 1] - first[web]))
        return;
    uint32_t own = web_at(shortener, web)->lane;
    uint64_t wanted = wanted_lanes(shortener, web) & ~((uint64_t)1 << own);
    uint64_t free = wanted & free_lanes(shortener, web);
    uint32_t best = own;
    for (uint64_t rest = free; rest; rest &= rest - 1) {
        if (set_lane(shortener, web, (uint32_t)__builtin_ctzll(rest)) > 0)
            best = web_at(shortener, web)->lane;
        web_at(shortener, web)->lane = (uint8_t)best;
    }
    web_at(shortener, web)->lane = (uint8_t)own;
    occupy(shortener, web, false);
    web_at(shortener, web)->lane = (uint8_t)best;
    for (uint64_t rest = wanted & ~free & shortener->short_lanes; rest; rest &= rest - 1)
        if (displace(shortener, web, (uint32_t)__builtin_ctzll(rest)))
            return;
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

void placement_shorten(FileView *view, Placement *placement, uint32_t first_piece)
{
    uint64_t short_lanes = view->usable[0] & bits_window(view->function->short_registers.words,
                                                         LANE_SET_WORDS, view->file->first_lane);
    if (!short_lanes || view->words > 1)
        return;
    Arena *arena = arena_borrow(view->scratch);
    Point points = read_point(view->liveness->step_count);
    Shortener shortener = {view,
                           placement,
                           piece_webs_build(view, placement, first_piece, arena),
                           short_lanes,
                           .occupancy = occupancy_empty(points, view->lane_count, arena),
                           .effort_left = (int64_t)EFFORT * points + 4096};
    shortener.wishes = list_wishes(&shortener, arena);
    for (uint64_t rest = short_lanes; rest; rest &= rest - 1)
        shortener.tenants[__builtin_ctzll(rest)] = arena_array(arena, uint32_t, points);
    uint64_t *order = arena_array(arena, uint64_t, shortener.webs.webs.count);
    uint32_t count = 0;
    for (uint32_t w = 0; w < shortener.webs.webs.count; w++) {
        uint32_t wishes = shortener.wishes.first[w + 1] - shortener.wishes.first[w];
        occupy(&shortener, w, true);
        if (wishes && web_at(&shortener, w)->allowed)
            order[count++] = sort_entry(~wishes, w);
    }
    sort_entries(order, count, arena);
    for (uint32_t n = 0; n < ROUNDS * count && shortener.effort_left > 0; n++)
        improve(&shortener, (uint32_t)order[n % count]);
    piece_webs_apply(&shortener.webs, view, placement);
    arena_give_back(view->scratch);
}
