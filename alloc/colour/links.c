#include "alloc/colour/colouring.h"

/* A move on a split edge may also cost a jump. */
static const double PER_NEW_BLOCK = 1.3;

static inline void add_link(Colouring *colouring, uint32_t a, Point at_a, uint32_t b, Point at_b,
                            Link link)
{
    uint32_t index = colouring->links.count;
    vec_reserve(colouring->scratch, &colouring->links, index + 2);
    colouring->links.count += 2;
    Link *halves = colouring->links.items + index;
    halves[0] =
        (Link){b, segment_at(colouring, a)->first_link, at_a, link.weight, link.delta, link.flags};
    segment_at(colouring, a)->first_link = index;
    halves[1] = (Link){
        a,         segment_at(colouring, b)->first_link, at_b, link.weight, (int16_t)-link.delta,
        link.flags};
    segment_at(colouring, b)->first_link = index + 1;
}

void link_rigidly(Colouring *colouring, uint32_t a, Point at_a, uint32_t b, Point at_b,
                  int32_t delta)
{
    add_link(colouring, a, at_a, b, at_b, (Link){.delta = (int16_t)delta, .flags = LINK_RIGID});
}

void link_in_place(Colouring *colouring, uint32_t main, uint32_t side, Point at)
{
    add_link(colouring, main, at, side, at, (Link){.flags = LINK_RIGID | LINK_OVERLAP});
}

void link_softly(Colouring *colouring, uint32_t a, Point at_a, uint32_t b, Point at_b,
                 double frequency, uint8_t flags)
{
    ValueId v = segment_at(colouring, a)->value;
    if (colouring->priced_value != v + 1) {
        colouring->priced_value = v + 1;
        colouring->copy_price = view_copy_price(colouring->view, v);
    }

    add_link(colouring, a, at_a, b, at_b,
             (Link){.weight = bounded(colouring->copy_price * frequency), .flags = flags});
}

void link_side(Colouring *colouring, uint32_t side, bool exclusive)
{
    ValueId value = segment_at(colouring, side)->value;
    Point from = segment_at(colouring, side)->from;
    double frequency = step_frequency(colouring->liveness, from / 2);
    uint32_t around = exclusive ? NONE : main_segment_at(colouring, value, from);
    uint32_t before = main_segment_at(colouring, value, from - 1);
    if (around != NONE)
        link_softly(colouring, around, from, side, from, frequency, LINK_OVERLAP);
    if (before != NONE && before != around &&
        !(exclusive && segment_at(colouring, before)->to > from))
        link_softly(colouring, before, from - 1, side, from, frequency, 0);
}

static double edge_weight(const Colouring *colouring, uint32_t edge)
{
    double frequency = colouring->view->function->edges.items[edge].frequency;
    return colouring->view->gaps.edge_access[edge] == EDGE_SPLIT ? frequency * PER_NEW_BLOCK
                                                                 : frequency;
}

static void note_blocks(Colouring *colouring, uint32_t index)
{
    const Segment *segment = segment_at(colouring, index);
    uint32_t last = block_of_point(colouring->liveness, segment->to - 1);
    for (uint32_t block = block_of_point(colouring->liveness, segment->from); block <= last;
         block++)
        colouring->segment_in[block] = index;
}

/* Only over the edges from the blocks [first, end), which have been noted. */
static void link_to_predecessors(Colouring *colouring, uint32_t head, uint32_t first, uint32_t end)
{
    const Liveness *liveness = colouring->liveness;
    const Function *function = liveness->function;
    Point start = segment_at(colouring, head)->from;
    ValueId value = segment_at(colouring, head)->value;
    const Block *block = &function->blocks.items[block_of_point(liveness, start)];
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        uint32_t edge = block_incoming(function, block, nth);
        uint32_t from = function->edges.items[edge].from;
        uint32_t tail = colouring->segment_in[from];
        Point last = block_end(liveness, from) - 1;
        if (from < first || from >= end || tail >= colouring->segments.count ||
            segment_at(colouring, tail)->value != value ||
            segment_at(colouring, tail)->to <= last || segment_at(colouring, tail)->from > last ||
            (tail == head && spans_blocks(liveness, start, segment_at(colouring, head)->to)))
            continue;
        if (colouring->view->gaps.edge_access[edge] == EDGE_FROZEN)
            link_rigidly(colouring, tail, last, head, start, 0);
        else
            link_softly(colouring, tail, last, head, start, edge_weight(colouring, edge), 0);
    }
}

