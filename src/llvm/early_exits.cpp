#include "llvm/early_exits.h"

namespace ralab
{
namespace
{

using Calls = SmallVector<const MachineInstr *, 2>;

bool unwinds(const MachineBasicBlock &block)
{
    return llvm::any_of(block.successors(), std::mem_fn(&MachineBasicBlock::isEHPad));
}

/* A landing pad starts with a label of its own. */
bool bracketsInvoke(const MachineInstr &instruction)
{
    const MachineBasicBlock &block = *instruction.getParent();
    return instruction.isEHLabel() &&
           !(block.isEHPad() && !block.isEHFuncletEntry() &&
             &*llvm::find_if(block, std::mem_fn(&MachineInstr::isEHLabel)) == &instruction);
}

/* Expanding a pseudo instruction may have cut the invoke's block into several. */
const MachineBasicBlock *earlierPart(const MachineBasicBlock &block)
{
    const MachineBasicBlock *previous = block.getPrevNode();
    return previous && block.getBasicBlock() &&
                   previous->getBasicBlock() == block.getBasicBlock() && !unwinds(*previous)
               ? previous
               : nullptr;
}

/* The last comes first. MIR that was written without labels has all calls of the block. */
Calls callsBetweenLabels(const MachineBasicBlock &block)
{
    Calls between, unlabelled;
    unsigned labels = 0;
    for (const MachineBasicBlock *part = &block; part; part = earlierPart(*part))
        for (const MachineInstr &instruction : llvm::reverse(*part)) {
            if (bracketsInvoke(instruction) && ++labels == 2)
                return between;
            if (labels && (instruction.isCall() || instruction.isInlineAsm()))
                between.push_back(&instruction);
            else if (part == &block && instruction.isCall())
                unlabelled.push_back(&instruction);
        }
    return labels ? between : unlabelled;
}

/* The back end's own calls, such as the memcpy of an argument, name a symbol and never throw. */
bool callsRuntime(const MachineInstr *call)
{
    return call->isCall() && llvm::any_of(call->operands(), std::mem_fn(&MachineOperand::isSymbol));
}

} // namespace

void EarlyExits::add(const MachineInstr &exit, const MachineBasicBlock &to)
{
    if (!llvm::is_contained(targets[&exit], &to))
        targets[&exit].push_back(&to);
    takenAtEnd[{exit.getParent(), &to}] = false;
}

const char *EarlyExits::findUnwinding(const MachineBasicBlock &block, bool onlyLast)
{
    Calls calls = callsBetweenLabels(block);
    if (!llvm::all_of(calls, callsRuntime))
        llvm::erase_if(calls, callsRuntime);
    if (onlyLast && !calls.empty())
        calls.resize(calls.front()->getParent() == &block);
    for (const MachineInstr *call : calls) {
        if (call->isTerminator())
            return "a call that may throw is also a terminator";
        for (const MachineBasicBlock *successor : block.successors())
            if (successor->isEHPad())
                add(*call, *successor);
    }
    return nullptr;
}

void EarlyExits::findJumps(const MachineBasicBlock &block)
{
    for (const MachineInstr &instruction : block)
        if (instruction.isInlineAsm() || (instruction.isCall() && !instruction.isTerminator()))
            for (const MachineOperand &operand : instruction.operands())
                if (operand.isMBB() && block.isSuccessor(operand.getMBB()))
                    add(instruction, *operand.getMBB());
    /* Assembly may also jump to where the block goes anyway. */
    if (llvm::none_of(block.successors(), [&](auto *to) { return leavesAtEnd(block, *to); }))
        for (const MachineBasicBlock *to : block.successors())
            takenAtEnd[{&block, to}] = true;
}

const char *EarlyExits::find(const MachineFunction &function, bool oneForEachEdge)
{
    for (const MachineBasicBlock &block : function) {
        if (unwinds(block))
            if (const char *refusal = findUnwinding(block, oneForEachEdge))
                return refusal;
        /* The setup of __builtin_setjmp names its first path in a terminator that is no branch. */
        auto terminator = block.getFirstTerminator();
        if (llvm::any_of(block.successors(),
                         std::mem_fn(&MachineBasicBlock::isInlineAsmBrIndirectTarget)) ||
            (block.succ_size() > 1 && terminator != block.end() && !terminator->isBranch()))
            findJumps(block);
    }
    return nullptr;
}

} // namespace ralab
