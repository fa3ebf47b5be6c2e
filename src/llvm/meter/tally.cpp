#include "tally.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/PseudoSourceValue.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace meter
{
namespace
{

class Counter
{
  public:
    explicit Counter(const MachineFunction &function)
        : triple(function.getTarget().getTargetTriple()), frame(function.getFrameInfo()),
          registers(*function.getSubtarget().getRegisterInfo()),
          instructions(*function.getSubtarget().getInstrInfo())
    {
    }

    void add(const MachineInstr &instruction, double weight, Scope scope)
    {
        StringRef opcode = instructions.getName(instruction.getOpcode());
        bool spillPseudo = opcode.starts_with("SPILL_") || opcode.starts_with("RESTORE_");
        if (instruction.isMetaInstruction() || instruction.isBundle() ||
            (scope == Scope::PowerSpillPseudos && !spillPseudo))
            return;
        sum.instructions++;
        sum.executed += weight;
        if (namesExecMask(instruction))
            return;
        if (unsigned copies = copiedRegisters(instruction, opcode)) {
            sum.copies += weight * copies;
            sum.staticCopies += copies;
        } else if (movesOneLane(opcode)) {
            sum.otherCost += weight * MOVE_COST;
        } else if (unsigned width = slotWidth(instruction)) {
            (instruction.mayStore() ? sum.spills : sum.reloads) += weight * width;
            /* x86 can update a slot in place. */
            if (triple.isX86() && instruction.mayStore() && instruction.mayLoad())
                sum.reloads += weight;
        } else if (isLoweredMove(instruction, opcode)) {
            sum.loweredMoves += weight;
        } else if (mayBeRepeat(instruction)) {
            sum.otherCost += weight * rematerializationCost(instruction);
        }
    }

    Tally sum;

  private:
    unsigned nativeRegisters(uint64_t bits) const
    {
        unsigned native = 128;
        if (triple.isAMDGCN())
            native = 32;
        else if (triple.isRISCV())
            native = 64;
        else if (triple.isX86())
            native = 512;
        return std::max<uint64_t>(1, bits / native);
    }

    unsigned copyWidth(const MachineInstr &copy) const
    {
        const MachineOperand &source = copy.getOperand(1);
        Register to = copy.getOperand(0).getReg();
        if (to == source.getReg() || source.isUndef())
            return 0;
        const TargetRegisterClass &cls = *registers.getMinimalPhysRegClass(to);
        uint64_t bits = registers.getRegSizeInBits(cls).getKnownMinValue();
        if (triple.isAArch64() && StringRef(registers.getRegClassName(&cls)).starts_with("DD"))
            return bits / 64;
        return nativeRegisters(bits);
    }

    unsigned misplacedMembers(const MachineInstr &tuple) const
    {
        unsigned misplaced = 0;
        for (unsigned o = 1; o < tuple.getNumExplicitOperands(); o++) {
            unsigned index = registers.getSubRegIndex(tuple.getOperand(0).getReg(),
                                                      tuple.getOperand(o).getReg());
            misplaced +=
                !index || registers.getSubRegIndexName(index) != "zsub" + std::to_string(o - 1);
        }
        return misplaced;
    }

    /* Two pseudos expand to one move for each member that is not in place already. */
    unsigned copiedRegisters(const MachineInstr &instruction, StringRef opcode) const
    {
        bool transposes = opcode.starts_with("FORM_TRANSPOSED");
        if (!instruction.isCopy() && !transposes && opcode != "BUILD_UACC")
            return 0;
        Register to = instruction.getOperand(0).getReg();
        if (!to.isPhysical())
            return 0;
        if (instruction.isCopy())
            return copyWidth(instruction);
        if (transposes)
            return misplacedMembers(instruction);
        return registers.regsOverlap(to, instruction.getOperand(1).getReg()) ? 0 : 4;
    }

    /* x86 marks every lea so, though most are additions. */
    bool mayBeRepeat(const MachineInstr &instruction) const
    {
        return instruction.getDesc().isRematerializable() &&
               (!triple.isX86() || instructions.isReMaterializable(instruction));
    }

    static bool savesRegister(const MachineInstr &instruction)
    {
        const MachineOperand &first = instruction.getOperand(0);
        return (instruction.getFlag(MachineInstr::FrameSetup) ||
                instruction.getFlag(MachineInstr::FrameDestroy)) &&
               first.isReg() && !first.isUndef() && !first.isDead();
    }

    /* Native registers moved to or from spill slots, those of callee-saved registers included. */
    unsigned slotWidth(const MachineInstr &instruction) const
    {
        /* x86 pushes and pops those, and names no slot. An undefined or dead one only aligns. */
        if (triple.isX86() && instruction.memoperands_empty())
            return instruction.mayLoadOrStore() && instruction.getNumOperands() &&
                   savesRegister(instruction);
        unsigned width = 0;
        for (const MachineMemOperand *access : instruction.memoperands()) {
            const auto *slot =
                dyn_cast_or_null<FixedStackPseudoSourceValue>(access->getPseudoValue());
            if (!slot || !frame.isSpillSlotObjectIndex(slot->getFrameIndex()))
                continue;
            LocationSize size = access->getSizeInBits();
            width += nativeRegisters(size.hasValue() ? size.getValue().getKnownMinValue() : 0);
        }
        return width;
    }

    static bool movesOneLane(StringRef opcode)
    {
        return is_contained({"SI_SPILL_S32_TO_VGPR", "SI_RESTORE_S32_FROM_VGPR",
                             "V_ACCVGPR_WRITE_B32_e64", "V_ACCVGPR_READ_B32_e64"},
                            opcode);
    }

    /* Priming an accumulator counts as a move. */
    bool isLoweredMove(const MachineInstr &instruction, StringRef opcode) const
    {
        if (is_contained({"OR", "OR8", "XXLOR", "XXLORf", "VOR", "ORRv16i8", "ORRv8i8", "ORR_ZZZ"},
                         opcode))
            return instruction.getOperand(1).getReg() == instruction.getOperand(2).getReg();
        return is_contained({"FMR", "XXMTACC", "XXMFACC", "FMOVSr", "FMOVDr", "VMV1R_V", "VMV2R_V",
                             "VMV4R_V", "VMV8R_V"},
                            opcode) ||
               (!instruction.isCopy() && instructions.isCopyInstr(instruction));
    }

    static double rematerializationCost(const MachineInstr &instruction)
    {
        if (instruction.mayLoad())
            return LOAD_COST;
        return instruction.isAsCheapAsAMove() ? CHEAP_COST : DEAR_COST;
    }

    /* Saving and restoring AMDGPU's exec mask is control flow, not allocation. */
    bool namesExecMask(const MachineInstr &instruction) const
    {
        return any_of(instruction.explicit_operands(), [&](const MachineOperand &operand) {
            return operand.isReg() && operand.getReg().isPhysical() &&
                   StringRef(registers.getName(operand.getReg())).starts_with("EXEC");
        });
    }

    const Triple &triple;
    const MachineFrameInfo &frame;
    const TargetRegisterInfo &registers;
    const TargetInstrInfo &instructions;
};

} // namespace

Tally tally(const MachineFunction &function, const MachineBlockFrequencyInfo &frequencies,
            Scope scope)
{
    Counter counter(function);
    for (const MachineBasicBlock &block : function) {
        double weight = frequencies.getBlockFreqRelativeToEntryBlock(&block);
        for (const MachineInstr &instruction : block.instrs())
            counter.add(instruction, weight, scope);
    }
    return counter.sum;
}

unsigned vectorRegisterSpan(const MachineFunction &function)
{
    if (!function.getTarget().getTargetTriple().isAMDGCN())
        return 0;
    const TargetRegisterInfo &registers = *function.getSubtarget().getRegisterInfo();
    unsigned span = 0;
    for (const TargetRegisterClass *cls : registers.regclasses()) {
        if (!is_contained({"VGPR_32", "AGPR_32"}, StringRef(registers.getRegClassName(cls))))
            continue;
        unsigned count = cls->getNumRegs();
        while (count && !function.getRegInfo().isPhysRegUsed(cls->getRegister(count - 1), true))
            count--;
        span += count;
    }
    return span;
}

} // namespace meter
