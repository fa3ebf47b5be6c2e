/* Joins the values that should lie at fixed offsets from each other.
 *
 *   %a = LOAD                                  a, b and c are one group, with a and c at offset 0
 *   %b = LOAD                                  and b at 1. So a takes the first lane of a vacant
 *   %c = OP {%a, %b}(tied-def 0)               pair, and the second is promised to b.
 */
#include "alloc/linear_scan/scan.h"

/* The lanes of `bases` that are `offset` below one of `other`; NULL if there are none. */
static const uint64_t *common_bases(Scan *scan, const uint64_t *bases, const uint64_t *other,
                                    int32_t offset)
{
    if (bases == other && !offset)
        return bases;
    uint64_t both[MASK_WORDS];
    mask_copy(both, bases, scan->words);
    mask_and_at(both, other, offset, scan->words);
    if (mask_within(bases, both, scan->words))
        return bases;
    if (mask_is_empty(both, scan->words))
        return NULL;
    if (!offset && mask_within(other, both, scan->words))
        return other;
    uint64_t *kept = arena_array(scan->arena, uint64_t, scan->words);
    mask_copy(kept, both, scan->words);
    return kept;
}

/* A place within a group. */
typedef struct {
    uint32_t group;
    int32_t offset;
} Seat;

static uint32_t add_group(Scan *scan, const uint64_t *bases, LanePattern pattern)
{
    uint32_t group = scan->groups.count;
    vec_push(scan->arena, &scan->groups, {bases, pattern, group, 0, NO_LANE, 0, 0, NONE, false});
    return group;
}

static inline Seat seat_in_root(Scan *scan, Seat seat)
{
    HintGroup *groups = scan->groups.items;
    while (groups[seat.group].parent != seat.group) {
        HintGroup *group = &groups[seat.group];
        group->shift = (int16_t)(group->shift + groups[group->parent].shift);
        group->parent = groups[group->parent].parent;
        seat = (Seat){group->parent, seat.offset + group->shift};
    }
    return seat;
}

static inline Seat seat_of(Scan *scan, ValueId v)
{
    ScanValue *value = &scan->values[v];
    if (!value->group)
        value->group = add_group(scan, value->suitable, (LanePattern){NULL, value->lanes});
    return seat_in_root(scan, (Seat){value->group, value->offset});
}

/* The offsets [low, high) from its base that a group covers. */
typedef struct {
    int32_t low, high;
} Extent;

static inline Extent extent_of(LanePattern pattern, int32_t shift)
{
    Extent extent = {0, pattern.offsets ? 1 : (int32_t)pattern.count};
    for (uint32_t n = 1; pattern.offsets && n < pattern.count; n++) {
        extent.low = pattern.offsets[n] < extent.low ? pattern.offsets[n] : extent.low;
        extent.high = pattern.offsets[n] >= extent.high ? pattern.offsets[n] + 1 : extent.high;
    }
    return (Extent){extent.low + shift, extent.high + shift};
}

static inline bool fits_within(LanePattern inner, int32_t shift, LanePattern outer)
{
    Extent own = extent_of(inner, shift);
    Extent room = extent_of(outer, 0);
    return own.low >= room.low && own.high <= room.high;
}

/* A group joins another only if it fits within it, so that tuples which overlap in turn do not grow
 * into one that no register holds. */
static void unite(Scan *scan, Seat outer, Seat inner)
{
    HintGroup *groups = scan->groups.items;
    if (groups[outer.group].pattern.count < groups[inner.group].pattern.count) {
        Seat wider = inner;
        inner = outer;
        outer = wider;
    }
    int32_t shift = outer.offset - inner.offset;
    if (outer.group == inner.group ||
        !fits_within(groups[inner.group].pattern, shift, groups[outer.group].pattern))
        return;
    const uint64_t *bases =
        common_bases(scan, groups[outer.group].bases, groups[inner.group].bases, shift);
    if (!bases)
        return;
    groups[outer.group].bases = bases;
    groups[inner.group].parent = outer.group;
    groups[inner.group].shift = (int16_t)shift;
}

/* Most values join their first group, and need none of their own for that. */
static inline void join(Scan *scan, ValueId v, Seat seat)
{
    ScanValue *value = &scan->values[v];
    HintGroup *group = &scan->groups.items[seat.group];
    if (value->group ||
        !fits_within((LanePattern){NULL, value->lanes}, seat.offset, group->pattern)) {
        unite(scan, seat_of(scan, v), seat);
        return;
    }
    const uint64_t *bases = value->suitable == scan->view->usable
                                ? group->bases
                                : common_bases(scan, group->bases, value->suitable, seat.offset);
    if (!bases)
        return;
    group->bases = bases;
    value->group = seat.group;
    value->offset = (int16_t)seat.offset;
}

