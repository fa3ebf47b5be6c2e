#include "alloc/colour/colouring.h"

/* The shape of `cls` with the same offsets as `shape`, or NONE. */
static uint32_t matching_shape(const RegisterClass *cls, const Shape *shape)
{
    for (uint32_t s = 0; s < cls->shape_count; s++)
        if (!memcmp(cls->shapes[s].offsets, shape->offsets,
                    cls->lane_count * sizeof *shape->offsets))
            return s;
    return NONE;
}

static const Operand *operand_at(const Colouring *colouring, uint32_t operand)
{
    return &colouring->view->function->operands.items[operand];
}

static const RegisterClass *class_of(const Colouring *colouring, uint32_t operand)
{
    return &colouring->view->function->target->classes[operand_at(colouring, operand)->cls];
}

static uint32_t tied_operand(const Colouring *colouring, const Demand *demand)
{
    uint32_t position = operand_at(colouring, demand->operand)->tied;
    return position == NOT_TIED
               ? NONE
               : step_instruction(colouring->liveness, demand->step)->first_operand + position;
}

static bool same_values(const Liveness *liveness, uint32_t a, uint32_t b)
{
    uint32_t lanes = liveness->function->operands.items[a].lane_count;
    return lanes == liveness->function->operands.items[b].lane_count &&
           !memcmp(operand_values(liveness, a), operand_values(liveness, b),
                   lanes * sizeof(ValueId));
}

/* A result that is read whole is laid out as its reader wants. One whose lanes go into other tuples
 * is best spread out, which leaves room beside each lane. */
static uint32_t shape_for_definition(const Colouring *colouring, uint32_t operand)
{
    const Liveness *liveness = colouring->liveness;
    const RegisterClass *cls = class_of(colouring, operand);
    ValueId first = operand_values(liveness, operand)[0];
    bool regrouped = false;
    for (uint32_t u = liveness->first_use[first]; u < liveness->first_use[first + 1]; u++) {
        uint32_t reader = liveness->uses[u].operand;
        if (operand_at(colouring, reader)->lane_count == 1 ||
            operand_at(colouring, reader)->flags & OPERAND_PHYSICAL)
            continue;
        uint32_t shape = same_values(liveness, operand, reader)
                             ? matching_shape(cls, class_of(colouring, reader)->shapes)
                             : NONE;
        if (shape != NONE)
            return shape;
        regrouped = true;
    }
    for (uint32_t s = 0; s < cls->shape_count; s++)
        if (cls->shapes[s].consecutive != regrouped &&
            2 * cls->shapes[s].member_count >= cls->shapes[0].member_count)
            return s;
    return 0;
}

static uint32_t shape_for_use(const Colouring *colouring, uint32_t operand)
{
    const Liveness *liveness = colouring->liveness;
    ValueId first = operand_values(liveness, operand)[0];
    uint32_t source = first == NONE ? NONE : liveness->values[first].operand;
    if (source == NONE || operand_at(colouring, source)->flags & OPERAND_PHYSICAL ||
        !same_values(liveness, operand, source))
        return 0;
    uint32_t shape = matching_shape(
        class_of(colouring, operand),
        &class_of(colouring, source)->shapes[shape_for_definition(colouring, source)]);
    return shape == NONE ? 0 : shape;
}

/* NONE if the operand and the one that it is tied to have no shape in common. */
static uint32_t choose_shape(const Colouring *colouring, const Demand *demand)
{
    const Operand *operand = operand_at(colouring, demand->operand);
    uint32_t tied = tied_operand(colouring, demand);
    if (tied != NONE && (operand->flags ^ operand_at(colouring, tied)->flags) & OPERAND_PHYSICAL)
        return NONE;
    if (operand->flags & OPERAND_PHYSICAL || operand->lane_count == 1)
        return 0;
    const RegisterClass *cls = class_of(colouring, demand->operand);
    if (tied != NONE && !(operand->flags & OPERAND_DEF))
        return matching_shape(
            cls, &class_of(colouring, tied)->shapes[shape_for_definition(colouring, tied)]);
    if (cls->shape_count == 1)
        return 0;
    return operand->flags & OPERAND_DEF ? shape_for_definition(colouring, demand->operand)
                                        : shape_for_use(colouring, demand->operand);
}

