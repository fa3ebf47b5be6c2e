#include "alloc/colour/colouring.h"

uint32_t segment_add(Colouring *colouring, ValueId value, Point from, Point to, uint8_t flags)
{
    if (flags & SEGMENT_FIXED)
        vec_push(colouring->scratch, &colouring->fixed, colouring->segments.count);
    *vec_add(colouring->scratch, &colouring->segments) = (Segment){
        .value = value,
        .from = from,
        .to = to,
        .bundle = NONE,
        .next = NONE,
        .first_link = NONE,
        .operand = NONE,
        .lane = NO_LANE,
        .listed_lane = NO_LANE,
        .lanes = (uint8_t)value_lanes(colouring->liveness, value),
        .flags = flags,
    };
    return colouring->segments.count - 1;
}

static bool reads_main(const Colouring *colouring, const Use *use)
{
    return !colouring->shape_of[use->operand];
}

/* A range that ends in uses with side segments need only reach their gap. */
static Point end_without_sides(const Colouring *colouring, Point from, Point to, uint32_t first_use,
                               uint32_t end_use)
{
    const Use *uses = colouring->liveness->uses;
    if (first_use == end_use || reads_main(colouring, &uses[end_use - 1]) ||
        to != write_point(uses[end_use - 1].step))
        return to;
    uint32_t gap = gap_at_or_before(&colouring->view->gaps, uses[end_use - 1].step);
    if (gap == NONE || read_point(gap) < from)
        return to;
    for (uint32_t u = end_use; u-- > first_use && uses[u].step >= gap;)
        if (reads_main(colouring, &uses[u]))
            return write_point(uses[u].step);
    return read_point(gap);
}

/* Returns the first use after the range. */
static uint32_t add_main(Colouring *colouring, Interval range, uint32_t use)
{
    const Liveness *liveness = colouring->liveness;
    uint32_t end = liveness->first_use[range.value + 1];
    while (use < end && read_point(liveness->uses[use].step) < range.from)
        use++;
    uint32_t first = use;
    while (use < end && read_point(liveness->uses[use].step) < range.to)
        use++;
    Point to = end_without_sides(colouring, range.from, range.to, first, use);
    if (to == range.from)
        return use;
    Segment *segment =
        segment_at(colouring, segment_add(colouring, range.value, range.from, to, 0));
    segment->first_use = first;
    segment->end_use = use;
    if (range.from % 2) {
        const Operand *definition =
            &liveness->function->operands.items[liveness->values[range.value].operand];
        bool early = definition->flags & OPERAND_EARLY_CLOBBER && definition->tied == NOT_TIED;
        segment->flags = early ? SEGMENT_DEFINES | SEGMENT_EARLY : SEGMENT_DEFINES;
        segment->from -= early;
    }
    return use;
}

static inline bool has_fixed_definition(const Colouring *colouring, ValueId v)
{
    const Value *value = &colouring->liveness->values[v];
    return colouring->view->survey->has_demand[v] && value->operand != NONE &&
           colouring->view->function->operands.items[value->operand].flags & OPERAND_PHYSICAL &&
           !step_is_pinned(&colouring->lessons->pins, value->step);
}
static uint32_t add_fixed_definition(Colouring *colouring, Interval range)
{
    const Liveness *liveness = colouring->liveness;
    const Value *value = &liveness->values[range.value];
    const Operand *operand = &liveness->function->operands.items[value->operand];

    bool early = operand->flags & OPERAND_EARLY_CLOBBER;
    Point to = held_until(&colouring->view->gaps, value->step, range.to);
    uint32_t segment = segment_add(colouring, range.value, range.from - early, to,
                                   SEGMENT_FIXED | SEGMENT_DEFINES | (early ? SEGMENT_EARLY : 0));
    LaneId lane = liveness->function->target->registers[operand->reg].lanes[value->operand_lane];
    segment_take_lane(colouring, segment, lane - colouring->view->file->first_lane);
    return segment;
}

/* In the run that defines it, a value is only where the pins put it. If that run crosses edges, the
 * value may come round to it again, so it keeps out of all such runs. */
