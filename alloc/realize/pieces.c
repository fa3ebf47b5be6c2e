#include "alloc/realize/realizer.h"
#include "support/sort.h"

static void sort_by_start(Piece *pieces, uint32_t count, Arena *scratch)
{
    uint32_t sorted = 1;
    while (sorted < count && pieces[sorted - 1].from <= pieces[sorted].from)
        sorted++;
    if (sorted >= count)
        return;
    ArenaMark mark = arena_mark(scratch);
    Piece *unsorted = memcpy(arena_array(scratch, Piece, count), pieces, count * sizeof *pieces);
    uint64_t *order = arena_array(scratch, uint64_t, count);
    for (uint32_t p = 0; p < count; p++)
        order[p] = sort_entry(pieces[p].from, p);
    sort_entries(order, count, scratch);
    for (uint32_t p = 0; p < count; p++)
        pieces[p] = unsorted[(uint32_t)order[p]];
    arena_rewind(scratch, mark);
}

/* Appends a piece at `end`, or lengthens the one in the same lane that it continues. */
static uint32_t append_piece(Realizer *realizer, uint32_t first, uint32_t end, Piece piece)
{
    const Liveness *liveness = realizer->liveness;
    Point *reach = realizer->reach;
    for (uint32_t p = end; p > first && reach[p - 1] >= piece.from; p--) {
        Piece *earlier = &realizer->pieces[p - 1];
        if (earlier->lane != piece.lane || earlier->to < piece.from ||
            block_of_point(liveness, earlier->from) != block_of_point(liveness, piece.from))
            continue;
        earlier->to = piece.to > earlier->to ? piece.to : earlier->to;
        for (uint32_t later = p - 1; later < end; later++)
            reach[later] = piece.to > reach[later] ? piece.to : reach[later];
        return end;
    }
    realizer->pieces[end] = piece;
    reach[end] = end > first && reach[end - 1] > piece.to ? reach[end - 1] : piece.to;
    return end + 1;
}

static LaneId lane_throughout(const Liveness *liveness, ValueId v, const Piece *pieces,
                              uint32_t count)
{
    const Interval *intervals = liveness->intervals + liveness->first_interval[v];
    if (count != liveness->first_interval[v + 1] - liveness->first_interval[v])
        return NO_LANE;
    for (uint32_t p = 0; p < count; p++)
        if (pieces[p].lane != pieces[0].lane || pieces[p].from != intervals[p].from ||
            pieces[p].to < intervals[p].to)
            return NO_LANE;
    return pieces[0].lane;
}

/* Sorts and joins the value's pieces, which are at [unmerged, stop), into those from `end` on.
 * Returns their new end. */
static uint32_t index_value(Realizer *realizer, ValueId v, uint32_t unmerged, uint32_t stop,
                            uint32_t end)
{
    const Liveness *liveness = realizer->liveness;
    Piece *pieces = realizer->pieces;
    uint32_t first = end;
    realizer->only_lane[v] = lane_throughout(liveness, v, pieces + unmerged, stop - unmerged);
    if (realizer->only_lane[v] != NO_LANE) {
        for (; unmerged < stop; unmerged++, end++) {
            pieces[end] = pieces[unmerged];
            realizer->reach[end] = pieces[end].to;
        }
        return end;
    }
    sort_by_start(pieces + unmerged, stop - unmerged, realizer->scratch);
    for (; unmerged < stop; unmerged++)
        end = append_piece(realizer, first, end, pieces[unmerged]);
    realizer->only_lane[v] = lane_throughout(liveness, v, pieces + first, end - first);
    return end;
}

