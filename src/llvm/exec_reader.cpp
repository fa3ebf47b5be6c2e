#include "llvm/exec_reader.h"

namespace ralab
{

ExecReader::ExecReader(MachineFunction &machineFunction, Machine &derived, FileMask phaseFiles,
                       Arena *owner, Reading &result)
    : source(machineFunction), machine(derived), files(derived.threadFiles & phaseFiles),
      arena(owner), reading(result)
{
    if (files && source.getProperties().hasNoPHIs())
        waterfalls = findWaterfalls(source, machine);
}

const MachineBasicBlock *ExecReader::threadlessSuccessor(const MachineBasicBlock &block) const
{
    if (!machine.threadFiles)
        return nullptr;
    for (const MachineInstr &terminator : block.terminators()) {
        ExecRole role = machine.opcode(terminator.getOpcode()).execRole;
        if (role != ExecRole::SkipIfNoThreads && role != ExecRole::LoopIfThreads)
            continue;
        const MachineBasicBlock *taken = targetOf(terminator);
        for (const MachineBasicBlock *successor : block.successors())
            if (role == ExecRole::LoopIfThreads && successor != taken)
                return successor;
        return taken;
    }
    return nullptr;
}

bool ExecReader::isStableInput(const MachineOperand &input) const
{
    return files && source.getSubtarget().getInstrInfo()->isIgnorableUse(input);
}

void ExecReader::noteWrite(const MachineInstr &instruction)
{
    ExecRole role = machine.opcode(instruction.getOpcode()).execRole;
    ExecEffect effect = EXEC_BRANCH;
    if (instruction.isCopy()) {
        /* A copy that saves the mask claims to write it, only to stay where it is. */
        if (instruction.getOperand(0).getReg().isVirtual() ||
            !machine.isExecMask(instruction.getOperand(0).getReg()))
            return;
        effect = EXEC_RESTORE;
    } else if (role == ExecRole::SaveAndRestoreThreads) {
        effect = instruction.getOperand(1).isImm() ? EXEC_CHANGE : EXEC_RESTORE;
    } else if (role == ExecRole::RestoreThreads || role == ExecRole::SkipIfNoThreads) {
        effect = EXEC_RESTORE;
    } else if (!instruction.isTerminator()) {
        if (role != ExecRole::NarrowThreads && role != ExecRole::EnterWholeWave)
            return;
        if (waterfalls.lookup(instruction.getParent()).narrowing == &instruction)
            return;
        effect = EXEC_CHANGE;
    }
    vec_push(arena, &writes, {reading.function.instructions.count - 1, effect});
}

void ExecReader::noteThreadlessEdge()
{
    vec_push(arena, &threadlessEdges, reading.function.edges.count - 1);
}

bool ExecReader::finish()
{
    if (files) {
        ExecMask mask{writes.items, writes.count, threadlessEdges.items, threadlessEdges.count};
        exec_mask_forbid_edits(&reading.function, &mask, files, arena);
    }
    return true;
}

} // namespace ralab
