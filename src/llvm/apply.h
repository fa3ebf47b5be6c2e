/* Carries an allocation out on the machine function that it was read from. */
#pragma once

#include "llvm/analyses.h"
#include "llvm/reading.h"

extern "C" {
#include "analysis/lane_flow.h"
}

namespace ralab
{

LaneFlow findLaneFlow(const Reading &reading, const Allocation &allocation, Arena *arena);

/* Takes those of LLVM's register hints that are free to take. True if the allocation changed. */
bool followHints(const MachineFunction &source, const Reading &reading, const LaneFlow &flow,
                 Allocation &allocation, Arena *scratch);

/* The reading's pointers into the function are stale afterwards. */
void applyAllocation(MachineFunction &function, const Reading &reading,
                     const Allocation &allocation, const LaneFlow &flow, const Analyses &analyses,
                     Arena *scratch);

/* For a phase without a valid allocation: makes the function trap at its entry, and gives it
 * arbitrary registers so that the compiler can go on to the next. */
void applyTrap(MachineFunction &source, const Reading &reading, const Analyses &analyses,
               Arena *scratch);

/* Where variables refer to instructions, as on x86, LLVM has noted which PHIs they referred to.
 * This gives each a DBG_PHI, for the applier to point at a register or slot. Call it before
 * reading. */
void insertDebugPhis(MachineFunction &function);

} // namespace ralab
