#include "llvm/source_notes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace ralab
{
namespace
{

/* Finds the virtual register that an operand of a debug instruction stands for. */
class DebugOperands
{
  public:
    explicit DebugOperands(const MachineFunction &function) : source(function)
    {
        for (const MachineBasicBlock &block : function)
            for (const MachineInstr &instruction : block)
                if (instruction.isDebugPHI())
                    merges[instruction.getOperand(1).getImm()] =
                        registerOf(instruction.getOperand(0), block);
                else if (unsigned number = instruction.peekDebugInstrNum())
                    numbered[number] = &instruction;
        for (const auto &[number, position] : function.DebugPHIPositions)
            merges[number] = position.Reg;
        for (const auto &substitution : function.DebugValueSubstitutions)
            substitutes[substitution.Src] = substitution.Dest;
    }

    /* None if there is no such register. */
    llvm::Register find(const MachineOperand &operand, const MachineBasicBlock &block) const
    {
        if (!operand.isDbgInstrRef())
            return registerOf(operand, block);
        Reference reference{operand.getInstrRefInstrIndex(), operand.getInstrRefOpIndex()};
        for (size_t left = substitutes.size(); left && substitutes.contains(reference); left--)
            reference = substitutes.lookup(reference);
        const MachineInstr *definer = numbered.lookup(reference.first);
        return definer && reference.second < definer->getNumOperands()
                   ? registerOf(definer->getOperand(reference.second), *definer->getParent(),
                                definer)
                   : merges.lookup(reference.first);
    }

  private:
    using Reference = MachineFunction::DebugInstrOperandPair;

    /* An argument, or a call's result, is named by its physical register, of which a copy follows.
     */
    llvm::Register registerOf(const MachineOperand &operand, const MachineBasicBlock &block,
                              const MachineInstr *definer = nullptr) const
    {
        if (!operand.isReg() || !operand.getReg().isPhysical())
            return operand.isReg() ? operand.getReg() : llvm::Register();
        if (!definer && !block.isEntryBlock())
            return {};
        const TargetRegisterInfo *info = source.getSubtarget().getRegisterInfo();
        for (const MachineInstr *next = definer ? definer->getNextNode() : &block.front();
             next && !next->modifiesRegister(operand.getReg(), info); next = next->getNextNode())
            if (next->isCopy() && info->regsOverlap(next->getOperand(1).getReg(), operand.getReg()))
                return next->getOperand(0).getReg();
        return {};
    }

    const MachineFunction &source;
    llvm::DenseMap<unsigned, const MachineInstr *> numbered;
    llvm::DenseMap<unsigned, llvm::Register> merges;
    llvm::DenseMap<Reference, Reference> substitutes;
};

const char *keep(StringRef text, Arena *arena)
{
    return arena_string(arena, text.empty() ? "" : text.data(), text.size());
}

bool isSameLine(const llvm::DILocation *a, const llvm::DILocation *b)
{
    return a && b && a->getLine() == b->getLine() && a->getFile() == b->getFile() &&
           a->getInlinedAt() == b->getInlinedAt();
}

SourceLine lineOf(const llvm::DILocation &location, Arena *arena)
{
    SourceLine source{keep(location.getFilename(), arena), nullptr, location.getLine() & INT32_MAX,
                      0};
    if (const llvm::DILocation *call = location.getInlinedAt()) {
        while (call->getInlinedAt())
            call = call->getInlinedAt();
        source.caller_file = keep(call->getFilename(), arena);
        source.caller_line = call->getLine() & INT32_MAX;
    }
    return source;
}

/* As in a table of lines, an instruction without one has that of the last in its block. */
void noteLines(Reading &reading, Arena *arena)
{
    Function &function = reading.function;
    for (const Block &block : ArrayRef(function.blocks.items, function.blocks.count)) {
        const llvm::DILocation *last = nullptr;
        for (uint32_t n = 0; n < block.instruction_count; n++) {
            const MachineInstr *instruction =
                reading.instructions.items[block.first_instruction + n];
            const llvm::DILocation *own = instruction ? instruction->getDebugLoc().get() : nullptr;
            if (own && own->getLine() && !isSameLine(own, last)) {
                if (function.sources.count == MAX_SOURCE_LINES)
                    return;
                vec_push(arena, &function.sources, lineOf(*(last = own), arena));
            }
            function.instructions.items[block.first_instruction + n].source =
                last ? function.sources.count : 0;
        }
    }
}

} // namespace

void SourceNotes::gatherVariables(const MachineFunction &function)
{
    if (!function.getFunction().getSubprogram())
        return names.clear();
    if (gathered != &function || gatheredNumber != function.getFunctionNumber())
        names.clear();
    gathered = &function;
    gatheredNumber = function.getFunctionNumber();
    DebugOperands operands(function);
    for (const MachineBasicBlock &block : function)
        for (const MachineInstr &instruction : block) {
            if (!instruction.isDebugValueLike() || instruction.getNumDebugOperands() != 1 ||
                instruction.isIndirectDebugValue() || instruction.getDebugExpression()->isComplex())
                continue;
            llvm::Register reg = operands.find(instruction.getDebugOperand(0), block);
            StringRef name = instruction.getDebugVariable()->getName();
            if (reg.isVirtual() && !name.empty())
                names[reg].insert(name);
        }
}

void SourceNotes::annotate(const MachineFunction &function, Reading &reading, Arena *arena)
{
    /* One register may be many variables, as when it is passed to inlined functions. */
    constexpr size_t MOST_NAMES = 3;
    gatherVariables(function);
    noteLines(reading, arena);
    for (uint32_t v = 0; v < reading.virtuals.count; v++)
        if (auto found = names.find(reading.virtuals.items[v]); found != names.end())
            reading.function.virtuals.items[v].variable =
                keep(llvm::join(found->second.getArrayRef().take_front(MOST_NAMES), ", "), arena);
}

} // namespace ralab
