#include "alloc/segments/links.h"

const Parameter SPLIT_EDGE_MOVE = NUMBER_PARAMETER(
    "split-edge-move", 1.3, 1, 100, "factor on a move on a split edge, which may also cost a jump");

void link_side(SegmentGraph *graph, uint32_t side, bool exclusive)
{
    ValueId value = segment_at(graph, side)->value;
    Point from = segment_at(graph, side)->from;
    double frequency = step_frequency(graph->liveness, from / 2);
    uint32_t around = exclusive ? NONE : main_segment_at(graph, value, from);
    uint32_t before = main_segment_at(graph, value, from - 1);
    if (around != NONE)
        link_softly(graph, around, from, side, from, frequency, LINK_OVERLAP);
    if (before != NONE && before != around && !(exclusive && segment_at(graph, before)->to > from))
        link_softly(graph, before, from - 1, side, from, frequency, 0);
}

static double edge_weight(const SegmentGraph *graph, uint32_t edge)
{
    double frequency = graph->view->function->edges.items[edge].frequency;
    return graph->view->gaps.edge_access[edge] == EDGE_SPLIT
               ? frequency * parameter_value(graph->view->configuration, &SPLIT_EDGE_MOVE)
               : frequency;
}

static void note_blocks(SegmentGraph *graph, uint32_t index)
{
    const Segment *segment = segment_at(graph, index);
    uint32_t last = block_of_point(graph->liveness, segment->to - 1);
    for (uint32_t block = block_of_point(graph->liveness, segment->from); block <= last; block++)
        graph->segment_in[block] = index;
}

/* Only over the edges from the blocks [first, end), which have been noted. */
static void link_to_predecessors(SegmentGraph *graph, uint32_t head, uint32_t first, uint32_t end)
{
    const Liveness *liveness = graph->liveness;
    const Function *function = liveness->function;
    Point start = segment_at(graph, head)->from;
    ValueId value = segment_at(graph, head)->value;
    const Block *block = &function->blocks.items[block_of_point(liveness, start)];
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        uint32_t edge = block_incoming(function, block, nth);
        uint32_t from = function->edges.items[edge].from;
        uint32_t tail = graph->segment_in[from];
        Point last = block_end(liveness, from) - 1;
        if (from < first || from >= end || tail >= graph->segments.count ||
            segment_at(graph, tail)->value != value || segment_at(graph, tail)->to <= last ||
            segment_at(graph, tail)->from > last ||
            (tail == head && spans_blocks(liveness, start, segment_at(graph, head)->to)))
            continue;
        if (graph->view->gaps.edge_access[edge] == EDGE_FROZEN)
            link_rigidly(graph, tail, last, head, start, 0);
        else
            link_softly(graph, tail, last, head, start, edge_weight(graph, edge), 0);
    }
}

static void hand_over_links(SegmentGraph *graph, uint32_t index)
{
    uint32_t next = segment_at(graph, index)->first_link;
    segment_at(graph, index)->first_link = NONE;
    while (next != NONE) {
        uint32_t moved = next;
        Link *link = &graph->links.items[moved];
        uint32_t owner = graph->segment_in[block_of_point(graph->liveness, link->point)];
        next = link->next;
        link->next = segment_at(graph, owner)->first_link;
        segment_at(graph, owner)->first_link = moved;
        graph->links.items[moved ^ 1].other = owner;
    }
}

void segment_divide_passage(SegmentGraph *graph, uint32_t index, uint32_t most_blocks)
{
    const Liveness *liveness = graph->liveness;
    const Segment whole = *segment_at(graph, index);
    uint32_t first = block_of_point(liveness, whole.from);
    uint32_t end = block_of_point(liveness, whole.to - 1) + 1;
    uint32_t first_new = graph->segments.count;
    for (uint32_t block = first, next = 0; block < end; block = next) {
        next = liveness_passage_end(liveness, graph->view->id, block,
                                    end - block < most_blocks ? end : block + most_blocks);
        uint32_t part = block == first
                            ? index
                            : segment_add(graph, whole.value, block_start(liveness, block), 0, 0);
        segment_at(graph, part)->to = block_start(liveness, next);
        segment_at(graph, part)->offset = whole.offset;
        note_blocks(graph, part);
    }
    hand_over_links(graph, index);
    link_to_predecessors(graph, index, first, end);
    for (uint32_t part = first_new; part < graph->segments.count; part++)
        link_to_predecessors(graph, part, first, end);
}

/* `interval` is one of the value's that starts no later than the segment. Returns another such. */
static const Interval *cut_at_intervals(SegmentGraph *graph, uint32_t index,
                                        const Interval *interval)
{
    uint32_t part = index;
    while (interval->to <= segment_at(graph, index)->from + 1)
        interval++;
    for (; interval->to < segment_at(graph, part)->to; interval++) {
        uint32_t later = segment_cut_apart(graph, part, interval->to);
        note_blocks(graph, part);
        segment_at(graph, later)->bundle = segment_at(graph, index)->bundle;
        segment_at(graph, later)->next = segment_at(graph, index)->next;
        segment_at(graph, index)->next = part = later;
    }
    note_blocks(graph, part);
    if (part != index)
        hand_over_links(graph, index);
    return interval;
}