/* Whether the block has a gap between the definition of the value and the step. */
static bool can_be_moved_for(const Colouring *colouring, ValueId v, uint32_t step)
{
    uint32_t gap = gap_at_or_before(&colouring->view->gaps, step);
    if (v == NONE || gap == step)
        return true;
    uint32_t defined = colouring->liveness->values[v].step;
    return gap != NONE && (defined < gap || defined >= step);
}

static bool can_gather(const Colouring *colouring, uint32_t step, uint32_t operand)
{
    for (uint32_t lane = 0; lane < operand_at(colouring, operand)->lane_count; lane++)
        if (!can_be_moved_for(colouring, operand_values(colouring->liveness, operand)[lane], step))
            return false;
    return true;
}

static bool value_enters(const Liveness *liveness, ValueId v, uint32_t edge)
{
    const Function *function = liveness->function;
    uint32_t b = function->edges.items[edge].to;
    uint32_t nth = 0;
    while (block_incoming(function, &function->blocks.items[b], nth) != edge)
        nth++;
    for (ValueId merge = liveness->first_merge[b]; merge < liveness->first_merge[b + 1]; merge++)
        if (liveness->arguments[liveness->values[merge].first_argument + nth] == v)
            return true;
    return liveness_interval_at(liveness, v, block_start(liveness, b)) != NONE;
}

/* Whether a fixed result can be moved away before anything else depends on where it is. */
static bool can_scatter(const Colouring *colouring, uint32_t step, uint32_t operand)
{
    const Liveness *liveness = colouring->liveness;
    const Gaps *gaps = &colouring->view->gaps;
    uint32_t gap = gap_after(gaps, step);
    if (gap == step + 1)
        return true;
    uint32_t b = liveness->steps[step].block;
    const Block *block = &liveness->function->blocks.items[b];
    for (uint32_t lane = 0; lane < operand_at(colouring, operand)->lane_count; lane++) {
        ValueId v = operand_values(liveness, operand)[lane];
        Point end = held_until(
            gaps, step,
            liveness->intervals[liveness_interval_at(liveness, v, write_point(step))].to);
        if (colouring->view->survey->clobber_index[step + 1] <
            colouring->view->survey->clobber_index[end / 2])
            return false;
        for (uint32_t u = liveness->first_use[v]; u < liveness->first_use[v + 1]; u++)
            if (liveness->uses[u].step > step && read_point(liveness->uses[u].step) < end)
                return false;
        for (uint32_t n = 0; end == block_end(liveness, b) && n < block->successor_count; n++) {
            if (gaps->edge_access[block->first_successor + n] == EDGE_FROZEN &&
                value_enters(liveness, v, block->first_successor + n))
                return false;
        }
    }
    return true;
}

static void classify(Colouring *colouring, const Demand *demand)
{
    const Operand *operand = operand_at(colouring, demand->operand);
    uint32_t shape = choose_shape(colouring, demand);
    bool loose = operand->flags & OPERAND_DEF
                     ? !(operand->flags & OPERAND_PHYSICAL) ||
                           can_scatter(colouring, demand->step, demand->operand)
                     : (!(operand->flags & OPERAND_PHYSICAL) && !demand->beside_early_clobber) ||
                           can_gather(colouring, demand->step, demand->operand);
    if (shape >= UINT8_MAX || !loose)
        pins_add(&colouring->lessons->pins, colouring->view, demand->step);
    colouring->shape_of[demand->operand] = (uint8_t)(shape >= UINT8_MAX ? 1 : shape + 1);
}

