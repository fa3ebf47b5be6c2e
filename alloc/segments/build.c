#include "alloc/segments/build.h"

#include "alloc/segments/demands.h"
#include "alloc/segments/links.h"
#include "analysis/step_operands.h"

/* A range that ends in uses with side segments need only reach their gap. */
static Point end_without_sides(const SegmentGraph *graph, Point from, Point to, uint32_t first_use,
                               uint32_t end_use)
{
    const Use *uses = graph->liveness->uses;
    if (first_use == end_use || reads_main(graph, &uses[end_use - 1]) ||
        to != write_point(uses[end_use - 1].step))
        return to;
    uint32_t gap = gap_at_or_before(&graph->view->gaps, uses[end_use - 1].step);
    if (gap == NONE || read_point(gap) < from)
        return to;
    for (uint32_t u = end_use; u-- > first_use && uses[u].step >= gap;)
        if (reads_main(graph, &uses[u]))
            return write_point(uses[u].step);
    return read_point(gap);
}

/* Returns the first use after the range. */
static uint32_t add_main(SegmentGraph *graph, Interval range, uint32_t use)
{
    const Liveness *liveness = graph->liveness;
    uint32_t end = liveness->first_use[range.value + 1];
    while (use < end && read_point(liveness->uses[use].step) < range.from)
        use++;
    uint32_t first = use;
    while (use < end && read_point(liveness->uses[use].step) < range.to)
        use++;
    Point to = end_without_sides(graph, range.from, range.to, first, use);
    if (to == range.from)
        return use;
    Segment *segment = segment_at(graph, segment_add(graph, range.value, range.from, to, 0));
    segment->first_use = first;
    segment->end_use = use;
    if (range.from % 2) {
        const Operand *definition =
            &liveness->function->operands.items[liveness->values[range.value].operand];
        bool early = operand_is_written_early(definition);
        segment->flags = early ? SEGMENT_DEFINES | SEGMENT_EARLY : SEGMENT_DEFINES;
        segment->from -= early;
    }
    return use;
}

static inline bool has_fixed_definition(const SegmentGraph *graph, ValueId v)
{
    const Value *value = &graph->liveness->values[v];
    return graph->view->survey->has_demand[v] && value->operand != NONE &&
           graph->view->function->operands.items[value->operand].flags & OPERAND_PHYSICAL &&
           !step_is_pinned(&graph->lessons->pins, value->step);
}

static uint32_t add_fixed_definition(SegmentGraph *graph, Interval range)
{
    const Liveness *liveness = graph->liveness;
    const Value *value = &liveness->values[range.value];
    const Operand *operand = &liveness->function->operands.items[value->operand];

    bool early = operand->flags & OPERAND_EARLY_CLOBBER;
    Point to = held_until(&graph->view->gaps, value->step, range.to);
    uint32_t segment = segment_add(graph, range.value, range.from - early, to,
                                   SEGMENT_FIXED | SEGMENT_DEFINES | (early ? SEGMENT_EARLY : 0));
    LaneId lane = liveness->function->target->registers[operand->reg].lanes[value->operand_lane];
    segment_at(graph, segment)->lane = lane - graph->view->file->first_lane;
    return segment;
}

/* In the run that defines it, a value is only where the pins put it. If that run crosses edges, the
 * value may come round to it again, so it keeps out of all such runs. */
static uint32_t add_mains_around_pins(SegmentGraph *graph, Interval range, uint32_t use)
{
    const uint8_t *state = graph->lessons->pins.state;
    const Gaps *gaps = &graph->view->gaps;
    uint32_t defined = graph->liveness->values[range.value].step;
    if (range.from / 2 == defined && range.from % 2 && state[defined])
        range.from = held_until(gaps, defined, range.to);
    if (state[defined] != STEP_IN_WIDE_RUN)
        return range.from < range.to ? add_main(graph, range, use) : use;
    while (range.from < range.to) {
        Point to = range.from;
        while (to < range.to && state[to / 2] != STEP_IN_WIDE_RUN)
            to++;
        if (to > range.from)
            use = add_main(graph, (Interval){range.value, range.from, to}, use);
        range.from = to < range.to ? held_until(gaps, to / 2, range.to) : to;
    }
    return use;
}

