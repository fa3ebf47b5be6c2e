#include "llvm/zero_extensions.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>

namespace ralab
{
namespace
{

using Instructions = SmallVector<MachineInstr *, 2>;

class ExtensionFinder
{
  public:
    ExtensionFinder(const MachineFunction &function, Machine &derived)
        : registers(function.getRegInfo()), machine(derived)
    {
    }

    /* The copies that must extend, for the upper half of `reg` to be clear wherever it is read. */
    std::optional<Instructions> findUnclearCopies(llvm::Register reg)
    {
        Instructions unclear;
        llvm::SmallSetVector<llvm::Register, 8> sources;
        sources.insert(reg);
        unsigned definitions = 0;
        for (size_t s = 0; s < sources.size(); s++)
            for (MachineOperand &definition : registers.def_operands(sources[s])) {
                MachineInstr &instruction = *definition.getParent();
                if (++definitions > MOST_DEFINITIONS)
                    return std::nullopt;
                if (keepsUpperHalf(definition) || clearsUpperHalf(definition))
                    continue;
                if (!isCopyOfHalf(instruction))
                    return std::nullopt;
                if (llvm::Register from = instruction.getOperand(1).getReg(); hasOnlyHalves(from))
                    sources.insert(from);
                else
                    unclear.push_back(&instruction);
            }
        return unclear;
    }

  private:
    static constexpr unsigned MOST_DEFINITIONS = 200; /* it keeps the time linear */

    /* Of the 32 bits of a general register. */
    bool isHalf(const MachineOperand &operand) const
    {
        const Target &target = machine.target;
        RegId reg = NO_REG;
        if (operand.getReg().isPhysical())
            reg = machine.registerOf(operand.getReg());
        else if (ClassId cls = partOf(operand).cls; cls != NO_CLASS && !partOf(operand).keepsRest)
            reg = target.classes[cls].members[0];
        return reg != NO_REG &&
               target.registers[reg].width ==
                   machine.architecture.files[target.registers[reg].file].leastWholeWrite;
    }

    const Part &partOf(const MachineOperand &operand) const
    {
        return machine.part(registers.getRegClass(operand.getReg()), operand.getSubReg());
    }

    bool keepsUpperHalf(const MachineOperand &definition) const
    {
        return partOf(definition).keepsRest && !definition.isUndef();
    }

    bool clearsUpperHalf(const MachineOperand &definition) const
    {
        unsigned opcode = definition.getParent()->getOpcode();
        return llvm::isTargetSpecificOpcode(opcode) && !definition.isImplicit() &&
               isHalf(definition) && machine.opcode(opcode).role != Role::MayNotWrite;
    }

    bool isCopyOfHalf(const MachineInstr &instruction) const
    {
        return instruction.isCopy() && instruction.getNumOperands() == 2 &&
               !instruction.getOperand(1).isUndef() && isHalf(instruction.getOperand(0)) &&
               isHalf(instruction.getOperand(1));
    }

    bool hasOnlyHalves(llvm::Register reg) const
    {
        unsigned definitions = 0;
        return reg.isVirtual() &&
               llvm::all_of(registers.def_operands(reg), [&](const MachineOperand &definition) {
                   return ++definitions <= MOST_DEFINITIONS && isHalf(definition);
               });
    }

    const MachineRegisterInfo &registers;
    Machine &machine;
};

} // namespace

bool turnExtensionsIntoCopies(MachineFunction &function, Machine &machine,
                              const llvm::MachineBlockFrequencyInfo &frequencies)
{
    unsigned extend = machine.opcodeNamed("MOV32rr");
    llvm::MapVector<llvm::Register, Instructions> extensions; /* by their sources */
    for (MachineBasicBlock &block : function)
        for (MachineInstr &instruction : block)
            if (instruction.getOpcode() == extend && instruction.getNumOperands() == 2 &&
                instruction.getOperand(0).getReg().isVirtual() &&
                instruction.getOperand(1).getReg().isVirtual() &&
                !instruction.getOperand(1).isUndef())
                extensions[instruction.getOperand(1).getReg()].push_back(&instruction);

    auto runs = [&](const Instructions &all) {
        llvm::BlockFrequency sum;
        for (const MachineInstr *instruction : all)
            sum += frequencies.getBlockFreq(instruction->getParent());
        return sum;
    };
    const TargetInstrInfo &opcodes = *function.getSubtarget().getInstrInfo();
    ExtensionFinder finder(function, machine);
    bool changed = false;
    for (const auto &[source, moves] : extensions) {
        std::optional<Instructions> unclear = finder.findUnclearCopies(source);
        if (!unclear || runs(*unclear) >= runs(moves) ||
            (function.getFunction().hasOptSize() && unclear->size() > moves.size()))
            continue;
        for (MachineInstr *copy : *unclear)
            copy->setDesc(opcodes.get(extend));
        for (MachineInstr *move : moves)
            move->setDesc(opcodes.get(llvm::TargetOpcode::COPY));
        changed = true;
    }
    return changed;
}

} // namespace ralab
