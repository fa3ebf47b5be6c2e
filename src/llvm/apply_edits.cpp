/* Turns edits into instructions. Moves stay COPYs, and the target's own hooks spill and reload. */
#include "llvm/applier.h"
#include "llvm/x86.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/SlotIndexes.h>
#include <llvm/CodeGen/TargetFrameLowering.h>

extern "C" {
#include "constraints/edit.h"
}

namespace ralab
{

namespace RegState = llvm::RegState;

bool Applier::isWhole(RegId reg) const
{
    const Register &own = target.registers[reg];
    return own.lane_count == 1 || machine.architecture.files[own.file].wholeTuples;
}

/* No wider than any operand of its file in this function. An allocator may save a lane through its
 * widest register, which a processor without AVX-512 or SVE does not have. */
RegId Applier::narrowed(RegId reg) const
{
    const Register &own = target.registers[reg];
    return own.lane_count == 1 && own.width > fileWidths[own.file]
               ? target_register_at(&target, own.lanes[0], 1, fileWidths[own.file])
               : reg;
}

/* The register itself, unless writing it would wait for the rest of a wider one. */
RegId Applier::writtenWhole(RegId reg) const
{
    const Register &own = target.registers[reg];
    uint8_t least = machine.architecture.files[own.file].leastWholeWrite;
    return own.width < least ? target_register_at(&target, own.lanes[0], 1, least) : reg;
}

RegId Applier::laneOf(RegId reg, unsigned lane) const
{
    const Register &own = target.registers[reg];
    return target_register_at(&target, own.lanes[lane], 1, own.width);
}

/* In the order of their numbers, so that neighbours can be loaded and stored as pairs. */
void Applier::createSlots()
{
    slots.assign(allocation.slot_count, {0, NO_REG});
    for (const Edit &edit : ArrayRef(allocation.edits.items, allocation.edits.count))
        if (edit.kind == EDIT_SPILL || edit.kind == EDIT_RELOAD)
            slots[edit.slot].sample = narrowed(edit_register(&edit));
    for (uint32_t o = 0; allocation.slots && o < function.operands.count; o++) {
        if (allocation.slots[o] == NONE)
            continue;
        RegId &sample = slots[allocation.slots[o]].sample;
        const RegisterClass &cls = target.classes[function.operands.items[o].cls];
        if (sample == NO_REG || target.registers[sample].width < cls.width)
            sample = cls.members[0];
    }
    for (Slot &slot : slots) {
        if (slot.sample == NO_REG)
            continue;
        bool whole = isWhole(slot.sample);
        const TargetRegisterClass &cls =
            *machine.spillClass(whole ? slot.sample : laneOf(slot.sample, 0));
        llvm::Align alignment = registerInfo.getSpillAlign(cls);
        llvm::Align given = source.getSubtarget().getFrameLowering()->getStackAlign();
        if (alignment > given && !registerInfo.canRealignStack(source))
            alignment = given;
        slot.firstObject = source.getFrameInfo().getObjectIndexEnd();
        for (unsigned count = whole ? 1 : target.registers[slot.sample].lane_count; count; count--)
            source.getFrameInfo().CreateSpillStackObject(registerInfo.getSpillSize(cls), alignment);
    }
}

void Applier::index(MachineInstr &inserted) const
{
    if (analyses.indexes)
        analyses.indexes->insertMachineInstrInMaps(inserted);
}

void Applier::insertMove(const Edit &edit, bool kills, Spot spot) const
{
    auto copy = [&](RegId to, RegId from, bool isLast) {
        MachineInstr *move =
            BuildMI(*spot.block, spot.next, llvm::DebugLoc(),
                    instructionInfo.get(llvm::TargetOpcode::COPY))
                .addReg(machine.llvmRegister(to), RegState::Define | RegState::Renamable)
                .addReg(machine.llvmRegister(from),
                        llvm::getKillRegState(isLast) | RegState::Renamable);
        /* This lets it count as part of what comes before a block's exec mask is restored. */
        if (machine.threadFiles & ~reading.files)
            move->setFlag(MachineInstr::LRSplit);
    };
    if (isWhole(edit.to))
        return copy(writtenWhole(narrowed(edit.to)), writtenWhole(narrowed(edit.from)),
                    kills && !registerInfo.regsOverlap(machine.llvmRegister(edit.to),
                                                       machine.llvmRegister(edit.from)));

    SmallVector<std::pair<RegId, RegId>, 8> lanes;
    for (unsigned lane = 0; lane < target.registers[edit.to].lane_count; lane++)
        if (laneOf(edit.to, lane) != laneOf(edit.from, lane))
            lanes.emplace_back(laneOf(edit.to, lane), laneOf(edit.from, lane));
    while (!lanes.empty()) {
        auto *ready = llvm::find_if(lanes, [&](const auto &move) {
            return llvm::none_of(lanes,
                                 [&](const auto &other) { return other.second == move.first; });
        });
        if (ready == lanes.end())
            fail(nameOf(source) + ": a move permutes the lanes of " +
                 target.registers[edit.to].name);
        copy(ready->first, ready->second, kills);
        lanes.erase(ready);
    }
}

void Applier::insertSlotAccess(const Edit &edit, bool kills, Spot spot) const
{
    RegId all = narrowed(edit_register(&edit));
    bool whole = isWhole(all);
    for (unsigned lane = 0; lane < (whole ? 1U : target.registers[all].lane_count); lane++) {
        RegId part = whole ? all : laneOf(all, lane);
        MCRegister reg = machine.llvmRegister(part);
        int object = slots[edit.slot].firstObject + static_cast<int>(lane);
        if (edit.kind == EDIT_SPILL)
            instructionInfo.storeRegToStackSlot(*spot.block, spot.next, reg, kills, object,
                                                machine.spillClass(part), {});
        else
            instructionInfo.loadRegFromStackSlot(*spot.block, spot.next, reg, object,
                                                 machine.spillClass(part), {});
        for (MachineOperand &operand : std::prev(spot.next)->explicit_operands())
            if (operand.isReg() && operand.getReg() == reg)
                operand.setIsRenamable();
        if (RegId wide = writtenWhole(part); wide != part && edit.kind == EDIT_RELOAD)
            std::prev(spot.next)->addOperand(
                source, MachineOperand::CreateReg(machine.llvmRegister(wide), true, true));
    }
}

void Applier::insertRepeat(const Edit &edit, Spot spot)
{
    const Instruction &original = function.instructions.items[edit.instruction];
    const Operand *operands = instruction_operands(&function, &original);
    const RegId *chosen = allocation.remat_registers.items + edit.first_register;
    MachineInstr *repeat = source.CloneMachineInstr(reading.instructions.items[edit.instruction]);
    repeat->clearKillInfo();
    auto counterpart = [&](const MachineOperand *operand) -> MachineOperand & {
        return repeat->getOperand(operand->getOperandNo());
    };
    for (uint32_t o = 0; o < original.operand_count; o++)
        setRegister(counterpart(reading.operands.items[original.first_operand + o]),
                    machine.llvmRegister(chosen[o]), false);
    ArrayRef followers(reading.followers.items, reading.followers.count);
    const Follower *follower = llvm::partition_point(
        followers, [&](const Follower &f) { return f.operand < original.first_operand; });
    for (; follower != followers.end() &&
           follower->operand < original.first_operand + original.operand_count;
         follower++)
        rewriteFollower(*follower, counterpart(follower->machineOperand),
                        chosen[follower->operand - original.first_operand]);
    for (uint32_t o = 0; o < original.operand_count; o++)
        if (operands[o].flags & OPERAND_DEF)
            defineWholeWidth(*repeat, operands[o], chosen[o]);
    spot.block->insert(spot.next, repeat);
    spareFlags(*repeat, machine);
    noteLaterPhaseInputs(*repeat);
}

void Applier::insertConversion(const Edit &edit, Spot spot) const
{
    MCRegister reg = machine.llvmRegister(
        class_register_on(&target, machine.accumulators, target.registers[edit.to].lanes));
    unsigned opcode = machine.opcodeWithRole(edit.kind == EDIT_PRIME ? Role::Prime : Role::Unprime);
    BuildMI(*spot.block, spot.next, llvm::DebugLoc(), instructionInfo.get(opcode), reg).addReg(reg);
}

void Applier::insertEdit(uint32_t number, Spot spot)
{
    const Edit &edit = allocation.edits.items[number];
    switch (edit.kind) {
    case EDIT_MOVE:
        if (!edit_is_identity(&target, &edit))
            insertMove(edit, flow.edit_ends[number], spot);
        break;
    case EDIT_SPILL:
    case EDIT_RELOAD:
        insertSlotAccess(edit, flow.edit_ends[number], spot);
        break;
    case EDIT_REMAT:
        insertRepeat(edit, spot);
        break;
    default:
        insertConversion(edit, spot);
    }
}

void Applier::insertEdits(Place place, Spot spot)
{
    llvm::MachineInstrSpan inserted(spot.next, spot.block);
    for (uint32_t e = flow.first_edit[place]; e < flow.first_edit[place + 1]; e++)
        insertEdit(e, spot);
    for (MachineInstr &instruction : llvm::make_range(inserted.begin(), spot.next))
        index(instruction);
}

} // namespace ralab
