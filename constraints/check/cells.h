/* Everything that can hold one lane of a value, under one numbering.
 *
 * The input keeps values in variables: the lanes of virtual registers, and of physical ones, which
 * it treats alike. The output keeps them in locations: lanes, the lanes of stack slots, and the
 * lanes of accumulators. An accumulator is a register that is primed somewhere. As in the hardware,
 * it is storage of its own: priming moves a value into it, and it and the lanes beneath destroy
 * each other's contents.
 *
 *   | lanes | accumulators | slots | physical variables | virtual variables | has run |
 */
#pragma once

#include "constraints/check/check.h"
#include "support/hash_table.h"

typedef uint32_t CellId;

typedef struct {
    const Register *reg;
    CellId first;
} Accumulator;

typedef struct {
    VEC(Accumulator) accumulators;
    LaneSet beneath_accumulators;
    CellId first_slot, first_variable;
    uint32_t count;
    CellId *slot_of_edit;    /* by spill or reload: the first cell of its slot */
    CellId *slot_of_operand; /* likewise by operand in memory; NULL if there is none */
    CellId *of_virtual;      /* by virtual register, and one more: its first cell */
    CellId
        *has_run; /* by instruction: a variable that it sets if it is repeated anywhere, or NONE */
} Cells;

Cells cells_number(const Check *check);

/* NULL unless the register is primed somewhere. */
const Accumulator *cells_accumulator_on(const Cells *cells, const Register *reg);

/* The widest value that survives a clobber in a cell before `first_slot`. */
uint8_t cells_kept_width(const Cells *cells, const Clobber *clobber, CellId cell);

static inline CellId cells_variable(const Cells *cells, const Target *target,
                                    const Operand *operand, uint32_t lane)
{
    if (operand->flags & OPERAND_PHYSICAL)
        return cells->first_variable + target->registers[operand->reg].lanes[lane];
    return cells->of_virtual[operand->reg] + operand->first_lane + lane;
}
