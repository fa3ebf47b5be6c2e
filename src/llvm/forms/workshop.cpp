#include "llvm/forms/workshop.h"

#include <llvm/CodeGen/MachineFrameInfo.h>

namespace ralab::forms
{

/* setReg would edit the lists of the function that the operand was copied from. */
static MachineOperand withRegister(const MachineOperand &operand, llvm::Register reg)
{
    return MachineOperand::CreateReg(reg, operand.isDef(), operand.isImplicit(),
                                     operand.isUse() && operand.isKill(),
                                     operand.isDef() && operand.isDead(), operand.isUndef(),
                                     operand.isEarlyClobber(), operand.getSubReg());
}

Workshop::Workshop(MachineFunction &real)
    : instructionInfo(*real.getSubtarget().getInstrInfo()),
      registerInfo(*real.getSubtarget().getRegisterInfo()), source(real),
      function(real.getFunction(), real.getTarget(), real.getSubtarget(), real.getContext(),
               real.getFunctionNumber()),
      block(function.CreateMachineBasicBlock()),
      slot(function.getFrameInfo().CreateSpillStackObject(1, llvm::Align(1)))
{
    function.initTargetMachineFunctionInfo(real.getSubtarget());
    function.push_back(block);
}

MachineInstr &Workshop::start(unsigned opcode)
{
    block->push_back(function.CreateMachineInstr(instructionInfo.get(opcode), {}, true));
    return block->back();
}

MachineInstr &Workshop::copy(const MachineInstr &instruction)
{
    MachineInstr &made = start(instruction.getOpcode());
    for (const MachineOperand &operand : instruction.operands()) {
        if (instruction.getParent() == block || !operand.isReg() || !operand.getReg().isVirtual()) {
            made.addOperand(function, operand);
            continue;
        }
        llvm::Register standIn = function.getRegInfo().createVirtualRegister(
            source.getRegInfo().getRegClass(operand.getReg()));
        realRegisters.resize(standIn.virtRegIndex());
        realRegisters.push_back(operand.getReg());
        made.addOperand(function, withRegister(operand, standIn));
    }
    return made;
}

MachineInstr *Workshop::change(MachineInstr &copy, const Change &how)
{
    switch (how.kind) {
    case Change::Commute:
        return commute(copy, how);
    case Change::Untie:
        return untie(copy);
    case Change::Exchange:
        return exchange(copy, how);
    default:
        return fold(copy, how);
    }
}

/* Debug information names a value by its instruction's number and the position of the result. */
static void renumberResults(MachineInstr &original, const MachineInstr &changed)
{
    unsigned old = original.peekDebugInstrNum();
    original.dropDebugNumber();
    for (const MachineOperand &result : original.all_defs()) {
        int position = changed.findRegisterDefOperandIdx(result.getReg(), nullptr);
        if (position >= 0 || result.getReg().isVirtual())
            original.getMF()->makeDebugValueSubstitution(
                {old, result.getOperandNo()},
                {original.getDebugInstrNum(),
                 position >= 0 ? position : MachineFunction::DebugOperandMemNumber});
    }
}

void Workshop::transplant(const MachineInstr &changed, MachineInstr &original, int object)
{
    if (original.peekDebugInstrNum())
        renumberResults(original, changed);
    while (original.getNumOperands())
        original.removeOperand(original.getNumOperands() - 1);
    original.setDesc(changed.getDesc());
    bool isFolded = !changed.memoperands_empty();
    for (const MachineOperand &operand : changed.operands())
        if (operand.isFI() && isFolded)
            original.addOperand(source, MachineOperand::CreateFI(object));
        else if (operand.isReg() && operand.getReg().isVirtual())
            original.addOperand(
                source, withRegister(operand, realRegisters[operand.getReg().virtRegIndex()]));
        else
            original.addOperand(source, operand);
    if (isFolded) {
        const llvm::MachineMemOperand &access = **changed.memoperands_begin();
        original.addMemOperand(source, source.getMachineMemOperand(
                                           llvm::MachinePointerInfo::getFixedStack(source, object),
                                           access.getFlags(), access.getSize(),
                                           source.getFrameInfo().getObjectAlign(object)));
    }
}

void Workshop::clear()
{
    block->clear();
}

} // namespace ralab::forms
