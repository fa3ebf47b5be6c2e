/* Allocated code as a list of rows, and which value each lane holds from row to row.
 *
 * It works backwards from what operands read, through the edits, so it needs nothing from the
 * allocator. For a wrong allocation it shows where the code expects its values to be.
 */
#pragma once

#include "analysis/liveness.h"
#include "ir/allocation.h"

typedef enum {
    ROW_BLOCK,
    ROW_INSTRUCTION,
    ROW_EDIT,
    ROW_EDGE, /* leads the edits of an edge, which follow its source block */
} RowKind;

typedef struct {
    RowKind kind;
    uint32_t index; /* of the block, instruction, edit or edge */
} Row;

/* A location is a lane of the target, or past those a lane of a stack slot. Times count half rows:
 * row r has its top at 2r, and reads and writes at 2r + 1. */
typedef struct {
    uint32_t location;
    uint32_t from, to;
    ValueId value;
    bool primed;
} Stay;

typedef struct {
    VEC(Row) rows;
    VEC(Stay) stays;          /* by location, then by time */
    uint32_t *slot_locations; /* by slot, and one more: its first location */
    IndexVec *carried;        /* by edit: the value in each of its lanes, or NONE if never read */
} Timeline;

/* An allocation may lack registers, but its other indices must be in range. */
Timeline timeline_build(const Liveness *liveness, const Allocation *allocation, Arena *arena);

uint32_t timeline_edit_lanes(const Target *target, const Edit *edit);

/* Where an edit writes or reads one of its lanes; NONE if it reads nothing. */
uint32_t timeline_edit_location(const Timeline *timeline, const Target *target, const Edit *edit,
                                uint32_t lane, bool destination);
