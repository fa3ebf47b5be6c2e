/* Chooses the register of an operand, which may hold several values and have several shapes. */
#include "alloc/linear_scan/scan.h"

const Parameter PUSH_ASIDE =
    NUMBER_PARAMETER("push-aside", 1.2, 0, 100,
                     "factor on moving a value out of a tuple's way, as it may have to come back");

typedef struct {
    const Operand *operand;
    const RegisterClass *cls;
    const ValueId *values;
    uint32_t shape_count;
} Tuple;

static Tuple tuple_of(const Scan *scan, uint32_t index)
{
    const Operand *operand = &scan->function->operands.items[index];
    const RegisterClass *cls = &scan->function->target->classes[operand->cls];
    /* A primed register is one value, and only the first shape is sure to be consecutive. */
    return (Tuple){operand, cls, operand_values(scan->liveness, index),
                   operand->flags & OPERAND_PRIMED ? 1 : cls->shape_count};
}

#define FOR_EACH_MEMBER(n, scan, tuple)                                                            \
    for (uint32_t n = 0; (n) < (tuple)->operand->lane_count;                                       \
         (n) += value_lanes((scan)->liveness, (tuple)->values[n]))                                 \
        if ((tuple)->values[n] != NONE)

static LaneRequest request_for_tuple(Scan *scan, const Tuple *tuple, uint32_t shape, Point from)
{
    const Shape *layout = &tuple->cls->shapes[shape];
    LaneRequest request = {view_shape_mask(scan->view, tuple->operand->cls, shape),
                           pattern_of_shape(layout, tuple->operand->lane_count),
                           from,
                           0,
                           NONE,
                           0};
    FOR_EACH_MEMBER (n, scan, tuple) {
        if (scan->values[tuple->values[n]].end <= request.to)
            continue;
        request.to = scan->values[tuple->values[n]].end;
        request.value = tuple->values[n];
        request.offset = layout->offsets[n];
    }
    return request;
}

/* Lanes that suit the value's later operands too are tried first. */
static uint32_t choose_vacant(Scan *scan, const LaneRequest *request)
{
    const ScanValue *value = &scan->values[request->value];
    if (value->suitable != request->bases && value->lanes == request->pattern.count) {
        uint64_t bases[MASK_WORDS];
        LaneRequest narrow = scan_narrowed(scan, request, value->suitable, bases);
        uint32_t base = scan_choose_vacant(scan, &narrow);
        if (base != NONE || mask_within(request->bases, bases, scan->words))
            return base;
    }
    return scan_choose_vacant(scan, request);
}

/* `hinted` is the operand whose values will stay in the register. */
static RegId choose_register(Scan *scan, const Tuple *tuple, const Tuple *hinted, Point from,
                             bool may_clear)
{
    for (uint32_t round = 0; round <= may_clear; round++) {
        for (uint32_t shape = 0; shape < tuple->shape_count; shape++) {
            Tuple wanted = {tuple->operand, tuple->cls, hinted->values, 0};
            LaneRequest request = request_for_tuple(scan, &wanted, shape, from);
            uint64_t bases[MASK_WORDS];
            if (hinted->cls != tuple->cls && !shape) {
                mask_copy(bases, request.bases, scan->words);
                mask_and(bases, view_shape_mask(scan->view, hinted->operand->cls, 0), scan->words);
                request.bases = bases;
            }
            uint32_t base = round ? scan_make_room(scan, &request) : choose_vacant(scan, &request);
            if (base != NONE)
                return tuple->cls->shapes[shape].at_base[base];
        }
    }
    return NO_REG;
}

RegId scan_choose_for_result(Scan *scan, uint32_t operand)
{
    Tuple tuple = tuple_of(scan, operand);
    bool is_early = tuple.operand->flags & OPERAND_EARLY_CLOBBER;
    return choose_register(scan, &tuple, &tuple, write_point(scan->step) - is_early, true);
}

