/* Another source takes the tie. LLVM's hook changes the opcode or a condition to match, as from
 * vmacc to vmadd, and refuses where a tail or masked elements must come from the tied source. */
#include "llvm/forms/mechanisms.h"

namespace ralab::forms
{

void proposeCommutes(const MachineInstr &instruction, Changes &changes)
{
    const TargetInstrInfo &info = *instruction.getMF()->getSubtarget().getInstrInfo();
    unsigned count = instruction.isCommutable() ? instruction.getNumExplicitOperands() : 0;
    auto isSource = [&](unsigned n) {
        const MachineOperand &operand = instruction.getOperand(n);
        return operand.isReg() && operand.getReg().isPhysical() && !operand.isUndef();
    };
    for (unsigned a = instruction.getNumExplicitDefs(); a < count; a++)
        for (unsigned b = a + 1; b < count; b++) {
            unsigned first = a;
            unsigned second = b;
            if (isSource(a) && isSource(b) &&
                info.findCommutedOpIndices(instruction, first, second))
                changes.push_back(
                    {Change::Commute, static_cast<uint8_t>(a), static_cast<uint8_t>(b)});
        }
}

MachineInstr *Workshop::commute(MachineInstr &copy, const Change &how) const
{
    unsigned opcode = copy.getOpcode();
    llvm::Register result = copy.getOperand(0).getReg();
    if (!instructionInfo.commuteInstruction(copy, false, how.a, how.b))
        return nullptr;
    /* The hook has the result follow the tie, but its register is chosen already. */
    copy.getOperand(0).setReg(result);
    if (result.isPhysical())
        copy.getOperand(0).setIsRenamable();
    /* x86's shld becomes shrd, which leaves another carry. */
    bool setsFlags = llvm::any_of(copy.implicit_operands(), [](const MachineOperand &operand) {
        return operand.isReg() && operand.isDef() && !operand.isDead();
    });
    return setsFlags && copy.getOpcode() != opcode ? nullptr : &copy;
}

} // namespace ralab::forms
