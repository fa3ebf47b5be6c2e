#include "alloc/colour/colouring.h"

#include <math.h>

/* A move on a split edge may also cost a jump. */
static const double PER_NEW_BLOCK = 1.3;
/* Repeating a cheap definition instead is no move, and often frees the original. */
static const double PER_CHEAP_REMAT = 0.4;

static void add_link(Colouring *colouring, uint32_t a, Point at_a, uint32_t b, Point at_b,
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

void link_softly(Colouring *colouring, uint32_t a, Point at_a, uint32_t b, Point at_b,
                 double frequency, uint8_t flags)
{
    const Bank *bank = colouring->bank;
    ValueId v = segment_at(colouring, a)->value;
    const Value *value = &colouring->liveness->values[v];
    double price =
        price_of_move(bank->weights, bank->file) * value->lane_count / bank->file->lanes_per_native;
    if (value->primed)
        price += 2 * bank->weights->move;
    double remat = bank_remat_price(bank, v);
    if (remat >= 0 && remat <= price)
        price = remat * PER_CHEAP_REMAT;
    add_link(colouring, a, at_a, b, at_b,
             (Link){.weight = (float)fmin(price * frequency + 1e-12, 1e25), .flags = flags});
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
    double frequency = colouring->bank->function->edges.items[edge].frequency;
    return colouring->bank->gaps.edge_access[edge] == EDGE_SPLIT ? frequency * PER_NEW_BLOCK
                                                                 : frequency;
}

static void link_to_predecessors(Colouring *colouring, uint32_t head)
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
        Point end = block_end(liveness, from);
        if (tail >= colouring->segments.count || segment_at(colouring, tail)->value != value ||
            segment_at(colouring, tail)->to != end)
            continue;
        if (colouring->bank->gaps.edge_access[edge] == EDGE_FROZEN)
            link_rigidly(colouring, tail, end - 1, head, start, 0);
        else
            link_softly(colouring, tail, end - 1, head, start, edge_weight(colouring, edge), 0);
    }
}

static bool starts_block(const Liveness *liveness, const Segment *segment)
{
    return segment->from == block_start(liveness, block_of_point(liveness, segment->from));
}

void link_value(Colouring *colouring, ValueId value)
{
    const Liveness *liveness = colouring->liveness;
    ValueSegments *mains = &colouring->of_value[value];
    if (mains->linked)
        return;
    mains->linked = true;
    for (uint32_t s = mains->first; s < mains->end; s++)
        colouring->segment_in[block_of_point(liveness, segment_at(colouring, s)->from)] = s;
    for (uint32_t s = mains->first; s < mains->end; s++) {
        Point from = segment_at(colouring, s)->from;
        if (from / 2 == liveness->values[value].step)
            continue;
        if (starts_block(liveness, segment_at(colouring, s)))
            link_to_predecessors(colouring, s);
        else if (s > mains->first && segment_at(colouring, s - 1)->to == from)
            link_softly(colouring, s - 1, from - 1, s, from, step_frequency(liveness, from / 2), 0);
    }
}

/* What has to be in a merge's lane at the end of a block before a frozen edge. */
typedef struct {
    ValueId value;
    uint32_t block;
} Tail;

typedef VEC(Tail) Tails;

static void add_frozen_tails(Colouring *colouring, Tails *tails, ValueId v, uint32_t b)
{
    const Liveness *liveness = colouring->liveness;
    const Function *function = liveness->function;
    const Block *block = &function->blocks.items[b];
    const Value *value = &liveness->values[v];
    for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
        uint32_t edge = block_incoming(function, block, nth);
        Tail tail = {value->step == liveness->entry_step[b]
                         ? liveness->arguments[value->first_argument + nth]
                         : v,
                     function->edges.items[edge].from};
        if (colouring->bank->gaps.edge_access[edge] != EDGE_FROZEN || tail.value == NONE ||
            !flow_reaches(&liveness->flow, tail.block))
            continue;
        /* Only blocks without a gap are passed through, so only they can come round again. */
        uint32_t seen =
            gap_last_of_block(&colouring->bank->gaps, tail.block) == NONE ? 0 : tails->count;
        while (seen < tails->count &&
               (tails->items[seen].value != tail.value || tails->items[seen].block != tail.block))
            seen++;
        if (seen == tails->count)
            vec_push(colouring->scratch, tails, tail);
    }
}

