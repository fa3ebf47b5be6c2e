#include "llvm/waterfalls.h"

namespace ralab
{
namespace
{

/* Null unless the block ends as the latch of a waterfall loop does. */
const MachineBasicBlock *findHeader(const MachineBasicBlock &latch, Machine &machine)
{
    bool dropsServedThreads = false;
    for (const MachineInstr &terminator : latch.terminators()) {
        ExecRole role = machine.opcode(terminator.getOpcode()).execRole;
        dropsServedThreads |= role == ExecRole::ToggleThreads;
        if (role != ExecRole::LoopIfThreads || !dropsServedThreads)
            continue;
        const MachineBasicBlock *header = targetOf(terminator);
        /* The phase before may have split the back edge. */
        return header->pred_size() == 1 && header->succ_size() == 1 ? *header->succ_begin()
                                                                    : header;
    }
    return nullptr;
}

const MachineInstr *findNarrowing(const MachineBasicBlock &header, Machine &machine)
{
    for (const MachineInstr &instruction : llvm::reverse(header))
        if (machine.opcode(instruction.getOpcode()).execRole == ExecRole::NarrowThreads)
            return &instruction;
    return nullptr;
}

} // namespace

Waterfalls findWaterfalls(const MachineFunction &function, Machine &machine)
{
    Waterfalls found;
    for (const MachineBasicBlock &latch : function) {
        const MachineBasicBlock *header = findHeader(latch, machine);
        /* A loop of one block, which indexes a vector, has no edit in its body and undefines
         * nothing. */
        if (!header || header == &latch || header->succ_size() != 1)
            continue;
        if (const MachineInstr *narrowing = findNarrowing(*header, machine))
            found[header] = found[&latch] = {narrowing, &latch};
    }
    return found;
}

} // namespace ralab
