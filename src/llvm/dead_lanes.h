/* LLVM's coalescer may lay a lane that a use never needed over one that is defined:
 *
 *   undef %p.sub0 = COPY %t.sub1     becomes     V_MAD_U64_U32 ..., %t.sub1_sub2
 *   V_MAD_U64_U32 ..., %p
 *
 * The code now seems to read %t.sub2. Only the live intervals know that it does not, and LLVM's
 * allocators rely on them. The same happens to a lane that was undefined on one way into a block.
 */
#pragma once

#include "llvm/bridge.h"

namespace llvm
{
class LiveIntervals;
}

namespace ralab
{

/* Puts an IMPLICIT_DEF of such lanes before each such use or edge. The caller erases them again. */
std::vector<MachineInstr *> markDeadLanes(MachineFunction &function,
                                          const llvm::LiveIntervals &intervals);

} // namespace ralab
