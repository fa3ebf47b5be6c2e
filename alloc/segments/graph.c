#include "alloc/segments/graph.h"

#include "analysis/step_operands.h"

uint32_t segment_add(SegmentGraph *graph, ValueId value, Point from, Point to, uint8_t flags)
{
    if (flags & SEGMENT_FIXED)
        vec_push(graph->scratch, &graph->fixed, graph->segments.count);
    *vec_add(graph->scratch, &graph->segments) = (Segment){
        .value = value,
        .from = from,
        .to = to,
        .bundle = NONE,
        .next = NONE,
        .first_link = NONE,
        .operand = NONE,
        .lane = NO_LANE,
        .listed_lane = NO_LANE,
        .lanes = (uint8_t)value_lanes(graph->liveness, value),
        .flags = flags,
    };
    return graph->segments.count - 1;
}

uint32_t main_segment_at(const SegmentGraph *graph, ValueId value, Point point)
{
    uint32_t low = graph->of_value[value].first;
    uint32_t high = graph->of_value[value].end;
    if (low == high)
        return NONE;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (segment_at(graph, middle)->from <= point)
            low = middle;
        else
            high = middle;
    }
    const Segment *segment = segment_at(graph, low);
    return segment->from <= point && point < segment->to ? low : NONE;
}

static inline void add_link(SegmentGraph *graph, uint32_t a, Point at_a, uint32_t b, Point at_b,
                            Link link)
{
    uint32_t index = graph->links.count;
    vec_reserve(graph->scratch, &graph->links, index + 2);
    graph->links.count += 2;
    Link *halves = graph->links.items + index;
    halves[0] =
        (Link){b, segment_at(graph, a)->first_link, at_a, link.weight, link.delta, link.flags};
    segment_at(graph, a)->first_link = index;
    halves[1] = (Link){
        a, segment_at(graph, b)->first_link, at_b, link.weight, (int16_t)-link.delta, link.flags};
    segment_at(graph, b)->first_link = index + 1;
}

void link_rigidly(SegmentGraph *graph, uint32_t a, Point at_a, uint32_t b, Point at_b,
                  int32_t delta)
{
    add_link(graph, a, at_a, b, at_b, (Link){.delta = (int16_t)delta, .flags = LINK_RIGID});
}

void link_in_place(SegmentGraph *graph, uint32_t main, uint32_t side, Point at)
{
    add_link(graph, main, at, side, at, (Link){.flags = LINK_RIGID | LINK_OVERLAP});
}

void link_softly(SegmentGraph *graph, uint32_t a, Point at_a, uint32_t b, Point at_b,
                 double frequency, uint8_t flags)
{
    ValueId v = segment_at(graph, a)->value;
    if (graph->priced_value != v + 1) {
        graph->priced_value = v + 1;
        graph->copy_price = view_copy_price(graph->view, v);
    }

    add_link(graph, a, at_a, b, at_b,
             (Link){.weight = bounded(graph->copy_price * frequency), .flags = flags});
}

void link_if_adjacent(SegmentGraph *graph, uint32_t earlier, uint32_t later)
{
    Point at = segment_at(graph, later)->from;
    if (segment_at(graph, earlier)->to == at &&
        !segment_starts_block(graph->liveness, segment_at(graph, later)))
        link_softly(graph, earlier, at - 1, later, at, step_frequency(graph->liveness, at / 2), 0);
}

