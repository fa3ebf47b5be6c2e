/* Takes lanes from the values that lose least by it, and finds them another place. */
#include "alloc/linear_scan/scan.h"

const Parameter EVICT_MARGIN =
    NUMBER_PARAMETER("evict-margin", 1.5, 1, 1e6,
                     "a value that no operand needs yet takes a register if it has this many times "
                     "as much at stake");

/* A base, and what it costs to clear its lanes. */
typedef struct {
    uint32_t base; /* or NONE */
    double price, per_point;
} Clearing;

/* A value that can move to a vacant lane loses only the move. */
static inline Stake stake_of_holder(Scan *scan, uint32_t start, const uint64_t *room)
{
    ValueId v = scan->lanes[start].value;
    const ScanValue *value = &scan->values[v];
    Stake stake = scan_stake_in_lane(scan, start);
    if (room && masks_meet(value->suitable, room, scan->words))
        stake.price = lesser(stake.price, price_of_moving(scan, v));
    return stake;
}

static bool is_written_by_step(const Scan *scan, uint32_t start)
{
    return scan->pieces.items[scan->lanes[start].piece].from > read_point(scan->step);
}

static inline bool can_be_cleared(const Scan *scan, uint32_t lane)
{
    if (bits_has(scan->locked, lane))
        return false;
    if (bits_has(scan->starts, lane))
        return !is_written_by_step(scan, lane);
    return lane_is_taken(scan, lane) ? !is_written_by_step(scan, start_of_holder(scan, lane))
                                     : bits_has(scan->vacant, lane);
}

static Clearing clearing_at(Scan *scan, const LaneRequest *request, uint32_t base,
                            const uint64_t *room)
{
    Clearing clearing = {base, 0, 0};
    uint32_t counted = NONE;
    for (uint32_t n = 0; n < request->pattern.count; n++) {
        uint32_t lane = pattern_lane(request->pattern, base, n);
        if (!can_be_cleared(scan, lane))
            return (Clearing){NONE, INFINITY, INFINITY};
        if (bits_has(scan->vacant, lane) || start_of_holder(scan, lane) == counted)
            continue;
        counted = start_of_holder(scan, lane);
        Stake stake = stake_of_holder(scan, counted, room);
        clearing.price += stake.price;
        clearing.per_point += stake_per_point(stake);
    }
    return clearing;
}

/* Among the lanes that are neither locked nor written by the step. */
static Clearing cheapest_clearing(Scan *scan, const LaneRequest *request)
{
    const uint64_t *room = scan->vacant;
    bool has_room = mask_count(room, scan->words) >= request->pattern.count;
    Clearing best = {NONE, INFINITY, INFINITY};
    FOR_EACH_PREFERRED (base, &scan->order, request->bases) {
        Clearing clearing = clearing_at(scan, request, (uint32_t)base, has_room ? room : NULL);
        if (clearing.base != NONE && (best.base == NONE || clearing.per_point < best.per_point))
            best = clearing;
    }
    return best;
}

uint32_t scan_make_room(Scan *scan, const LaneRequest *request)
{
    Clearing clearing = cheapest_clearing(scan, request);
    uint32_t base = scan_choose_unopened(scan, request, clearing.price);
    scan->made_room |= base == NONE;
    return base != NONE ? base : clearing.base;
}

static void displace(Scan *scan, uint32_t start, Point point)
{
    ValueId v = scan->lanes[start].value;
    bool is_entry = scan->step == scan->liveness->entry_step[scan->block];
    scan->needs_legalizing |= is_written_by_step(scan, start) ||
                              !(is_entry || gap_is_editable(&scan->view->gaps, scan->step));
    scan->values[v].is_edited = true;
    vec_push(scan->arena, &scan->displaced, v);
    if (point == write_point(scan->step))
        scan_close_after_reading(scan, start);
    else
        scan_close_piece(scan, start, point);
}

void scan_vacate(Scan *scan, uint32_t lane, uint32_t count, Point point)
{
    for (uint32_t end = lane + count; lane < end; lane++) {
        if (lane_is_taken(scan, lane))
            displace(scan, start_of_holder(scan, lane), point);
        scan_open_lane(scan, lane);
    }
}

void scan_leave_in_memory(Scan *scan, ValueId v)
{
    ScanValue *value = &scan->values[v];
    if (value->was_evicted)
        return;
    value->is_edited = value->was_evicted = true;
    vec_push(scan->arena, &scan->evicted, v);
    /* With no gap after its birth, it may reach some block with no chance to be stored. */
    const Value *definition = &scan->liveness->values[v];
    if (scan->has_frozen_edges && value->piece != NONE)
        scan->needs_legalizing |= gap_after(&scan->view->gaps, definition->step) == NONE;
}