static void classify_value(Colouring *colouring, ValueId v)
{
    FileView *view = colouring->view;
    const Liveness *liveness = colouring->liveness;
    const Value *value = &liveness->values[v];
    ClassId previous = value->operand == NONE || colouring->shape_of[value->operand]
                           ? NO_CLASS
                           : operand_at(colouring, value->operand)->cls;
    const uint64_t *common =
        previous == NO_CLASS ? view->usable : view_shape_mask(view, previous, 0);
    bool agree = true;
    for (const Use *use = liveness->uses + liveness->first_use[v];
         use < liveness->uses + liveness->first_use[v + 1]; use++) {
        ClassId cls = operand_at(colouring, use->operand)->cls;
        if (cls == previous || colouring->shape_of[use->operand])
            continue;
        const uint64_t *narrower =
            mask_common(common, view_shape_mask(view, cls, 0), view->words, colouring->scratch);
        agree &= narrower != NULL;
        if (narrower) {
            common = narrower;
            previous = cls;
        } else if (can_gather(colouring, use->step, use->operand)) {
            /* Its class has nothing in common with the other operands, so it reads a copy. */
            colouring->shape_of[use->operand] = 1;
            vec_push(colouring->scratch, &colouring->outliers, {use->step, use->operand, false});
        }
    }
    colouring->of_value[v] = (ValueSegments){
        .loose_lane = NO_LANE, .is_loose = agree && loose_admit(colouring, v, common)};
}

static void detach_pinned_operands(Colouring *colouring)
{
    const Liveness *liveness = colouring->liveness;
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        if (!colouring->lessons->pins.state[step] || liveness->steps[step].instruction == NONE)
            continue;
        const Instruction *instruction = step_instruction(liveness, step);
        memset(colouring->shape_of + instruction->first_operand, 1, instruction->operand_count);
    }
}

void demands_classify(Colouring *colouring)
{
    const FileSurvey *work = colouring->view->work;
    for (uint32_t d = 0; d < work->demands.count; d++)
        classify(colouring, &work->demands.items[d]);
    if (colouring->lessons->pins.state)
        detach_pinned_operands(colouring);
    vec_reserve(colouring->scratch, &colouring->loose, work->values.count);
    for (uint32_t n = 0; n < work->values.count; n++)
        classify_value(colouring, work->values.items[n]);
}

static int32_t lane_offset(const Colouring *colouring, uint32_t operand, uint32_t lane)
{
    return lane ? class_of(colouring, operand)
                      ->shapes[demand_shape(colouring, operand)]
                      .offsets[lane]
                : 0;
}

static void link_results(Colouring *colouring, const Demand *demand)
{
    const Liveness *liveness = colouring->liveness;
    const ValueId *values = operand_values(liveness, demand->operand);
    Point point = write_point(demand->step);
    uint32_t first = main_segment_at(colouring, values[0], point);
    for (uint32_t lane = value_lanes(liveness, values[0]);
         lane < operand_at(colouring, demand->operand)->lane_count;
         lane += value_lanes(liveness, values[lane]))
        link_rigidly(colouring, first, point, main_segment_at(colouring, values[lane], point),
                     point, lane_offset(colouring, demand->operand, lane));
}

static bool is_exclusive(const Colouring *colouring, uint32_t step, uint32_t use)
{
    uint32_t tied = tied_operand(colouring, &(Demand){step, use, false});
    return tied != NONE && operand_at(colouring, tied)->flags & OPERAND_EARLY_CLOBBER;
}

/* Two operands of an instruction may read one value from one lane. */
static void link_to_other_readers(Colouring *colouring, uint32_t index)
{
    const Segment *side = segment_at(colouring, index);
    for (uint32_t s = index; s-- > 0 && segment_at(colouring, s)->operand != NONE &&
                             segment_at(colouring, s)->to == side->to;) {
        const Segment *other = segment_at(colouring, s);
        if (other->value == side->value && other->operand != side->operand &&
            !(other->flags & side->flags & SEGMENT_FIXED) &&
            !is_exclusive(colouring, side->to / 2, other->operand))
            link_softly(colouring, s, side->from, index, side->from,
                        step_frequency(colouring->liveness, side->from / 2), LINK_OVERLAP);
    }
}

/* With no gap in which to copy it, a value has to be in the operand's lane already. */
static void read_in_place(Colouring *colouring, uint32_t side)
{
    Point point = segment_at(colouring, side)->from;
    uint32_t main = main_segment_at(colouring, segment_at(colouring, side)->value, point);
    if (main != NONE) {
        link_in_place(colouring, main, side, point);
        return;
    }
    pins_add(&colouring->lessons->pins, colouring->view, point / 2);
    colouring->lessons->changed = true;
}