static double price_of_vacating(Scan *scan, uint32_t lane, bool has_room)
{
    if (bits_has(scan->locked, lane))
        return INFINITY;
    if (!lane_is_taken(scan, lane))
        return bits_has(scan->order.unopened, lane) ? scan->view->save_price : 0;
    ValueId holder = scan->lanes[start_of_holder(scan, lane)].value;
    double price =
        parameter_value(scan->view->configuration, &PUSH_ASIDE) * price_of_moving(scan, holder);
    if (!has_room)
        price += scan_stake(scan, holder, read_point(scan->step)).price;
    return price / scan->values[holder].lanes;
}

static bool is_hinted_at(const Scan *scan, ValueId v, uint32_t lane)
{
    const ScanValue *value = &scan->values[v];
    return value->fixed == lane ||
           scan->groups.items[value->group].base + value->offset == (int32_t)lane;
}

/* What it costs to have the use's values in the register at `base`. `result` overwrites them. */
static double price_at(Scan *scan, const Tuple *use, const Tuple *result, const Shape *shape,
                       uint32_t base, bool has_room)
{
    double price = 0;
    for (uint32_t n = 0; n < use->operand->lane_count;
         n += value_lanes(scan->liveness, use->values[n])) {
        ValueId v = use->values[n];
        uint32_t lane = base + (uint32_t)shape->offsets[n];
        if (v != NONE && scan_holds(scan, v, lane)) {
            if (result && scan->values[v].until > write_point(scan->step))
                price += price_of_moving(scan, v) *
                             (has_room && is_hinted_at(scan, result->values[n], lane) ? 0.9 : 1.1) +
                         (has_room ? 0 : scan_stake(scan, v, write_point(scan->step)).price);
            continue;
        }
        price += v == NONE ? 0 : price_of_moving(scan, v);
        for (uint32_t k = 0; (v != NONE || result) && k < value_lanes(scan->liveness, v); k++)
            price += price_of_vacating(scan, lane + k, has_room);
    }
    return price;
}

typedef struct {
    RegId reg;
    double price;
} Offer;

/* The cheapest register in which one of the values is already. */
static Offer best_in_place(Scan *scan, const Tuple *use, const Tuple *result, bool has_room)
{
    Offer best = {NO_REG, INFINITY};
    for (uint32_t s = 0; s < use->shape_count; s++) {
        const Shape *shape = &use->cls->shapes[s];
        uint32_t tried = NONE;
        FOR_EACH_MEMBER (n, scan, use) {
            uint32_t base = scan->values[use->values[n]].lane - (uint32_t)shape->offsets[n];
            if (base == tried || base >= scan->view->lane_count ||
                !bits_has(view_shape_mask(scan->view, use->operand->cls, s), base) ||
                (result && result->cls != use->cls &&
                 register_like(scan, result->operand, shape->at_base[base]) == NO_REG))
                continue;
            tried = base;
            double price = price_at(scan, use, result, shape, base, has_room);
            if (price < best.price)
                best = (Offer){shape->at_base[base], price};
            if (price == 0)
                return best;
        }
    }
    return best;
}

static bool has_room_for(const Scan *scan, uint32_t lanes)
{
    uint32_t count = 0;
    for (uint32_t w = 0; w < scan->words && count < lanes; w++)
        count += bits_count(scan->vacant[w]);
    return count >= lanes;
}

RegId scan_choose_for_use(Scan *scan, uint32_t operand, uint32_t result)
{
    Tuple use = tuple_of(scan, operand);
    Tuple tied = result == NONE ? use : tuple_of(scan, result);
    bool has_room = has_room_for(scan, use.operand->lane_count);
    Offer in_place = best_in_place(scan, &use, result == NONE ? NULL : &tied, has_room);
    if (in_place.price == 0)
        return in_place.reg;
    double elsewhere = 0;
    FOR_EACH_MEMBER (n, scan, &use)
        elsewhere += price_of_moving(scan, use.values[n]);
    if (in_place.price < elsewhere)
        return in_place.reg;
    /* Clearing other lanes costs at least a move out for each move in. */
    bool may_clear = in_place.reg == NO_REG || in_place.price > 2 * elsewhere;
    RegId reg = choose_register(scan, &use, &tied, read_point(scan->step), may_clear);
    return reg != NO_REG ? reg : in_place.reg;
}