/* A value that a loop only carries round leaves before the loop, or each round would reload it. */
static void evict(Scan *scan, ValueId v)
{
    const ScanValue *value = &scan->values[v];
    scan_leave_in_memory(scan, v);
    uint32_t loop = scan_idle_loop(scan, v);
    if (loop == NONE || value->piece == NONE)
        return;
    Piece *piece = &scan->pieces.items[value->piece];
    Point start = block_start(scan->liveness, scan->liveness->flow.loops.items[loop].header);
    if (piece->from <= start && scan->settled_until <= start &&
        (!value->feeds_at || !scan->has_frozen_edges))
        piece->to = start;
}

void scan_move(Scan *scan, ValueId v, uint32_t base, Point point)
{
    ScanValue *value = &scan->values[v];
    if (value->lane != NO_LANE)
        scan_close_piece(scan, value->lane, point);
    value->is_edited |= value->piece != NONE;
    uint32_t waiting = scan->displaced.count;
    scan_vacate(scan, base, value->lanes, point);
    while (scan->displaced.count > waiting)
        evict(scan, scan->displaced.items[--scan->displaced.count]);
    scan_assign(scan, v, base, point);
    scan_place_group(scan, value, base);
}

bool scan_admit(Scan *scan, ValueId v, Point point, Stake stake)
{
    LaneRequest request = request_for_value(scan, v, point);
    uint32_t base = scan_choose_vacant(scan, &request);
    if (base == NONE) {
        Clearing clearing = cheapest_clearing(scan, &request);
        base = scan_choose_unopened(scan, &request, lesser(stake.price, clearing.price));
        if (base == NONE &&
            clearing.per_point * parameter_value(scan->view->configuration, &EVICT_MARGIN) <
                stake_per_point(stake))
            base = clearing.base;
    }
    if (base != NONE)
        scan_move(scan, v, base, point);
    return base != NONE;
}

/* The base whose values have the least to gain from surviving calls, if that is below `price`. */
static uint32_t idlest_survivor(Scan *scan, const LaneRequest *request, double price)
{
    uint32_t best = NONE;
    FOR_EACH_PREFERRED_OF_BOTH (base, &scan->order, request->bases, scan->starts) {
        double loss = scan->values[scan->lanes[base].value].crossing.price;
        for (uint32_t lane = (uint32_t)base; loss < price && lane < base + request->pattern.count;
             lane++) {
            if (!can_be_cleared(scan, lane))
                loss = INFINITY;
            else if (lane > base && bits_has(scan->starts, lane))
                loss += scan->values[scan->lanes[lane].value].crossing.price;
        }
        best = loss < price ? (uint32_t)base : best;
        price = lesser(price, loss);
    }
    return best;
}

bool scan_shelter(Scan *scan, ValueId v, Point point, Crossing calls)
{
    if (scan->values[v].crossing.price <= price_of_moving(scan, v) &&
        scan->liveness->values[v].repeatable)
        return false;
    uint64_t bases[MASK_WORDS];
    LaneRequest request = request_for_value(scan, v, point);
    request = scan_survivors(scan, &request, calls, bases);
    if (mask_is_empty(bases, scan->words))
        return false;
    double price = scan_crossing(scan, v, point).price;
    if (scan->liveness->values[v].repeatable && price <= price_of_moving(scan, v))
        return false;
    uint32_t base =
        masks_meet(bases, scan->vacant, scan->words) ? scan_choose_vacant(scan, &request) : NONE;
    base = base != NONE ? base : scan_choose_unopened(scan, &request, price);
    base = base != NONE
               ? base
               : idlest_survivor(scan, &request,
                                 price / parameter_value(scan->view->configuration, &EVICT_MARGIN));
    if (base != NONE)
        scan_move(scan, v, base, point);
    return base != NONE;
}

/* A vacant lane outside its classes is still nearer than memory. */
static bool park(Scan *scan, ValueId v, Point point)
{
    LaneRequest request = request_for_value(scan, v, point);
    request.bases = view_home_mask(scan->view, &scan->liveness->values[v]);
    uint32_t base = scan_choose_vacant(scan, &request);
    if (base != NONE)
        scan_assign(scan, v, base, point);
    return base != NONE;
}

static bool resettle(Scan *scan, ValueId v, const Instruction *instruction)
{
    Point point = read_point(scan->step);
    if (instruction->clobber != NO_CLOBBER)
        return scan_shelter(scan, v, point, (Crossing){scan->step, 0, 0});
    Stake stake = scan_stake(scan, v, point + 1);
    if (stake.price <= price_of_moving(scan, v))
        return false;
    if (scan->made_room)
        return park(scan, v, point);
    return scan_admit(scan, v, point, stake) || park(scan, v, point);
}

void scan_resettle_displaced(Scan *scan)
{
    const Instruction *instruction = step_instruction(scan->liveness, scan->step);
    scan_lock_uses(scan, instruction);
    while (scan->displaced.count) {
        ValueId v = scan->displaced.items[--scan->displaced.count];
        if (scan->values[v].lane == NO_LANE &&
            scan_is_live(&scan->values[v], write_point(scan->step)) &&
            (scan->liveness->values[v].step == scan->step || !resettle(scan, v, instruction)))
            evict(scan, v);
    }
    scan->made_room = false;
    scan_unlock(scan);
}
