#pragma once

#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>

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

} // namespace ralab
