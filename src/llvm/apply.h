/* Carries an allocation out on the machine function that it was read from. */
#pragma once

#include "llvm/reading.h"

extern "C" {
#include "llvm/lane_flow.h"
}

namespace llvm
{
class LiveIntervals;
class MachineBranchProbabilityInfo;
class MachineDominatorTree;
class MachineLoopInfo;
class SlotIndexes;
} // namespace llvm

namespace ralab
{

/* LLVM's analyses to keep up to date. Any but the first two may be null. Live intervals stay right
 * for the virtual registers of later phases. */
struct Analyses {
    llvm::MachineBlockFrequencyInfo *frequencies;
    const llvm::MachineBranchProbabilityInfo *probabilities;
    llvm::MachineLoopInfo *loops;
    llvm::MachineDominatorTree *dominators;
    llvm::SlotIndexes *indexes;
    llvm::LiveIntervals *intervals;
};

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

} // namespace ralab
