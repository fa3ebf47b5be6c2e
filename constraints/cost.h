/* The one cost function, for every allocator. */
#pragma once

#include "constraints/prices.h"
#include "ir/allocation.h"

/* Prices at frequency 1, for each native register. A callee-saved one costs a spill and a reload,
 * and priming or de-priming a register costs one plain move. */
static inline double price_of_move(const Weights *weights, const RegisterFile *file)
{
    return weights->move * file->move_scale;
}

static inline double price_of_spill(const Weights *weights, const RegisterFile *file)
{
    return (file->spills_are_moves ? weights->move : weights->store) * file->spill_scale;
}

static inline double price_of_reload(const Weights *weights, const RegisterFile *file)
{
    return (file->spills_are_moves ? weights->move : weights->load) * file->reload_scale;
}

static inline double price_of_callee_saved(const Weights *weights, const RegisterFile *file)
{
    return price_of_spill(weights, file) + price_of_reload(weights, file);
}

/* The callee-saved lanes that cost that price to write: all but those of native registers that the
 * input writes itself, or that one of its calls destroys. */
LaneSet cost_unpaid_callee_saved(const Function *function);

/* For the whole instruction, however many registers it writes. */
static inline double price_of_remat(const Weights *weights, const Instruction *instruction)
{
    if (instruction->flags & INSTRUCTION_REMAT_LOAD)
        return weights->load;
    return instruction->flags & INSTRUCTION_REMAT_CHEAP ? weights->cheap_remat
                                                        : weights->dear_remat;
}

typedef struct {
    /* What the allocation adds: its edits, times their frequencies, and the callee-saved registers
     * that only it writes, at the entry's frequency. Erased instructions are credited against the
     * rematerializations, but never below zero. */
    double cost;
    /* What every allocation pays: kept copies, conversions, and callee-saved registers that the
     * input writes itself. */
    double base_cost;
    double moves, base_moves; /* native registers moved, times frequency */
    /* Static counts. All but `remats` and `primings` are in native registers. */
    uint32_t copies, spills, reloads, remats, primings, callee_saved;
    uint32_t occupancy_registers; /* the span in use of the files that set occupancy */
} Score;

/* One edit's share of the cost, frequency included. */
double cost_of_edit(const Function *function, const Weights *weights, const Edit *edit);

/* The allocation may be wrong, but the checker must find no VIOLATION_MALFORMED in it. */
Score cost_of_allocation(const Function *function, const Allocation *allocation,
                         const Weights *weights);
