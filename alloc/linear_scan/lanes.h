/* What the lanes hold, and how values come and go. */
#pragma once

#include "alloc/linear_scan/state.h"

static inline uint32_t pattern_lane(LanePattern pattern, uint32_t base, uint32_t nth)
{
    return base + (pattern.offsets ? (uint32_t)pattern.offsets[nth] : nth);
}

static inline LanePattern pattern_of_shape(const Shape *shape, uint32_t count)
{
    return (LanePattern){shape->consecutive ? NULL : shape->offsets, count};
}

static inline bool lane_is_taken(const Scan *scan, uint32_t lane)
{
    return !bits_has(scan->vacant, lane) && !bits_has(scan->order.unopened, lane);
}

/* The first lane of the piece that has taken a lane. */
static inline uint32_t start_of_holder(const Scan *scan, uint32_t lane)
{
    while (!bits_has(scan->starts, lane))
        lane--;
    return lane;
}

/* Whether the value, or a copy of it, starts at this lane. */
static inline bool scan_holds(const Scan *scan, ValueId v, uint32_t lane)
{
    return bits_has(scan->starts, lane) && scan->lanes[lane].value == v;
}

/* From vacant to taken by one piece, or back. */
static inline void toggle_lanes(Scan *scan, uint32_t lane, uint32_t count)
{
    uint64_t first = (uint64_t)1 << lane % 64;
    scan->starts[lane / 64] ^= first;
    if (count == 1) {
        scan->vacant[lane / 64] ^= first;
        return;
    }
    MaskRun run = mask_run(lane, count);
    scan->vacant[lane / 64] ^= run.low;
    if (run.high)
        scan->vacant[lane / 64 + 1] ^= run.high;
}

/* The lanes are vacant. */
static inline uint32_t scan_open_piece(Scan *scan, ValueId v, uint32_t lane, Point from)
{
    uint32_t index = scan->pieces.count;
    *vec_add(scan->arena, &scan->pieces) = (Piece){v, from, NONE, (LaneId)lane};
    scan->lanes[lane].piece = index;
    scan->lanes[lane].value = v;
    toggle_lanes(scan, lane, scan->values[v].lanes);
    return index;
}

/* Closes the piece that starts at `lane`. */
static inline void scan_close_piece(Scan *scan, uint32_t lane, Point to)
{
    ScanValue *value = &scan->values[scan->lanes[lane].value];
    scan->pieces.items[scan->lanes[lane].piece].to = to;
    toggle_lanes(scan, lane, value->lanes);
    value->lane = value->lane == lane ? NO_LANE : value->lane;
}

/* The same for a piece that lasts while the step reads, though no operand may name its lanes. */
static inline void scan_close_after_reading(Scan *scan, uint32_t lane)
{
    mask_add_run(scan->vacated, lane, scan->values[scan->lanes[lane].value].lanes);
    scan->last_vacating = scan->step;
    scan_close_piece(scan, lane, write_point(scan->step));
}

/* Whether the value is live at `point`. No later call may ask about an earlier point. */
static inline bool scan_is_live(ScanValue *value, Point point)
{
    if (value->end <= point)
        return false;
    while (value->until <= point)
        value->until = (++value->interval)->to;
    return value->interval->from <= point;
}

/* Gives vacant lanes to a value that has none. */
static inline void scan_assign(Scan *scan, ValueId v, uint32_t lane, Point from)
{
    scan->values[v].piece = scan_open_piece(scan, v, lane, from);
    scan->values[v].lane = (LaneId)lane;
}

static inline double frequency_at(const Scan *scan, Point point)
{
    return step_frequency(scan->liveness, point / 2);
}

static inline double price_of_moving(const Scan *scan, ValueId v)
{
    return scan->frequency * price_move(scan->view->price, scan->values[v].lanes);
}

/* Whether the lane is in the value's classes, and one at which its group could be. */
static inline bool lane_suits(const Scan *scan, const ScanValue *value, uint32_t lane)
{
    uint32_t base = lane - (uint32_t)value->offset;
    return bits_has(value->suitable, lane) &&
           (!value->group || (base < scan->view->lane_count &&
                              bits_has(scan->groups.items[value->group].bases, base)));
}

static inline bool operand_is_scanned(const Scan *scan, uint32_t index)
{
    return scan->view->survey->operand_file[index] == scan->view->id;
}

static inline void scan_add_register(const Scan *scan, uint64_t *mask, RegId reg)
{
    const Register *lanes = &scan->function->target->registers[reg];
    for (uint32_t n = 0; n < lanes->lane_count; n++)
        bits_add(mask, lanes->lanes[n] - scan->first_lane);
}

/* The operand's register on the lanes of `reg`, or NO_REG. */
static inline RegId register_like(const Scan *scan, const Operand *operand, RegId reg)
{
    return candidate_on(scan->function, operand, scan->function->target->registers[reg].lanes);
}

/* The first lanes of the open pieces. The body may close the piece that it is given. */
#define FOR_EACH_HELD_LANE(lane, scan)                                                             \
    for (uint32_t word_ = 0, lane = 0; word_ < (scan)->words; word_++)                             \
        for (uint64_t left_ = (scan)->starts[word_];                                               \
             left_ && ((lane) = 64 * word_ + (uint32_t)__builtin_ctzll(left_), true);              \
             left_ &= left_ - 1)
