#include "llvm/exclusive.h"

namespace ralab
{
namespace
{

/* That of the last of its exclusive instructions; one that both stores and loads is read as what
 * it leaves behind, unless `atStart`. */
Role roleOfText(const MachineInstr &assembly, const Architecture &architecture, bool atStart)
{
    std::string lowered = StringRef(assembly.getOperand(0).getSymbolName()).lower();
    SmallVector<StringRef, 16> words;
    llvm::SplitString(lowered, words, " \t\r\n;:");
    Role found = Role::Plain;
    for (StringRef word : words)
        for (const NamedRole &mnemonic : architecture.exclusiveMnemonics)
            if (matchesPattern(word, mnemonic.name) && !(atStart && found != Role::Plain))
                found = mnemonic.role;
    return found;
}

Role roleOf(const MachineInstr &instruction, Machine &machine, bool atStart)
{
    if (instruction.isInlineAsm())
        return roleOfText(instruction, machine.architecture, atStart);
    if (instruction.isCall())
        return Role::ClearExclusive;
    Role role = machine.opcode(instruction.getOpcode()).role;
    return llvm::is_contained({Role::ExclusiveLoad, Role::ExclusiveStore, Role::ClearExclusive},
                              role)
               ? role
               : Role::Plain;
}

/* Going forward, whether a load came last; going backward, whether a store comes next. */
bool step(bool state, const MachineInstr &instruction, Machine &machine, bool forward)
{
    Role role = roleOf(instruction, machine, !forward);
    return role == Role::Plain ? state
                               : role == (forward ? Role::ExclusiveLoad : Role::ExclusiveStore);
}

bool across(bool state, const MachineBasicBlock &block, Machine &machine, bool forward)
{
    if (forward)
        for (const MachineInstr &instruction : block)
            state = step(state, instruction, machine, true);
    else
        for (const MachineInstr &instruction : llvm::reverse(block))
            state = step(state, instruction, machine, false);
    return state;
}

/* The blocks that `step` leaves with a true state. */
llvm::DenseSet<const MachineBasicBlock *> spread(const MachineFunction &function, Machine &machine,
                                                 bool forward)
{
    llvm::DenseSet<const MachineBasicBlock *> reached;
    SmallVector<const MachineBasicBlock *> pending;
    auto visit = [&](const MachineBasicBlock &block, bool state) {
        if (!reached.contains(&block) && across(state, block, machine, forward)) {
            reached.insert(&block);
            pending.push_back(&block);
        }
    };
    for (const MachineBasicBlock &block : function)
        visit(block, false);
    while (!pending.empty()) {
        const MachineBasicBlock *block = pending.pop_back_val();
        for (const MachineBasicBlock *next : forward ? block->successors() : block->predecessors())
            visit(*next, true);
    }
    return reached;
}

} // namespace

Role exclusiveRoleOf(const MachineInstr &instruction, Machine &machine)
{
    return roleOf(instruction, machine, false);
}

ExclusiveSections::ExclusiveSections(const MachineFunction &function, Machine &machine)
    : loadedAtEnd(spread(function, machine, true)),
      storesFromStart(spread(function, machine, false))
{
    llvm::DenseSet<llvm::Register> named;
    for (const MachineBasicBlock &block : function) {
        findInstructions(block, machine);
        for (const MachineInstr &instruction : block) {
            if (!holdsPlaceBefore(instruction) &&
                exclusiveRoleOf(instruction, machine) != Role::ExclusiveLoad)
                continue;
            if (!holdsPlaceBefore(instruction))
                named.clear();
            for (const MachineOperand &operand : instruction.operands())
                if (operand.isReg() && operand.getReg().isVirtual())
                    named.insert(operand.getReg());
            registersNamed = std::max(registersNamed, named.size());
        }
    }
}

bool ExclusiveSections::holdsStart(const MachineBasicBlock &block) const
{
    return llvm::any_of(block.predecessors(), [&](auto *from) { return holdsEdge(*from, block); });
}

bool ExclusiveSections::holdsEnd(const MachineBasicBlock &block) const
{
    return !loadedAtEnd.empty() &&
           llvm::any_of(block.successors(), [&](auto *to) { return holdsEdge(block, *to); });
}

void ExclusiveSections::findInstructions(const MachineBasicBlock &block, Machine &machine)
{
    bool loaded =
        llvm::any_of(block.predecessors(), [&](auto *from) { return loadedAtEnd.contains(from); });
    for (const MachineInstr &instruction : block) {
        if (loaded)
            inside.insert(&instruction);
        loaded = step(loaded, instruction, machine, true);
    }
    bool stores =
        llvm::any_of(block.successors(), [&](auto *to) { return storesFromStart.contains(to); });
    for (const MachineInstr &instruction : llvm::reverse(block)) {
        stores = step(stores, instruction, machine, false);
        if (!stores)
            inside.erase(&instruction);
    }
}

} // namespace ralab
