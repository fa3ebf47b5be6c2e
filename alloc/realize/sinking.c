/* A result that is computed in one register only to be moved to another is computed there instead,
 * if its inputs are still at hand. The original is then erased.
 *
 *   r2 = ADD r1, 1                  (erased)
 *   STORE r1            becomes     STORE r1
 *   r1 <- r2                        r1 = ADD r1, 1
 *
 * That only takes dropping its pieces in the first register: the repeats follow from what is left.
 */
#include "alloc/realize/sinking.h"

typedef enum {
    SOURCE_NONE,
    SOURCE_HOME,
    SOURCE_AWAY,
} Source;

static Source source_at(const SinkPlan *plan, Point point)
{
    const Realizer *realizer = plan->realizer;
    Source source = SOURCE_NONE;
    for (uint32_t p = realizer->first_piece[plan->value];
         p < realizer->first_piece[plan->value + 1]; p++) {
        const Piece *piece = &realizer->pieces[p];
        if (piece->from <= point && point < piece->to)
            source = piece->lane != plan->home ? SOURCE_AWAY
                     : source == SOURCE_NONE   ? SOURCE_HOME
                                               : source;
    }
    return source;
}

/* Where nearly all of a block's flow takes the edge, the repeat goes before the branch. */
static bool plan_before_branch(SinkPlan *plan, const Edge *edge, LaneId to)
{
    Realizer *realizer = plan->realizer;
    const Value *value = &realizer->liveness->values[plan->value];
    uint32_t gap = gap_last_of_block(&realizer->gaps[value->file], edge->from);
    Point end = block_end(realizer->liveness, edge->from);
    if (gap == NONE || !edge_is_worth_hoisting(realizer, edge) ||
        source_at(plan, read_point(gap) - 1) != SOURCE_HOME ||
        !realizer_is_idle(realizer, &(Piece){plan->value, read_point(gap), end, to}))
        return false;
    double gain = plan->gain;
    uint32_t stay_count = plan->stay_count;
    if (plan_repeat(plan, read_point(gap) - 1, to, NULL) &&
        plan_piece(plan, (Piece){plan->value, read_point(gap), end, to}))
        return true;
    plan->gain = gain;
    plan_undo_stays(plan, stay_count);
    return false;
}

static bool plan_edge(SinkPlan *plan, uint32_t index, LaneId to)
{
    const Realizer *realizer = plan->realizer;
    const Edge *edge = &realizer->function->edges.items[index];
    const Gaps *gaps = &realizer->gaps[realizer->liveness->values[plan->value].file];
    Point last = block_end(realizer->liveness, edge->from) - 1;
    uint32_t there = realizer_piece_at(realizer, plan->value, last, to);
    Source source = source_at(plan, last);
    if (gaps->edge_access[index] == EDGE_FROZEN)
        return there != NONE && realizer->pieces[there].lane == to && to != plan->home;
    if (source != SOURCE_HOME)
        return source == SOURCE_AWAY;
    return (gaps->edge_access[index] == EDGE_SPLIT && plan_before_branch(plan, edge, to)) ||
           plan_repeat(plan, last, to, edge);
}

static bool plan_away_piece(SinkPlan *plan, const Piece *piece)
{
    const Liveness *liveness = plan->realizer->liveness;
    uint32_t block = block_of_point(liveness, piece->from);
    if (!plan_piece(plan, *piece))
        return false;
    if (piece->from != block_start(liveness, block)) {
        Source source = source_at(plan, piece->from - 1);
        return source == SOURCE_HOME ? plan_repeat(plan, piece->from - 1, piece->lane, NULL)
                                     : source == SOURCE_AWAY;
    }
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, plan->value, block, nth);
        if (inflow.value != NONE && !plan_edge(plan, inflow.edge, piece->lane))
            return false;
    }
    return true;
}

/* A piece at home is cut down to its uses. */
static bool plan_home_piece(SinkPlan *plan, Piece piece)
{
    const Realizer *realizer = plan->realizer;
    const Liveness *liveness = realizer->liveness;
    Piece used = {piece.value, NONE, 0, piece.lane};
    for (uint32_t u = liveness->first_use[piece.value]; u < liveness->first_use[piece.value + 1];
         u++) {
        const Use *use = &liveness->uses[u];
        if (read_point(use->step) < piece.from || read_point(use->step) >= piece.to ||
            realizer_lane_of_use(realizer, use) != piece.lane)
            continue;
        used.from = used.from == NONE ? use->step : used.from;
        used.to = write_point(use->step);
    }
    if (used.from == NONE)
        return true;
    uint32_t gap = gap_at_or_before(&realizer->gaps[liveness->values[piece.value].file], used.from);
    used.from = read_point(gap);
    if (gap == NONE || used.from < piece.from || source_at(plan, used.from - 1) != SOURCE_HOME)
        return false;
    return plan_repeat(plan, used.from - 1, used.lane, NULL) && plan_piece(plan, used);
}

