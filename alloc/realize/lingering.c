/* A value stays in the lanes that it has left until something overwrites them. If it comes back
 * before that, the earlier piece is lengthened to meet the later one, and the way back is free. */
#include "alloc/realize/realizer.h"

/* How far back a value is sought, in its own pieces and in points. */
enum {
    MOST_PIECES = 4,
    MOST_POINTS = 128
};

static bool is_clobbered(const Realizer *realizer, const Piece *piece)
{
    const Function *function = realizer->function;
    const Value *value = &realizer->liveness->values[piece->value];
    for (uint32_t step = piece->from / 2; step < piece->to / 2; step++) {
        uint32_t instruction = realizer->liveness->steps[step].instruction;
        if (instruction == NONE || function->instructions.items[instruction].clobber == NO_CLOBBER)
            continue;
        const Clobber *clobber =
            &function->clobbers.items[function->instructions.items[instruction].clobber];
        for (uint32_t lane = piece->lane; lane < piece->lane + value->lane_count; lane++)
            if (clobber->keeps[lane] < value->width)
                return true;
    }
    return false;
}

bool realizer_is_idle(Realizer *realizer, const Piece *piece)
{
    const Value *value = &realizer->liveness->values[piece->value];
    LaneId first_lane = realizer->function->target->files[value->file].first_lane;
    return !is_clobbered(realizer, piece) &&
           occupancy_is_free(realizer_lanes_of(realizer, value->file, PIECES_ALL),
                             piece->lane - first_lane, value->lane_count, piece->from, piece->to);
}

uint32_t realizer_lingering_piece(Realizer *realizer, ValueId value, LaneId lane, Point until)
{
    const Liveness *liveness = realizer->liveness;
    Point start = block_start(liveness, block_of_point(liveness, until - 1));
    uint32_t first = realizer->first_piece[value];
    uint32_t end = realizer_pieces_until(realizer, value, until - 1);
    for (uint32_t p = end; p-- > first && p + MOST_PIECES >= end;) {
        const Piece *earlier = &realizer->pieces[p];
        if (earlier->from < start || !earlier->to)
            break;
        if (earlier->lane != lane)
            continue;
        bool lingers = earlier->to < until && earlier->to + MOST_POINTS >= until &&
                       !liveness->values[value].primed &&
                       realizer_is_idle(realizer, &(Piece){value, earlier->to, until, lane});
        return lingers ? p : NONE;
    }
    return NONE;
}

static bool is_filled_anyway(const Realizer *realizer, uint32_t index)
{
    const Piece *piece = &realizer->pieces[index];
    return realizer->required[index] ||
           (piece->from % 2 &&
            value_rematerializable(realizer->liveness, piece->value) == REMAT_NEVER);
}

bool realizer_let_linger(Realizer *realizer, uint32_t index)
{
    const Piece *piece = &realizer->pieces[index];
    uint32_t stay = realizer_lingering_piece(realizer, piece->value, piece->lane, piece->from);
    if (stay == NONE || !is_filled_anyway(realizer, stay))
        return false;
    realizer_set_end(realizer, stay, piece->from);
    realizer_require(realizer, stay);
    return true;
}