void realizer_index_pieces(Realizer *realizer)
{
    const Placement *placement = realizer->placement;
    const Piece *given = placement->pieces.items;
    uint32_t count = placement->pieces.count;
    uint32_t value_count = realizer->liveness->value_count;
    Arena *scratch = realizer->scratch;
    uint32_t *first = realizer->first_piece = arena_zeros(scratch, uint32_t, value_count + 1);
    Piece *pieces = realizer->pieces = arena_array(scratch, Piece, count);
    realizer->reach = arena_array(scratch, Point, count);
    realizer->only_lane = arena_nones(scratch, LaneId, value_count);
    if (placement->only_lane)
        memcpy(realizer->only_lane, placement->only_lane, value_count * sizeof(LaneId));
    realizer->required = arena_zeros(scratch, bool, count);
    for (uint32_t p = 0; p < count; p++)
        first[given[p].value]++;
    for (uint32_t v = 0, sum = 0; v <= value_count; v++)
        first[v] = sum += first[v];
    for (uint32_t p = count; p-- > 0;)
        pieces[--first[given[p].value]] = given[p];
    ValueId *placed = realizer->placed.items = arena_array(scratch, ValueId, value_count);
    uint32_t end = 0;
    ValueId next = 0;
    for (uint32_t unmerged = 0; unmerged < count;) {
        ValueId v = *placed++ = pieces[unmerged].value;
        uint32_t stop = first[v + 1];
        while (next <= v)
            first[next++] = end;
        end = index_value(realizer, v, unmerged, stop, end);
        unmerged = stop;
    }
    while (next <= value_count)
        first[next++] = end;
    realizer->placed.count = (uint32_t)(placed - realizer->placed.items);
}

uint32_t realizer_piece_at(const Realizer *realizer, ValueId value, Point point, LaneId lane)
{
    const Piece *pieces = realizer->pieces;
    uint32_t first = realizer->first_piece[value];
    uint32_t low = realizer_pieces_until(realizer, value, point);
    uint32_t found = NONE;
    while (low-- > first && realizer->reach[low] > point) {
        if (pieces[low].to <= point)
            continue;
        if (pieces[low].lane == lane)
            return low;
        found = low;
    }
    return found;
}

LaneId realizer_first_lane(const Realizer *realizer, ValueId value)
{
    if (realizer->only_lane[value] != NO_LANE)
        return realizer->only_lane[value];
    uint32_t piece =
        realizer_piece_at(realizer, value, birth_of(&realizer->liveness->values[value]), NO_LANE);
    return piece == NONE ? NO_LANE : realizer->pieces[piece].lane;
}

void realizer_mark(Realizer *realizer, Piece piece, bool taken)
{
    const Value *value = &realizer->liveness->values[piece.value];
    uint32_t lane = piece.lane - realizer->function->target->files[value->file].first_lane;
    realizer_lanes_of(realizer, value->file, PIECES_ALL);
    Occupancy *all = &realizer->occupancy[value->file][PIECES_ALL];
    if (taken)
        occupancy_mark(all, lane, value->lane_count, piece.from, piece.to);
    else
        occupancy_release(all, lane, value->lane_count, piece.from, piece.to);
}

void realizer_set_end(Realizer *realizer, uint32_t index, Point to)
{
    Piece *piece = &realizer->pieces[index];
    bool longer = to > piece->to;
    realizer_mark(
        realizer,
        (Piece){piece->value, longer ? piece->to : to, longer ? to : piece->to, piece->lane},
        longer);
    piece->to = to;
    for (uint32_t p = index; p < realizer->first_piece[piece->value + 1] && realizer->reach[p] < to;
         p++)
        realizer->reach[p] = to;
}

/* The entries that are left over become empty pieces in front. */
void realizer_replace_pieces(Realizer *realizer, ValueId value, Piece *pieces, uint32_t count)
{
    sort_by_start(pieces, count, realizer->scratch);
    uint32_t end = realizer->first_piece[value + 1];
    Point reach = 0;
    for (uint32_t p = realizer->first_piece[value]; p < end; p++) {
        Piece piece = p + count < end ? (Piece){value, 0, 0, realizer->pieces[p].lane}
                                      : pieces[p + count - end];
        if (piece.to)
            realizer_mark(realizer, piece, true);
        realizer->pieces[p] = piece;
        realizer->reach[p] = reach = piece.to > reach ? piece.to : reach;
    }
    realizer->only_lane[value] = NO_LANE;
}