static uint32_t first_use_from(const SegmentGraph *graph, const Segment *segment, Point point)
{
    const Use *uses = graph->liveness->uses;
    uint32_t low = segment->first_use;
    uint32_t high = segment->end_use;
    while (point > segment->from && low < high) {
        uint32_t middle = (low + high) / 2;
        if (read_point(uses[middle].step) < point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t segment_cut_apart(SegmentGraph *graph, uint32_t index, Point at)
{
    uint32_t later =
        segment_add(graph, segment_at(graph, index)->value, at, segment_at(graph, index)->to, 0);
    Segment *early = segment_at(graph, index);
    Segment *late = segment_at(graph, later);
    late->offset = early->offset;
    late->end_use = early->end_use;
    late->first_use = early->end_use = first_use_from(graph, early, at);
    early->to = at;
    return later;
}

uint32_t segment_cut(SegmentGraph *graph, uint32_t index, uint32_t gap)
{
    Point at = read_point(gap);
    uint32_t later = segment_cut_apart(graph, index, at);
    Segment *early = segment_at(graph, index);
    Segment *late = segment_at(graph, later);
    for (uint32_t *next = &early->first_link; *next != NONE;) {
        uint32_t moved = *next;
        Link *link = &graph->links.items[moved];
        if (link->point < at) {
            next = &link->next;
            continue;
        }
        *next = link->next;
        link->next = late->first_link;
        late->first_link = moved;
        graph->links.items[moved ^ 1].other = later;
    }
    link_softly(graph, index, at - 1, later, at, step_frequency(graph->liveness, gap), 0);
    return later;
}

static void restrict_to_operand(FileView *view, ClassId cls, uint32_t shape, uint32_t operand_lane,
                                uint64_t *mask)
{
    int32_t offset =
        operand_lane ? view->function->target->classes[cls].shapes[shape].offsets[operand_lane] : 0;
    mask_and_at(mask, view_shape_mask(view, cls, shape), -offset, view->words);
}

static void allowed_by_definition(SegmentGraph *graph, const Value *value, uint64_t *mask)
{
    FileView *view = graph->view;
    const Operand *operands = view->function->operands.items;
    const Operand *definition = &operands[value->operand];
    uint32_t shape = demand_shape(graph, value->operand);
    restrict_to_operand(view, definition->cls, shape, value->operand_lane, mask);
    uint32_t use = step_tie(view->liveness, value->step, value->operand);
    if (use == NONE)
        return;
    restrict_to_operand(view, operands[use].cls, demand_shape(graph, use), value->operand_lane,
                        mask);
}

static void allowed_by_clobbers(FileView *view, const Value *value, Point from, Point to,
                                uint64_t *mask)
{
    const OperandSurvey *survey = view->survey;
    uint32_t end = survey->clobber_index[to / 2];
    for (uint32_t c = survey->clobber_index[(from + 1) / 2]; c < end;
         c = survey->next_other_clobber[c]) {
        uint32_t clobber = step_instruction(view->liveness, survey->clobbers.items[c])->clobber;
        mask_and(mask, view_survivor_mask(view, clobber, value->width, value->lane_count),
                 view->words);
    }
}

void segment_allowed(SegmentGraph *graph, const Segment *segment, Point from, Point to,
                     uint64_t *mask)
{
    FileView *view = graph->view;
    const Liveness *liveness = graph->liveness;
    const Operand *operands = view->function->operands.items;
    const Value *value = segment->value == NONE ? NULL : &liveness->values[segment->value];
    bool defines = segment->flags & SEGMENT_DEFINES && from == segment->from;
    mask_copy(mask,
              !value || segment->operand != NONE || defines ? view->usable
                                                            : view_home_mask(view, value),
              view->words);
    if (segment->operand != NONE)
        restrict_to_operand(view, operands[segment->operand].cls,
                            demand_shape(graph, segment->operand), segment->operand_lane, mask);
    if (!value)
        return;
    if (defines)
        allowed_by_definition(graph, value, mask);
    ClassId previous = NO_CLASS;
    for (uint32_t u = first_use_from(graph, segment, from);
         u < segment->end_use && read_point(liveness->uses[u].step) < to; u++) {
        ClassId cls = operands[liveness->uses[u].operand].cls;
        if (cls == previous || !reads_main(graph, &liveness->uses[u]))
            continue;
        mask_and(mask, view_shape_mask(view, cls, 0), view->words);
        previous = cls;
    }
    if (view->survey->clobbers.count)
        allowed_by_clobbers(view, value, defines ? from | 1 : from, to, mask);
    if (view->frameless && view->frameless[block_of_point(liveness, from)] &&
        masks_meet(mask, view->free_of_charge, view->words))
        mask_and(mask, view->free_of_charge, view->words);
}

bool segment_is_demanded(const SegmentGraph *graph, const Segment *segment)
{
    if (segment->flags & (SEGMENT_DEFINES | SEGMENT_NECESSARY) || segment->operand != NONE)
        return true;
    for (uint32_t u = segment->first_use; u < segment->end_use; u++)
        if (reads_main(graph, &graph->liveness->uses[u]))
            return true;
    return false;
}
