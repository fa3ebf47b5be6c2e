#include "alloc/segments/demands.h"

#include "alloc/segments/links.h"
#include "analysis/step_operands.h"
#include "constraints/edit.h"

/* The shape of `cls` with the same offsets as `shape`, or NONE. */
static uint32_t matching_shape(const RegisterClass *cls, const Shape *shape)
{
    for (uint32_t s = 0; s < cls->shape_count; s++)
        if (!memcmp(cls->shapes[s].offsets, shape->offsets,
                    cls->lane_count * sizeof *shape->offsets))
            return s;
    return NONE;
}

static const Operand *operand_at(const SegmentGraph *graph, uint32_t operand)
{
    return &graph->view->function->operands.items[operand];
}

static const RegisterClass *class_of(const SegmentGraph *graph, uint32_t operand)
{
    return &graph->view->function->target->classes[operand_at(graph, operand)->cls];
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
static uint32_t shape_for_definition(const SegmentGraph *graph, uint32_t operand)
{
    const Liveness *liveness = graph->liveness;
    const RegisterClass *cls = class_of(graph, operand);
    ValueId first = operand_values(liveness, operand)[0];
    bool regrouped = false;
    for (uint32_t u = liveness->first_use[first]; u < liveness->first_use[first + 1]; u++) {
        uint32_t reader = liveness->uses[u].operand;
        if (operand_at(graph, reader)->lane_count == 1 ||
            operand_at(graph, reader)->flags & OPERAND_PHYSICAL)
            continue;
        uint32_t shape = same_values(liveness, operand, reader)
                             ? matching_shape(cls, class_of(graph, reader)->shapes)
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

static uint32_t shape_for_use(const SegmentGraph *graph, uint32_t operand)
{
    const Liveness *liveness = graph->liveness;
    ValueId first = operand_values(liveness, operand)[0];
    uint32_t source = first == NONE ? NONE : liveness->values[first].operand;
    if (source == NONE || operand_at(graph, source)->flags & OPERAND_PHYSICAL ||
        !same_values(liveness, operand, source))
        return 0;
    uint32_t shape =
        matching_shape(class_of(graph, operand),
                       &class_of(graph, source)->shapes[shape_for_definition(graph, source)]);
    return shape == NONE ? 0 : shape;
}

/* NONE if the operand and the one that it is tied to have no shape in common. */
static uint32_t choose_shape(const SegmentGraph *graph, const Demand *demand)
{
    const Operand *operand = operand_at(graph, demand->operand);
    uint32_t tied = step_tie(graph->liveness, demand->step, demand->operand);
    if (tied != NONE && (operand->flags ^ operand_at(graph, tied)->flags) & OPERAND_PHYSICAL)
        return NONE;
    if (operand->flags & OPERAND_PHYSICAL || operand->lane_count == 1)
        return 0;
    const RegisterClass *cls = class_of(graph, demand->operand);
    if (tied != NONE && !(operand->flags & OPERAND_DEF))
        return matching_shape(cls,
                              &class_of(graph, tied)->shapes[shape_for_definition(graph, tied)]);
    if (cls->shape_count == 1)
        return 0;
    return operand->flags & OPERAND_DEF ? shape_for_definition(graph, demand->operand)
                                        : shape_for_use(graph, demand->operand);
}

/* Whether the block has a gap between the definition of the value and the step. */
static bool can_be_moved_for(const SegmentGraph *graph, ValueId v, uint32_t step)
{
    uint32_t gap = gap_at_or_before(&graph->view->gaps, step);
    if (v == NONE || gap == step)
        return true;
    uint32_t defined = graph->liveness->values[v].step;
    return gap != NONE && (defined < gap || defined >= step);
}

static bool can_gather(const SegmentGraph *graph, uint32_t step, uint32_t operand)
{
    for (uint32_t lane = 0; lane < operand_at(graph, operand)->lane_count; lane++)
        if (!can_be_moved_for(graph, operand_values(graph->liveness, operand)[lane], step))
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
static bool can_scatter(const SegmentGraph *graph, uint32_t step, uint32_t operand)
{
    const Liveness *liveness = graph->liveness;
    const Gaps *gaps = &graph->view->gaps;
    uint32_t gap = gap_after(gaps, step);
    if (gap == step + 1)
        return true;
    uint32_t b = liveness->steps[step].block;
    const Block *block = &liveness->function->blocks.items[b];
    for (uint32_t lane = 0; lane < operand_at(graph, operand)->lane_count; lane++) {
        ValueId v = operand_values(liveness, operand)[lane];
        Point end = held_until(
            gaps, step,
            liveness->intervals[liveness_interval_at(liveness, v, write_point(step))].to);
        if (graph->view->survey->clobber_index[step + 1] <
            graph->view->survey->clobber_index[end / 2])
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

/* A fixed early-clobber result may lie on a fixed use, but on no other reader of that value. */
static bool lies_on_fixed_use(const SegmentGraph *graph, const Demand *demand)
{
    const Operand *result = operand_at(graph, demand->operand);
    const Register *registers = graph->view->function->target->registers;
    if (!operand_is_written_early(result) || !(result->flags & OPERAND_PHYSICAL))
        return false;
    for_each_operand (index, graph->liveness, demand->step)
        if ((operand_at(graph, index)->flags & (OPERAND_PHYSICAL | OPERAND_DEF)) ==
                OPERAND_PHYSICAL &&
            registers_overlap(&registers[operand_at(graph, index)->reg], &registers[result->reg]))
            return true;
    return false;
}

static void classify(SegmentGraph *graph, const Demand *demand)
{
    const Operand *operand = operand_at(graph, demand->operand);
    uint32_t shape = choose_shape(graph, demand);
    bool loose = operand->flags & OPERAND_DEF
                     ? !(operand->flags & OPERAND_PHYSICAL) ||
                           can_scatter(graph, demand->step, demand->operand)
                     : (!(operand->flags & OPERAND_PHYSICAL) && !demand->beside_early_clobber) ||
                           can_gather(graph, demand->step, demand->operand);
    if (shape >= UINT8_MAX || !loose || lies_on_fixed_use(graph, demand))
        pins_add(&graph->lessons->pins, graph->view, demand->step);
    graph->shape_of[demand->operand] = (uint8_t)(shape >= UINT8_MAX ? 1 : shape + 1);
}

static bool loose_admit(SegmentGraph *graph, ValueId v, const uint64_t *allowed)
{
    const Liveness *liveness = graph->liveness;
    const FileView *view = graph->view;
    const Interval *interval = &liveness->intervals[liveness->first_interval[v]];
    const uint32_t *clobber_index = view->survey->clobber_index;
    uint32_t block = block_of_point(liveness, interval->from);
    if (view->survey->has_demand[v] || liveness->values[v].operand == NONE ||
        liveness->first_interval[v + 1] - liveness->first_interval[v] > 1 ||
        interval->to - interval->from > SHORT_POINTS ||
        interval->to == block_end(liveness, block) ||
        clobber_index[(interval->from + 1) / 2] != clobber_index[interval->to / 2] ||
        (view->frameless && view->frameless[block]) || residency_spills(graph->residency, v) ||
        graph->lessons->pins.state || !masks_meet(allowed, view->free_of_charge, view->words))
        return false;
    graph->loose.items[graph->loose.count++] =
        (Loose){allowed, v, interval->from, interval->to, NO_LANE, liveness->values[v].lane_count};
    return true;
}

static void classify_value(SegmentGraph *graph, ValueId v, Outliers *outliers)
{
    FileView *view = graph->view;
    const Liveness *liveness = graph->liveness;
    const Value *value = &liveness->values[v];
    ClassId previous = value->operand == NONE || graph->shape_of[value->operand]
                           ? NO_CLASS
                           : operand_at(graph, value->operand)->cls;
    const uint64_t *common =
        previous == NO_CLASS ? view->usable : view_shape_mask(view, previous, 0);
    bool agree = true;
    for (const Use *use = liveness->uses + liveness->first_use[v];
         use < liveness->uses + liveness->first_use[v + 1]; use++) {
        ClassId cls = operand_at(graph, use->operand)->cls;
        if (cls == previous || graph->shape_of[use->operand])
            continue;
        const uint64_t *narrower =
            mask_common(common, view_shape_mask(view, cls, 0), view->words, graph->scratch);
        agree &= narrower != NULL;
        if (narrower) {
            common = narrower;
            previous = cls;
        } else if (can_gather(graph, use->step, use->operand)) {
            /* Its class has nothing in common with the other operands, so it reads a copy. */
            graph->shape_of[use->operand] = 1;
            vec_push(graph->scratch, outliers, {use->step, use->operand, false});
        }
    }
    graph->of_value[v] =
        (ValueSegments){.loose_lane = NO_LANE, .is_loose = agree && loose_admit(graph, v, common)};
}

static void detach_pinned_operands(SegmentGraph *graph)
{
    const Liveness *liveness = graph->liveness;
    for (uint32_t step = 0; step < liveness->step_count; step++) {
        if (!graph->lessons->pins.state[step] || liveness->steps[step].instruction == NONE)
            continue;
        const Instruction *instruction = step_instruction(liveness, step);
        memset(graph->shape_of + instruction->first_operand, 1, instruction->operand_count);
    }
}

Outliers demands_classify(SegmentGraph *graph)
{
    const FileSurvey *work = graph->view->work;
    for (uint32_t d = 0; d < work->demands.count; d++)
        classify(graph, &work->demands.items[d]);
    if (graph->lessons->pins.state)
        detach_pinned_operands(graph);
    Outliers outliers = {0};
    vec_reserve(graph->scratch, &graph->loose, work->values.count);
    for (uint32_t n = 0; n < work->values.count; n++)
        classify_value(graph, work->values.items[n], &outliers);
    return outliers;
}

static int32_t lane_offset(const SegmentGraph *graph, uint32_t operand, uint32_t lane)
{
    return lane ? class_of(graph, operand)->shapes[demand_shape(graph, operand)].offsets[lane] : 0;
}

static void link_results(SegmentGraph *graph, const Demand *demand)
{
    const Liveness *liveness = graph->liveness;
    const ValueId *values = operand_values(liveness, demand->operand);
    Point point = write_point(demand->step);
    uint32_t first = main_segment_at(graph, values[0], point);
    for (uint32_t lane = value_lanes(liveness, values[0]);
         lane < operand_at(graph, demand->operand)->lane_count;
         lane += value_lanes(liveness, values[lane]))
        link_rigidly(graph, first, point, main_segment_at(graph, values[lane], point), point,
                     lane_offset(graph, demand->operand, lane));
}

static bool is_exclusive(const SegmentGraph *graph, uint32_t step, uint32_t use)
{
    uint32_t tied = step_tie(graph->liveness, step, use);
    return tied != NONE && operand_at(graph, tied)->flags & OPERAND_EARLY_CLOBBER;
}

/* Two operands of an instruction may read one value from one lane. */
static void link_to_other_readers(SegmentGraph *graph, uint32_t index)
{
    const Segment *side = segment_at(graph, index);
    for (uint32_t s = index; s-- > 0 && segment_at(graph, s)->operand != NONE &&
                             segment_at(graph, s)->to == side->to;) {
        const Segment *other = segment_at(graph, s);
        if (other->value == side->value && other->operand != side->operand &&
            !(other->flags & side->flags & SEGMENT_FIXED) &&
            !is_exclusive(graph, side->to / 2, other->operand))
            link_softly(graph, s, side->from, index, side->from,
                        step_frequency(graph->liveness, side->from / 2), LINK_OVERLAP);
    }
}

/* With no gap in which to copy it, a value has to be in the operand's lane already. */
static void read_in_place(SegmentGraph *graph, uint32_t side)
{
    Point point = segment_at(graph, side)->from;
    uint32_t main = main_segment_at(graph, segment_at(graph, side)->value, point);
    if (main != NONE) {
        link_in_place(graph, main, side, point);
        return;
    }
    pins_add(&graph->lessons->pins, graph->view, point / 2);
    graph->lessons->changed = true;
}

static void add_sides(SegmentGraph *graph, const Demand *demand)
{
    const Liveness *liveness = graph->liveness;
    const Operand *operand = operand_at(graph, demand->operand);
    const ValueId *values = operand_values(liveness, demand->operand);
    uint32_t tied = step_tie(graph->liveness, demand->step, demand->operand);
    bool fixed = operand->flags & OPERAND_PHYSICAL;
    bool exclusive = is_exclusive(graph, demand->step, demand->operand);
    Point point = read_point(demand->step);
    uint32_t anchor = tied == NONE || fixed
                          ? NONE
                          : main_segment_at(graph, operand_values(liveness, tied)[0], point + 1);
    Point anchor_point = point + 1;
    int32_t anchor_offset = 0;
    for (uint32_t lane = 0; lane < operand->lane_count;
         lane += value_lanes(liveness, values[lane])) {
        if (values[lane] == NONE && !demand->beside_early_clobber)
            continue;
        bool in_place = !can_be_moved_for(graph, values[lane], demand->step);
        Point from = values[lane] == NONE || in_place
                         ? point
                         : read_point(gap_at_or_before(&graph->view->gaps, demand->step));
        uint32_t side = segment_add(graph, values[lane], from, point + 1,
                                    fixed ? SEGMENT_SIDE | SEGMENT_FIXED : SEGMENT_SIDE);
        segment_at(graph, side)->operand = demand->operand;
        segment_at(graph, side)->operand_lane = (uint8_t)lane;
        if (in_place)
            read_in_place(graph, side);
        else if (values[lane] != NONE)
            link_side(graph, side, exclusive);
        if (values[lane] != NONE && !exclusive)
            link_to_other_readers(graph, side);
        if (fixed) {
            LaneId at = graph->view->function->target->registers[operand->reg].lanes[lane];
            segment_at(graph, side)->lane = at - graph->view->file->first_lane;
        } else if (anchor != NONE) {
            link_rigidly(graph, anchor, anchor_point, side, point,
                         lane_offset(graph, demand->operand, lane) - anchor_offset);
        } else {
            anchor = side;
            anchor_point = point;
            anchor_offset = lane_offset(graph, demand->operand, lane);
        }
    }
}

static void add_pinned(SegmentGraph *graph, const Piece *piece)
{
    const Liveness *liveness = graph->liveness;
    uint32_t side =
        segment_add(graph, piece->value, piece->from, piece->to, SEGMENT_SIDE | SEGMENT_FIXED);
    segment_at(graph, side)->lane = piece->lane;
    uint32_t block = block_of_point(liveness, piece->from);
    if (piece->from % 2 == 0 && piece->from != block_start(liveness, block))
        link_side(graph, side, false);
    uint32_t after = piece->to < block_end(liveness, block)
                         ? main_segment_at(graph, piece->value, piece->to)
                         : NONE;
    if (after != NONE && segment_at(graph, after)->from == piece->to)
        link_softly(graph, side, piece->to - 1, after, piece->to,
                    step_frequency(liveness, piece->from / 2), 0);
}

void demands_add_sides(SegmentGraph *graph, const Outliers *outliers)
{
    const FileSurvey *work = graph->view->work;
    const Pins *pins = &graph->lessons->pins;
    for (const Demand *demand = work->demands.items;
         demand < work->demands.items + work->demands.count; demand++) {
        uint8_t flags = operand_at(graph, demand->operand)->flags;
        if (step_is_pinned(pins, demand->step))
            continue;
        if (!(flags & OPERAND_DEF))
            add_sides(graph, demand);
        else if (!(flags & OPERAND_PHYSICAL))
            link_results(graph, demand);
    }
    for (uint32_t d = 0; d < outliers->count; d++)
        add_sides(graph, &outliers->items[d]);
    for (uint32_t p = 0; p < pins->pieces.count; p++)
        add_pinned(graph, &pins->pieces.items[p]);
}
