#include "llvm/audit/placement.h"

#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Function.h>
#include <llvm/MC/MCSymbol.h>

namespace ralab::audit
{

using namespace llvm;

LineSet reach(const Alignment &code, Direction direction, LineTest starts, LineTest stops,
              ArrayRef<const MachineBasicBlock *> startingBlocks)
{
    bool isForward = direction == Direction::Forward;
    LineSet reached;
    SmallPtrSet<const MachineBasicBlock *, 16> entered(from_range, startingBlocks);
    SmallVector<const MachineBasicBlock *> pending(make_pointer_range(code.function));
    while (!pending.empty()) {
        const MachineBasicBlock *block = pending.pop_back_val();
        const std::vector<Line> &lines = code.blocks[block->getNumber()];
        bool isOpen = entered.contains(block);
        for (size_t i = 0; i < lines.size(); i++) {
            const Line &line = lines[isForward ? i : lines.size() - 1 - i];
            if (isOpen)
                reached.insert(&line);
            if (line.after)
                isOpen = starts(line) || (isOpen && !stops(line));
        }
        for (const MachineBasicBlock *next :
             isForward ? block->successors() : block->predecessors())
            if (isOpen && entered.insert(next).second)
                pending.push_back(next);
    }
    return reached;
}

namespace
{

bool loadsExclusively(const Line &line)
{
    const MachineInstr &instruction = *line.after->source;
    if (!instruction.mayLoad())
        return false;
    /* AArch64 has an LDARX too, which is an ordinary load. */
    if (instruction.getMF()->getSubtarget().getTargetTriple().isPPC())
        return isOneOf(line.after->name, {"LBARX*", "LHARX*", "LWARX*", "LDARX*", "LQARX*"});
    return isOneOf(line.after->name, {"LDXR*", "LDAXR*", "LDXP*", "LDAXP*", "LR_*"});
}

bool storesExclusively(const Line &line)
{
    return isOneOf(line.after->name, {"STXR*", "STLXR*", "STXP*", "STLXP*", "STBCX", "STHCX",
                                      "STWCX", "STDCX", "STQCX", "SC_*"});
}

bool mayReturnTwice(const MachineInstr &instruction)
{
    if (!instruction.isCall())
        return false;
    for (const MachineOperand &operand : instruction.operands()) {
        if (operand.isSymbol())
            return false;
        if (const auto *callee = dyn_cast_if_present<llvm::Function>(
                operand.isGlobal() ? operand.getGlobal() : nullptr))
            return callee->hasFnAttribute(Attribute::ReturnsTwice);
        if (operand.isMCSymbol())
            return operand.getMCSymbol()->getName().contains("setjmp");
    }
    return false;
}

} // namespace

void checkExclusivePairs(const Alignment &code)
{
    auto ends = [](const Line &line) {
        return loadsExclusively(line) || storesExclusively(line) || line.after->name == "CLREX" ||
               line.after->source->isCall();
    };
    LineSet afterLoad = reach(code, Direction::Forward, loadsExclusively, ends);
    if (afterLoad.empty())
        return;
    LineSet beforeStore = reach(code, Direction::Backward, storesExclusively, ends);
    for (const std::vector<Line> &block : code.blocks)
        for (const Line &line : block)
            if ((line.isFolded || (line.isNew() && line.after->source->mayLoadOrStore())) &&
                afterLoad.contains(&line) && beforeStore.contains(&line))
                code.reject(*line.after, "accesses memory between an exclusive load and its store");
}

SlotsByCall findSlotsLostBySecondReturns(const Alignment &code)
{
    SlotsByCall lost;
    if (!code.function.exposesReturnsTwice())
        return lost;
    for (const std::vector<Line> &block : code.blocks)
        for (const Line &call : block) {
            if (!call.after || !mayReturnTwice(*call.after->source))
                continue;
            auto isCall = [&](const Line &line) { return &line == &call; };
            LineSet earlier = reach(code, Direction::Backward, isCall, isCall);
            for (const Line *later : reach(code, Direction::Forward, isCall, isCall))
                if (std::optional slot = later->writtenSlot(); slot && !earlier.contains(later))
                    lost[&call].push_back(*slot);
        }
    return lost;
}

} // namespace ralab::audit
