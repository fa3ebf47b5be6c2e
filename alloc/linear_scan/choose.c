/* Picks among vacant lanes. In order: lanes that keep the value through the calls that it crosses,
 * the base of its group, its fixed register, room for its whole group, and lanes that no other
 * value wants while it lives. */
#include "alloc/linear_scan/scan.h"

const Parameter SAVE_REUSE = NUMBER_PARAMETER(
    "save-reuse", 1.2, 0, 100,
    "factor on what a callee-saved register saves its first value, as later ones may gain too");
const Parameter SAVE_REGRET =
    NUMBER_PARAMETER("save-regret", 0.3, 0, 100,
                     "the share of past spills that counts toward opening a callee-saved register");

static inline bool is_available(const Scan *scan, const uint64_t *vacant, LanePattern pattern,
                                uint32_t base)
{
    if (!pattern.offsets)
        return mask_has_run(vacant, base, pattern.count) &&
               !mask_meets_run(scan->locked, base, pattern.count);
    for (uint32_t n = 0; n < pattern.count; n++)
        if (!bits_has(vacant, pattern_lane(pattern, base, n)) ||
            bits_has(scan->locked, pattern_lane(pattern, base, n)))
            return false;
    return true;
}

/* For how many points after `from` no other value wants the lanes. A point that has passed wraps
 * round to the far future. */
static inline uint32_t unwanted_for(const Scan *scan, LanePattern pattern, uint32_t base,
                                    Point from)
{
    uint32_t points = scan->lanes[base].wanted_at - from - 1;
    for (uint32_t n = 1; n < pattern.count; n++) {
        uint32_t own = scan->lanes[pattern_lane(pattern, base, n)].wanted_at - from - 1;
        points = own < points ? own : points;
    }
    return points;
}

/* The first base that nothing else wants in time, or else the one that is wanted last. */
static inline uint32_t first_among(const Scan *scan, const uint64_t *vacant,
                                   const LaneRequest *request)
{
    uint32_t best = NONE;
    uint32_t longest = 0;
    FOR_EACH_PREFERRED_OF_BOTH (base, &scan->order, request->bases, vacant) {
        if (!is_available(scan, vacant, request->pattern, (uint32_t)base))
            continue;
        uint32_t points = unwanted_for(scan, request->pattern, (uint32_t)base, request->from);
        if (points >= request->to - request->from - 1)
            return (uint32_t)base;
        best = points >= longest ? (uint32_t)base : best;
        longest = points >= longest ? points : longest;
    }
    return best;
}

uint32_t scan_first_vacant(const Scan *scan, const ScanValue *value, Point from)
{
    if (value->lanes > 1)
        return first_among(
            scan, scan->vacant,
            &(LaneRequest){value->suitable, {NULL, value->lanes}, from, value->end, NONE, 0});
    FOR_EACH_PREFERRED_OF_BOTH (lane, &scan->order, value->suitable, scan->vacant)
        if (scan->lanes[lane].wanted_at - from - 1 >= value->end - from - 1)
            return (uint32_t)lane;
    return first_among(scan, scan->vacant,
                       &(LaneRequest){value->suitable, {NULL, 1}, from, value->end, NONE, 0});
}

static inline bool can_start_at(const Scan *scan, const LaneRequest *request, uint32_t base)
{
    return base < scan->view->lane_count && bits_has(request->bases, base) &&
           is_available(scan, scan->vacant, request->pattern, base);
}

/* The base for the request's value in room for its whole group. */
static uint32_t first_for_group(const Scan *scan, const uint64_t *vacant,
                                const LaneRequest *request)
{
    const ScanValue *value = &scan->values[request->value];
    const HintGroup *group = &scan->groups.items[value->group];
    int32_t offset = value->offset - request->offset;
    if (!value->group || (group->bases == request->bases && !offset))
        return NONE;
    uint64_t bases[MASK_WORDS];
    mask_copy(bases, group->bases, scan->words);
    mask_and_at(bases, request->bases, offset, scan->words);
    LaneRequest whole = {bases, group->pattern, request->from, request->to, NONE, 0};
    uint32_t base = first_among(scan, vacant, &whole);
    if (base != NONE)
        return is_available(scan, vacant, request->pattern, base + (uint32_t)offset)
                   ? base + (uint32_t)offset
                   : NONE;
    if (group->pattern.count <= request->pattern.count)
        return NONE;
    /* The other lanes may be free by the time that they are needed. */
    mask_copy(bases, request->bases, scan->words);
    mask_and_at(bases, group->bases, -offset, scan->words);
    whole.pattern = request->pattern;
    return first_among(scan, vacant, &whole);
}

static uint32_t first_fit(const Scan *scan, const uint64_t *vacant, const LaneRequest *request)
{
    uint32_t base = first_for_group(scan, vacant, request);
    return base != NONE ? base : first_among(scan, vacant, request);
}

bool scan_has_room_for_group(const Scan *scan, const ScanValue *value, uint32_t lane)
{
    const HintGroup *group = &scan->groups.items[value->group];
    uint32_t base = lane - (uint32_t)value->offset;
    bool is_blocked = false;
    for (uint32_t n = 0; group->pattern.count > value->lanes && n < group->pattern.count; n++) {
        uint32_t other = pattern_lane(group->pattern, base, n);
        if (!lane_is_taken(scan, other))
            continue;
        const ScanValue *holder = &scan->values[scan->lanes[start_of_holder(scan, other)].value];
        if (holder->group == value->group && holder->lane - holder->offset == (int32_t)base)
            return true;
        is_blocked |= holder->until > value->next_in_group;
    }
    return !is_blocked;
}

