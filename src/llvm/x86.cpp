#include "llvm/x86.h"

namespace ralab
{
namespace
{

/* A register that is not settled within `reach` instructions counts as live. */
bool isLiveAfter(const MachineInstr &instruction, MCRegister reg, unsigned reach)
{
    const MachineBasicBlock &block = *instruction.getParent();
    const TargetRegisterInfo *info = block.getParent()->getSubtarget().getRegisterInfo();
    for (const MachineInstr &next :
         llvm::instructionsWithoutDebug(std::next(instruction.getIterator()), block.instr_end())) {
        if (!reach-- || next.readsRegister(reg, info))
            return true;
        if (next.modifiesRegister(reg, info))
            return false;
    }
    return llvm::any_of(block.successors(), [&](const MachineBasicBlock *to) {
        return !to->isEHPad() && llvm::any_of(to->getLiveIns(), [&](const auto &liveIn) {
            return info->regsOverlap(liveIn.PhysReg, reg);
        });
    });
}

} // namespace

void spareFlags(MachineInstr &repeat, Machine &machine)
{
    constexpr unsigned FLAGS_OPERAND = 1, REACH = 200;
    std::optional<int> constant = machine.opcode(repeat.getOpcode()).constant;
    if (!constant || !isLiveAfter(repeat, repeat.getOperand(FLAGS_OPERAND).getReg(), REACH))
        return;
    MachineFunction &function = *repeat.getMF();
    repeat.removeOperand(FLAGS_OPERAND);
    repeat.setDesc(function.getSubtarget().getInstrInfo()->get(machine.opcodeNamed("MOV32ri")));
    repeat.addOperand(function, MachineOperand::CreateImm(*constant));
}

bool writesBesideLiveByte(const MachineOperand &definition, const Machine &machine)
{
    const MachineInstr &instruction = *definition.getParent();
    const MachineRegisterInfo &registers = instruction.getMF()->getRegInfo();
    for (auto [low, high] : machine.bytePairs) {
        if (definition.getReg() != low && definition.getReg() != high)
            continue;
        MCRegister other = definition.getReg() == low ? high : low;
        return !registers.reg_nodbg_empty(high) &&
               !instruction.modifiesRegister(other, registers.getTargetRegisterInfo()) &&
               isLiveAfter(instruction, other, UINT_MAX);
    }
    return false;
}

} // namespace ralab
