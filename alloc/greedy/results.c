#include "alloc/greedy/results.h"

#include "alloc/shared/operand_registers.h"
#include "analysis/step_operands.h"

static RegId register_from(const LaneMatrix *matrix, uint32_t operand, uint32_t operand_lane,
                           LaneId lane)
{
    const Function *function = matrix->view->function;
    const RegisterClass *cls = &function->target->classes[function->operands.items[operand].cls];
    const Shape *shape = &cls->shapes[demand_shape(matrix->graph, operand)];
    return shape->at_base[lane - (operand_lane ? shape->offsets[operand_lane] : 0)];
}

static void name_operands(const LaneMatrix *matrix, const Segment *segment, RegId *registers)
{
    const Liveness *liveness = matrix->graph->liveness;
    if (segment->operand != NONE)
        registers[segment->operand] =
            register_from(matrix, segment->operand, segment->operand_lane, segment->lane);
    if (segment->flags & SEGMENT_DEFINES) {
        const Value *value = &liveness->values[segment->value];
        registers[value->operand] =
            register_from(matrix, value->operand, value->operand_lane, segment->lane);
    }
    for (uint32_t u = segment->first_use; u < segment->end_use; u++)
        if (!matrix->graph->shape_of[liveness->uses[u].operand])
            registers[liveness->uses[u].operand] =
                register_from(matrix, liveness->uses[u].operand, 0, segment->lane);
}

static void name_undefined_uses(const LaneMatrix *matrix, RegId *registers)
{
    const Function *function = matrix->view->function;
    const FileSurvey *work = matrix->view->work;
    for (const Demand *demand = work->demands.items;
         demand < work->demands.items + work->demands.count; demand++) {
        const Operand *use = &function->operands.items[demand->operand];
        if (registers[demand->operand] != NO_REG || use->flags & OPERAND_PHYSICAL)
            continue;
        uint32_t tied = step_tie(matrix->graph->liveness, demand->step, demand->operand);
        if (tied == NONE) {
            registers[demand->operand] = register_for_undefined(function, use->cls);
            continue;
        }
        RegId result = registers[tied];
        registers[demand->operand] = class_register_on(function->target, use->cls,
                                                       function->target->registers[result].lanes);
    }
}

/* A value that is wanted again in the lane where it last was, untouched, need not be put back. */
static Point earliest_start(LaneMatrix *matrix, const Segment *side, const Segment *earlier)
{
    const Liveness *liveness = matrix->graph->liveness;
    const OperandSurvey *survey = matrix->view->survey;
    if (earlier->value != side->value || earlier->lane != side->lane || earlier->to >= side->from ||
        liveness->values[side->value].primed ||
        block_of_point(liveness, earlier->from) != block_of_point(liveness, side->from) ||
        survey->clobber_index[earlier->to / 2] != survey->clobber_index[side->from / 2] ||
        !occupancy_is_free(&matrix->occupancy, side->lane, side->lanes, earlier->to, side->from))
        return side->from;
    occupancy_take(&matrix->occupancy, side->lane, side->lanes, earlier->to, side->from);
    return earlier->to;
}

static Point start_of_side(LaneMatrix *matrix, uint32_t index, uint32_t *last_in_lane)
{
    const Segment *side = segment_at(matrix->graph, index);
    uint32_t earlier = last_in_lane[side->lane];
    last_in_lane[side->lane] = index;
    Point from = earlier == NONE ? side->from
                                 : earliest_start(matrix, side, segment_at(matrix->graph, earlier));
    ValueSegments mains = matrix->graph->of_value[side->value];
    if (from == side->from && mains.first < mains.end &&
        segment_at(matrix->graph, mains.first)->flags & SEGMENT_FIXED)
        return earliest_start(matrix, side, segment_at(matrix->graph, mains.first));
    return from;
}

/* A segment that is not linked is cut where intervals meet, since control can enter there. */
static void add_pieces(const LaneMatrix *matrix, const Segment *segment, Point from,
                       Placement *placement)
{
    const Liveness *liveness = matrix->graph->liveness;
    Piece piece = {segment->value, from, segment->to,
                   (LaneId)(segment->lane + matrix->view->file->first_lane)};
    if (!matrix->graph->of_value[segment->value].linked &&
        !(segment->flags & (SEGMENT_SIDE | SEGMENT_SPARE)) &&
        spans_blocks(liveness, from, segment->to)) {
        for (const Interval *interval =
                 &liveness->intervals[liveness_interval_at(liveness, segment->value, from)];
             interval->to < segment->to; interval++) {
            placement->pieces.items[placement->pieces.count++] =
                (Piece){piece.value, piece.from, interval->to, piece.lane};
            piece.from = interval->to;
        }
    }
    placement->pieces.items[placement->pieces.count++] = piece;
}

static void add_loose(const LaneMatrix *matrix, const Loose *loose, Placement *placement)
{
    const Liveness *liveness = matrix->graph->liveness;
    const Operand *operands = liveness->function->operands.items;
    const RegisterClass *classes = liveness->function->target->classes;
    uint32_t operand = liveness->values[loose->value].operand;
    RegId reg = placement->registers[operand] =
        classes[operands[operand].cls].shapes->at_base[loose->lane];
    for (const Use *use = liveness->uses + liveness->first_use[loose->value],
                   *end = liveness->uses + liveness->first_use[loose->value + 1];
         use < end; use++) {
        ClassId cls = operands[use->operand].cls;
        placement->registers[use->operand] =
            cls == operands[operand].cls ? reg : classes[cls].shapes->at_base[loose->lane];
    }
    placement->pieces.items[placement->pieces.count++] =
        (Piece){loose->value, loose->from, loose->to,
                (LaneId)(loose->lane + matrix->view->file->first_lane)};
}

void matrix_add_results(LaneMatrix *matrix, Placement *placement)
{
    uint32_t *last_in_lane = arena_nones(matrix->scratch, uint32_t, matrix->view->lane_count);
    vec_reserve(matrix->view->scratch, &placement->pieces,
                placement->pieces.count + matrix->graph->segments.count +
                    matrix->view->interval_count);
    for (uint32_t n = 0; n < matrix->graph->loose.count; n++)
        if (matrix->graph->loose.items[n].lane != NO_LANE)
            add_loose(matrix, &matrix->graph->loose.items[n], placement);
    for (uint32_t s = 0; s < matrix->graph->segments.count; s++) {
        const Segment *segment = segment_at(matrix->graph, s);
        if (segment->lane == NO_LANE)
            continue;
        if (!(segment->flags & SEGMENT_FIXED))
            name_operands(matrix, segment, placement->registers);
        if (segment->value == NONE)
            continue;
        Point from = segment->flags & SEGMENT_SIDE
                         ? start_of_side(matrix, s, last_in_lane)
                         : segment->from + !!(segment->flags & SEGMENT_EARLY);
        add_pieces(matrix, segment, from, placement);
    }
    name_undefined_uses(matrix, placement->registers);
}
