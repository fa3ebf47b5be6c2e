/* Counts the moves, spills and reloads in machine code, from the instructions alone. */
#pragma once

#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineFunction.h>

namespace meter
{

/* The default weights of LLVM's own allocation score. */
constexpr double MOVE_COST = 0.2, STORE_COST = 1, LOAD_COST = 4, CHEAP_COST = 0.2, DEAR_COST = 1;

/* Weighted by frequency, except the last two. Moves, spills and reloads are in native registers. */
struct Tally {
    double copies = 0, spills = 0, reloads = 0;
    double loweredMoves = 0; /* moves that are machine instructions already */
    double otherCost = 0;    /* of rematerializable instructions, and of spills into lanes */
    double executed = 0;
    unsigned staticCopies = 0, instructions = 0;
};

enum class Scope {
    Everything,
    /* These lose their memory operands in frame layout, so they are counted before it. */
    PowerSpillPseudos,
};

Tally tally(const llvm::MachineFunction &function,
            const llvm::MachineBlockFrequencyInfo &frequencies, Scope scope);

/* The span of vector registers that an AMDGPU function occupies; 0 on other targets. */
unsigned vectorRegisterSpan(const llvm::MachineFunction &function);

} // namespace meter