/* An argument gets a side segment from the last gap before the edge, like an operand. One that is
 * defined after that gap has to be defined in the merge's lane. */
static void link_over_frozen_edges(Colouring *colouring, uint32_t head, Tails *tails)
{
    const Liveness *liveness = colouring->liveness;
    Point start = segment_at(colouring, head)->from;
    tails->count = 0;
    add_frozen_tails(colouring, tails, segment_at(colouring, head)->value,
                     block_of_point(liveness, start));
    for (uint32_t next = 0; next < tails->count; next++) {
        Tail tail = tails->items[next];
        uint32_t gap = gap_last_of_block(&colouring->bank->gaps, tail.block);
        Point from = gap == NONE ? block_start(liveness, tail.block) : read_point(gap);
        Point end = block_end(liveness, tail.block);
        uint32_t main = main_segment_at(colouring, tail.value, end - 1);
        const Value *value = &liveness->values[tail.value];
        bool defined_there =
            value->operand != NONE && from / 2 <= value->step && value->step < end / 2;
        if (defined_there) {
            link_rigidly(colouring, main, end - 1, head, start, 0);
            continue;
        }
        uint32_t side = segment_add(colouring, tail.value, from, end, SEGMENT_SIDE);
        link_rigidly(colouring, side, end - 1, head, start, 0);
        if (gap != NONE) {
            link_side(colouring, side, false);
            continue;
        }
        if (main != NONE)
            link_softly(colouring, main, from, side, from, step_frequency(liveness, from / 2),
                        LINK_OVERLAP);
        add_frozen_tails(colouring, tails, tail.value, tail.block);
    }
}

void link_merges(Colouring *colouring)
{
    const Liveness *liveness = colouring->liveness;
    const Function *function = liveness->function;
    const Gaps *gaps = &colouring->bank->gaps;
    Tails tails = {0};
    for (ValueId v = liveness->first_merge[0]; v < liveness->value_count; v++) {
        const Value *merge = &liveness->values[v];
        Point start = read_point(merge->step);
        uint32_t head =
            merge->file == colouring->bank->id ? main_segment_at(colouring, v, start) : NONE;
        if (head == NONE)
            continue;
        const Block *block = &function->blocks.items[liveness->steps[merge->step].block];
        bool any_frozen = false;
        for (uint32_t nth = 0; nth < block->predecessor_count; nth++) {
            uint32_t edge = block_incoming(function, block, nth);
            ValueId argument = liveness->arguments[merge->first_argument + nth];
            Point end = block_end(liveness, function->edges.items[edge].from);
            any_frozen |= gaps->edge_access[edge] == EDGE_FROZEN;
            uint32_t tail = argument == NONE || gaps->edge_access[edge] == EDGE_FROZEN
                                ? NONE
                                : main_segment_at(colouring, argument, end - 1);
            if (tail != NONE)
                link_softly(colouring, tail, end - 1, head, start, edge_weight(colouring, edge), 0);
        }
        if (!any_frozen)
            continue;
        if (!merge_can_start_in_memory(gaps, v))
            segment_at(colouring, head)->flags |= SEGMENT_NECESSARY;
        link_over_frozen_edges(colouring, head, &tails);
    }
}

void segment_isolate_rigid_ends(Colouring *colouring, uint32_t index, IndexVec *parts)
{
    const Gaps *gaps = &colouring->bank->gaps;
    bool at_start = false;
    bool at_end = false;
    const Segment *segment = segment_at(colouring, index);
    vec_push(colouring->scratch, parts, index);
    if (segment->flags & (SEGMENT_SIDE | SEGMENT_FIXED))
        return;
    FOR_EACH_LINK(l, colouring, index)
    {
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