void realizer_find_gaps(Realizer *realizer)
{
    for (FileId file = 0; file < realizer->function->target->file_count; file++)
        if (realizer->liveness->files >> file & 1 && !realizer->gaps[file].edge_access)
            realizer->gaps[file] = gaps_build(realizer->liveness, file, realizer->scratch);
}

/* Pieces that follow on in one lane are taken in one go. */
static void take_pieces(const Realizer *realizer, ValueId v, bool all, Occupancy *occupancy,
                        LaneId first_lane)
{
    const Piece *pieces = realizer->pieces;
    for (uint32_t p = realizer->first_piece[v], end = realizer->first_piece[v + 1]; p < end; p++) {
        const Piece *first = &pieces[p];
        if (!first->to || (!all && !realizer->required[p] && first->from % 2 == 0))
            continue;
        while (p + 1 < end && (all || realizer->required[p + 1]) &&
               pieces[p + 1].from == pieces[p].to && pieces[p + 1].lane == first->lane)
            p++;
        occupancy_mark(occupancy, first->lane - first_lane,
                       realizer->liveness->values[v].lane_count, first->from, pieces[p].to);
    }
}

/* Those of the values that have no pieces. */
static void take_only_lanes(const Realizer *realizer, const RegisterFile *file, Occupancy *shared)
{
    const Liveness *liveness = realizer->liveness;
    Occupancy occupancy = *shared;
    const uint32_t *first_interval = liveness->first_interval;
    const LaneId *only_lane = realizer->placement->only_lane;
    for (ValueId v = 0, count = liveness->value_count; v < count; v++) {
        uint32_t lane = (uint32_t)only_lane[v] - file->first_lane;
        if (lane >= occupancy.lane_count)
            continue;
        const Interval *end = liveness->intervals + first_interval[v + 1];
        for (const Interval *next = liveness->intervals + first_interval[v]; next < end; next++) {
            Point from = next->from;
            while (next + 1 < end && next[1].from == next->to)
                next++;
            occupancy_mark(&occupancy, lane, liveness->values[v].lane_count, from, next->to);
        }
    }
}

const Occupancy *realizer_lanes_of(Realizer *realizer, FileId file, PieceChoice choice)
{
    const Liveness *liveness = realizer->liveness;
    Occupancy *occupancy = &realizer->occupancy[file][choice];
    if (occupancy->taken)
        return occupancy;
    const RegisterFile *lanes = &realizer->function->target->files[file];
    *occupancy =
        occupancy_empty(read_point(liveness->step_count), lanes->lane_count, realizer->scratch);
    for (const ValueId *v = realizer->placed.items, *end = v + realizer->placed.count; v < end; v++)
        if (liveness->values[*v].file == file &&
            (liveness->values[*v].primed || choice != PIECES_PRIMED))
            take_pieces(realizer, *v, choice == PIECES_ALL, occupancy, lanes->first_lane);
    if (realizer->placement->only_lane && choice != PIECES_PRIMED)
        take_only_lanes(realizer, lanes, occupancy);
    return occupancy;
}

const Occupancy *realizer_occupancy(void *context, FileId file, bool only_primed)
{
    return realizer_lanes_of(context, file, only_primed ? PIECES_PRIMED : PIECES_FILLED);
}

RegId realizer_primed_register(void *context, LaneId lane, Point point)
{
    const Realizer *realizer = context;
    const Piece *piece = realizer->pieces;
    const Value *values = realizer->liveness->values;
    while (point < piece->from || point >= piece->to || lane < piece->lane ||
           lane >= piece->lane + values[piece->value].lane_count || !values[piece->value].primed)
        piece++;
    return target_register_at(realizer->function->target, piece->lane,
                              values[piece->value].lane_count, values[piece->value].width);
}
