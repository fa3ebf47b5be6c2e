/* Rewrites operands, inserts edits, splits edges, and erases the renamings. Instructions are erased
 * last, as they mark the places for edits and are the patterns for rematerialization. */
#include "llvm/apply.h"

#include "llvm/applier.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>

extern "C" {
#include "alloc/improve/hints.h"
#include "constraints/edit.h"
#include "ir/forms.h"
}

namespace ralab
{

LaneFlow findLaneFlow(const Reading &reading, const Allocation &allocation, Arena *arena)
{
    const Target *target = reading.function.target;
    const RegisterFile &last =
        target->files[std::min(llvm::Log2_32(reading.files), target->file_count - 1U)];
    return lane_flow_build(&reading.function, &allocation, last.first_lane + last.lane_count,
                           arena);
}

bool followHints(const MachineFunction &source, const Reading &reading, const LaneFlow &flow,
                 Allocation &allocation, Arena *scratch)
{
    RegId *hints = nullptr;
    for (uint32_t v = 0; v < reading.virtuals.count; v++) {
        llvm::Register hint = source.getRegInfo().getSimpleHint(reading.virtuals.items[v]);
        RegId reg = hint.isPhysical() ? reading.machine->registerOf(hint) : RegId{NO_REG};
        if (reg == NO_REG || !isAllocatable(reading, reg))
            continue;
        if (!hints)
            hints = arena_nones(scratch, RegId, reading.virtuals.count);
        hints[v] = reg;
    }
    if (!hints)
        return false;
    Function taken = function_in_forms(&reading.function, &allocation, scratch);
    return hints_follow(&taken, &flow, hints, &allocation);
}

Applier::Applier(MachineFunction &machineFunction, const Reading &read, const Allocation &chosen,
                 const LaneFlow &lanes, const Analyses &kept, Arena *arena)
    : source(machineFunction), registers(source.getRegInfo()),
      instructionInfo(*source.getSubtarget().getInstrInfo()),
      registerInfo(*source.getSubtarget().getRegisterInfo()), reading(read),
      function(read.function), machine(*read.machine), target(machine.target), allocation(chosen),
      analyses(kept), scratch(arena), flow(lanes)
{
}

/* `instruction` may be the one past the block's last. */
Applier::Spot Applier::spotBefore(uint32_t block, uint32_t instruction) const
{
    const Block &own = function.blocks.items[block];
    MachineBasicBlock *parent = reading.blocks.items[block];
    if (instruction < own.first_instruction + own.instruction_count)
        return {parent, reading.instructions.items[instruction]};
    if (block + 1 < function.blocks.count && reading.blocks.items[block + 1] == parent)
        return spotBefore(block + 1, instruction);
    return {parent, parent->end()};
}

Applier::Spot Applier::spotAtStart(uint32_t block) const
{
    const Block &own = function.blocks.items[block];
    uint32_t first = own.first_instruction;
    while (first < own.first_instruction + own.instruction_count &&
           (!reading.instructions.items[first] || reading.instructions.items[first]->isLabel() ||
            restoresFrame(*reading.instructions.items[first])))
        first++;
    return spotBefore(block, first);
}

void Applier::rewriteFollower(const Follower &follower, MachineOperand &operand, RegId leader) const
{
    MCRegister reg = machine.llvmRegister(leader);
    setRegister(operand, follower.subIndex ? registerInfo.getSubReg(reg, follower.subIndex) : reg,
                false);
}

void Applier::rewriteOperands()
{
    for (uint32_t i = 0; i < function.instructions.count; i++) {
        const Instruction &instruction = function.instructions.items[i];
        if (instruction.kind != INSTRUCTION_ORDINARY || allocation.erased[i])
            continue;
        for (uint32_t o = instruction.first_operand, end = o + instruction.operand_count; o < end;
             o++) {
            const Operand &operand = function.operands.items[o];
            RegId reg = operand_register(&operand, allocation.registers[o]);
            const Register &like =
                target.registers[reg == NO_REG ? target.classes[operand.cls].members[0] : reg];
            fileWidths[like.file] = std::max(fileWidths[like.file], like.width);
            if (reg == NO_REG || !reading.operands.items[o])
                continue;
            if (operand.flags & OPERAND_PHYSICAL)
                setEnds(*reading.operands.items[o], flow.operand_ends[o]);
            else
                setRegister(*reading.operands.items[o], machine.llvmRegister(reg),
                            flow.operand_ends[o]);
        }
    }
    for (const Follower &follower : ArrayRef(reading.followers.items, reading.followers.count))
        if (RegId leader = allocation.registers[follower.operand]; leader != NO_REG)
            rewriteFollower(follower, *follower.machineOperand, leader);
    for (MachineOperand *operand : ArrayRef(reading.shadowed.items, reading.shadowed.count))
        setEnds(*operand, false);
}

/* Renamings mostly lead forward, so a backward pass or two reaches all their sources. */
void Applier::findWidths()
{
    widths = arena_array(scratch, uint8_t, function.virtuals.count);
    for (uint32_t v = 0; v < function.virtuals.count; v++) {
        const RegisterClass &cls = target.classes[function.virtuals.items[v].cls];
        widths[v] = std::max(cls.width, machine.architecture.files[cls.file].leastWholeWrite);
    }
    for (bool changed = true; std::exchange(changed, false);)
        for (const Instruction &renaming :
             llvm::reverse(ArrayRef(function.instructions.items, function.instructions.count))) {
            const Operand *operands = instruction_operands(&function, &renaming);
            for (uint32_t o = 1; renaming.kind == INSTRUCTION_RENAME && o < renaming.operand_count;
                 o++)
                if (!((operands[0].flags | operands[o].flags) & OPERAND_PHYSICAL) &&
                    widths[operands[o].reg] < widths[operands[0].reg]) {
                    widths[operands[o].reg] = widths[operands[0].reg];
                    changed = true;
                }
        }
}

/* Later passes take `mov w0, w0` for a no-op, unless it says that it defines all of x0. */
void Applier::defineWholeWidth(MachineInstr &instruction, const Operand &definition,
                               RegId reg) const
{
    const Register &own = target.registers[reg];
    if (!widths || own.lane_count > 1 || own.width >= widths[definition.reg])
        return;
    MCRegister wide =
        machine.llvmRegister(target_register_at(&target, own.lanes[0], 1, widths[definition.reg]));
    instruction.addOperand(source, MachineOperand::CreateReg(wide, true, true));
}

/* Later passes must see that the rest of the register is live. */
void Applier::markPartialWrites() const
{
    for (PartialWrite write : ArrayRef(reading.partialWrites.items, reading.partialWrites.count))
        reading.instructions.items[write.instruction]->addOperand(
            source, MachineOperand::CreateReg(
                        machine.llvmRegister(allocation.registers[write.operand]), false, true));
}

void Applier::insertBlockEdits()
{
    uint32_t block = 0;
    for (uint32_t e = 0; e < allocation.edits.count;) {
        Place place = allocation.edits.items[e].place;
        if (place >= place_on_edge(&function, 0))
            break;
        if (place >= place_at_end(&function, 0)) {
            block = place - place_at_end(&function, 0);
            const Block &own = function.blocks.items[block];
            insertEdits(place, spotBefore(block, own.first_instruction + own.instruction_count));
        } else {
            while (block + 1 < function.blocks.count &&
                   function.blocks.items[block + 1].first_instruction <= place)
                block++;
            insertEdits(place, spotBefore(block, place));
        }
        e = flow.first_edit[place + 1];
    }
}

void Applier::insertUndefinedLanes()
{
    for (const UndefinedLane &undefined : ArrayRef(flow.undefined.items, flow.undefined.count)) {
        Spot spot = spotAtStart(undefined.block);
        if (MachineInstr *call =
                undefined.after == NONE ? nullptr : reading.instructions.items[undefined.after]) {
            if (call->isTerminator())
                continue;
            spot.next = std::next(MachineBasicBlock::iterator(call));
        }
        index(*BuildMI(*spot.block, spot.next, llvm::DebugLoc(),
                       instructionInfo.get(llvm::TargetOpcode::IMPLICIT_DEF),
                       liveInRegister(undefined.lane)));
    }
}

/* Splitting an edge cuts the new block out of every subrange of a register that dies on it, and
 * corrupts a subrange that had ended before. Such intervals are computed anew afterwards. */
void Applier::dropFragileIntervals(const MachineBasicBlock &from, const MachineBasicBlock &to)
{
    llvm::LiveIntervals &intervals = *analyses.intervals;
    llvm::SlotIndex last = intervals.getMBBEndIdx(&from).getPrevSlot();
    for (unsigned index = 0; index < registers.getNumVirtRegs(); index++) {
        llvm::Register reg = llvm::Register::index2VirtReg(index);
        if (!intervals.hasInterval(reg))
            continue;
        const llvm::LiveInterval &interval = intervals.getInterval(reg);
        if (!interval.hasSubRanges() || !interval.liveAt(last) ||
            intervals.isLiveInToMBB(interval, &to) ||
            llvm::all_of(interval.subranges(), [&](const auto &part) { return part.liveAt(last); }))
            continue;
        intervals.removeInterval(reg);
        staleRegisters.insert(reg);
    }
}

MachineBasicBlock &Applier::splitEdge(MachineBasicBlock &from, MachineBasicBlock &to)
{
    if (analyses.intervals)
        dropFragileIntervals(from, to);
    MachineBasicBlock *middle = from.SplitCriticalEdge(
        &to, {analyses.intervals, analyses.indexes, nullptr, analyses.loops}, nullptr, nullptr);
    if (!middle)
        fail(nameOf(source) + ": LLVM cannot split an edge that has edits");
    if (analyses.dominators)
        analyses.dominators->splitBlock(middle);
    analyses.frequencies->onEdgeSplit(from, *middle, *analyses.probabilities);
    return *middle;
}

/* Edits for the only edge into a block go at its start, before its own. The others come after all
 * edits within blocks, as splitting an edge replaces the branches that mark their places. */
void Applier::insertEdgeEdits(bool atStart)
{
    for (uint32_t e = 0; e < function.edges.count; e++) {
        const Edge &edge = function.edges.items[e];
        if (!flow.edge_sets[e] ||
            atStart != (function.blocks.items[edge.to].predecessor_count == 1))
            continue;
        MachineBasicBlock *block = reading.blocks.items[edge.from];
        if (!atStart && !endsInPlainJump(*block)) {
            block = &splitEdge(*block, *reading.blocks.items[edge.to]);
            listLiveIns(*block, flow.edge_sets[e]);
        }
        insertEdits(place_on_edge(&function, e),
                    atStart ? spotAtStart(edge.to) : Spot{block, block->getFirstTerminator()});
    }
}

void Applier::noteLaterPhaseInputs(const MachineInstr &instruction)
{
    for (const MachineOperand &use : instruction.all_uses())
        if (use.getReg().isVirtual() && reading.virtualNumbers[use.getReg().virtRegIndex()] == NONE)
            staleRegisters.insert(use.getReg());
}

/* Splitting an edge may have replaced a branch, but only by one with the same operands. */
void Applier::finishInstructions()
{
    for (uint32_t i = 0; i < function.instructions.count; i++) {
        const Instruction &instruction = function.instructions.items[i];
        MachineInstr *own = reading.instructions.items[i];
        if (instruction.kind != INSTRUCTION_ORDINARY || allocation.erased[i]) {
            if (allocation.erased[i])
                noteLaterPhaseInputs(*own);
            if (analyses.indexes)
                analyses.indexes->removeMachineInstrFromMaps(*own);
            own->eraseFromParent();
            continue;
        }
        if (instruction.flags & INSTRUCTION_CONVERSION && own->isCopy()) {
            bool primes = instruction_operands(&function, &instruction)->flags & OPERAND_PRIMED;
            own->setDesc(
                instructionInfo.get(machine.opcodeWithRole(primes ? Role::Prime : Role::Unprime)));
            own->tieOperands(0, 1);
        }
        for (uint32_t o = instruction.first_operand, end = o + instruction.operand_count;
             widths && o < end; o++) {
            const Operand &operand = function.operands.items[o];
            if ((operand.flags & (OPERAND_DEF | OPERAND_PHYSICAL)) == OPERAND_DEF &&
                allocation.registers[o] != NO_REG)
                defineWholeWidth(*own, operand, allocation.registers[o]);
        }
    }
}

void Applier::updateIntervals()
{
    llvm::LiveIntervals *intervals = analyses.intervals;
    for (llvm::Register reg : staleRegisters) {
        registers.clearKillFlags(reg);
        if (intervals) {
            intervals->removeInterval(reg);
            intervals->createAndComputeVirtRegInterval(reg);
        }
    }
    for (LaneId lane = 0; intervals && lane < target.lane_count; lane++)
        if (isAllocatable(reading, machine.laneRegister(lane)))
            intervals->removeAllRegUnitsForPhysReg(
                machine.llvmRegister(machine.laneRegister(lane)));
}

void Applier::run()
{
    for (const uint32_t *mask : ArrayRef(reading.masks.items, reading.masks.count))
        registers.addPhysRegsUsedFromRegMask(mask);
    if (machine.architecture.zeroesUpperBits)
        findWidths();
    rewriteOperands();
    createSlots();
    listAllLiveIns();
    insertEdgeEdits(true);
    insertUndefinedLanes();
    insertBlockEdits();
    if (reading.bypasses.count)
        markBypasses();
    markCalls();
    if (reading.debugValues.count)
        rewriteDebugValues();
    insertEdgeEdits(false);
    if (allocation.forms || allocation.slots)
        takeForms();
    markPartialWrites();
    finishInstructions();
    /* An epilogue that is yet to come may read the return address, as to authenticate it. */
    if (MCRegister link = registerInfo.getRARegister())
        for (MCRegister part : registerInfo.subregs_inclusive(link))
            registers.clearKillFlags(part);
    updateIntervals();
}

void applyAllocation(MachineFunction &function, const Reading &reading,
                     const Allocation &allocation, const LaneFlow &flow, const Analyses &analyses,
                     Arena *scratch)
{
    Applier(function, reading, allocation, flow, analyses, scratch).run();
}

void applyTrap(MachineFunction &source, const Reading &reading, const Analyses &analyses,
               Arena *scratch)
{
    const Function &function = reading.function;
    Allocation arbitrary = allocation_empty(&function, scratch);
    for (const Instruction &instruction :
         ArrayRef(function.instructions.items, function.instructions.count)) {
        const Operand *operands = instruction_operands(&function, &instruction);
        RegId *chosen = arbitrary.registers + instruction.first_operand;
        for (uint32_t o = 0;
             instruction.kind == INSTRUCTION_ORDINARY && o < instruction.operand_count; o++) {
            if (operands[o].flags & OPERAND_PHYSICAL)
                continue;
            ArrayRef<RegId> members = membersOf(function.target->classes[operands[o].cls]);
            const RegId *free = llvm::find_if(members, [&](RegId reg) {
                return !source.getRegInfo().isReserved(reading.machine->llvmRegister(reg));
            });
            chosen[o] = operands[o].tied < o    ? chosen[operands[o].tied]
                        : free != members.end() ? *free
                                                : members[0];
        }
    }
    applyAllocation(source, reading, arbitrary, findLaneFlow(reading, arbitrary, scratch), analyses,
                    scratch);

    Machine &machine = *reading.machine;
    const llvm::MCInstrDesc &trap = source.getSubtarget().getInstrInfo()->get(
        machine.opcodeNamed(machine.architecture.trapOpcode));
    llvm::MachineInstrBuilder built =
        BuildMI(source.front(), source.front().begin(), llvm::DebugLoc(), trap);
    /* The code that asks AMDGPU's trap handler to abort; any serves on AArch64. */
    if (trap.getNumOperands())
        built.addImm(2);
    if (analyses.indexes)
        analyses.indexes->insertMachineInstrInMaps(*built);
}

} // namespace ralab
