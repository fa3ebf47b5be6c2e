/* Instructions in the middle of a block from which control may leave it: a call that may unwind,
 * `asm goto`, and the call with which PowerPC's __builtin_setjmp enters its first path. LLVM draws
 * all such edges from the end of the block, but what follows the instruction does not run on them.
 */
#pragma once

#include "llvm/bridge.h"

namespace ralab
{

class EarlyExits
{
  public:
    /* With `oneForEachEdge`, as PHIs require, only the last call of an invoke unwinds. Returns why
     * the function's edges cannot be told, or null. */
    const char *find(const MachineFunction &function, bool oneForEachEdge);

    /* Empty for an instruction that is no early exit. */
    ArrayRef<const MachineBasicBlock *> targetsOf(const MachineInstr &instruction) const
    {
        auto found = targets.find(&instruction);
        return found == targets.end() ? ArrayRef<const MachineBasicBlock *>() : found->second;
    }

    /* Whether control also takes this edge of LLVM's from the end of its block. */
    bool leavesAtEnd(const MachineBasicBlock &from, const MachineBasicBlock &to) const
    {
        return takenAtEnd.lookup_or({&from, &to}, true);
    }
    bool leavesEarly(const MachineBasicBlock &from, const MachineBasicBlock &to) const
    {
        return takenAtEnd.contains({&from, &to});
    }

  private:
    const char *findUnwinding(const MachineBasicBlock &block, bool onlyLast);
    void findJumps(const MachineBasicBlock &block);
    void add(const MachineInstr &exit, const MachineBasicBlock &to);

    llvm::DenseMap<const MachineInstr *, SmallVector<const MachineBasicBlock *, 2>> targets;
    /* For each edge that an early exit takes. */
    llvm::DenseMap<std::pair<const MachineBasicBlock *, const MachineBasicBlock *>, bool>
        takenAtEnd;
};

} // namespace ralab
