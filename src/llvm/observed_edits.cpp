/* Turns LLVM's copies, spills and reloads into edits, as it will expand them. */
#include "llvm/observation.h"

#include <llvm/CodeGen/MachineFrameInfo.h>

extern "C" {
#include "constraints/edit.h"
}

namespace ralab
{

/* The model's register for one of LLVM's, or for a part of a lane, that lane's. NO_REG if this
 * phase does not allocate it. */
RegId Observation::carrier(MCRegister reg) const
{
    if (!reg.isPhysical())
        return NO_REG;
    RegId own = machine.registerOf(reg);
    if (own == NO_REG) {
        SmallVector<LaneId, 8> lanes = machine.overlappedLanes(reg);
        if (!lanes.empty() && lanes.back() + 1U - lanes.front() == lanes.size())
            own = target_register_at(&target, lanes.front(), lanes.size(), 0);
    }
    return own != NO_REG && reading.files >> target.registers[own].file & 1 ? own : RegId{NO_REG};
}

bool Observation::isAccumulator(RegId reg) const
{
    return reg != NO_REG && machine.accumulators != NO_CLASS &&
           class_has_register(&target, machine.accumulators, reg);
}

void Observation::plan(EditKind kind, RegId to, RegId from, uint32_t slot, bool standsIn)
{
    planned.push_back({{0, static_cast<uint8_t>(kind), to, from, slot, 0, 0}, standsIn});
}

/* Between registers of two widths, it carries the narrower. */
void Observation::planMove(RegId to, RegId from)
{
    if (to == NO_REG || from == NO_REG)
        return giveUp("copied", "a register that the model does not have");
    if (registers_coincide(&target.registers[to], &target.registers[from]))
        return;
    RegId &wider = target.registers[to].width > target.registers[from].width ? to : from;
    unsigned width = std::min(target.registers[to].width, target.registers[from].width);
    if (const Register &reg = target.registers[wider]; reg.width != width)
        wider = target_register_at(&target, reg.lanes[0], reg.lane_count, width);
    plan(EDIT_MOVE, to, from);
}

/* For a tuple that no instruction could name, such as one that is not aligned. */
void Observation::planLaneMoves(MCRegister to, MCRegister from)
{
    SmallVector<LaneId, 8> destinations = machine.overlappedLanes(to);
    SmallVector<LaneId, 8> origins = machine.overlappedLanes(from);
    if (origins.empty() || origins.size() != destinations.size())
        return giveUp("added a copy of", source.getSubtarget().getRegisterInfo()->getName(from));
    unsigned step = target.files[target.lane_file[origins[0]]].lanes_per_native;
    for (size_t n = 0; n < origins.size(); n += step) {
        size_t lane = destinations[0] > origins[0] ? origins.size() - step - n : n;
        planMove(target_register_at(&target, destinations[lane], step, 0),
                 target_register_at(&target, origins[lane], step, 0));
    }
}

/* LLVM takes a register of the accumulators' class to be primed. */
void Observation::planCopy(const MachineOperand &to, const MachineOperand &from, bool arrivesPrimed)
{
    RegId destination = carrier(to.getReg());
    RegId origin = carrier(from.getReg());
    if (from.isUndef() || to.isDead() || to.getReg() == from.getReg())
        return;
    if (destination == NO_REG || origin == NO_REG)
        return planLaneMoves(to.getReg(), from.getReg());
    if (isAccumulator(origin))
        plan(EDIT_UNPRIME, origin, NO_REG);
    planMove(destination, origin);
    if (arrivesPrimed)
        plan(EDIT_PRIME, destination, NO_REG);
    if (isAccumulator(origin) && !from.isKill())
        plan(EDIT_PRIME, origin, NO_REG);
}

/* To the model, `%x.sub_32 = COPY %y.sub_32` hands on the whole lane. LLVM may leave anything in
 * the rest of it, so it may as well have copied that too. */
void Observation::widenPlanned(size_t first, const Instruction &renaming)
{
    unsigned width = KEEPS_ALL;
    for (const Operand &operand :
         ArrayRef(instruction_operands(&function, &renaming), renaming.operand_count))
        width = std::min<unsigned>(
            width, operand.flags & OPERAND_PHYSICAL
                       ? target.registers[operand.reg].width
                       : target.classes[function.virtuals.items[operand.reg].cls].width);
    for (Planned &one : llvm::drop_begin(planned, first))
        for (RegId *reg : {&one.edit.to, &one.edit.from})
            if (one.edit.kind == EDIT_MOVE && target.registers[*reg].width < width)
                *reg = target_register_at(&target, target.registers[*reg].lanes[0],
                                          target.registers[*reg].lane_count, width);
}

void Observation::followRenaming(const MachineInstr &instruction, uint32_t index)
{
    const MachineOperand &result = instruction.getOperand(0);
    size_t earlier = planned.size();
    RegId to = carrier(result.getReg());
    if (instruction.isMetaInstruction() || instruction.getNumExplicitOperands() < 2)
        return;
    /* The result of a copy may also be a part of a tuple that is no register by itself. */
    if (to == NO_REG && !(instruction.isCopy() && result.getReg().isPhysical() &&
                          machine.filesOf(result.getReg()) & reading.files))
        return;
    if (machine.opcode(instruction.getOpcode()).role == Role::FormTuple)
        for (auto [n, lane] : llvm::enumerate(lanesOf(&target, to)))
            planMove(machine.laneRegister(lane), carrier(instruction.getOperand(n + 1).getReg()));
    else if (instruction.isCopy())
        planCopy(result, instruction.getOperand(1), isAccumulator(to));
    else if (instruction.isSubregToReg())
        planMove(carrier(source.getSubtarget().getRegisterInfo()->getSubReg(
                     result.getReg(), instruction.getOperand(3).getImm())),
                 carrier(instruction.getOperand(2).getReg()));
    else
        planMove(to, carrier(instruction.getOperand(1).getReg()));
    if (planned.size() == earlier)
        return;
    widenPlanned(earlier, function.instructions.items[index]);
    /* A copy of the input is right where it stands, even where the model allows no other. */
    FileMask &forbidden = function.instructions.items[index].no_edit_before;
    if (FileMask file = 1U << target.registers[planned.back().edit.to].file;
        forbidden & file && !earlier) {
        forbidden &= ~file;
        followed.freedoms.insert("edit-placement");
    }
    placePlanned(index, index);
}

uint32_t Observation::slotOf(int object)
{
    auto [slot, isNew] = slots.try_emplace(object, followed.allocation.slot_count);
    followed.allocation.slot_count += isNew;
    return slot->second;
}

/* NONE unless the instruction names a spill slot. */
uint32_t Observation::slotOf(const MachineInstr &instruction)
{
    for (const MachineOperand &operand : instruction.operands())
        if (operand.isFI() && source.getFrameInfo().isSpillSlotObjectIndex(operand.getIndex()))
            return slotOf(operand.getIndex());
    return NONE;
}

void Observation::followSlotAccess(const MachineInstr &access, uint32_t slot)
{
    auto isData = [&](const MachineOperand &operand) {
        return operand.isReg() && !operand.isImplicit() && carrier(operand.getReg()) != NO_REG;
    };
    const MachineOperand *first = llvm::find_if(access.operands(), isData);
    if (first == access.operands_end())
        return giveUp("spilled with", machine.opcode(access.getOpcode()).name);
    const MachineOperand &data = *first;
    RegId reg = carrier(data.getReg());
    /* AArch64 stores a pair of general registers as two operands. */
    if (first + 1 != access.operands_end() && isData(first[1]))
        reg = target_register_at(&target, target.registers[reg].lanes[0], 2,
                                 target.registers[reg].width);
    if (isAccumulator(reg) && data.isUse())
        plan(EDIT_UNPRIME, reg, NO_REG);
    if (data.isUse())
        plan(EDIT_SPILL, NO_REG, reg, slot);
    else
        plan(EDIT_RELOAD, reg, NO_REG, slot);
    if (isAccumulator(reg) && (data.isDef() || !data.isKill()))
        plan(EDIT_PRIME, reg, NO_REG);
}

} // namespace ralab