static uint32_t add_mains_around_pins(Colouring *colouring, Interval range, uint32_t use)
{
    const uint8_t *state = colouring->lessons->pins.state;
    const Gaps *gaps = &colouring->view->gaps;
    uint32_t defined = colouring->liveness->values[range.value].step;
    if (range.from / 2 == defined && range.from % 2 && state[defined])
        range.from = held_until(gaps, defined, range.to);
    if (state[defined] != STEP_IN_WIDE_RUN)
        return range.from < range.to ? add_main(colouring, range, use) : use;
    while (range.from < range.to) {
        Point to = range.from;
        while (to < range.to && state[to / 2] != STEP_IN_WIDE_RUN)
            to++;
        if (to > range.from)
            use = add_main(colouring, (Interval){range.value, range.from, to}, use);
        range.from = to < range.to ? held_until(gaps, to / 2, range.to) : to;
    }
    return use;
}

static uint32_t add_mains_by_block(Colouring *colouring, Interval range, uint32_t use)
{
    for (Point end = range.to; range.from < end; range.from = range.to) {
        range.to = block_end(colouring->liveness, block_of_point(colouring->liveness, range.from));
        range.to = range.to < end ? range.to : end;
        use = colouring->lessons->pins.state ? add_mains_around_pins(colouring, range, use)
                                             : add_main(colouring, range, use);
    }
    return use;
}

static inline bool is_frameless(const Colouring *colouring, Point point)
{
    const bool *frameless = colouring->view->frameless;
    return frameless && frameless[block_of_point(colouring->liveness, point)];
}

/* Whether its mains will be one bundle for certain, so that they need no links for now. */
static bool stays_in_one_piece(const Colouring *colouring, ValueId v)
{
    if (value_is_spilled(colouring, v) || value_is_delicate(colouring, v) ||
        colouring->lessons->pins.state)
        return false;
    return !has_fixed_definition(colouring, v) ||
           gap_after(&colouring->view->gaps, colouring->liveness->values[v].step) != NONE;
}

/* Lengthens the range over those that follow on, and returns the first that does not. */
static const Interval *run_on(const Colouring *colouring, Interval *range, const Interval *next,
                              const Interval *end)
{
    Point born = birth_of(&colouring->liveness->values[range->value]);
    for (; next < end && next->from == range->to && next->from != born &&
           !is_frameless(colouring, next->from);
         next++)
        range->to = next->to;
    return next;
}

static void add_mains_of_value(Colouring *colouring, ValueId v)
{
    const Liveness *liveness = colouring->liveness;
    bool spilled = value_is_spilled(colouring, v);
    bool in_one_piece = stays_in_one_piece(colouring, v);
    bool by_block = colouring->lessons->pins.state || value_is_delicate(colouring, v);
    const Interval *ranges = spilled ? colouring->residency->ranges : liveness->intervals;
    const uint32_t *first = spilled ? colouring->residency->first_range : liveness->first_interval;
    uint32_t use = liveness->first_use[v];
    uint32_t fixed = NONE;
    colouring->of_value[v].first = colouring->segments.count;
    for (const Interval *next = ranges + first[v], *end = ranges + first[v + 1]; next < end;) {
        Interval range = *next++;
        if (range.from % 2 && has_fixed_definition(colouring, v)) {
            fixed = add_fixed_definition(colouring, range);
            range.from = segment_at(colouring, fixed)->to;
        }
        if (range.from >= range.to)
            continue;
        /* The frame may be set up within a passage, and other lanes are allowed from there on. */
        if (by_block || is_frameless(colouring, range.from)) {
            use = add_mains_by_block(colouring, range, use);
            continue;
        }
        if (in_one_piece)
            next = run_on(colouring, &range, next, end);
        use = add_main(colouring, range, use);
    }
    colouring->of_value[v].end = colouring->segments.count;
    if (fixed != NONE && fixed + 1 < colouring->segments.count)
        link_if_adjacent(colouring, fixed, fixed + 1);
    if (!in_one_piece)
        link_value(colouring, v);
}

void segments_add_mains(Colouring *colouring)
{
    const IndexVec *values = &colouring->view->work->values;
    for (uint32_t n = 0; n < values->count; n++)
        if (!colouring->of_value[values->items[n]].is_loose)
            add_mains_of_value(colouring, values->items[n]);
    colouring->main_count = colouring->segments.count;
}

