/* The one cost function, for every allocator. */
#pragma once

#include "constraints/prices.h"
#include "constraints/prologue.h"
#include "ir/allocation.h"

/* The callee-saved lanes that cost a save and a restore to write: all but those of native registers
 * that the input writes itself, or that one of its calls destroys. */
LaneSet cost_unpaid_callee_saved(const Function *function);

/* What saving those others, and the frame's own registers, costs with this prologue. */
double cost_of_given_saves(const Function *function, const Prices *prices, Prologue prologue);

typedef struct {
    /* What the allocation adds: its edits, forms and operands in memory, times their frequencies,
     * and the callee-saved registers that only it writes, where its prologue runs. If that runs
     * more often than the input needs, it pays the difference for the input's own too. Erased
     * instructions are credited against the rematerializations, but never below zero. */
    double cost;
    /* What every allocation pays: kept copies, conversions, and callee-saved registers that the
     * input writes itself. */
    double base_cost;
    double moves, base_moves; /* native registers moved, times frequency */
    /* Static counts. All but `remats` and `primings` are in native registers. An operand in memory
     * counts as a reload or a spill. */
    uint32_t copies, spills, reloads, remats, primings, callee_saved;
    uint32_t occupancy_registers; /* the span in use of the files that set occupancy */
} Score;

/* For one execution. */
double price_of_edit(const Function *function, const Prices *prices, const Edit *edit);

/* One edit's share of the cost, frequency included. */
double cost_of_edit(const Function *function, const Weights *weights, const Edit *edit);

/* The allocation may be wrong, but the checker must find no VIOLATION_MALFORMED in it.
 * `scratch` is rewound. */
Score cost_of_allocation(const Function *function, const Allocation *allocation,
                         const Weights *weights, Arena *scratch);
