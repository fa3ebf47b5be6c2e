/* Points each DBG_VALUE at the register or slot that holds its value, and adds one where it moves.
 */
#include "llvm/applier.h"
#include "llvm/apply.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace ralab
{

void insertDebugPhis(MachineFunction &function)
{
    const llvm::MCInstrDesc &phi =
        function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::DBG_PHI);
    auto positions = llvm::to_vector(function.DebugPHIPositions);
    llvm::sort(positions, llvm::less_first());
    /* In a block with one way in, the edits of that edge would come between. */
    for (const auto &[number, position] : positions)
        if (position.MBB->pred_size() > 1)
            BuildMI(*position.MBB, position.MBB->begin(), llvm::DebugLoc(), phi)
                .addReg(position.Reg, llvm::RegState::Debug, position.SubReg)
                .addImm(number);
    function.DebugPHIPositions.clear();
}

/* False for an operand that this phase leaves as it is. A virtual register that only DBG_VALUEs
 * name gets no lanes. */
bool Applier::watchOperand(const MachineOperand &from, Operand &operand) const
{
    if (!from.isReg() || !from.getReg())
        return false;
    if (from.getReg().isPhysical()) {
        RegId reg = machine.registerOf(from.getReg());
        if (reg == NO_REG || !isAllocatable(reading, reg))
            return false;
        operand.reg = reg;
        operand.flags = OPERAND_PHYSICAL;
        operand.lane_count = target.registers[reg].lane_count;
        return true;
    }
    const TargetRegisterClass *cls = registers.getRegClassOrNull(from.getReg());
    if (!cls || registers.reg_nodbg_empty(from.getReg()) ||
        reading.virtualNumbers[from.getReg().virtRegIndex()] != NONE) {
        operand.reg = reading.virtualNumbers[from.getReg().virtRegIndex()];
        if (operand.reg == NONE)
            return true;
        const Part &part = machine.part(cls, from.getSubReg());
        operand.cls = part.cls;
        operand.first_lane = part.firstLane;
        operand.lane_count = part.file && !part.withinLane ? part.laneCount : 0;
        return true;
    }
    return false;
}

void Applier::describe(MachineInstr &debugValue, unsigned position, const Watch &watch,
                       DebugLocation location) const
{
    MachineOperand &operand = debugValue.getOperand(position);
    RegId reg = NO_REG;
    if (location.slot != NONE) {
        const Slot &slot = slots[location.slot];
        bool isAtStart = isWhole(slot.sample) ? location.lane == 0 : watch.operand.lane_count == 1;
        if (isAtStart && debugValue.isDebugPHI()) {
            operand.ChangeToFrameIndex(slot.firstObject + location.lane);
            unsigned bytes = std::min(target.classes[watch.operand.cls].width,
                                      target.registers[slot.sample].width);
            return debugValue.addOperand(source, MachineOperand::CreateImm(CHAR_BIT * bytes));
        }
        if (isAtStart && !debugValue.isDebugEntryValue())
            return llvm::updateDbgValueForSpill(debugValue, slot.firstObject + location.lane,
                                                operand.getReg());
    } else if (location.lane != NO_LANE) {
        uint8_t width = watch.operand.flags & OPERAND_PHYSICAL
                            ? target.registers[watch.operand.reg].width
                            : target.classes[watch.operand.cls].width;
        reg = target_register_at(&target, location.lane, watch.operand.lane_count, width);
    }
    if (reg == NO_REG && debugValue.isDebugPHI())
        return debugValue.eraseFromParent();
    operand.setSubReg(0);
    operand.setReg(reg == NO_REG ? MCRegister() : machine.llvmRegister(reg));
}

void Applier::rewriteDebugValues()
{
    std::vector<Watch> watches;
    std::vector<MachineOperand *> watched; /* null where the watch only ends an earlier one */
    llvm::DenseMap<std::pair<const llvm::DILocalVariable *, const llvm::DILocation *>, uint32_t>
        variables;
    for (const DebugValue &value : ArrayRef(reading.debugValues.items, reading.debugValues.count)) {
        MachineInstr &instruction = *value.machineInstruction;
        if (instruction.isDebugPHI()) {
            /* It ends no variable's location, as it covers no bit. */
            watches.push_back({value.block, value.before, 0, 0, 0, {}, false});
            bool isOurs = watchOperand(instruction.getOperand(0), watches.back().operand);
            watched.push_back(isOurs ? &instruction.getOperand(0) : nullptr);
            continue;
        }
        auto variable = variables.try_emplace(
            {instruction.getDebugVariable(), instruction.getDebugLoc()->getInlinedAt()},
            variables.size());
        Watch watch{value.block, value.before, variable.first->second, 0, UINT64_MAX, {}, false};
        if (auto fragment = instruction.getDebugExpression()->getFragmentInfo()) {
            watch.first_bit = fragment->startInBits();
            watch.end_bit = fragment->endInBits();
        }
        watch.follow = instruction.getNumDebugOperands() == 1;
        for (MachineOperand &operand : instruction.debug_operands()) {
            watch.operand = {};
            bool isOurs = !instruction.isDebugEntryValue() && watchOperand(operand, watch.operand);
            watched.push_back(isOurs ? &operand : nullptr);
            watches.push_back(watch);
        }
    }

    Locations found = locations_find(&function, &allocation, flow.first_edit, watches.data(),
                                     watches.size(), scratch);
    for (const Relocation &moved : ArrayRef(found.relocations.items, found.relocations.count)) {
        const MachineOperand *original = watched[moved.watch];
        MachineInstr *copy = source.CloneMachineInstr(original->getParent());
        Spot spot = spotBefore(moved.block, moved.before);
        spot.block->insert(spot.next, copy);
        describe(*copy, original->getOperandNo(), watches[moved.watch], moved.location);
    }
    for (size_t w = 0; w < watches.size(); w++)
        if (watched[w] && watched[w]->isReg())
            describe(*watched[w]->getParent(), watched[w]->getOperandNo(), watches[w],
                     found.of_watch[w]);
}

} // namespace ralab