static uint32_t add_mains_by_block(SegmentGraph *graph, Interval range, uint32_t use)
{
    for (Point end = range.to; range.from < end; range.from = range.to) {
        range.to = block_end(graph->liveness, block_of_point(graph->liveness, range.from));
        range.to = range.to < end ? range.to : end;
        use = graph->lessons->pins.state ? add_mains_around_pins(graph, range, use)
                                         : add_main(graph, range, use);
    }
    return use;
}

static inline bool is_frameless(const SegmentGraph *graph, Point point)
{
    const bool *frameless = graph->view->frameless;
    return frameless && frameless[block_of_point(graph->liveness, point)];
}

/* Whether its mains will be one bundle for certain, so that they need no links for now. */
static bool stays_in_one_piece(const SegmentGraph *graph, ValueId v)
{
    if (residency_spills(graph->residency, v) || value_is_delicate(graph, v) ||
        graph->lessons->pins.state)
        return false;
    return !has_fixed_definition(graph, v) ||
           gap_after(&graph->view->gaps, graph->liveness->values[v].step) != NONE;
}

/* Lengthens the range over those that follow on, and returns the first that does not. */
static const Interval *run_on(const SegmentGraph *graph, Interval *range, const Interval *next,
                              const Interval *end)
{
    Point born = birth_of(&graph->liveness->values[range->value]);
    for (; next < end && next->from == range->to && next->from != born &&
           !is_frameless(graph, next->from);
         next++)
        range->to = next->to;
    return next;
}

static void add_mains_of_value(SegmentGraph *graph, ValueId v)
{
    const Liveness *liveness = graph->liveness;
    bool in_one_piece = stays_in_one_piece(graph, v);
    bool by_block = graph->lessons->pins.state || value_is_delicate(graph, v);
    IntervalSpan ranges = residency_of(graph->residency, liveness, v);
    uint32_t use = liveness->first_use[v];
    uint32_t fixed = NONE;
    graph->of_value[v].first = graph->segments.count;
    for (const Interval *next = ranges.first, *end = ranges.end; next < end;) {
        Interval range = *next++;
        if (range.from % 2 && has_fixed_definition(graph, v)) {
            fixed = add_fixed_definition(graph, range);
            range.from = segment_at(graph, fixed)->to;
        }
        if (range.from >= range.to)
            continue;
        /* The frame may be set up within a passage, and other lanes are allowed from there on. */
        if (by_block || is_frameless(graph, range.from)) {
            use = add_mains_by_block(graph, range, use);
            continue;
        }
        if (in_one_piece)
            next = run_on(graph, &range, next, end);
        use = add_main(graph, range, use);
    }
    graph->of_value[v].end = graph->segments.count;
    if (fixed != NONE && fixed + 1 < graph->segments.count)
        link_if_adjacent(graph, fixed, fixed + 1);
    if (!in_one_piece)
        link_value(graph, v);
}

static void add_mains(SegmentGraph *graph)
{
    const IndexVec *values = &graph->view->work->values;
    for (uint32_t n = 0; n < values->count; n++)
        if (!graph->of_value[values->items[n]].is_loose)
            add_mains_of_value(graph, values->items[n]);
    graph->main_count = graph->segments.count;
}

SegmentGraph segment_graph_build(FileView *view, const Residency *residency, Lessons *lessons,
                                 Arena *scratch)
{
    SegmentGraph graph = {
        .view = view,
        .liveness = view->liveness,
        .residency = residency,
        .lessons = lessons,
        .scratch = scratch,
        .words = view->words,
        .of_value = arena_array(scratch, ValueSegments, view->liveness->value_count),
        .shape_of = arena_zeros(scratch, uint8_t, view->function->operands.count),
        .segment_in = arena_nones(scratch, uint32_t, view->function->blocks.count),
    };
    uint32_t expected = view->interval_count + view->work->values.count + view->work->demands.count;
    /* Room that is never touched costs no memory, while growing leaves the old copy behind. */
    vec_reserve(scratch, &graph.segments, 2 * expected);
    vec_reserve(scratch, &graph.links, 4 * expected + 2 * view->liveness->argument_count);
    Outliers outliers = demands_classify(&graph);
    if (lessons->pins.failed)
        return graph;
    add_mains(&graph);
    demands_add_sides(&graph, &outliers);
    link_merges(&graph);
    return graph;
}
