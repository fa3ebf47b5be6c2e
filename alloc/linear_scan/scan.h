/* The state of the pass over one register file. Lanes count from the file's first.
 *
 * The pass only opens and closes pieces. Realize derives the edits from them, so a value that gets
 * another lane at a step is moved there, and one that gets none is spilled. Whatever the pass
 * cannot serve it leaves as it is, and sets `needs_legalizing`.
 */
#pragma once

#include "alloc/placement.h"
#include "alloc/shared/lane_order.h"

#include "analysis/step_operands.h"
#include <math.h>

extern const Parameter SAVE_REUSE, SAVE_REGRET, EVICT_MARGIN, PUSH_ASIDE;

/* The calls that a value crosses, and what its stores and reloads round them cost if no lane keeps
 * it. */
typedef struct {
    uint32_t first;    /* step, or NONE */
    uint32_t clobbers; /* a bit for each of the function's first 32 */
    float price;
} Crossing;

typedef struct {
    const Interval *interval; /* the latest in which it was seen */
    const uint64_t *suitable; /* the first lanes that the classes of its operands agree on */
    Point until, end;         /* the ends of `interval` and of its last one */
    uint32_t piece;           /* its latest, not counting copies */
    uint32_t next_use;        /* in the liveness; it lags until it is needed */
    Point feeds_at;           /* the end of the hottest block from which it feeds a merge, or 0 */
    Crossing crossing;        /* from its birth on */
    uint32_t group;           /* or 0 */
    Point next_in_group;      /* when the next value of its group is born, or 0 */
    Point next_in_lane;       /* when the next value that wants `fixed` is born, or 0 */
    int16_t offset;           /* from its group's base */
    LaneId fixed;             /* where a physical operand wants it, or NO_LANE */
    LaneId lane;              /* where it is now, or NO_LANE */
    uint8_t lanes;
    bool has_hints; /* a group, a fixed register or a price of calls */
    bool is_edited; /* it has been anywhere but in one lane */
    bool was_evicted;
} ScanValue;

/* The lanes of a register, by their distances from its first. */
typedef struct {
    const int16_t *offsets; /* NULL if they are consecutive */
    uint32_t count;
} LanePattern;

/* Values that would like to lie at fixed offsets from one base, because ties, merges and tuples
 * connect them. It is only a hint: its members may well interfere. */
typedef struct {
    const uint64_t *bases;
    LanePattern pattern; /* of its widest operand */
    uint32_t parent;
    int16_t shift;         /* of its base from its parent's */
    LaneId base;           /* or NO_LANE */
    Point next_birth, end; /* `end` is the latest of its members' */
    ValueId crosser;       /* the member that has the most to gain from surviving calls, or NONE */
    bool is_edited;        /* one of its members is */
} HintGroup;

typedef struct {
    uint32_t piece; /* and its value, if one starts here */
    ValueId value;
    Point fixed_at;  /* when the next value that a physical operand wants here is born */
    Point wanted_at; /* the same, or sooner if a group has been promised the lane */
} ScanLane;

/* What a block leaves to its successors. */
typedef struct {
    uint32_t first, end;                   /* in `exit_pieces` */
    uint32_t first_at_entry, end_at_entry; /* likewise, if a frozen edge leads back to it */
    uint64_t *tail_lanes; /* with a frozen edge: the lanes that are taken after its last gap */
} BlockExit;

/* Values by the point at which something is due for them, as sort entries. */
typedef struct {
    const uint64_t *next;
    Point due; /* of `next`; NONE at the end */
} Schedule;

typedef struct {
    FileView *view;
    const Liveness *liveness;
    const Function *function;
    const Residency *residency;
    Arena *arena;
    RegId *registers;
    uint32_t words;
    LaneId first_lane;

    ScanValue *values;
    VEC(HintGroup) groups;
    double *calls_before; /* by position among the survey's clobbers: the sum of the frequencies */
    Point *loop_end;      /* by loop: the end of its last block */

    ScanLane *lanes;
    uint64_t vacant[MASK_WORDS]; /* without the callee-saved lanes that are not opened yet */
    uint64_t starts[MASK_WORDS]; /* the first lanes of the open pieces */
    LaneOrder order;
    double regret; /* what one more callee-saved register would have saved so far */

    uint32_t block, step;
    double frequency;
    uint64_t locked[MASK_WORDS];  /* lanes that the step reads, where a search has to know */
    uint64_t vacated[MASK_WORDS]; /* lanes that are vacant only once the step has read */
    uint32_t last_vacating;       /* the latest step that had any */
    IndexVec dying;               /* values that the step reads or writes for the last time */
    IndexVec copies;              /* pieces that hold a second copy of a value for the step */
    IndexVec displaced;           /* values that have lost their lane to the step */
    bool made_room;               /* by choosing the cheapest values, so none is cheaper */
    IndexVec evicted;             /* values that have been in memory, and may still be live */

    Schedule arrivals, departures; /* the spiller's advice */

    VEC(Piece) pieces; /* which run on through blocks; an open one ends at NONE */
    BlockExit *exits;
    IndexVec exit_pieces;
    Point live_until; /* no value that is born so far lives longer */
    bool has_frozen_edges;
    Point settled_until; /* a frozen edge depends on the pieces before this point */
    bool needs_legalizing;
} Scan;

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