void link_value(SegmentGraph *graph, ValueId value)
{
    const Liveness *liveness = graph->liveness;
    ValueSegments *mains = &graph->of_value[value];
    if (mains->linked)
        return;
    mains->linked = true;
    uint32_t first_new = graph->segments.count;
    const Interval *interval = liveness->intervals + liveness->first_interval[value];
    for (uint32_t s = mains->first; s < mains->end; s++) {
        const Segment *segment = segment_at(graph, s);
        if (segment->bundle != NONE && spans_blocks(liveness, segment->from, segment->to))
            interval = cut_at_intervals(graph, s, interval);
        else
            note_blocks(graph, s);
    }
    for (uint32_t s = mains->first; s < mains->end; s++) {
        if (segment_at(graph, s)->from / 2 == liveness->values[value].step)
            continue;
        if (segment_starts_block(liveness, segment_at(graph, s)))
            link_to_predecessors(graph, s, 0, NONE);
        else if (s > mains->first && !(segment_at(graph, s - 1)->flags & SEGMENT_FIXED))
            link_if_adjacent(graph, s - 1, s);
    }
    for (uint32_t s = first_new; s < graph->segments.count; s++)
        link_to_predecessors(graph, s, 0, NONE);
}

/* An argument gets a side segment from the last gap before the edge, like an operand. One that is
 * defined after that gap has to be defined in the merge's lane. */
static void link_over_frozen_edge(SegmentGraph *graph, uint32_t head, Inflow inflow)
{
    const Liveness *liveness = graph->liveness;
    const Gaps *gaps = &graph->view->gaps;
    Point start = segment_at(graph, head)->from;
    Point from = read_point(tail_step(gaps, inflow.from));
    Point end = block_end(liveness, inflow.from);
    uint32_t main = main_segment_at(graph, inflow.value, end - 1);
    if (is_defined_in_tail(gaps, inflow.value, inflow.from)) {
        link_rigidly(graph, main, end - 1, head, start, 0);
        return;
    }
    uint32_t side = segment_add(graph, inflow.value, from, end, SEGMENT_SIDE);
    link_rigidly(graph, side, end - 1, head, start, 0);
    if (from != block_start(liveness, inflow.from))
        link_side(graph, side, false);
    else if (main != NONE)
        link_softly(graph, main, from, side, from, step_frequency(liveness, from / 2),
                    LINK_OVERLAP);
}

static bool repeats_a_tail(const Gaps *gaps, const Inflows *frozen, uint32_t index)
{
    for (uint32_t i = 0; i < index; i++)
        if (frozen->items[i].from == frozen->items[index].from &&
            frozen->items[i].value == frozen->items[index].value &&
            gaps->edge_access[frozen->items[i].edge] == EDGE_FROZEN)
            return true;
    return false;
}

static void link_merge(SegmentGraph *graph, ValueId v, uint32_t head, Inflows *frozen)
{
    const Liveness *liveness = graph->liveness;
    const Gaps *gaps = &graph->view->gaps;
    Point start = segment_at(graph, head)->from;
    uint32_t block = block_of_point(liveness, start);
    uint32_t direct = 0;
    frozen->count = 0;
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, v, block, nth);
        if (inflow.value == NONE)
            continue;
        if (gaps->edge_access[inflow.edge] == EDGE_FROZEN) {
            inflows_trace(gaps, inflow, frozen, graph->scratch);
            direct++;
            continue;
        }
        Point end = block_end(liveness, inflow.from) - 1;
        uint32_t tail = main_segment_at(graph, inflow.value, end);
        if (tail != NONE)
            link_softly(graph, tail, end, head, start, edge_weight(graph, inflow.edge), 0);
    }
    if (direct && !merge_can_start_in_memory(gaps, v, graph->scratch))
        segment_at(graph, head)->flags |= SEGMENT_NECESSARY;
    for (uint32_t i = 0; i < frozen->count; i++)
        if (gaps->edge_access[frozen->items[i].edge] == EDGE_FROZEN &&
            (frozen->count == direct || !repeats_a_tail(gaps, frozen, i)))
            link_over_frozen_edge(graph, head, frozen->items[i]);
}

void link_merges(SegmentGraph *graph)
{
    const Liveness *liveness = graph->liveness;
    Inflows frozen = {0};
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        const Value *merge = &liveness->values[v];
        uint32_t head = merge->file == graph->view->id
                            ? main_segment_at(graph, v, read_point(merge->step))
                            : NONE;
        if (head != NONE)
            link_merge(graph, v, head, &frozen);
    }
}

void segment_isolate_rigid_ends(SegmentGraph *graph, uint32_t index, IndexVec *parts)
{
    const Gaps *gaps = &graph->view->gaps;
    bool at_start = false;
    bool at_end = false;
    const Segment *segment = segment_at(graph, index);
    vec_push(graph->scratch, parts, index);
    if (segment->flags & (SEGMENT_SIDE | SEGMENT_FIXED))
        return;
    FOR_EACH_LINK (l, graph, index) {
        const Link *link = &graph->links.items[l];
        at_start |= link->flags & LINK_RIGID && link->point / 2 == segment->from / 2;
        at_end |= link->flags & LINK_RIGID && link->point / 2 != segment->from / 2;
    }
    uint32_t gap = at_start ? gap_after(gaps, segment->from / 2) : NONE;
    if (gap != NONE && read_point(gap) < segment->to) {
        index = segment_cut(graph, index, gap);
        vec_push(graph->scratch, parts, index);
    }
    segment = segment_at(graph, index);
    gap = at_end ? gap_at_or_before(gaps, (segment->to - 1) / 2) : NONE;
    if (gap != NONE && read_point(gap) > segment->from)
        vec_push(graph->scratch, parts, segment_cut(graph, index, gap));
}