static bool plan_sinking(SinkPlan *plan, const Feed *feeds, uint32_t feed)
{
    const Realizer *realizer = plan->realizer;
    for (uint32_t p = realizer->first_piece[plan->value];
         p < realizer->first_piece[plan->value + 1]; p++) {
        const Piece *piece = &realizer->pieces[p];
        if (!(piece->lane == plan->home ? plan_home_piece(plan, *piece)
                                        : plan_away_piece(plan, piece)))
            return false;
    }
    for (; feed != NONE; feed = feeds[feed].next) {
        LaneId lane = realizer_first_lane(realizer, feeds[feed].merge);
        if (lane == NO_LANE || !plan_edge(plan, feeds[feed].edge, lane))
            return false;
    }
    return plan->gain > 0;
}

static bool starts_in_several_lanes(const Realizer *realizer, ValueId merge)
{
    uint32_t second = realizer->first_piece[merge] + 1;
    return second < realizer->first_piece[merge + 1] &&
           realizer->pieces[second].from == read_point(realizer->liveness->values[merge].step);
}

/* A value that has no original could not be stored, and a plan fills one lane of each merge. */
static bool needs_no_slot(const Realizer *realizer, ValueId v, const Feed *feeds, uint32_t feed)
{
    const Liveness *liveness = realizer->liveness;
    for (; feed != NONE; feed = feeds[feed].next) {
        const Value *merge = &liveness->values[feeds[feed].merge];
        uint32_t gap = gap_after(&realizer->gaps[merge->file], merge->step);
        if (realizer->only_lane[feeds[feed].merge] == NO_LANE &&
            (gap == NONE || starts_in_several_lanes(realizer, feeds[feed].merge) ||
             realizer_piece_at(realizer, feeds[feed].merge, read_point(gap) - 1, NO_LANE) == NONE))
            return false;
    }
    uint32_t p = realizer->first_piece[v];
    Point covered = 0;
    for (uint32_t i = liveness->first_interval[v]; i < liveness->first_interval[v + 1]; i++) {
        covered = covered > liveness->intervals[i].from ? covered : liveness->intervals[i].from;
        for (; p < realizer->first_piece[v + 1] && realizer->pieces[p].from <= covered; p++)
            covered = realizer->pieces[p].to > covered ? realizer->pieces[p].to : covered;
        if (covered < liveness->intervals[i].to)
            return false;
    }
    return true;
}

static void try_to_sink(Realizer *realizer, ValueId v, const Feed *feeds, uint32_t feed,
                        bool *is_input)
{
    const Value *value = &realizer->liveness->values[v];
    const FilePrices *file = &realizer->prices->files[value->file];
    SinkPlan plan = {.realizer = realizer,
                     .value = v,
                     .definition = step_instruction(realizer->liveness, value->step),
                     .home = realizer_first_lane(realizer, v),
                     .move_price = price_move(file, value->lane_count)};
    plan.repeat_price = price_remat(realizer->prices, plan.definition);
    plan.gain = plan.repeat_price * plan_frequency_at(&plan, read_point(value->step));
    /* Repeats must cost less than the original and the moves, and not merely as much. */
    plan.move_price *= 0.99;
    plan.gain *= 0.999;
    if (plan.home == NO_LANE || value->primed || is_input[v] ||
        plan.repeat_price > file->reload + file->spill ||
        realizer->first_piece[v + 1] - realizer->first_piece[v] > MOST_PIECES)
        return;
    realizer_find_gaps(realizer);
    if (!needs_no_slot(realizer, v, feeds, feed))
        return;
    if (!plan_sinking(&plan, feeds, feed) || !plan_is_consistent(&plan)) {
        plan_undo_stays(&plan, 0);
        plan.piece_count = 0;
        if (!plan_relocation(&plan, feeds, feed)) {
            plan_undo_stays(&plan, 0);
            return;
        }
    }
    for (uint32_t n = 0; n < plan.definition->operand_count; n++)
        if (reads_a_value(realizer->liveness, plan.definition->first_operand + n))
            is_input[operand_values(realizer->liveness, plan.definition->first_operand + n)[0]] =
                true;
    realizer_replace_pieces(realizer, v, plan.pieces, plan.piece_count);
}

static bool is_moved(const Realizer *realizer, ValueId v, const Feed *feeds, uint32_t feed)
{
    while (feed != NONE &&
           realizer->only_lane[v] == realizer_first_lane(realizer, feeds[feed].merge))
        feed = feeds[feed].next;
    return feed != NONE || realizer->only_lane[v] == NO_LANE;
}

void realizer_sink_definitions(Realizer *realizer)
{
    const Liveness *liveness = realizer->liveness;
    const uint32_t *first_feed = liveness->first_feed;
    const Feed *feeds = liveness->feeds;
    bool *is_input = arena_zeros(realizer->scratch, bool, liveness->value_count);
    for (ValueId v = 0; v < liveness->first_merge[0]; v++)
        if (liveness->values[v].repeatable && is_moved(realizer, v, feeds, first_feed[v]) &&
            value_rematerializable(liveness, v) == REMAT_WITH_INPUTS)
            try_to_sink(realizer, v, feeds, first_feed[v], is_input);
}
