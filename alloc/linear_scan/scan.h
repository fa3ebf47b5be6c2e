/* What the files of the pass offer each other. */
#pragma once

#include "alloc/linear_scan/lanes.h"

extern const Parameter SAVE_REUSE, SAVE_REGRET, EVICT_MARGIN, PUSH_ASIDE;

/* groups.c */

void scan_form_groups(Scan *scan);

/* Points a member straight at its group, once all are formed. */
void scan_find_group(Scan *scan, ValueId v);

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

static inline double stake_per_point(Stake stake)
{
    return stake.price / (stake.distance + 0.01);
}

void scan_measure_calls_and_loops(Scan *scan);
Stake scan_stake(Scan *scan, ValueId v, Point point);

/* The same for the piece that starts at `lane`, before the current step. */
Stake scan_stake_in_lane(Scan *scan, uint32_t lane);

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

/* Names the registers that the current step reads, brings its values there, and releases
 * those that are `dying`. */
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

/* results.c */

/* The lanes are vacant, and `dying` has room. */
static inline void scan_define_value(Scan *scan, ValueId v, uint32_t lane)
{
    Point point = write_point(scan->step);
    scan_assign(scan, v, lane, point);
    scan_note_birth(scan, v, lane);
    if (scan->values[v].until == point + 1)
        scan->dying.items[scan->dying.count++] = v;
}

void scan_define_results(Scan *scan, const Instruction *instruction);

/* Names the undefined uses, which need no lanes of their own, and checks the early-clobbers. */
void scan_finish_uses(Scan *scan, const Instruction *instruction, bool beside_early_clobber);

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

/* output.c */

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
