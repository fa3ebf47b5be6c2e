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

/* What it costs if a value leaves its register now, and for how many points that frees it. */
typedef struct {
    double price;
    uint32_t distance;
} Stake;

/* That of a piece, which holds until the value's next use or the end of the block. */
typedef struct {
    double price;
    uint32_t piece;
    Point due, expires;
} KnownStake;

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
    KnownStake *stakes;          /* by lane; NULL until something is evicted */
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