/* The lanes are vacant. */
static inline uint32_t scan_open_piece(Scan *scan, ValueId v, uint32_t lane, Point from)
{
    uint32_t index = scan->pieces.count;
    *vec_add(scan->arena, &scan->pieces) = (Piece){v, from, NONE, (LaneId)lane};
    scan->lanes[lane].piece = index;
    scan->lanes[lane].value = v;
    bits_add(scan->starts, lane);
    mask_remove_run(scan->vacant, lane, scan->values[v].lanes);
    return index;
}

/* Closes the piece that starts at `lane`. */
static inline void scan_close_piece(Scan *scan, uint32_t lane, Point to)
{
    ScanValue *value = &scan->values[scan->lanes[lane].value];
    scan->pieces.items[scan->lanes[lane].piece].to = to;
    bits_remove(scan->starts, lane);
    mask_add_run(scan->vacant, lane, value->lanes);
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

/* hints.c */

/* Fills `values` and `groups`, and what each lane is wanted for. */
void scan_gather_hints(Scan *scan);

/* Has the rest of the group follow a member that lies at `lane`. False if it cannot. */
bool scan_place_group(Scan *scan, const ScanValue *value, uint32_t lane);

void scan_update_hints(Scan *scan, ValueId v, uint32_t lane);

/* Brings the hints up to date for a value that is born in `lane`, which may be NO_LANE. */
static inline void scan_note_birth(Scan *scan, ValueId v, uint32_t lane)
{
    const ScanValue *value = &scan->values[v];
    scan->live_until = value->end > scan->live_until ? value->end : scan->live_until;
    if (value->has_hints)
        scan_update_hints(scan, v, lane);
}

/* stakes.c */

/* What it costs if a value leaves its register now, and for how many points that frees it. */
typedef struct {
    double price;
    uint32_t distance;
} Stake;

static inline double stake_per_point(Stake stake)
{
    return stake.price / (stake.distance + 0.01);
}

void scan_measure_calls_and_loops(Scan *scan);
Stake scan_stake(Scan *scan, ValueId v, Point point);

Crossing scan_crossing(Scan *scan, ValueId v, Point point);

/* The calls of a loop that the scan has just come to, unless they are rarer than entering it. */
Crossing scan_frequent_calls(const Scan *scan, uint32_t loop);

/* How often the value is read within the loop, for a loop that the scan has just come to. */
double scan_uses_in_loop(Scan *scan, ValueId v, uint32_t loop);

/* The outermost loop round the current block that the value only passes through, or NONE. */
uint32_t scan_idle_loop(Scan *scan, ValueId v);

/* choose.c */

/* A wish for lanes that are not locked, from `from` until `to`. */
typedef struct {
    const uint64_t *bases;
    LanePattern pattern;
    Point from, to;
    ValueId value;  /* whose hints count */
    int32_t offset; /* of that value from the base */
} LaneRequest;

static inline LaneRequest request_for_value(const Scan *scan, ValueId v, Point from)
{
    const ScanValue *value = &scan->values[v];
    Point to = value->feeds_at ? scan->groups.items[value->group].end : 0;
    return (LaneRequest){
        value->suitable, {NULL, value->lanes}, from, to > value->end ? to : value->end, v, 0};
}

/* The best base at which the lanes are vacant, or NONE. */
uint32_t scan_choose_vacant(Scan *scan, const LaneRequest *request);

/* The same, for a value with no hints when nothing is locked. */
uint32_t scan_first_vacant(const Scan *scan, const ScanValue *value, Point from);

/* The same among the callee-saved lanes that are not in use yet, if one is worth opening to save
 * `price`; else NONE. */
uint32_t scan_choose_unopened(Scan *scan, const LaneRequest *request, double price);

/* Whether a member at `lane` would lie beside another, or the others can still come there. */
bool scan_has_room_for_group(const Scan *scan, const ScanValue *value, uint32_t lane);

/* Pays for the lane if it is callee-saved and not in use yet, which makes it vacant. */
void scan_open_lane(Scan *scan, uint32_t lane);

/* Narrows a request so that its value starts in `lanes`. `bases` is room for the new ones. */
LaneRequest scan_narrowed(const Scan *scan, const LaneRequest *request, const uint64_t *lanes,
                          uint64_t *bases);

/* The same for the lanes that the calls keep. */
LaneRequest scan_survivors(Scan *scan, const LaneRequest *request, Crossing calls, uint64_t *bases);

/* evict.c */

/* A base, and what it costs to clear its lanes. */
typedef struct {
    uint32_t base; /* or NONE */
    double price, per_point;
} Clearing;

/* Among the lanes that are neither locked nor written by the step. */
Clearing scan_cheapest_clearing(Scan *scan, const LaneRequest *request);

/* Where no lanes are vacant: the best of opening and clearing some. NONE if all are locked. The
 * lanes have still to be vacated. */
uint32_t scan_make_room(Scan *scan, const LaneRequest *request);

/* Makes the lanes vacant from `point` on. The values that held them wait in `displaced`. */
void scan_vacate(Scan *scan, uint32_t lane, uint32_t count, Point point);

/* Finds other lanes for the displaced values from the current step on, or leaves them in memory. */
void scan_resettle_displaced(Scan *scan);

/* Gives the value these lanes from `point` on, in place of its own. Their values go to memory. */
void scan_move(Scan *scan, ValueId v, uint32_t base, Point point);

/* Gives the value a lane from `point` on if that costs others less than `stake`. */
bool scan_admit(Scan *scan, ValueId v, Point point, Stake stake);

/* Moves the value to a lane that the calls keep, from `point` on, if that pays. */
bool scan_shelter(Scan *scan, ValueId v, Point point, Crossing calls);

/* Notes that a live value which has no lane is in memory. */
void scan_leave_in_memory(Scan *scan, ValueId v);

/* uses.c */

/* Names the registers that the current step reads, and brings its values there. */
void scan_serve_uses(Scan *scan, const Instruction *instruction);

/* The register in which a use finds its values as they are, or NO_REG. */
RegId scan_register_in_place(const Scan *scan, const Instruction *instruction, uint32_t index);

/* Locks the lanes that were not vacant in the gap, though the step may have freed them. */
void scan_lock_uses(Scan *scan, const Instruction *instruction);

static inline void scan_unlock(Scan *scan)
{
    memset(scan->locked, 0, sizeof scan->locked);
}

/* tuples.c */

/* A register for an operand that is not physical, or NO_REG. A use finds its values from the gap
 * before the step on; `result` is the definition that it is tied to, or NONE. */
RegId scan_choose_for_use(Scan *scan, uint32_t operand, uint32_t result);
RegId scan_choose_for_result(Scan *scan, uint32_t operand);

/* step.c */

/* Scans the steps of the current block. */
void scan_instructions(Scan *scan);

/* blocks.c */

void scan_enter_block(Scan *scan, uint32_t block);
void scan_leave_block(Scan *scan);

/* Where a scanned block leaves a value, or NO_LANE. */
LaneId scan_lane_at_exit(const Scan *scan, ValueId v, uint32_t block);

/* loops.c */

/* Settles at a loop's header what would otherwise be edited in each round. */
void scan_prepare_loop(Scan *scan, uint32_t loop);

/* advice.c */

void scan_read_advice(Scan *scan);

/* Sends the values to memory that the spiller has leave by `point`, of the current step. */
void scan_follow_departures(Scan *scan, Point point);

/* Starts the current block with the values in registers that the spiller has there. */
void scan_follow_advice_at_entry(Scan *scan);

/* results.c */

/* For a scan that needs no legalizing. */
void scan_add_pieces(Scan *scan, Placement *placement);

/* The pieces as legalize takes them, in the view's `scratch`. */
void scan_list_homes(const Scan *scan, Pieces *homes);

/* frozen_edges.c */

static inline bool edge_is_frozen(const Scan *scan, uint32_t edge)
{
    return scan->view->gaps.edge_access[edge] == EDGE_FROZEN;
}

/* Has the frozen edges into the current block bring each value in the lane that it has now, or
 * takes the lane away. */
void scan_agree_with_frozen_edges(Scan *scan);

/* Gives a merge of the current block a lane in which all frozen edges can bring it: one in which an
 * argument comes over such an edge, or else `anywhere`. */
void scan_place_merge_over_frozen_edges(Scan *scan, ValueId merge, bool anywhere);

/* For the end of a block that has a frozen edge. */
void scan_leave_by_frozen_edges(Scan *scan);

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
    for (uint32_t word_ = 0; word_ < (scan)->words; word_++)                                       \
        for (uint64_t left_ = (scan)->starts[word_]; left_; left_ &= left_ - 1)                    \
            for (uint32_t lane = 64 * word_ + (uint32_t)__builtin_ctzll(left_), once_ = 1; once_;  \
                 once_ = 0)