static void add_sides(Colouring *colouring, const Demand *demand)
{
    const Liveness *liveness = colouring->liveness;
    const Operand *operand = operand_at(colouring, demand->operand);
    const ValueId *values = operand_values(liveness, demand->operand);
    uint32_t tied = tied_operand(colouring, demand);
    bool fixed = operand->flags & OPERAND_PHYSICAL;
    bool exclusive = is_exclusive(colouring, demand->step, demand->operand);
    Point point = read_point(demand->step);
    uint32_t anchor =
        tied == NONE || fixed
            ? NONE
            : main_segment_at(colouring, operand_values(liveness, tied)[0], point + 1);
    Point anchor_point = point + 1;
    int32_t anchor_offset = 0;
    for (uint32_t lane = 0; lane < operand->lane_count;
         lane += value_lanes(liveness, values[lane])) {
        if (values[lane] == NONE && !demand->beside_early_clobber)
            continue;
        bool in_place = !can_be_moved_for(colouring, values[lane], demand->step);
        Point from = values[lane] == NONE || in_place
                         ? point
                         : read_point(gap_at_or_before(&colouring->view->gaps, demand->step));
        uint32_t side = segment_add(colouring, values[lane], from, point + 1,
                                    fixed ? SEGMENT_SIDE | SEGMENT_FIXED : SEGMENT_SIDE);
        segment_at(colouring, side)->operand = demand->operand;
        segment_at(colouring, side)->operand_lane = (uint8_t)lane;
        if (in_place)
            read_in_place(colouring, side);
        else if (values[lane] != NONE)
            link_side(colouring, side, exclusive);
        if (values[lane] != NONE && !exclusive)
            link_to_other_readers(colouring, side);
        if (fixed) {
            LaneId at = colouring->view->function->target->registers[operand->reg].lanes[lane];
            segment_take_lane(colouring, side, at - colouring->view->file->first_lane);
        } else if (anchor != NONE) {
            link_rigidly(colouring, anchor, anchor_point, side, point,
                         lane_offset(colouring, demand->operand, lane) - anchor_offset);
        } else {
            anchor = side;
            anchor_point = point;
            anchor_offset = lane_offset(colouring, demand->operand, lane);
        }
    }
}

static void add_pinned(Colouring *colouring, const Piece *piece)
{
    const Liveness *liveness = colouring->liveness;
    uint32_t side =
        segment_add(colouring, piece->value, piece->from, piece->to, SEGMENT_SIDE | SEGMENT_FIXED);
    segment_take_lane(colouring, side, piece->lane);
    uint32_t block = block_of_point(liveness, piece->from);
    if (piece->from % 2 == 0 && piece->from != block_start(liveness, block))
        link_side(colouring, side, false);
    uint32_t after = piece->to < block_end(liveness, block)
                         ? main_segment_at(colouring, piece->value, piece->to)
                         : NONE;
    if (after != NONE && segment_at(colouring, after)->from == piece->to)
        link_softly(colouring, side, piece->to - 1, after, piece->to,
                    step_frequency(liveness, piece->from / 2), 0);
}

void demands_add_sides(Colouring *colouring)
{
    const FileSurvey *work = colouring->view->work;
    const Pins *pins = &colouring->lessons->pins;
    for (const Demand *demand = work->demands.items;
         demand < work->demands.items + work->demands.count; demand++) {
        uint8_t flags = operand_at(colouring, demand->operand)->flags;
        if (step_is_pinned(pins, demand->step))
            continue;
        if (!(flags & OPERAND_DEF))
            add_sides(colouring, demand);
        else if (!(flags & OPERAND_PHYSICAL))
            link_results(colouring, demand);
    }
    for (uint32_t d = 0; d < colouring->outliers.count; d++)
        add_sides(colouring, &colouring->outliers.items[d]);
    for (uint32_t p = 0; p < pins->pieces.count; p++)
        add_pinned(colouring, &pins->pieces.items[p]);
}