static inline uint32_t follow_hints(const Scan *scan, const LaneRequest *request)
{
    const ScanValue *value = &scan->values[request->value];
    const HintGroup *group = &scan->groups.items[value->group];
    uint32_t base = group->base + (uint32_t)(value->offset - request->offset);
    if (can_start_at(scan, request, base))
        return base;
    base = value->fixed - (uint32_t)request->offset;
    return can_start_at(scan, request, base) ? base : first_fit(scan, scan->vacant, request);
}

static bool is_worth_opening(const Scan *scan, double saving, double regret)
{
    if (!scan->residency->ignores_saves && lane_order_may_open(&scan->order))
        return true;
    return regret + saving * parameter_value(scan->view->configuration, &SAVE_REUSE) >=
           scan->view->save_price;
}

uint32_t scan_choose_unopened(Scan *scan, const LaneRequest *request, double price)
{
    if (mask_is_empty(scan->order.unopened, scan->words))
        return NONE;
    /* As one rents skis: a register is bought once doing without it has cost as much. */
    double each = price / view_natives(scan->view, request->pattern.count);
    if (!is_worth_opening(scan, each, scan->regret)) {
        scan->regret += each * parameter_value(scan->view->configuration, &SAVE_REGRET);
        return NONE;
    }
    uint64_t vacant[MASK_WORDS];
    for (uint32_t w = 0; w < scan->words; w++)
        vacant[w] = scan->vacant[w] | scan->order.unopened[w];
    uint32_t base = first_fit(scan, vacant, request);
    for (uint32_t n = 0; base != NONE && n < request->pattern.count; n++) {
        scan_open_lane(scan, pattern_lane(request->pattern, base, n));
        scan->regret = 0;
    }
    return base;
}

void scan_open_lane(Scan *scan, uint32_t lane)
{
    uint64_t before = scan->order.unopened[lane / 64];
    lane_order_open(&scan->order, lane);
    scan->vacant[lane / 64] |= before & ~scan->order.unopened[lane / 64];
}

LaneRequest scan_narrowed(const Scan *scan, const LaneRequest *request, const uint64_t *lanes,
                          uint64_t *bases)
{
    LaneRequest narrow = *request;
    mask_copy(bases, request->bases, scan->words);
    mask_and_at(bases, lanes, request->offset, scan->words);
    narrow.bases = bases;
    return narrow;
}

LaneRequest scan_survivors(Scan *scan, const LaneRequest *request, Crossing calls, uint64_t *bases)
{
    const Instruction *call = step_instruction(scan->liveness, calls.first);
    const Value *value = &scan->liveness->values[request->value];
    LaneRequest narrow = scan_narrowed(
        scan, request,
        view_survivor_mask(scan->view, call->clobber, value->width, value->lane_count), bases);
    for (uint32_t c = 0; c < 32 && calls.clobbers >> c && c < scan->function->clobbers.count; c++)
        if (calls.clobbers >> c & 1 && c != call->clobber)
            mask_and_at(bases, view_survivor_mask(scan->view, c, value->width, value->lane_count),
                        request->offset, scan->words);
    /* A call may itself write what its clobber keeps, such as the return address. */
    const Operand *operands = instruction_operands(scan->function, call);
    for (const Operand *result = operands; result < operands + call->operand_count; result++) {
        if (~result->flags & (OPERAND_DEF | OPERAND_PHYSICAL))
            continue;
        uint32_t lane = scan->function->target->registers[result->reg].lanes[0];
        if (lane - scan->first_lane < scan->view->lane_count)
            bits_remove(bases, lane - scan->first_lane);
    }
    return narrow;
}

/* Lanes that a call keeps whole are best left to the values that need that. */
static uint32_t open_survivor(Scan *scan, const LaneRequest *request, Crossing calls)
{
    uint32_t clobber = step_instruction(scan->liveness, calls.first)->clobber;
    uint64_t bases[MASK_WORDS];
    LaneRequest partial = *request;
    partial.bases = bases;
    mask_copy(bases, request->bases, scan->words);
    mask_and_not(bases, view_survivor_mask(scan->view, clobber, KEEPS_ALL, 1), scan->words);
    uint32_t base = masks_meet(bases, scan->order.unopened, scan->words)
                        ? scan_choose_unopened(scan, &partial, calls.price)
                        : NONE;
    return base != NONE ? base : scan_choose_unopened(scan, request, calls.price);
}

static uint32_t choose_survivor(Scan *scan, const LaneRequest *request, ValueId crosser)
{
    const ScanValue *value = &scan->values[crosser];
    Crossing crossing = value->crossing;
    if (read_point(crossing.first) < request->from)
        crossing = scan_crossing(scan, crosser, request->from);
    if (crossing.first == NONE)
        return NONE;
    uint64_t bases[MASK_WORDS];
    LaneRequest narrow = scan_survivors(scan, request, crossing, bases);
    uint32_t base =
        masks_meet(bases, scan->vacant, scan->words) ? follow_hints(scan, &narrow) : NONE;
    if (base == NONE && is_worth_opening(scan, crossing.price, 0))
        base = open_survivor(scan, &narrow, crossing);
    if (base != NONE || !(crossing.clobbers & (crossing.clobbers - 1)))
        return base;
    narrow = scan_survivors(scan, request, (Crossing){crossing.first, 0, 0}, bases);
    return follow_hints(scan, &narrow);
}

uint32_t scan_choose_vacant(Scan *scan, const LaneRequest *request)
{
    const ScanValue *value = &scan->values[request->value];
    ValueId crosser = scan->groups.items[value->group].crosser;
    if (value->crossing.price && (crosser == NONE || scan->values[crosser].end <= request->from))
        crosser = request->value;
    uint32_t base = crosser == NONE ? NONE : choose_survivor(scan, request, crosser);
    return base != NONE ? base : follow_hints(scan, request);
}