static void hand_over_links(Colouring *colouring, uint32_t index)
{
    uint32_t next = segment_at(colouring, index)->first_link;
    segment_at(colouring, index)->first_link = NONE;
    while (next != NONE) {
        uint32_t moved = next;
        Link *link = &colouring->links.items[moved];
        uint32_t owner = colouring->segment_in[block_of_point(colouring->liveness, link->point)];
        next = link->next;
        link->next = segment_at(colouring, owner)->first_link;
        segment_at(colouring, owner)->first_link = moved;
        colouring->links.items[moved ^ 1].other = owner;
    }
}

void segment_divide_passage(Colouring *colouring, uint32_t index, uint32_t most_blocks)
{
    const Liveness *liveness = colouring->liveness;
    const Segment whole = *segment_at(colouring, index);
    uint32_t first = block_of_point(liveness, whole.from);
    uint32_t end = block_of_point(liveness, whole.to - 1) + 1;
    uint32_t first_new = colouring->segments.count;
    for (uint32_t block = first, next = 0; block < end; block = next) {
        next = liveness_passage_end(liveness, colouring->view->id, block,
                                    end - block < most_blocks ? end : block + most_blocks);
        uint32_t part = block == first ? index
                                       : segment_add(colouring, whole.value,
                                                     block_start(liveness, block), 0, 0);
        segment_at(colouring, part)->to = block_start(liveness, next);
        segment_at(colouring, part)->offset = whole.offset;
        note_blocks(colouring, part);
    }
    hand_over_links(colouring, index);
    link_to_predecessors(colouring, index, first, end);
    for (uint32_t part = first_new; part < colouring->segments.count; part++)
        link_to_predecessors(colouring, part, first, end);
}

static bool starts_block(const Liveness *liveness, const Segment *segment)
{
    return segment->from == block_start(liveness, block_of_point(liveness, segment->from));
}

void link_if_adjacent(Colouring *colouring, uint32_t earlier, uint32_t later)
{
    Point at = segment_at(colouring, later)->from;
    if (segment_at(colouring, earlier)->to == at &&
        !starts_block(colouring->liveness, segment_at(colouring, later)))
        link_softly(colouring, earlier, at - 1, later, at,
                    step_frequency(colouring->liveness, at / 2), 0);
}

/* `interval` is one of the value's that starts no later than the segment. Returns another such. */
static const Interval *cut_at_intervals(Colouring *colouring, uint32_t index,
                                        const Interval *interval)
{
    uint32_t part = index;
    while (interval->to <= segment_at(colouring, index)->from + 1)
        interval++;
    for (; interval->to < segment_at(colouring, part)->to; interval++) {
        uint32_t later = segment_cut_apart(colouring, part, interval->to);
        note_blocks(colouring, part);
        segment_at(colouring, later)->bundle = segment_at(colouring, index)->bundle;
        segment_at(colouring, later)->next = segment_at(colouring, index)->next;
        segment_at(colouring, index)->next = part = later;
    }
    note_blocks(colouring, part);
    if (part != index)
        hand_over_links(colouring, index);
    return interval;
}

void link_value(Colouring *colouring, ValueId value)
{
    const Liveness *liveness = colouring->liveness;
    ValueSegments *mains = &colouring->of_value[value];
    if (mains->linked)
        return;
    mains->linked = true;
    uint32_t first_new = colouring->segments.count;
    const Interval *interval = liveness->intervals + liveness->first_interval[value];
    for (uint32_t s = mains->first; s < mains->end; s++) {
        const Segment *segment = segment_at(colouring, s);
        if (segment->bundle != NONE && spans_blocks(liveness, segment->from, segment->to))
            interval = cut_at_intervals(colouring, s, interval);
        else
            note_blocks(colouring, s);
    }
    for (uint32_t s = mains->first; s < mains->end; s++) {
        if (segment_at(colouring, s)->from / 2 == liveness->values[value].step)
            continue;
        if (starts_block(liveness, segment_at(colouring, s)))
            link_to_predecessors(colouring, s, 0, NONE);
        else if (s > mains->first && !(segment_at(colouring, s - 1)->flags & SEGMENT_FIXED))
            link_if_adjacent(colouring, s - 1, s);
    }
    for (uint32_t s = first_new; s < colouring->segments.count; s++)
        link_to_predecessors(colouring, s, 0, NONE);
}