uint32_t main_segment_at(const Colouring *colouring, ValueId value, Point point)
{
    uint32_t low = colouring->of_value[value].first;
    uint32_t high = colouring->of_value[value].end;
    if (low == high)
        return NONE;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (segment_at(colouring, middle)->from <= point)
            low = middle;
        else
            high = middle;
    }
    const Segment *segment = segment_at(colouring, low);
    return segment->from <= point && point < segment->to ? low : NONE;
}

static uint32_t first_use_from(const Colouring *colouring, const Segment *segment, Point point)
{
    const Use *uses = colouring->liveness->uses;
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

uint32_t segment_cut_apart(Colouring *colouring, uint32_t index, Point at)
{
    uint32_t later = segment_add(colouring, segment_at(colouring, index)->value, at,
                                 segment_at(colouring, index)->to, 0);
    Segment *early = segment_at(colouring, index);
    Segment *late = segment_at(colouring, later);
    late->offset = early->offset;
    late->end_use = early->end_use;
    late->first_use = early->end_use = first_use_from(colouring, early, at);
    early->to = at;
    return later;
}

uint32_t segment_cut(Colouring *colouring, uint32_t index, uint32_t gap)
{
    Point at = read_point(gap);
    uint32_t later = segment_cut_apart(colouring, index, at);
    Segment *early = segment_at(colouring, index);
    Segment *late = segment_at(colouring, later);
    for (uint32_t *next = &early->first_link; *next != NONE;) {
        uint32_t moved = *next;
        Link *link = &colouring->links.items[moved];
        if (link->point < at) {
            next = &link->next;
            continue;
        }
        *next = link->next;
        link->next = late->first_link;
        late->first_link = moved;
        colouring->links.items[moved ^ 1].other = later;
    }
    link_softly(colouring, index, at - 1, later, at, step_frequency(colouring->liveness, gap), 0);
    return later;
}

static void restrict_to_operand(FileView *view, ClassId cls, uint32_t shape, uint32_t operand_lane,
                                uint64_t *mask)
{
    int32_t offset =
        operand_lane ? view->function->target->classes[cls].shapes[shape].offsets[operand_lane] : 0;
    mask_and_at(mask, view_shape_mask(view, cls, shape), -offset, view->words);
}

static void allowed_by_definition(Colouring *colouring, const Value *value, uint64_t *mask)
{
    FileView *view = colouring->view;
    const Operand *operands = view->function->operands.items;
    const Operand *definition = &operands[value->operand];
    uint32_t shape = demand_shape(colouring, value->operand);
    restrict_to_operand(view, definition->cls, shape, value->operand_lane, mask);
    if (definition->tied == NOT_TIED)
        return;
    uint32_t use = step_instruction(view->liveness, value->step)->first_operand + definition->tied;
    restrict_to_operand(view, operands[use].cls, demand_shape(colouring, use), value->operand_lane,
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

void segment_allowed(Colouring *colouring, const Segment *segment, Point from, Point to,
                     uint64_t *mask)
{
    FileView *view = colouring->view;
    const Liveness *liveness = colouring->liveness;
    const Operand *operands = view->function->operands.items;
    const Value *value = segment->value == NONE ? NULL : &liveness->values[segment->value];
    bool defines = segment->flags & SEGMENT_DEFINES && from == segment->from;
    mask_copy(mask,
              !value || segment->operand != NONE || defines ? view->usable
                                                            : view_home_mask(view, value),
              view->words);
    if (segment->operand != NONE)
        restrict_to_operand(view, operands[segment->operand].cls,
                            demand_shape(colouring, segment->operand), segment->operand_lane, mask);
    if (!value)
        return;
    if (defines)
        allowed_by_definition(colouring, value, mask);
    ClassId previous = NO_CLASS;
    for (uint32_t u = first_use_from(colouring, segment, from);
         u < segment->end_use && read_point(liveness->uses[u].step) < to; u++) {
        ClassId cls = operands[liveness->uses[u].operand].cls;
        if (cls == previous || !reads_main(colouring, &liveness->uses[u]))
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

bool segment_is_demanded(const Colouring *colouring, const Segment *segment)
{
    if (segment->flags & (SEGMENT_DEFINES | SEGMENT_NECESSARY) || segment->operand != NONE)
        return true;
    for (uint32_t u = segment->first_use; u < segment->end_use; u++)
        if (reads_main(colouring, &colouring->liveness->uses[u]))
            return true;
    return false;
}
