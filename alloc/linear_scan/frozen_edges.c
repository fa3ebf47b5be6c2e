/* No edit can go on a frozen edge, so its source must end with each value in the lane in which its
 * target starts with it. Where the source has not, a copy is added behind its last gap. */
#include "alloc/linear_scan/scan.h"

enum {
    /* Each lane is tried on all edges, so trying that of each edge would be quadratic. */
    MOST_TRIES = 4
};

/* The frozen edges from scanned blocks into the current one that bring something for a value. */
#define FOR_EACH_FROZEN_INFLOW(inflow, scan, v)                                                    \
    for (Inflow inflow = {0}, *once_ = &(inflow); once_; once_ = NULL)                             \
        for (uint32_t nth_ = 0; next_frozen_inflow(scan, v, &nth_, &(inflow));)

static bool next_frozen_inflow(const Scan *scan, ValueId v, uint32_t *nth, Inflow *inflow)
{
    while (*nth < scan->function->blocks.items[scan->block].predecessor_count) {
        *inflow = inflow_of(scan->liveness, v, scan->block, (*nth)++);
        if (inflow->value != NONE && inflow->from < scan->block &&
            edge_is_frozen(scan, inflow->edge))
            return true;
    }
    return false;
}

static bool can_bring(const Scan *scan, Inflow inflow, uint32_t lane)
{
    if (scan_lane_at_exit(scan, inflow.value, inflow.from) == lane)
        return true;
    const uint64_t *taken = scan->exits[inflow.from].tail_lanes;
    return !mask_meets_run(taken, lane, scan->values[inflow.value].lanes) &&
           !is_defined_in_tail(&scan->view->gaps, inflow.value, inflow.from);
}

static void bring(Scan *scan, Inflow inflow, uint32_t lane)
{
    if (scan_lane_at_exit(scan, inflow.value, inflow.from) == lane)
        return;
    Point from = read_point(gap_last_of_block(&scan->view->gaps, inflow.from));
    vec_push(scan->arena, &scan->pieces,
             {inflow.value, from, block_end(scan->liveness, inflow.from), (LaneId)lane});
    mask_add_run(scan->exits[inflow.from].tail_lanes, lane, scan->values[inflow.value].lanes);
    scan->values[inflow.value].is_edited = true;
}

static bool bring_by_all(Scan *scan, ValueId v, uint32_t lane)
{
    FOR_EACH_FROZEN_INFLOW (inflow, scan, v)
        if (!can_bring(scan, inflow, lane))
            return false;
    FOR_EACH_FROZEN_INFLOW (inflow, scan, v)
        bring(scan, inflow, lane);
    return true;
}

static bool try_lane(Scan *scan, ValueId v, uint32_t lane)
{
    if (lane >= scan->view->lane_count ||
        !mask_has_run(scan->vacant, lane, scan->values[v].lanes) || !bring_by_all(scan, v, lane))
        return false;
    scan_move(scan, v, lane, read_point(scan->step));
    return true;
}

static bool try_lanes_of_inflows(Scan *scan, ValueId v, bool only_frozen)
{
    uint32_t count = scan->function->blocks.items[scan->block].predecessor_count;
    for (uint32_t nth = 0, tries = 0; nth < count && tries < MOST_TRIES; nth++) {
        Inflow inflow = inflow_of(scan->liveness, v, scan->block, nth);
        if (inflow.value == NONE || inflow.from >= scan->block ||
            (only_frozen && !edge_is_frozen(scan, inflow.edge)))
            continue;
        if (try_lane(scan, v, scan_lane_at_exit(scan, inflow.value, inflow.from)))
            return true;
        tries++;
    }
    return false;
}

static bool try_any_lane(Scan *scan, ValueId v)
{
    Point start = read_point(scan->step);
    LaneRequest request = request_for_value(scan, v, start);
    uint64_t bases[MASK_WORDS];
    mask_copy(bases, request.bases, scan->words);
    FOR_EACH_FROZEN_INFLOW (inflow, scan, v)
        for (uint32_t n = 0; n < request.pattern.count; n++)
            mask_and_not_at(bases, scan->exits[inflow.from].tail_lanes, (int32_t)n, scan->words);
    request.bases = bases;
    uint32_t lane = scan_choose_vacant(scan, &request);
    if (lane == NONE)
        lane = scan_choose_unopened(scan, &request, scan_stake(scan, v, start).price);
    return try_lane(scan, v, lane);
}

void scan_place_merge_over_frozen_edges(Scan *scan, ValueId merge, bool anywhere)
{
    if (!try_lanes_of_inflows(scan, merge, !anywhere) && anywhere)
        try_any_lane(scan, merge);
}

void scan_agree_with_frozen_edges(Scan *scan)
{
    FOR_EACH_HELD_LANE (lane, scan)
        if (!bring_by_all(scan, scan->lanes[lane].value, lane))
            scan_vacate(scan, lane, 1, read_point(scan->step));
    while (scan->displaced.count) {
        ValueId v = scan->displaced.items[--scan->displaced.count];
        if (!try_lanes_of_inflows(scan, v, true) && !try_any_lane(scan, v))
            scan_leave_in_memory(scan, v);
    }
}

static uint64_t *lanes_taken_in_tail(const Scan *scan)
{
    uint64_t *taken = arena_array(scan->arena, uint64_t, scan->words);
    uint32_t gap = gap_last_of_block(&scan->view->gaps, scan->block);
    const uint32_t *clobber_index = scan->view->survey->clobber_index;
    uint32_t end = scan->liveness->entry_step[scan->block + 1];
    bool is_closed =
        gap == NONE || clobber_index[gap] < clobber_index[end] || scan->last_vacating >= gap;
    for (uint32_t w = 0; w < scan->words; w++)
        taken[w] = is_closed ? ~(uint64_t)0 : ~scan->vacant[w] & ~scan->order.unopened[w];
    for (uint32_t step = gap; !is_closed && step <= scan->step; step++) {
        OperandRange operands = step_operands(scan->liveness, step);
        for (uint32_t index = operands.first; index < operands.end; index++)
            if (operand_is_scanned(scan, index) && scan->registers[index] != NO_REG)
                scan_add_register(scan, taken, scan->registers[index]);
    }
    return taken;
}

/* The target has chosen its lanes already. */
static void leave_by_back_edge(Scan *scan, uint32_t edge)
{
    const Function *function = scan->function;
    uint32_t target = function->edges.items[edge].to;
    uint32_t nth = position_of_predecessor(function, &function->blocks.items[target], scan->block);
    for (uint32_t n = scan->exits[target].first_at_entry; n < scan->exits[target].end_at_entry;
         n++) {
        Piece piece = scan->pieces.items[scan->exit_pieces.items[n]];
        Inflow inflow = inflow_of(scan->liveness, piece.value, target, nth);
        if (inflow.value == NONE || piece.to <= block_start(scan->liveness, target))
            continue;
        if (can_bring(scan, inflow, piece.lane))
            bring(scan, inflow, piece.lane);
        else
            scan->needs_legalizing = true;
    }
    scan->settled_until = block_end(scan->liveness, scan->block);
}

void scan_leave_by_frozen_edges(Scan *scan)
{
    const Block *block = &scan->function->blocks.items[scan->block];
    scan->exits[scan->block].tail_lanes = lanes_taken_in_tail(scan);
    for (uint32_t e = block->first_successor; e < block->first_successor + block->successor_count;
         e++)
        if (edge_is_frozen(scan, e) && scan->function->edges.items[e].to <= scan->block)
            leave_by_back_edge(scan, e);
}
