/* If a value is wanted in only one other lane, it can move house: it is computed there as soon as
 * that lane is idle, and its uses follow. */
#include "alloc/realize/sinking.h"

#include "analysis/step_operands.h"

enum {
    MOST_POINTS = 256 /* of a piece that changes its lane */
};

static RegId register_for_use(const SinkPlan *plan, const Use *use, LaneId lane)
{
    const Function *function = plan->realizer->function;
    const Operand *operand = &function->operands.items[use->operand];
    const Instruction *reader = step_instruction(plan->realizer->liveness, use->step);
    if (instruction_has_early_clobber(function, reader) || !operand_is_plain(operand) ||
        operand->lane_count != plan->realizer->liveness->values[plan->value].lane_count)
        return NO_REG;
    return class_register_at(function->target, operand->cls, lane);
}

static void mark_away_pieces(SinkPlan *plan, bool taken)
{
    Realizer *realizer = plan->realizer;
    for (uint32_t p = realizer->first_piece[plan->value];
         p < realizer->first_piece[plan->value + 1]; p++)
        if (realizer->pieces[p].lane != plan->home)
            realizer_mark(realizer, realizer->pieces[p], taken);
}

/* The first gap from which the lane is idle for the rest of the first piece, or NONE. */
static uint32_t first_idle_gap(SinkPlan *plan, Piece first, LaneId to)
{
    const Gaps *gaps = &plan->realizer->gaps[plan->realizer->liveness->values[plan->value].file];
    uint32_t gap = gap_after(gaps, first.from / 2);
    for (; gap != NONE && read_point(gap) < first.to; gap = gap_after(gaps, gap))
        if (realizer_is_idle(plan->realizer, &(Piece){first.value, read_point(gap), first.to, to}))
            return gap;
    return NONE;
}

static bool plan_pieces_in(SinkPlan *plan, LaneId to)
{
    Realizer *realizer = plan->realizer;
    const Piece *first = &realizer->pieces[realizer->first_piece[plan->value]];
    const Piece *end = &realizer->pieces[realizer->first_piece[plan->value + 1]];
    uint32_t gap = first->from % 2 && first->to - first->from <= MOST_POINTS
                       ? first_idle_gap(plan, *first, to)
                       : NONE;
    if (gap == NONE)
        return false;
    plan_piece(plan, (Piece){plan->value, read_point(gap), first->to, to});
    for (const Piece *piece = first + 1; piece < end; piece++) {
        Piece moved = {piece->value, piece->from, piece->to, to};
        if (piece->lane == plan->home
                ? piece->to - piece->from > MOST_POINTS || !realizer_is_idle(realizer, &moved)
                : piece->lane != to || piece->from < read_point(gap))
            return false;
        /* Two pieces that start together in one lane would each be filled. */
        Piece *same = plan->pieces;
        while (same < plan->pieces + plan->piece_count && same->from != moved.from)
            same++;
        if (same == plan->pieces + plan->piece_count)
            plan_piece(plan, moved);
        else if (same->to < moved.to)
            same->to = moved.to;
    }
    return true;
}

bool plan_relocation(SinkPlan *plan, const Feed *feeds, uint32_t feed)
{
    Realizer *realizer = plan->realizer;
    const Liveness *liveness = realizer->liveness;
    LaneId to = feed == NONE ? realizer->pieces[realizer->first_piece[plan->value + 1] - 1].lane
                             : realizer_first_lane(realizer, feeds[feed].merge);
    while (feed != NONE && realizer_first_lane(realizer, feeds[feed].merge) == to)
        feed = feeds[feed].next;
    if (feed != NONE || to == NO_LANE || to == plan->home)
        return false;
    mark_away_pieces(plan, false);
    bool possible = plan_pieces_in(plan, to);
    mark_away_pieces(plan, true);
    const Use *first = liveness->uses + liveness->first_use[plan->value];
    const Use *end = liveness->uses + liveness->first_use[plan->value + 1];
    for (const Use *use = first; possible && use < end; use++)
        possible = read_point(use->step) >= plan->pieces[0].from &&
                   (realizer_lane_of_use(realizer, use) == to ||
                    register_for_use(plan, use, to) != NO_REG);
    if (!possible || !plan_repeat(plan, plan->pieces[0].from - 1, to, NULL) ||
        !plan_is_consistent(plan))
        return false;
    for (const Use *use = first; use < end; use++)
        if (realizer_lane_of_use(realizer, use) != to)
            realizer->allocation.registers[use->operand] = register_for_use(plan, use, to);
    return true;
}
