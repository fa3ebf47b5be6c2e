/* Follows what LLVM's spiller makes anew: an instruction with a slot or a repeated load folded into
 * it, and a constant in another spelling. Only their virtual registers tell what they stand for. */
#include "llvm/observation.h"

#include <llvm/CodeGen/VirtRegMap.h>

extern "C" {
#include "constraints/edit.h"
}

namespace ralab
{

void Observation::noteOrder(const llvm::SlotIndexes &indexes)
{
    order.reserve(function.instructions.count);
    for (uint32_t b = 0; b < function.blocks.count; b++) {
        const Block &block = function.blocks.items[b];
        const MachineBasicBlock *parent = reading.blocks.items[b];
        llvm::SlotIndex latest = firstBlocks.try_emplace(parent, b).second || order.empty()
                                     ? indexes.getMBBStartIdx(parent)
                                     : order.back();
        for (const MachineInstr *instruction : ArrayRef(
                 reading.instructions.items + block.first_instruction, block.instruction_count)) {
            if (instruction && indexes.hasIndex(*instruction))
                latest = indexes.getInstructionIndex(*instruction);
            order.push_back(latest);
        }
    }
}

void Observation::traceAdded(const llvm::VirtRegMap &map, const llvm::SlotIndexes &indexes)
{
    for (uint32_t v = 0; v < reading.virtuals.count; v++)
        if (int object = map.getStackSlot(reading.virtuals.items[v]);
            object != llvm::VirtRegMap::NO_STACK_SLOT)
            virtualsInSlots[object] = v;
    auto numberOf = [&](const MachineOperand &operand) -> uint32_t {
        if (!operand.isReg() || !operand.getReg().isVirtual())
            return NONE;
        unsigned index = map.getOriginal(operand.getReg()).virtRegIndex();
        return index < virtualCount ? reading.virtualNumbers[index] : NONE;
    };
    for (const MachineInstr *instruction : added) {
        if (instruction->isCopy() || !indexes.hasIndex(*instruction))
            continue;
        Trace &trace = traces[instruction];
        trace.before =
            llvm::lower_bound(order, indexes.getInstructionIndex(*instruction)) - order.begin();
        llvm::append_range(trace.virtuals, llvm::map_range(instruction->operands(), numberOf));
    }
}

/* The instruction that gave the virtual register its value at an added one, or NONE. LLVM repeats
 * only a value that has one, so any path leads to it. */
uint32_t Observation::findOriginal(uint32_t reg, const MachineInstr &repeat) const
{
    uint32_t before = traces.find(&repeat)->second.before;
    uint32_t first = firstBlocks.lookup(repeat.getParent());
    while (first + 1 < function.blocks.count &&
           reading.blocks.items[first + 1] == repeat.getParent() &&
           function.blocks.items[first + 1].first_instruction <= before)
        first++;
    llvm::BitVector seen(function.blocks.count);
    for (SmallVector<uint32_t> blocks{first}; !blocks.empty(); before = NONE) {
        const Block &block = function.blocks.items[blocks.pop_back_val()];
        for (uint32_t i = std::min(before, block.first_instruction + block.instruction_count);
             i-- > block.first_instruction;) {
            const Instruction &instruction = function.instructions.items[i];
            for (const Operand &operand :
                 ArrayRef(instruction_operands(&function, &instruction), instruction.operand_count))
                if ((operand.flags & (OPERAND_DEF | OPERAND_PHYSICAL)) == OPERAND_DEF &&
                    operand.reg == reg)
                    return instruction.kind == INSTRUCTION_ORDINARY ? i : NONE;
        }
        for (uint32_t n = 0; n < block.predecessor_count; n++)
            if (uint32_t from = function.edges.items[block_incoming(&function, &block, n)].from;
                !seen.test(from)) {
                seen.set(from);
                blocks.push_back(from);
            }
    }
    return NONE;
}

/* The register in which an added instruction has this operand of the model, if it has it. It marks
 * what it finds as `taken`. */
RegId Observation::findOperand(const MachineInstr &instruction, Operand &operand,
                               llvm::SmallBitVector &taken)
{
    if (operand.flags & OPERAND_PHYSICAL)
        return operand.reg;
    for (auto [n, reg] : llvm::enumerate(traces[&instruction].virtuals))
        if (reg == operand.reg && !taken.test(n) && n < instruction.getNumOperands() &&
            instruction.getOperand(n).isDef() == static_cast<bool>(operand.flags & OPERAND_DEF)) {
            taken.set(n);
            return operandRegister(instruction.getOperand(n), operand);
        }
    return NO_REG;
}

/* A member of the class that is free of charge to use, and apart from `besides`. */
RegId Observation::borrowable(ClassId cls, ArrayRef<RegId> besides) const
{
    LaneSet unfit = function.callee_saved;
    for (RegId reg : besides)
        for (LaneId lane : reg == NO_REG ? ArrayRef<LaneId>() : lanesOf(&target, reg))
            lane_set_add(&unfit, lane);
    auto isUnfit = [&](LaneId lane) {
        return lane_set_has(&function.reserved, lane) || lane_set_has(&unfit, lane);
    };
    for (RegId member : llvm::reverse(membersOf(target.classes[cls])))
        if (llvm::none_of(lanesOf(&target, member), isUnfit))
            return member;
    return target.classes[cls].members[0];
}

/* Saves whatever the register holds around `use`, in edits that only stand in. */
void Observation::borrowRegister(RegId reg, bool restores, llvm::function_ref<void()> use)
{
    if (!restores)
        return use();
    uint32_t slot = followed.allocation.slot_count;
    for (LaneId lane : lanesOf(&target, reg))
        plan(EDIT_SPILL, NO_REG, machine.laneRegister(lane), followed.allocation.slot_count++,
             true);
    use();
    for (LaneId lane : lanesOf(&target, reg))
        plan(EDIT_RELOAD, machine.laneRegister(lane), NO_REG, slot++, true);
}

/* Plans a repeat, into `to`, of what defined a virtual register. `holder` has its inputs. */
void Observation::planHiddenRepeat(const MachineInstr &holder, uint32_t reg, RegId to)
{
    uint32_t index = findOriginal(reg, holder);
    const llvm::MCInstrDesc *descriptor =
        index == NONE ? nullptr : &source.getSubtarget().getInstrInfo()->get(opcodes[index]);
    if (!descriptor || !admitRemat(index, descriptor->mayLoad(), descriptor->isAsCheapAsAMove()))
        return giveUp("added", machine.opcode(holder.getOpcode()).name);
    const Instruction &original = function.instructions.items[index];
    SmallVector<RegId, 4> registers;
    llvm::SmallBitVector taken(traces[&holder].virtuals.size());
    for (Operand &operand : llvm::MutableArrayRef(function.operands.items + original.first_operand,
                                                  original.operand_count))
        registers.push_back(
            operand.flags & OPERAND_DEF
                ? class_register_on(&target, operand.cls, target.registers[to].lanes)
                : findOperand(holder, operand, taken));
    if (llvm::is_contained(registers, NO_REG))
        return giveUp("repeated a changed form of", original.opcode);
    planRepeat(index, registers);
}

/* x86 repeats a `xor` as a `mov` where the flags are live, and stores a constant without a
 * register.
 */
bool Observation::followConstant(const MachineInstr &instruction)
{
    auto trace = traces.find(&instruction);
    if (trace == traces.end() || instruction.mayLoad() ||
        !llvm::all_of(instruction.explicit_uses(),
                      [](const MachineOperand &use) { return !use.isReg() || !use.getReg(); }))
        return false;
    const MachineOperand &result = instruction.getOperand(0);
    if (result.isReg() && trace->second.virtuals[0] != NONE) {
        planHiddenRepeat(instruction, trace->second.virtuals[0], carrier(result.getReg()));
        return true;
    }
    if (!result.isFI() || !virtualsInSlots.contains(result.getIndex()))
        return false;
    uint32_t reg = virtualsInSlots[result.getIndex()];
    RegId whole = borrowable(function.virtuals.items[reg].cls, {});
    followed.freedoms.insert("folding");
    borrowRegister(whole, true, [&] {
        planHiddenRepeat(instruction, reg, whole);
        plan(EDIT_SPILL, NO_REG, whole, slotOf(result.getIndex()));
    });
    return true;
}

/* NONE unless the instruction names the slot of this virtual register. */
uint32_t Observation::slotOfVirtual(const MachineInstr &instruction, uint32_t reg)
{
    for (const MachineOperand &operand : instruction.operands())
        if (operand.isFI() && virtualsInSlots.lookup_or(operand.getIndex(), NONE) == reg)
            return slotOf(operand.getIndex());
    return NONE;
}

/* The model has no operand that is a repeated load, or a part of a tuple in its slot. Such a one
 * passes through a borrowed register. */
void Observation::passThroughRegister(const MachineInstr &folded, uint32_t index,
                                      ArrayRef<uint32_t> missing)
{
    const Instruction &modelled = function.instructions.items[index];
    const Operand *operands = instruction_operands(&function, &modelled);
    RegId *registers = followed.allocation.registers + modelled.first_operand;
    uint32_t reg = operands[missing[0]].reg;
    uint32_t slot = slotOfVirtual(folded, reg);
    SmallVector<RegId, 8> besides(registers, registers + modelled.operand_count);
    for (const MachineOperand &use : folded.all_uses())
        besides.push_back(carrier(use.getReg()));
    RegId whole = borrowable(function.virtuals.items[reg].cls, besides);
    bool reads = false;
    bool writes = false;
    for (uint32_t n : missing) {
        registers[n] = class_register_on(&target, operands[n].cls,
                                         target.registers[whole].lanes + operands[n].first_lane);
        (operands[n].flags & OPERAND_DEF ? writes : reads) = true;
        if (operands[n].reg != reg || registers[n] == NO_REG || (writes && slot == NONE))
            return giveUp("folded an operand of", modelled.opcode);
    }
    followed.freedoms.insert("folding");
    borrowRegister(whole, !folded.isTerminator(), [&] {
        if (slot == NONE)
            planHiddenRepeat(folded, reg, whole);
        else if (reads)
            plan(EDIT_RELOAD, whole, NO_REG, slot);
        placePlanned(index, index);
        if (writes)
            plan(EDIT_SPILL, NO_REG, whole, slot);
    });
}

void Observation::followFold(const MachineInstr &folded, uint32_t index)
{
    const Instruction &modelled = function.instructions.items[index];
    Operand *operands = function.operands.items + modelled.first_operand;
    RegId *registers = followed.allocation.registers + modelled.first_operand;
    accounted[index] = true;
    if (!traces.contains(&folded))
        return giveUp("folded an operand of", modelled.opcode);
    llvm::SmallBitVector taken(traces[&folded].virtuals.size());
    SmallVector<uint32_t, 2> missing;
    for (uint32_t n = 0; n < modelled.operand_count; n++) {
        Operand &operand = operands[n];
        if (operand.tied >= n || registers[operand.tied] != NO_REG)
            registers[n] = findOperand(folded, operand, taken);
        if (operand.tied < n && registers[n] == NO_REG && registers[operand.tied] != NO_REG)
            registers[n] = registers[operand.tied];
        if (registers[n] != NO_REG ||
            (operand.flags & (OPERAND_UNDEF | OPERAND_DEF)) == OPERAND_UNDEF)
            continue;
        uint32_t slot = slotOfVirtual(folded, operand.reg);
        /* A write of a part fills the whole slot, as when x86 stores a 32-bit zero in 64 bits. */
        const RegisterClass &whole = target.classes[function.virtuals.items[operand.reg].cls];
        if (slot == NONE || operand.lane_count != whole.lane_count ||
            (operand.flags & OPERAND_DEF && target.classes[operand.cls].width < whole.width))
            missing.push_back(n);
        else
            allocation_put_in_slot(&followed.allocation, &function, modelled.first_operand + n,
                                   slot, arena);
    }
    if (missing.empty())
        placePlanned(index, index);
    else
        passThroughRegister(folded, index, missing);
}

} // namespace ralab
