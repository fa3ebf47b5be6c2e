/* A value stays in the lanes that it has left until something overwrites them. If it comes back
 * before that, the earlier piece is lengthened to meet the later one, and the way back is free. */
#include "alloc/realize/realizer.h"

/* How far back a value is sought, in its own pieces and in points. */
enum {
    MOST_PIECES = 4,
    MOST_POINTS = 128
};

static bool is_clobbered(const Realizer *realizer, const Piece *piece, Point from)
{
    const Function *function = realizer->function;
    const Value *value = &realizer->liveness->values[piece->value];
    for (uint32_t step = from / 2; step < piece->from / 2; step++) {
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

/* The latest piece that had the value in the same lane and block, or NONE. */
static uint32_t last_stay(const Realizer *realizer, uint32_t index)
{
    const Piece *piece = &realizer->pieces[index];
    Point start = block_start(realizer->liveness, block_of_point(realizer->liveness, piece->from));
    uint32_t first = realizer->first_piece[piece->value];
    for (uint32_t p = index; p-- > first && p + MOST_PIECES >= index;) {
        const Piece *earlier = &realizer->pieces[p];
        if (earlier->from < start)
            break;
        if (earlier->lane == piece->lane)
            return earlier->to + MOST_POINTS >= piece->from ? p : NONE;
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
    const Value *value = &realizer->liveness->values[piece->value];
    uint32_t stay = last_stay(realizer, index);
    if (stay == NONE || value->primed || !is_filled_anyway(realizer, stay))
        return false;
    Piece *earlier = &realizer->pieces[stay];
    LaneId first_lane = realizer->function->target->files[value->file].first_lane;
    if (is_clobbered(realizer, piece, earlier->to) ||
        !occupancy_is_free(realizer_lanes_of(realizer, value->file, PIECES_ALL),
                           piece->lane - first_lane, value->lane_count, earlier->to, piece->from))
        return false;
    earlier->to = piece->from;
    for (uint32_t p = stay; p < index; p++)
        if (realizer->reach[p] < piece->from)
            realizer->reach[p] = piece->from;
    realizer_require(realizer, stay);
    return true;
}
