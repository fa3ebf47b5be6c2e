/* Reads instructions: copies and their disguises as renamings, and the rest with their flags. */
#include "llvm/frozen.h"
#include "llvm/reader.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

namespace ralab
{

using namespace llvm::TargetOpcode;

Instruction &Reader::addInstruction(MachineInstr *instruction, const char *opcode,
                                    InstructionKind kind)
{
    vec_push(arena, &reading.instructions, instruction);
    Instruction &added = *vec_add(arena, &function.instructions);
    added = {opcode, function.operands.count,    0, NO_CLOBBER, 0,
             0,      static_cast<uint8_t>(kind), 0, 0,          0,
             0};
    return added;
}

void Reader::addOperand(const Operand &operand, MachineOperand *machineOperand)
{
    vec_push(arena, &function.operands, operand);
    vec_push(arena, &reading.operands, machineOperand);
    function.instructions.items[function.instructions.count - 1].operand_count++;
}

void Reader::noteHazard(const MachineInstr &instruction, Role role)
{
    met.changesVectorLength |= role == Role::ChangeVectorLength;
    met.hasExclusiveLoad |= (instruction.isInlineAsm() ? exclusiveRoleOf(instruction, machine)
                                                       : role) == Role::ExclusiveLoad;
}

/* A call through a register or a symbol may be any of the IR's. */
bool Reader::mayReturnTwice(const MachineInstr &call)
{
    /* Only PowerPC's __builtin_setjmp calls a block. */
    if (llvm::any_of(call.operands(), std::mem_fn(&MachineOperand::isMBB)))
        return true;
    if (!returnsTwice)
        return false;
    if (!twiceReturning) {
        twiceReturning.emplace();
        for (const llvm::Instruction &instruction : llvm::instructions(source.getFunction()))
            if (const auto *site = llvm::dyn_cast<llvm::CallBase>(&instruction))
                if (site->hasFnAttr(llvm::Attribute::ReturnsTwice))
                    twiceReturning->insert(site->getCalledOperand()->stripPointerCasts());
    }
    const auto *callee = llvm::find_if(call.operands(), std::mem_fn(&MachineOperand::isGlobal));
    return callee == call.operands_end() || twiceReturning->empty() ||
           twiceReturning->contains(callee->getGlobal());
}

/* Whether an undefined value must still be one value, as any other definition is. */
bool Reader::keepsUndefinedValues()
{
    if (!mayFreeze)
        mayFreeze = !options.isForLlvm && mayFreezeUndefined(source);
    return *mayFreeze;
}

/* By its form alone; its registers must also lie in one file. */
bool Reader::isRenaming(const MachineInstr &instruction, Role role)
{
    if (exclusive.holdsPlaceBefore(instruction) && instruction.isCopy())
        return false;
    switch (role) {
    case Role::Copy:
        /* A copy that reads the exec mask moves each thread's value like any other. */
        return instruction.getNumOperands() >= 2 && instruction.getOperand(0).isDef() &&
               llvm::all_of(
                   llvm::drop_begin(instruction.operands(), 2), [&](const MachineOperand &extra) {
                       return extra.isReg() && extra.isUse() && extra.getReg().isPhysical() &&
                              machine.isExecMask(extra.getReg());
                   });
    case Role::CopyIfSame:
        return instruction.getOperand(1).isIdenticalTo(instruction.getOperand(2)) &&
               !instruction.getOperand(1).isUndef() && instruction.getNumOperands() == 3;
    case Role::Undefine:
        return instruction.getNumOperands() == 1 &&
               !(instruction.isImplicitDef() && instruction.getOperand(0).getReg().isVirtual() &&
                 keepsUndefinedValues());
    case Role::FormTuple:
        return true;
    default:
        return instruction.isPHI() || instruction.isSubregToReg() || instruction.isRegSequence() ||
               instruction.isInsertSubreg() || instruction.isExtractSubreg();
    }
}

namespace
{

/* Where a renaming has its sources, and the subregister indices that go with them. */
struct RenamingForm {
    unsigned first, end, step;
};

RenamingForm formOf(const MachineInstr &instruction, Role role)
{
    unsigned count = instruction.getNumExplicitOperands();
    switch (instruction.getOpcode()) {
    case PHI:
    case REG_SEQUENCE:
        return {1, count, 2};
    case INSERT_SUBREG:
        return {1, 3, 1};
    case SUBREG_TO_REG:
        return {2, 3, 1};
    default:
        return {1, role == Role::Undefine || role == Role::FormTuple ? count : 2, 1};
    }
}

} // namespace

bool Reader::readRenaming(MachineInstr &instruction, const Opcode &opcode)
{
    MachineOperand &result = instruction.getOperand(0);
    Operand definition;
    if (!view(result, definition) ||
        (instruction.isInsertSubreg() &&
         machine.part(registers.getRegClass(result.getReg()), instruction.getOperand(3).getImm())
             .keepsRest))
        return false;
    auto sampleOf = [&](const Operand &operand) -> const Register & {
        return target
            .registers[operand.flags & OPERAND_PHYSICAL ? operand.reg
                                                        : target.classes[operand.cls].members[0]];
    };
    auto firstLaneOf = [&](const Operand &operand, unsigned subIndex) {
        RegId sample = &sampleOf(operand) - target.registers;
        return machine.part(machine.spillClass(sample), subIndex).firstLane;
    };
    /* What is spilled at one vector length cannot be reloaded at another. */
    if (hazards.changesVectorLength && result.getSubReg() && instruction.getNumOperands() > 1)
        return false;

    SmallVector<std::pair<Operand, MachineOperand *>, 4> uses;
    RenamingForm form = formOf(instruction, opcode.role);
    for (unsigned o = form.first; o < form.end; o += form.step) {
        MachineOperand &input = instruction.getOperand(o);
        /* What follows a source says where it comes from or goes to. */
        const MachineOperand &next =
            instruction.getOperand(std::min(o + 1, instruction.getNumOperands() - 1));
        Operand use;
        if (!view(input, use) || sampleOf(use).file != sampleOf(definition).file)
            return false;
        if (instruction.isPHI()) {
            use.from_block = next.getMBB()->getNumber();
        } else if (instruction.isExtractSubreg()) {
            use.first_lane += firstLaneOf(use, next.getImm());
            use.lane_count = definition.lane_count;
            use.cls = definition.cls;
        } else if (next.isImm()) {
            use.into_lane = firstLaneOf(definition, next.getImm());
        } else if (opcode.role == Role::FormTuple) {
            use.into_lane = o - 1;
        } else if (use.lane_count != definition.lane_count) {
            return false;
        }
        uses.emplace_back(use, &input);
    }
    addInstruction(&instruction, opcode.name,
                   instruction.isPHI() ? INSTRUCTION_PHI : INSTRUCTION_RENAME);
    addOperand(definition, &result);
    for (const auto &[use, input] : uses)
        addOperand(use, input);
    return true;
}

uint16_t Reader::clobberIndex(const uint32_t *mask)
{
    ArrayRef masks(reading.masks.items, reading.masks.count);
    size_t index = llvm::find(masks, mask) - masks.begin();
    if (index == masks.size()) {
        Clobber clobber = machine.clobberOf(mask, arena);
        if (!clobber.name)
            clobber.name = arena_printf(arena, "mask%zu", index);
        vec_push(arena, &reading.masks, mask);
        vec_push(arena, &function.clobbers, clobber);
    }
    return index;
}

/* A copy counts in one phase only: that of its destination, or failing that, of its source. */
bool Reader::isKeptCopy(const MachineInstr &instruction)
{
    if (!instruction.isCopy() || pending.empty())
        return false;
    llvm::Register to = instruction.getOperand(0).getReg();
    /* Saving and restoring the exec mask is control flow. */
    for (llvm::Register end : {to, instruction.getOperand(1).getReg()})
        if (end.isPhysical() && machine.isExecMask(end))
            return false;
    if (to.isVirtual())
        return machine.filesOf(registers.getRegClass(to)) & options.files;
    RegId reg = machine.registerOf(to);
    return reg == NO_REG || options.files >> target.registers[reg].file & 1;
}

void Reader::readOrdinary(MachineInstr &instruction, const Opcode &opcode, bool needed)
{
    pending.clear();
    pendingMask = nullptr;
    physicalDefinitions = 0;
    hasImplicitVirtual = hasTie = usesFrame = false;
    gatherOperands(instruction, opcode);
    noteHazard(instruction, opcode.role);
    for (MachineInstr *inner = &instruction; inner->isBundledWithSucc();) {
        inner = inner->getNextNode();
        gatherOperands(*inner, machine.opcode(inner->getOpcode()));
        noteHazard(*inner, machine.opcode(inner->getOpcode()).role);
    }
    /* The funclet that returns has kept no register for the code that goes on. */
    if (instruction.isEHScopeReturn())
        pendingMask = instruction.getParent()->getEndClobberMask(&registerInfo);
    if (pending.empty() && !pendingMask && !needed && !options.allInstructions)
        return;

    Instruction &added = addInstruction(&instruction, opcode.name, INSTRUCTION_ORDINARY);
    bool isTailCall = instruction.isCall() && instruction.isReturn();
    if (pendingMask)
        added.clobber = clobberIndex(pendingMask);
    if (opcode.role == Role::SetJump ||
        (pendingMask && instruction.isCall() && !instruction.isTerminator() &&
         mayReturnTwice(instruction)))
        vec_push(arena, &reading.callsReturningTwice, function.instructions.count - 1);
    if (usesFrame || (instruction.isCall() && !isTailCall) ||
        instructionInfo.isFrameInstr(instruction))
        added.flags |= INSTRUCTION_NEEDS_FRAME;
    if (isKeptCopy(instruction))
        added.flags |= INSTRUCTION_KEPT_COPY;
    if (opcode.role == Role::Prime || opcode.role == Role::Unprime)
        added.flags |= INSTRUCTION_CONVERSION;
    if (physicalDefinitions > 1)
        dropOverlappingDefinitions();
    addPendingOperands();
    if (added.operand_count && !pendingMask)
        added.flags |= rematFlags(instruction, opcode);
}

/* A `needed` instruction is listed even if it has no operand in this phase. */
void Reader::readInstruction(MachineInstr &instruction, bool needed)
{
    const Opcode &opcode = machine.opcode(instruction.getOpcode());
    if (isRenaming(instruction, opcode.role) && readRenaming(instruction, opcode))
        return;
    /* A PHI that is not one here belongs to another phase. */
    if (!instruction.isPHI())
        readOrdinary(instruction, opcode, needed);
}

} // namespace ralab
