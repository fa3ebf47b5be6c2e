/* The rules on where a new instruction may stand, whatever values it moves. */
#pragma once

#include "llvm/audit/alignment.h"

#include <llvm/ADT/DenseSet.h>

namespace ralab::audit
{

using LineSet = llvm::DenseSet<const Line *>;
using LineTest = llvm::function_ref<bool(const Line &)>;

enum class Direction {
    Forward,
    Backward
};

/* The lines that a path reaches from a line that `starts`, or from one of the blocks, up to a line
 * that `stops`. Removed lines are not tested. */
LineSet reach(const Alignment &code, Direction direction, LineTest starts, LineTest stops,
              llvm::ArrayRef<const llvm::MachineBasicBlock *> startingBlocks = {});

/* Stops the compiler at a new memory access between an exclusive load and its store, which can make
 * the store fail each time. */
void checkExclusivePairs(const Alignment &code);

using SlotsByCall = llvm::DenseMap<const Line *, llvm::SmallVector<int>>;

/* For each call that may return twice, the slots that may be written between its returns. A spill
 * that leads to the call again belongs to its next run, and is left out. */
SlotsByCall findSlotsLostBySecondReturns(const Alignment &code);

} // namespace ralab::audit
