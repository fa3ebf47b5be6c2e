/* Says which instructions may be repeated instead of reloading their result, and at what price.
 *
 * Only three kinds are known to read nothing but their operands: opcodes that LLVM marks as
 * rematerializable, those that the architecture lists as pure, and invariant loads. Every operand
 * that the model does not follow must then be the same throughout the function. */
#include "llvm/reader.h"

#include <llvm/CodeGen/MachineFrameInfo.h>

namespace ralab
{

namespace
{

/* Whether the instruction's result is read only soon after it, before `input` changes, and is not
 * copied anywhere. So it is for a splat in a loop that works out its own vector length. */
bool resultDiesBeforeChange(const MachineInstr &instruction, llvm::Register input)
{
    constexpr unsigned LONGEST_RANGE = 500;
    const MachineRegisterInfo &registers = instruction.getMF()->getRegInfo();
    llvm::Register result = instruction.getOperand(0).getReg();
    if (!registers.hasOneDef(result))
        return false;
    llvm::SmallPtrSet<const MachineInstr *, 8> readers;
    for (const MachineInstr &reader : registers.use_nodbg_instructions(result)) {
        if (reader.isTransient())
            return false;
        if (&reader != &instruction)
            readers.insert(&reader);
    }
    unsigned distance = 0;
    for (const MachineInstr *next = instruction.getNextNode(); next && distance < LONGEST_RANGE;
         next = next->getNextNode()) {
        if (readers.erase(next) && readers.empty())
            return true;
        if (next->definesRegister(input, nullptr))
            return false;
        distance += !next->isDebugInstr();
    }
    return false;
}

} // namespace

/* LLVM takes any reserved register that the function does not write for a constant, though a callee
 * may change it, as it may the rounding mode. */
bool Reader::registerIsStable(MCRegister reg) const
{
    if (registerInfo.isConstantPhysReg(reg))
        return true;
    bool isMode = matchesAny(registerInfo.getName(reg), machine.architecture.modeRegisters);
    if (!registers.isReserved(reg) ||
        !(isMode || matchesAny(registerInfo.getName(reg), machine.architecture.abiRegisters)))
        return false;
    /* A call that defines the TOC pointer only restores it. */
    for (llvm::MCRegAliasIterator alias(reg, &registerInfo, true); alias.isValid(); ++alias)
        for (const MachineInstr &writer : registers.def_instructions(*alias))
            if (!writer.isCall())
                return false;
    return !isMode || !(source.getFrameInfo().hasCalls() || source.hasInlineAsm());
}

/* Whether an input that the model does not see has one value wherever the result is live. */
bool Reader::inputIsStable(const MachineOperand &input)
{
    llvm::Register reg = input.getReg();
    if (reg.isVirtual()) {
        /* Applying the allocation keeps it live for its own, later phase. Among divergent threads,
         * a shared register may have moved on when a thread reads its result. */
        return !machine.threadFiles && input.getParent()->getDesc().isRematerializable() &&
               (registers.hasOneDef(reg) || resultDiesBeforeChange(*input.getParent(), reg));
    }
    if (machine.isExecMask(reg))
        return exec.isStableInput(input);
    auto [known, isNew] = stableRegisters.try_emplace(reg);
    if (isNew)
        known->second = registerIsStable(reg);
    return known->second;
}

static bool mustRunOnce(const MachineInstr &instruction)
{
    return instruction.isBundled() || instruction.isInlineAsm() ||
           instruction.isMetaInstruction() || instruction.isTerminator() || instruction.isCall() ||
           instruction.isNotDuplicable() || instruction.isConvergent() || instruction.mayStore() ||
           instruction.mayRaiseFPException() || instruction.hasUnmodeledSideEffects() ||
           instruction.getPreInstrSymbol() || instruction.getPostInstrSymbol() ||
           (instruction.mayLoad() && !instruction.isDereferenceableInvariantLoad());
}

bool Reader::hasOneFreeResult() const
{
    unsigned definitions = 0;
    for (const Pending &operand : pending) {
        if (operand.operand.flags & OPERAND_PHYSICAL || operand.keepsRest ||
            (operand.leader < 0 && operand.machineOperand->isUse() &&
             operand.machineOperand->isTied()))
            return false;
        definitions += operand.leader < 0 && operand.operand.flags & OPERAND_DEF;
    }
    return definitions == 1;
}

uint16_t Reader::rematFlags(const MachineInstr &instruction, const Opcode &opcode)
{
    const llvm::MCInstrDesc &descriptor = instruction.getDesc();
    if (!descriptor.isRematerializable() && !descriptor.mayLoad() && !opcode.isPure)
        return 0;
    if (!hasOneFreeResult())
        return 0;
    if (mustRunOnce(instruction) || hazards.changesVectorLength)
        return 0;

    for (const MachineOperand &operand : instruction.operands()) {
        if (!operand.isReg())
            continue;
        /* What an undefined passthru leaves in the result may differ each time. */
        bool isUndefined = !operand.getReg() || (operand.isUse() && operand.isUndef());
        if (isUndefined && (operand.getReg() || operand.isTied()) && keepsUndefinedValues())
            return 0;
        if (isUndefined)
            continue;
        auto isThis = [&](const Pending &p) { return p.machineOperand == &operand; };
        if (llvm::any_of(pending, isThis))
            continue;
        /* Where the flags are live, a repeat is spelled in a way that spares them. */
        if (opcode.constant && operand.isDead())
            continue;
        if (operand.isDef() || !inputIsStable(operand))
            return 0;
    }
    if (instruction.mayLoad())
        return INSTRUCTION_REMAT_LOAD;
    return opcode.isCheap || instruction.isAsCheapAsAMove() ? INSTRUCTION_REMAT_CHEAP
                                                            : INSTRUCTION_REMAT_DEAR;
}

} // namespace ralab
