/* The function as values in SSA form, and where each is live.
 *
 * Renamings are gone. What remains is a list of steps: for each block an entry step, which defines
 * its merges, its ordinary instructions, and an exit step. Step s reads at point 2s and writes at
 * point 2s + 1, and edits go in the gap before point 2s.
 *
 *   %a = LOAD            step 1 defines v0, live in [3, 5)
 *   %b = COPY %a         no step: %b is v0 too
 *   STORE %b             step 2 reads v0 at point 4
 *
 * A value is one lane, or a run of consecutive lanes that every operand and merge takes together.
 */
#pragma once

#include "analysis/operands.h"
#include "analysis/passages.h"

typedef uint32_t ValueId; /* NONE stands for undefined contents */
typedef uint32_t Point;

typedef struct {
    uint32_t instruction; /* NONE for an entry or exit step */
    uint32_t block;
    FileMask editable; /* files that may be edited in the gap before it; none for an entry step */
    FileMask reads;    /* files in which it reads a lane that is not reserved */
    FileMask writes;   /* likewise; for an entry step, the files of its merges */
} Step;

typedef struct {
    uint32_t step;           /* that defines it: an entry step for a merge */
    uint32_t operand;        /* that defines it; NONE for a merge */
    uint32_t first_argument; /* of a merge: in `arguments`, one for each incoming edge */
    ClassId cls;             /* with several lanes: registers that can hold it; else NO_CLASS */
    uint8_t operand_lane;    /* its first lane within `operand` */
    uint8_t lane_count;
    uint8_t width; /* the most that any use reads, through merges too */
    FileId file;
    bool primed;
    bool repeatable; /* its instruction has a flag of INSTRUCTION_REMAT */
} Value;

/* One reading of a value by an operand, from lane `operand_lane` of that operand on. */
typedef struct {
    uint32_t step, operand;
    uint8_t operand_lane;
} Use;

/* In a value's list: it is the argument of a merge over this edge. */
typedef struct {
    ValueId merge;
    uint32_t edge, next;
} Feed;

/* The points [from, to) of one block at which a value is live. It starts at the entry step's first
 * point if the value is live-in or a merge, and ends after the exit step if it is live-out or feeds
 * a merge. An early-clobber definition is live from its writing point, like any other, and a dead
 * definition only there. In sparse liveness it may also be all of a passage. */
typedef struct {
    ValueId value;
    Point from, to;
} Interval;

typedef struct {
    const Function *function;
    Flow flow;
    Step *steps;
    uint32_t step_count;
    uint32_t *entry_step; /* by block, and one more; a block's exit step precedes the next entry */
    Value *values;        /* definitions in program order, then merges block by block */
    uint32_t value_count;
    uint32_t *first_merge; /* by block, and one more: the values that its entry step defines */
    ValueId *arguments;
    uint32_t argument_count;
    uint32_t *first_feed; /* by value; NONE ends its list */
    Feed *feeds;
    /* By operand: where its lanes start in `lane_values`, which repeats a value for each of its
     * lanes. NONE in renamings and PHIs, and for a reserved register. */
    uint32_t *operand_lanes;
    ValueId *lane_values;
    /* Value v has uses [first_use[v], first_use[v + 1]), in program order, and likewise intervals.
     */
    Use *uses;
    uint32_t *first_use;
    Interval *intervals;
    uint32_t *first_interval;
    FileMask files;     /* those with any value or operand */
    Passages passages;  /* all NULL unless it is sparse */
    FileMask *with_gap; /* by block, if it is sparse: the files that can be edited in it */
} Liveness;

typedef enum {
    LANES_JOINED, /* lanes that always travel together are one value */
    LANES_APART,  /* every lane is a value, except in primed registers */
} LaneGrouping;

static inline Point read_point(uint32_t step)
{
    return 2 * step;
}

static inline Point write_point(uint32_t step)
{
    return 2 * step + 1;
}

/* The first point at which a value is live. */
static inline Point birth_of(const Value *value)
{
    return value->operand == NONE ? read_point(value->step) : write_point(value->step);
}

static inline Point block_start(const Liveness *liveness, uint32_t block)
{
    return 2 * liveness->entry_step[block];
}

static inline Point block_end(const Liveness *liveness, uint32_t block)
{
    return 2 * liveness->entry_step[block + 1];
}

static inline uint32_t block_of_point(const Liveness *liveness, Point point)
{
    return liveness->steps[point / 2].block;
}

static inline const Instruction *step_instruction(const Liveness *liveness, uint32_t step)
{
    return &liveness->function->instructions.items[liveness->steps[step].instruction];
}

static inline double step_frequency(const Liveness *liveness, uint32_t step)
{
    return liveness->function->blocks.items[liveness->steps[step].block].frequency;
}

/* As passage_end. A passage starts in a block with a gap, where a value can be stored. */
static inline uint32_t liveness_passage_end(const Liveness *liveness, FileId file, uint32_t first,
                                            uint32_t limit)
{
    return liveness->with_gap && liveness->with_gap[first] >> file & 1
               ? passage_end(&liveness->passages, first, limit)
               : first + 1;
}

static inline bool spans_blocks(const Liveness *liveness, Point from, Point to)
{
    return block_of_point(liveness, from) != block_of_point(liveness, to - 1);
}

static inline const ValueId *operand_values(const Liveness *liveness, uint32_t operand)
{
    return liveness->lane_values + liveness->operand_lanes[operand];
}

static inline bool operand_is_undefined(const Liveness *liveness, uint32_t operand)
{
    for (uint32_t lane = 0; lane < liveness->function->operands.items[operand].lane_count; lane++)
        if (operand_values(liveness, operand)[lane] != NONE)
            return false;
    return true;
}

/* How far to step through an operand's values: an undefined lane stands alone. */
static inline uint32_t value_lanes(const Liveness *liveness, ValueId value)
{
    return value == NONE ? 1 : liveness->values[value].lane_count;
}

/* Without the points at which the value is written and last read, where it needs its register. */
static inline Interval interval_interior(Interval interval)
{
    return (Interval){interval.value, interval.from + interval.from % 2,
                      interval.to - interval.to % 2};
}

/* The index of the value's interval that holds `point`, or NONE. */
uint32_t liveness_interval_at(const Liveness *liveness, ValueId value, Point point);
