/* A waterfall loop serves one group of threads in each turn. Its header narrows the exec mask, and
 * the other threads go straight from there to its latch's terminators. They get an edge of their
 * own. That makes edits in the body sound, and keeps those threads' values in place, though LLVM
 * undefines them at the end of the body. */
#pragma once

#include "llvm/machine.h"

namespace ralab
{

struct Waterfall {
    const MachineInstr *narrowing; /* spills of scalar registers may follow it */
    const MachineBasicBlock *latch;
};

/* Each is listed under its header and under its latch. */
using Waterfalls = llvm::DenseMap<const MachineBasicBlock *, Waterfall>;

Waterfalls findWaterfalls(const MachineFunction &function, Machine &machine);

} // namespace ralab
