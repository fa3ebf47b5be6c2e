/* Keeps track of LLVM's instructions while it allocates, and then walks the result. */
#include "llvm/observation.h"

extern "C" {
#include "constraints/edit.h"
}

namespace ralab
{

Observation::Observation(MachineFunction &machineFunction, Reading &read, Arena *owner)
    : source(machineFunction), reading(read), function(read.function), target(*function.target),
      machine(*read.machine), arena(owner), positions(function.operands.count),
      opcodes(function.instructions.count), survivors(function.instructions.count),
      virtualCount(source.getRegInfo().getNumVirtRegs()), accounted(function.instructions.count)
{
    followed.allocation = allocation_empty(&function, arena);
    for (uint32_t i = 0; i < function.instructions.count; i++) {
        MachineInstr *instruction = reading.instructions.items[i];
        if (!instruction)
            continue;
        survivors[instruction] = i;
        opcodes[i] = instruction->getOpcode();
        const Instruction &modelled = function.instructions.items[i];
        for (uint32_t o = modelled.first_operand;
             o < modelled.first_operand + modelled.operand_count; o++)
            if (const MachineOperand *operand = reading.operands.items[o])
                positions[o] = {
                    static_cast<uint16_t>(std::distance(std::as_const(*instruction).getIterator(),
                                                        operand->getParent()->getIterator())),
                    static_cast<uint16_t>(operand->getOperandNo())};
            else if (uint16_t tied = function.operands.items[o].tied; tied != NOT_TIED)
                positions[o] = positions[modelled.first_operand + tied];
        /* Only calls have a real marker, and no allocator looks at one. */
        if (instruction->getDesc().isRematerializable() && modelled.kind == INSTRUCTION_ORDINARY) {
            tags.push_back(llvm::MDTuple::getTemporary(source.getFunction().getContext(), {}));
            tagged[tags.back().get()] = i;
            instruction->setHeapAllocMarker(source, tags.back().get());
        }
    }
    source.setDelegate(this);
}

void Observation::MF_HandleInsertion(MachineInstr &instruction)
{
    added.insert(lastAdded = &instruction);
}

/* An instruction goes because it is dead, because it is a copy onto itself, or because the access
 * to a slot that was just put before it does its work. */
void Observation::MF_HandleRemoval(MachineInstr &instruction)
{
    bool isFolded = lastAdded && instruction.getPrevNode() == lastAdded &&
                    !(instruction.allDefsAreDead() && instruction.wouldBeTriviallyDead());
    auto survivor = survivors.find(&instruction);
    if (survivor == survivors.end()) {
        added.erase(&instruction);
        uint32_t index = folds.lookup_or(&instruction, NONE);
        if (folds.erase(&instruction) && isFolded)
            folds[lastAdded] = index;
        return;
    }
    uint32_t index = survivor->second;
    survivors.erase(survivor);
    const Instruction &modelled = function.instructions.items[index];
    if (modelled.kind != INSTRUCTION_ORDINARY)
        return;
    if (instruction.isIdentityCopy() && instruction.getOperand(0).getReg().isPhysical())
        accounted[index] = readRegisters(instruction, index,
                                         followed.allocation.registers + modelled.first_operand);
    else if (isFolded)
        folds[lastAdded] = index;
}

/* The instruction that this one is, or is a clone of; NONE if it has no tag. */
uint32_t Observation::takeTag(MachineInstr &instruction)
{
    auto found = tagged.find(instruction.getHeapAllocMarker());
    if (found == tagged.end())
        return NONE;
    instruction.setHeapAllocMarker(source, nullptr);
    return found->second;
}

void Observation::giveUp(const char *what, const char *opcode)
{
    if (!followed.obstacle)
        followed.obstacle = arena_printf(arena, "cannot follow LLVM, which %s %s", what, opcode);
}

/* The planned edits go at `place`, or before a renaming that has vanished just before it. */
void Observation::placePlanned(Place place, uint32_t passed)
{
    FileMask files = 0;
    for (const Planned &one : planned)
        files |= 1U << target.registers[edit_register(&one.edit)].file;
    Place chosen = place;
    for (uint32_t i = passed; files_forbidden_at(&function, chosen) & files &&
                              i > nextInstruction &&
                              function.instructions.items[i - 1].kind == INSTRUCTION_RENAME;)
        chosen = --i;
    for (Planned &one : planned) {
        one.edit.place = files_forbidden_at(&function, chosen) & files ? place : chosen;
        vec_push(arena, &followed.allocation.edits, one.edit);
        if (!one.standsIn)
            vec_push(arena, &followed.scored.edits, one.edit);
    }
    planned.clear();
    nextInstruction = passed + 1;
}

void Observation::followInstruction(MachineInstr &instruction)
{
    uint32_t original = takeTag(instruction);
    if (auto survivor = survivors.find(&instruction); survivor != survivors.end())
        return followSurvivor(instruction, survivor->second);
    if (!added.contains(&instruction) || instruction.isMetaInstruction())
        return;
    if (auto fold = folds.find(&instruction); fold != folds.end())
        return followFold(instruction, fold->second);
    if ((original == NONE || opcodes[original] != instruction.getOpcode()) &&
        followConstant(instruction))
        return;
    if (original != NONE)
        return followRemat(instruction, original);
    if (source.getSubtarget().getInstrInfo()->isCopyInstr(instruction))
        return planCopy(instruction.getOperand(0), instruction.getOperand(1),
                        isAccumulator(carrier(instruction.getOperand(0).getReg())));
    if (uint32_t slot = slotOf(instruction); slot != NONE)
        return followSlotAccess(instruction, slot);
    giveUp("added", machine.opcode(instruction.getOpcode()).name);
}

void Observation::followBlock(MachineBasicBlock &block, uint32_t lastBlock)
{
    bool isWaterfall = lastBlock && reading.blocks.items[lastBlock - 1] == &block &&
                       !function.blocks.items[lastBlock - 1].no_edit_at_end;
    const MachineInstr *rejoin = isWaterfall ? &*block.getFirstTerminator() : nullptr;
    for (MachineInstr &instruction : block.instrs()) {
        /* The body of a waterfall loop ends before its terminators, in a block of its own. */
        if (&instruction == rejoin)
            closeBlock(lastBlock - 1);
        followInstruction(instruction);
    }
    closeBlock(lastBlock);
}

/* Null unless the block is the header of a waterfall loop. */
Edge *Observation::findSkippingEdge(uint32_t block) const
{
    const Block &header = function.blocks.items[block];
    if (header.successor_count != 2 || !(machine.threadFiles & reading.files))
        return nullptr;
    Edge *edges = function.edges.items + header.first_successor;
    const MachineBasicBlock *const *blocks = reading.blocks.items;
    bool skips =
        blocks[edges[1].to] == blocks[edges[1].to - 1] && blocks[edges[1].to] != blocks[block];
    return skips ? &edges[1] : nullptr;
}

/* A thread that skips the body comes round again. The model lets it leave the loop instead, so that
 * it has an edge for edits, but LLVM makes none there and relies on every thread to run the body.
 */
void Observation::closeWaterfalls()
{
    bool changed = false;
    for (uint32_t b = 0; b < function.blocks.count; b++)
        if (Edge *edge = findSkippingEdge(b)) {
            edge->to = b;
            changed = true;
        }
    if (changed)
        function_link_blocks(&function, arena);
}

void Observation::closeBlock(uint32_t block)
{
    const Block &closed = function.blocks.items[block];
    uint32_t end = closed.first_instruction + closed.instruction_count;
    /* What follows the narrowing of a waterfall loop's threads runs only for those of its body. */
    if (!findSkippingEdge(block))
        placePlanned(place_at_end(&function, block), end);
    nextInstruction = end;
}

void Observation::followVanished(uint32_t index)
{
    const Instruction &modelled = function.instructions.items[index];
    const llvm::MCInstrDesc &descriptor = source.getSubtarget().getInstrInfo()->get(opcodes[index]);
    if (!modelled.operand_count || modelled.flags & INSTRUCTION_LIVE_INS)
        return;
    if (admitRemat(index, descriptor.mayLoad(), descriptor.isAsCheapAsAMove()))
        followed.allocation.erased[index] = true;
    else
        giveUp("deleted", modelled.opcode);
}

/* The model closes such a section to all edits, but only those that touch memory do harm. */
void Observation::admitMovesInExclusiveSections()
{
    ArrayRef edits(followed.allocation.edits.items, followed.allocation.edits.count);
    llvm::DenseSet<Place> withMemory;
    for (const Edit &edit : edits)
        if (edit.kind == EDIT_SPILL || edit.kind == EDIT_RELOAD)
            withMemory.insert(edit.place);
    for (const Edit &edit : edits) {
        if (withMemory.contains(edit.place) || !files_forbidden_at(&function, edit.place))
            continue;
        if (edit.place < place_at_end(&function, 0))
            function.instructions.items[edit.place].no_edit_before = 0;
        else
            function.blocks.items[edit.place - place_at_end(&function, 0)].no_edit_at_end = 0;
        followed.freedoms.insert("move-in-exclusive");
    }
}

Followed Observation::finish()
{
    source.resetDelegate(this);
    for (uint32_t b = 0; b < function.blocks.count; b++)
        if (b + 1 == function.blocks.count ||
            reading.blocks.items[b + 1] != reading.blocks.items[b])
            followBlock(*reading.blocks.items[b], b);
    closeWaterfalls();
    Allocation &allocation = followed.allocation;
    for (uint32_t i = 0; i < function.instructions.count; i++) {
        const Instruction &modelled = function.instructions.items[i];
        if (modelled.kind != INSTRUCTION_ORDINARY)
            continue;
        if (!accounted[i])
            followVanished(i);
        for (uint32_t o = modelled.first_operand;
             o < modelled.first_operand + modelled.operand_count; o++) {
            const Operand &operand = function.operands.items[o];
            if (allocation.erased[i])
                allocation.registers[o] = NO_REG;
            else if (allocation.registers[o] == NO_REG && allocation_slot(&allocation, o) == NONE)
                allocation.registers[o] =
                    operand.flags & OPERAND_PHYSICAL ? operand.reg : borrowable(operand.cls, {});
        }
        if (!allocation.erased[i] && !allocation_form(&allocation, i))
            followForm(i);
    }
    if (machine.threadFiles & reading.files)
        admitOverlaps();
    if (reading.exclusiveRegisters)
        admitMovesInExclusiveSections();
    auto emitted = followed.scored.edits;
    followed.scored = allocation;
    followed.scored.edits = emitted;
    allocation_sort_edits(&allocation, &function, arena);
    return followed;
}

} // namespace ralab
