/* An operand is a stack slot. On x86 that may be most sources, and many results. On RISC-V an
 * extension becomes a narrower load, and on AArch64 a copy between files a load or a store. Both
 * store their zero register directly. */
#include "llvm/forms/mechanisms.h"
#include "llvm/machine.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/TargetFrameLowering.h>

namespace ralab::forms
{

/* A narrow operand lies at the start of a wide slot only if the low bytes come first. */
bool mayFold(StringRef opcode, const llvm::MCInstrDesc &descriptor, const llvm::Triple &triple)
{
    if (!triple.isLittleEndian())
        return false;
    if (llvm::is_contained({"STACKMAP", "PATCHPOINT", "STATEPOINT"}, opcode))
        return true;
    if (opcode == "COPY")
        return triple.isAArch64() || triple.isRISCV();
    if (triple.isRISCV())
        return llvm::is_contained(
            {"ADDIW", "ADD_UW", "ANDI", "SEXT_B", "SEXT_H", "ZEXT_H_RV32", "ZEXT_H_RV64"}, opcode);
    return triple.isX86() && llvm::isTargetSpecificOpcode(descriptor.getOpcode()) &&
           !descriptor.mayLoad() && !descriptor.mayStore() && !descriptor.isTerminator();
}

/* Of zero, or between files. A copy of a special register has no load or store to turn into. */
static bool isPlainTransfer(const MachineInstr &copy, Machine &machine)
{
    const MachineRegisterInfo &registers = copy.getMF()->getRegInfo();
    const Target &target = machine.target;
    if (llvm::Register from = copy.getOperand(1).getReg();
        from.isPhysical() &&
        matchesAny(registers.getTargetRegisterInfo()->getName(from), {"WZR", "XZR", "X0"}) &&
        registers.getTargetRegisterInfo()->isConstantPhysReg(from))
        return true;
    SmallVector<const Register *, 2> ends;
    for (const MachineOperand &end : copy.operands()) {
        llvm::Register reg = end.getReg();
        RegId sample =
            reg.isVirtual()
                ? target.classes[machine.part(registers.getRegClass(reg), end.getSubReg()).cls]
                      .members[0]
                : machine.registerOf(reg);
        if (sample == NO_REG)
            return false;
        ends.push_back(&target.registers[sample]);
    }
    return ends.size() == 2 && ends[0]->file != ends[1]->file && ends[0]->width == ends[1]->width;
}

bool canBeInMemory(const MachineOperand &operand, const Operand &modelled, Machine &machine)
{
    const MachineInstr &instruction = *operand.getParent();
    /* The first bytes of an x87 value are not that value in a narrower format. */
    StringRef file = machine.target.files[machine.target.classes[modelled.cls].file].name;
    if (modelled.flags & OPERAND_UNDEF || modelled.lane_count > 1 || file == "x87")
        return false;
    return !instruction.isCopy() || isPlainTransfer(instruction, machine);
}

MachineInstr *Workshop::fold(MachineInstr &copy, const Change &how)
{
    /* The real slot is at least as wide and as aligned. */
    llvm::MachineFrameInfo &frame = function.getFrameInfo();
    frame.setObjectSize(slot, registerInfo.getSpillSize(*how.cls));
    frame.setObjectAlignment(slot,
                             std::min(registerInfo.getSpillAlign(*how.cls),
                                      function.getSubtarget().getFrameLowering()->getStackAlign()));
    llvm::Register spilled = function.getRegInfo().createVirtualRegister(how.cls);
    SmallVector<unsigned, 3> positions{how.a};
    if (how.b)
        positions.push_back(how.b);
    /* The hook finds a tied source by itself. */
    if (copy.getOperand(how.a).isTied())
        positions.push_back(copy.findTiedOperandIdx(how.a));
    for (unsigned position : positions) {
        copy.getOperand(position).setReg(spilled);
        copy.getOperand(position).setSubReg(0);
    }
    MachineInstr *folded = instructionInfo.foldMemoryOperand(
        copy, ArrayRef(positions).take_front(how.b ? 2 : 1), slot);
    bool isLeft = folded && llvm::any_of(folded->operands(), [&](const MachineOperand &operand) {
                      return operand.isReg() && operand.getReg() == spilled;
                  });
    return isLeft ? nullptr : folded;
}

} // namespace ralab::forms
