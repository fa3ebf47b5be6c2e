/* The code between an exclusive load and its store. A memory access there may take the reservation
 * away on every try, so that the store never succeeds. It therefore takes no edit, and LLVM's own
 * copies in it stay as they are.
 *
 * A call in between loses the reservation whatever the allocator does, and ends the section. */
#pragma once

#include "llvm/machine.h"

namespace ralab
{

/* ExclusiveLoad, ExclusiveStore, ClearExclusive or Plain; for inline assembly, by its text. */
Role exclusiveRoleOf(const MachineInstr &instruction, Machine &machine);

class ExclusiveSections
{
  public:
    ExclusiveSections() = default;
    ExclusiveSections(const MachineFunction &function, Machine &machine);

    bool holdsPlaceBefore(const MachineInstr &instruction) const
    {
        return inside.contains(&instruction);
    }
    bool holdsEdge(const MachineBasicBlock &from, const MachineBasicBlock &to) const
    {
        return loadedAtEnd.contains(&from) && storesFromStart.contains(&to);
    }
    bool holdsStart(const MachineBasicBlock &block) const;
    bool holdsEnd(const MachineBasicBlock &block) const;

    /* The most virtual registers that any run of closed places names. */
    unsigned registersNamed = 0;

  private:
    void findInstructions(const MachineBasicBlock &block, Machine &machine);

    llvm::DenseSet<const MachineInstr *> inside;
    llvm::DenseSet<const MachineBasicBlock *> loadedAtEnd, storesFromStart;
};

} // namespace ralab
