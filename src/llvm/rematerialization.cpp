/* Says which instructions may be repeated instead of reloading their result, and at what price.
 *
 * That is any that LLVM would repeat, and also those that only it overlooks: a definition of part
 * of a register, a constant or address without the flag, and an invariant load. */
#include "llvm/reader.h"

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
    auto [known, isNew] = constantRegisters.try_emplace(reg);
    if (isNew)
        known->second =
            registers.isConstantPhysReg(reg) || registerInfo.isCallerPreservedPhysReg(reg, source);
    return known->second;
}

uint16_t Reader::rematFlags(const MachineInstr &instruction)
{
    const llvm::MCInstrDesc &descriptor = instruction.getDesc();
    bool hasInputs = false;
    unsigned definitions = 0;
    for (const Pending &operand : pending) {
        if (operand.operand.flags & OPERAND_PHYSICAL ||
            (operand.leader < 0 && operand.machineOperand->isUse() &&
             operand.machineOperand->isTied()))
            return 0;
        definitions += operand.leader < 0 && operand.operand.flags & OPERAND_DEF;
        hasInputs |= operand.machineOperand->isUse() && !operand.machineOperand->isUndef();
    }
    if (definitions != 1 ||
        (hasInputs && !descriptor.isRematerializable() && !descriptor.mayLoad()))
        return 0;
    if (instruction.isBundled() || instruction.isInlineAsm() || instruction.isMetaInstruction() ||
        instruction.isTerminator() || instruction.isCall() || instruction.isNotDuplicable() ||
        instruction.isConvergent() || instruction.mayStore() || instruction.mayRaiseFPException() ||
        instruction.hasUnmodeledSideEffects() || instruction.getPreInstrSymbol() ||
        instruction.getPostInstrSymbol() || changesVectorLength)
        return 0;
    if (instruction.mayLoad() && !instruction.isDereferenceableInvariantLoad())
        return 0;

    for (const MachineOperand &operand : instruction.operands()) {
        if (!operand.isReg() || !operand.getReg() || (operand.isUse() && operand.isUndef()))
            continue;
        auto isThis = [&](const Pending &p) { return p.machineOperand == &operand; };
        if (llvm::any_of(pending, isThis))
            continue;
        if (operand.isDef() || !inputIsStable(operand))
            return 0;
    }
    if (instruction.mayLoad())
        return INSTRUCTION_REMAT_LOAD;
    return instruction.isAsCheapAsAMove() ? INSTRUCTION_REMAT_CHEAP : INSTRUCTION_REMAT_DEAR;
}

} // namespace ralab
