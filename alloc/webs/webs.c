#include "alloc/webs/webs.h"

#include "analysis/step_operands.h"
#include "support/sets.h"

/* A value's way from one of its ranges into another. */
typedef struct {
    uint32_t from, to, edge;
} Crossing;

typedef VEC(Crossing) Crossings;

static bool is_frameless(const FileView *view, Point point)
{
    return view->frameless && view->frameless[block_of_point(view->liveness, point)];
}

/* An early-clobber needs its lanes while the inputs are read. So does a result whose tied input
 * lives on, since the input is copied there. */
static bool starts_early(const Webs *webs, const Value *value)
{
    const Liveness *liveness = webs->view->liveness;
    const Operand *result = &liveness->function->operands.items[value->operand];
    uint32_t tied = step_tie(liveness, value->step, value->operand);
    if (tied == NONE)
        return result->flags & OPERAND_EARLY_CLOBBER;
    if (liveness->operand_lanes[tied] == NONE)
        return false;
    ValueId input = operand_values(liveness, tied)[value->operand_lane];
    return input == NONE ? result->flags & OPERAND_EARLY_CLOBBER
                         : liveness_interval_at(liveness, input, write_point(value->step)) != NONE;
}

static void add_ranges(Webs *webs, ValueId v)
{
    const Liveness *liveness = webs->view->liveness;
    const Value *value = &liveness->values[v];
    IntervalSpan span = residency_of(webs->residency, liveness, v);
    for (const Interval *interval = span.first; interval < span.end; interval++) {
        for (Point from = interval->from, to = 0; from < interval->to; from = to) {
            /* The frame may be set up within a passage. */
            Point end = block_end(liveness, block_of_point(liveness, from));
            to =
                is_frameless(webs->view, interval->from) && end < interval->to ? end : interval->to;
            bool is_birth = from == birth_of(value);
            bool is_early = is_birth && value->operand != NONE && starts_early(webs, value);
            vec_push(webs->arena, &webs->ranges, {NONE, v, from - is_early, to, is_birth});
        }
    }
}

static uint32_t range_at(const Webs *webs, ValueId value, Point point)
{
    const LiveRange *ranges = webs->ranges.items;
    uint32_t low = webs->first_range[value];
    uint32_t count = webs->first_range[value + 1] - low;
    for (; count > 1; count -= count / 2)
        low += ranges[low + count / 2].from <= point ? count / 2 : 0;
    return count && ranges[low].from <= point && point < ranges[low].to ? low : NONE;
}

uint32_t web_at(const Webs *webs, ValueId value, Point point)
{
    uint32_t range = value == NONE ? NONE : range_at(webs, value, point);
    return range == NONE ? NONE : webs->ranges.items[range].node;
}

static void connect(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = set_of(parents, a);
    b = set_of(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}

/* A web ends where the frame is set up, so that its earlier part can keep out of the callee-saved
 * registers. Such edges are listed in `into_frame`. */
static void connect_to_sources(Webs *webs, uint32_t index, uint32_t *parents, Crossings *into_frame)
{
    const FileView *view = webs->view;
    const Liveness *liveness = view->liveness;
    LiveRange *range = &webs->ranges.items[index];
    uint32_t block = block_of_point(liveness, range->from);
    if (range->from != block_start(liveness, block)) {
        uint32_t before = range_at(webs, range->value, range->from - 1);
        range->is_new = before == NONE;
        if (before != NONE)
            connect(parents, before, index);
        return;
    }
    for (uint32_t nth = 0; nth < view->function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, range->value, block, nth);
        Point last = block_end(liveness, inflow.from) - 1;
        uint32_t source = inflow.value == NONE ? NONE : range_at(webs, inflow.value, last);
        bool changes_frame = is_frameless(view, last) != is_frameless(view, range->from) &&
                             view->gaps.edge_access[inflow.edge] != EDGE_FROZEN;
        range->is_new |= source == NONE || changes_frame;
        if (source != NONE && changes_frame)
            vec_push(webs->arena, into_frame, {source, index, inflow.edge});
        else if (source != NONE)
            connect(parents, source, index);
    }
}

static void connect_ranges(Webs *webs, uint32_t *parents, Crossings *into_frame)
{
    for (uint32_t r = 0; r < webs->ranges.count; r++)
        parents[r] = r;
    for (uint32_t r = 0; r < webs->ranges.count; r++) {
        const LiveRange *range = &webs->ranges.items[r];
        if (!webs->view->frameless && !residency_spills(webs->residency, range->value))
            parents[r] = webs->first_range[range->value];
        else if (!range->is_new)
            connect_to_sources(webs, r, parents, into_frame);
    }
}

/* Each set of ranges is represented by its first. */
static void make_webs(Webs *webs, uint32_t *parents)
{
    LiveRange *ranges = webs->ranges.items;
    for (uint32_t r = 0; r < webs->ranges.count; r++) {
        uint32_t first = set_of(parents, r);
        ranges[r].node = first == r ? webs->all.count : ranges[first].node;
        const Value *value = &webs->view->liveness->values[ranges[r].value];
        if (first == r)
            vec_push(webs->arena, &webs->all,
                     {.value = ranges[r].value,
                      .first_range = NONE,
                      .possible = view_home_mask(webs->view, value),
                      .fills = ~(uint64_t)0 >> (64 - value->lane_count),
                      .lanes = value->lane_count});
    }
    vec_reserve(webs->arena, &webs->next_range, webs->ranges.capacity);
    webs->next_range.count = webs->ranges.count;
    for (uint32_t r = webs->ranges.count; r-- > 0;) {
        webs->next_range.items[r] = webs->all.items[ranges[r].node].first_range;
        webs->all.items[ranges[r].node].first_range = r;
    }
}

Webs webs_build(FileView *view, const Residency *residency, Arena *arena)
{
    const Liveness *liveness = view->liveness;
    Webs webs = {.view = view, .residency = residency, .arena = arena};
    webs.first_range = arena_zeros(arena, uint32_t, liveness->value_count + 1);
    vec_reserve(arena, &webs.ranges, view->interval_count + view->work->demands.count);
    vec_reserve(arena, &webs.all, view->work->values.count + view->work->demands.count);
    for (ValueId v = 0; v < liveness->value_count; v++) {
        if (liveness->values[v].file == view->id)
            add_ranges(&webs, v);
        webs.first_range[v + 1] = webs.ranges.count;
    }
    uint32_t *parents = arena_array(arena, uint32_t, webs.ranges.count);
    Crossings into_frame = {0};
    connect_ranges(&webs, parents, &into_frame);
    make_webs(&webs, parents);
    for (uint32_t c = 0; c < into_frame.count; c++) {
        Crossing crossing = into_frame.items[c];
        webs_add_affinity(&webs, webs.ranges.items[crossing.from].node,
                          webs.ranges.items[crossing.to].node, 0,
                          view->function->edges.items[crossing.edge].frequency);
    }
    webs_find_affinities(&webs);
    webs_find_preferences(&webs);
    return webs;
}

void webs_add_home(const Webs *webs, const LiveRange *range, LaneId lane, Pieces *homes)
{
    Interval real = range_interval(webs, range);
    if (real.from < real.to)
        vec_push(webs->view->scratch, homes,
                 {real.value, real.from, real.to, (LaneId)(lane + webs->view->file->first_lane)});
}