static void join_tuple(Scan *scan, uint32_t index)
{
    const Operand *operand = &scan->function->operands.items[index];
    const ValueId *values = operand_values(scan->liveness, index);
    const RegisterClass *cls = &scan->function->target->classes[operand->cls];
    uint32_t shape = 0;
    while (shape + 1 < cls->shape_count &&
           mask_is_empty(view_shape_mask(scan->view, operand->cls, shape), scan->words))
        shape++;
    LanePattern pattern = pattern_of_shape(&cls->shapes[shape], operand->lane_count);
    uint32_t tuple = add_group(scan, view_shape_mask(scan->view, operand->cls, shape), pattern);
    for (uint32_t n = 0; n < operand->lane_count; n += value_lanes(scan->liveness, values[n])) {
        if (values[n] == NONE)
            continue;
        join(scan, values[n],
             seat_in_root(scan, (Seat){tuple, (int32_t)pattern_lane(pattern, 0, n)}));
    }
}

static inline bool is_live_at(const Scan *scan, ValueId v, Point point)
{
    const ScanValue *value = &scan->values[v];
    return point < value->end && point >= value->interval->from &&
           (point < value->until || liveness_interval_at(scan->liveness, v, point) != NONE);
}

static void join_tie(Scan *scan, const Demand *demand, const Operand *use)
{
    const Liveness *liveness = scan->liveness;
    const ValueId *sources = operand_values(liveness, demand->operand);
    const ValueId *results = operand_values(
        liveness, step_instruction(liveness, demand->step)->first_operand + use->tied);
    for (uint32_t n = 0, first = 0; n < use->lane_count; n += value_lanes(liveness, sources[n])) {
        while (results[first] != results[n])
            first++;
        if (sources[n] == NONE || is_live_at(scan, sources[n], write_point(demand->step)))
            continue;
        Seat result = seat_of(scan, results[n]);
        result.offset += (int32_t)(n - first);
        join(scan, sources[n], result);
    }
}

static void join_merge(Scan *scan, ValueId merge)
{
    const Liveness *liveness = scan->liveness;
    const Value *value = &liveness->values[merge];
    uint32_t block = liveness->steps[value->step].block;
    for (uint32_t nth = 0; nth < scan->function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, merge, block, nth);
        if (inflow.value == NONE || inflow.value == merge)
            continue;
        ScanValue *argument = &scan->values[inflow.value];
        Point end = block_end(liveness, inflow.from) - 1;
        /* Merges that start from one constant have nothing else in common. */
        bool is_spoken_for = argument->group && (argument->feeds_at == end ||
                                                 view_remat_price(scan->view, inflow.value) >= 0);
        if (!argument->feeds_at || frequency_at(scan, end) > frequency_at(scan, argument->feeds_at))
            argument->feeds_at = end;
        if (!is_spoken_for && !is_live_at(scan, inflow.value, read_point(value->step)))
            join(scan, inflow.value, seat_of(scan, merge));
    }
}

/* Operands that are defined together or tied cannot come apart, so they are joined first. */
static void join_demands(Scan *scan, bool rigid)
{
    const FileSurvey *work = scan->view->work;
    for (uint32_t d = 0; d < work->demands.count; d++) {
        const Demand *demand = &work->demands.items[d];
        const Operand *operand = &scan->function->operands.items[demand->operand];
        bool defines = operand->flags & OPERAND_DEF;
        ValueId first = operand_values(scan->liveness, demand->operand)[0];
        if (rigid && !defines && operand->tied != NOT_TIED)
            join_tie(scan, demand, operand);
        if (rigid == defines && !(operand->flags & OPERAND_PHYSICAL) &&
            value_lanes(scan->liveness, first) < operand->lane_count)
            join_tuple(scan, demand->operand);
    }
}

void scan_form_groups(Scan *scan)
{
    const IndexVec *values = &scan->view->work->values;
    vec_reserve(scan->arena, &scan->groups, values->count + scan->view->work->demands.count + 1);
    add_group(scan, NULL, (LanePattern){NULL, 1});
    join_demands(scan, true);
    uint32_t first_merge = values->count;
    while (first_merge && values->items[first_merge - 1] >= scan->liveness->first_merge[0])
        first_merge--;
    for (uint32_t n = first_merge; n < values->count; n++)
        join_merge(scan, values->items[n]);
    join_demands(scan, false);
}

void scan_find_group(Scan *scan, ValueId v)
{
    Seat seat = seat_of(scan, v);
    scan->values[v].group = seat.group;
    scan->values[v].offset = (int16_t)seat.offset;
}