/* An argument gets a side segment from the last gap before the edge, like an operand. One that is
 * defined after that gap has to be defined in the merge's lane. */
static void link_over_frozen_edge(Colouring *colouring, uint32_t head, Inflow inflow)
{
    const Liveness *liveness = colouring->liveness;
    const Gaps *gaps = &colouring->view->gaps;
    Point start = segment_at(colouring, head)->from;
    Point from = read_point(tail_step(gaps, inflow.from));
    Point end = block_end(liveness, inflow.from);
    uint32_t main = main_segment_at(colouring, inflow.value, end - 1);
    if (is_defined_in_tail(gaps, inflow.value, inflow.from)) {
        link_rigidly(colouring, main, end - 1, head, start, 0);
        return;
    }
    uint32_t side = segment_add(colouring, inflow.value, from, end, SEGMENT_SIDE);
    link_rigidly(colouring, side, end - 1, head, start, 0);
    if (from != block_start(liveness, inflow.from))
        link_side(colouring, side, false);
    else if (main != NONE)
        link_softly(colouring, main, from, side, from, step_frequency(liveness, from / 2),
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

static void link_merge(Colouring *colouring, ValueId v, uint32_t head, Inflows *frozen)
{
    const Liveness *liveness = colouring->liveness;
    const Gaps *gaps = &colouring->view->gaps;
    Point start = segment_at(colouring, head)->from;
    uint32_t block = block_of_point(liveness, start);
    uint32_t direct = 0;
    frozen->count = 0;
    for (uint32_t nth = 0; nth < liveness->function->blocks.items[block].predecessor_count; nth++) {
        Inflow inflow = inflow_of(liveness, v, block, nth);
        if (inflow.value == NONE)
            continue;
        if (gaps->edge_access[inflow.edge] == EDGE_FROZEN) {
            inflows_trace(gaps, inflow, frozen, colouring->scratch);
            direct++;
            continue;
        }
        Point end = block_end(liveness, inflow.from) - 1;
        uint32_t tail = main_segment_at(colouring, inflow.value, end);
        if (tail != NONE)
            link_softly(colouring, tail, end, head, start, edge_weight(colouring, inflow.edge), 0);
    }
    if (direct && !merge_can_start_in_memory(gaps, v, colouring->scratch))
        segment_at(colouring, head)->flags |= SEGMENT_NECESSARY;
    for (uint32_t i = 0; i < frozen->count; i++)
        if (gaps->edge_access[frozen->items[i].edge] == EDGE_FROZEN &&
            (frozen->count == direct || !repeats_a_tail(gaps, frozen, i)))
            link_over_frozen_edge(colouring, head, frozen->items[i]);
}

void link_merges(Colouring *colouring)
{
    const Liveness *liveness = colouring->liveness;
    Inflows frozen = {0};
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        const Value *merge = &liveness->values[v];
        uint32_t head = merge->file == colouring->view->id
                            ? main_segment_at(colouring, v, read_point(merge->step))
                            : NONE;
        if (head != NONE)
            link_merge(colouring, v, head, &frozen);
    }
}

void segment_isolate_rigid_ends(Colouring *colouring, uint32_t index, IndexVec *parts)
{
    const Gaps *gaps = &colouring->view->gaps;
    bool at_start = false;
    bool at_end = false;
    const Segment *segment = segment_at(colouring, index);
    vec_push(colouring->scratch, parts, index);
    if (segment->flags & (SEGMENT_SIDE | SEGMENT_FIXED))
        return;
    FOR_EACH_LINK (l, colouring, index) {
        const Link *link = &colouring->links.items[l];
        at_start |= link->flags & LINK_RIGID && link->point / 2 == segment->from / 2;
        at_end |= link->flags & LINK_RIGID && link->point / 2 != segment->from / 2;
    }
    uint32_t gap = at_start ? gap_after(gaps, segment->from / 2) : NONE;
    if (gap != NONE && read_point(gap) < segment->to) {
        index = segment_cut(colouring, index, gap);
        vec_push(colouring->scratch, parts, index);
    }
    segment = segment_at(colouring, index);
    gap = at_end ? gap_at_or_before(gaps, (segment->to - 1) / 2) : NONE;
    if (gap != NONE && read_point(gap) > segment->from)
        vec_push(colouring->scratch, parts, segment_cut(colouring, index, gap));
}
