/* Follows the instructions of the model: where they survive, are repeated, or are folded. */
#include "llvm/observation.h"

extern "C" {
#include "analysis/liveness.h"
#include "constraints/edit.h"
#include "ir/forms.h"
}

namespace ralab
{

/* The model's register for an operand that LLVM has rewritten. */
RegId Observation::operandRegister(const MachineOperand &operand, Operand &modelled)
{
    RegId reg = carrier(operand.getReg());
    if (reg == NO_REG || target.registers[reg].lane_count != modelled.lane_count)
        return NO_REG;
    RegId member = class_register_on(&target, modelled.cls, target.registers[reg].lanes);
    if (member != NO_REG)
        return member;
    /* The model is stricter than the descriptor where it keeps operands in one bank. */
    const TargetRegisterClass *allowed = source.getSubtarget().getInstrInfo()->getRegClass(
        operand.getParent()->getDesc(), operand.getOperandNo());
    bool isAllowed = allowed ? allowed->contains(operand.getReg()) : operand.getParent()->isCopy();
    if (isAllowed && target.registers[reg].widest_class != NO_CLASS) {
        modelled.cls = target.registers[reg].widest_class;
        followed.freedoms.insert("wider-class");
    }
    return reg;
}

/* Reads the registers of the model's instruction `index` from it, or from a clone of it. */
bool Observation::readRegisters(const MachineInstr &instruction, uint32_t index, RegId *registers)
{
    const Instruction &modelled = function.instructions.items[index];
    uint32_t form = allocation_form(&followed.allocation, index);
    for (uint32_t n = 0; n < modelled.operand_count; n++) {
        Operand formed = operand_in_form(&function, &modelled, form, n);
        Operand &operand = form ? formed : function.operands.items[modelled.first_operand + n];
        Position position = positions[modelled.first_operand + n];
        const MachineInstr &holder = *std::next(instruction.getIterator(), position.inBundle);
        if (operand.flags & OPERAND_PHYSICAL)
            registers[n] = operand.reg;
        else if (position.number < holder.getNumOperands() &&
                 holder.getOperand(position.number).isReg())
            registers[n] = operandRegister(holder.getOperand(position.number), operand);
        else
            registers[n] = NO_REG;
    }
    return !llvm::is_contained(ArrayRef(registers, modelled.operand_count), NO_REG);
}

/* Makes the instruction one that may be repeated and erased, if the model can have it so. */
bool Observation::admitRemat(uint32_t index, bool loads, bool isCheap)
{
    Instruction &modelled = function.instructions.items[index];
    if (modelled.flags & INSTRUCTION_REMAT)
        return true;
    unsigned definitions = 0;
    for (const Operand &operand :
         ArrayRef(instruction_operands(&function, &modelled), modelled.operand_count))
        if (operand.flags & OPERAND_DEF)
            definitions += operand.flags & OPERAND_PHYSICAL ? 2 : 1;
    if (definitions != 1 || modelled.clobber != NO_CLOBBER)
        return false;
    InstructionFlag price = isCheap ? INSTRUCTION_REMAT_CHEAP : INSTRUCTION_REMAT_DEAR;
    modelled.flags |= loads ? INSTRUCTION_REMAT_LOAD : price;
    followed.freedoms.insert("rematerialization");
    return true;
}

/* On AMDGPU, LLVM lets an early-clobber result overlap the undefined lanes of a source. The
 * encoding is valid, and the result only spoils what was undefined. */
void Observation::admitOverlaps()
{
    std::optional<Liveness> liveness;
    const RegId *registers = followed.allocation.registers;
    for (const Instruction &instruction :
         ArrayRef(function.instructions.items, function.instructions.count)) {
        uint32_t first = instruction.first_operand;
        if (!instruction.operand_count || registers[first] == NO_REG ||
            !(function.operands.items[first].flags & OPERAND_EARLY_CLOBBER))
            continue;
        bool overlaps = false;
        bool spoils = false;
        for (uint32_t o = first + 1; o < first + instruction.operand_count; o++)
            for (auto [n, lane] : llvm::enumerate(lanesOf(&target, registers[o]))) {
                if (function.operands.items[o].tied == 0 ||
                    !llvm::is_contained(lanesOf(&target, registers[first]), lane))
                    continue;
                if (!liveness)
                    liveness = liveness_build(&function, LANES_APART, arena);
                overlaps = true;
                spoils |=
                    liveness->operand_lanes[o] != NONE && operand_values(&*liveness, o)[n] != NONE;
            }
        if (overlaps && !spoils) {
            function.operands.items[first].flags &= ~OPERAND_EARLY_CLOBBER;
            followed.freedoms.insert("undefined-overlap");
        }
    }
}

void Observation::followSurvivor(const MachineInstr &instruction, uint32_t index)
{
    const Instruction &modelled = function.instructions.items[index];
    RegId *registers = followed.allocation.registers + modelled.first_operand;
    if (modelled.kind != INSTRUCTION_ORDINARY)
        return followRenaming(instruction, index);
    /* A dead instruction that reads a physical register stays as a KILL of that. */
    bool isDead = instruction.isKill() && !instruction.getOperand(0).isDef() &&
                  opcodes[index] != instruction.getOpcode();
    if (isDead)
        return;
    accounted[index] = true;
    if (instruction.getOpcode() != opcodes[index])
        followOpcode(instruction, index);
    if (!readRegisters(instruction, index, registers))
        giveUp("changed the operands of", modelled.opcode);
    if (instruction.isCopy() && modelled.flags & INSTRUCTION_CONVERSION) {
        /* The model converts in place, so the value moves first, in the state that it has. */
        planCopy(instruction.getOperand(0), instruction.getOperand(1),
                 isAccumulator(carrier(instruction.getOperand(1).getReg())));
        registers[1] = registers[0];
    }
    placePlanned(index, index);
}

void Observation::followRemat(const MachineInstr &clone, uint32_t index)
{
    const Instruction &modelled = function.instructions.items[index];
    SmallVector<RegId, 4> registers(modelled.operand_count);
    if (clone.getOpcode() != opcodes[index] || !readRegisters(clone, index, registers.data()) ||
        !admitRemat(index, clone.mayLoad(), clone.isAsCheapAsAMove()))
        return giveUp("repeated a changed form of", modelled.opcode);
    planRepeat(index, registers);
}

void Observation::planRepeat(uint32_t index, ArrayRef<RegId> registers)
{
    const Instruction &modelled = function.instructions.items[index];
    const Operand *operands = instruction_operands(&function, &modelled);
    const Operand *definition =
        std::find_if(operands, operands + modelled.operand_count,
                     [](const Operand &operand) { return operand.flags & OPERAND_DEF; });
    plan(EDIT_REMAT, registers[definition - operands], NO_REG);
    planned.back().edit.instruction = index;
    planned.back().edit.first_register = followed.allocation.remat_registers.count;
    for (RegId reg : registers)
        vec_push(arena, &followed.allocation.remat_registers, reg);
}

} // namespace ralab
