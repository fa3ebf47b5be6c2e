#include "llvm/forms/stack_maps.h"

#include "llvm/forms/mechanisms.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/StackMaps.h>

namespace ralab
{
namespace
{

class Folder
{
  public:
    Folder(MachineInstr &stackMap, Machine &derived)
        : instruction(&stackMap), function(*stackMap.getMF()), registers(function.getRegInfo()),
          instructionInfo(*function.getSubtarget().getInstrInfo()), machine(derived)
    {
    }

    bool run()
    {
        bool changed = false;
        for (FileId file = 0; file < machine.target.file_count; file++)
            for (llvm::Register reg : findExcess(file)) {
                fold(reg);
                changed = true;
            }
        return changed;
    }

  private:
    bool isInFile(const MachineOperand &operand, FileId file) const
    {
        return operand.isReg() && operand.getReg().isVirtual() &&
               machine.filesOf(registers.getRegClass(operand.getReg())) >> file & 1;
    }

    /* The members that neither the function nor the instruction's fixed operands have taken. */
    int freeMembers(const TargetRegisterClass &cls) const
    {
        return llvm::count_if(cls.getRawAllocationOrder(function), [&](MCRegister reg) {
            const TargetRegisterInfo *info = registers.getTargetRegisterInfo();
            return !registers.isReserved(reg) && !instruction->readsRegister(reg, info) &&
                   instruction->findRegisterDefOperandIdx(reg, info, false, false) < 0;
        });
    }

    /* Live values give way from the last on, and relocated pointers only after all others. */
    SmallVector<llvm::Register> findExcess(FileId file) const
    {
        unsigned firstLive = instructionInfo.getPatchpointUnfoldableRange(*instruction).second;
        llvm::SetVector<llvm::Register> relocated, recorded;
        llvm::SmallPtrSet<const TargetRegisterClass *, 4> classes;
        llvm::DenseMap<llvm::Register, int> taken;
        int room = 0;
        for (const MachineOperand &operand : instruction->operands()) {
            if (!isInFile(operand, file) || (operand.isDef() && operand.isTied()))
                continue;
            /* Each use is counted, as a class or a tie may keep two from sharing a register. */
            room--;
            classes.insert(registers.getRegClass(operand.getReg()));
            if (operand.getOperandNo() < firstLive || operand.isImplicit())
                continue;
            taken[operand.getReg()]++;
            (operand.isTied() ? relocated : recorded).insert(operand.getReg());
        }
        if (classes.empty())
            return {};
        room += *llvm::min_element(
            llvm::map_to_vector(classes, [&](auto *cls) { return freeMembers(*cls); }));
        SmallVector<llvm::Register> excess;
        relocated.set_union(recorded);
        for (llvm::Register reg : llvm::reverse(relocated))
            if (room < 0) {
                excess.push_back(reg);
                room += taken[reg];
            }
        return excess;
    }

    void fold(llvm::Register reg)
    {
        const TargetRegisterClass *cls = registers.getRegClass(reg);
        const TargetRegisterInfo &registerInfo = *function.getSubtarget().getRegisterInfo();
        int slot = function.getFrameInfo().CreateSpillStackObject(registerInfo.getSpillSize(*cls),
                                                                  registerInfo.getSpillAlign(*cls));
        unsigned firstLive = instructionInfo.getPatchpointUnfoldableRange(*instruction).second;
        SmallVector<unsigned, 4> folded;
        llvm::Register relocated;
        bool isRead = false;
        for (unsigned o = firstLive; o < instruction->getNumExplicitOperands(); o++) {
            const MachineOperand &operand = instruction->getOperand(o);
            if (!operand.isReg() || operand.getReg() != reg)
                continue;
            isRead |= !operand.isUndef();
            folded.push_back(o);
            if (!operand.isTied())
                continue;
            folded.push_back(instruction->findTiedOperandIdx(o));
            relocated = instruction->getOperand(folded.back()).getReg();
            instruction->untieRegOperand(o);
        }
        MachineBasicBlock &block = *instruction->getParent();
        if (isRead)
            instructionInfo.storeRegToStackSlot(block, instruction, reg, false, slot, cls, {});
        MachineInstr *replacement = instructionInfo.foldMemoryOperand(*instruction, folded, slot);
        if (instruction->shouldUpdateAdditionalCallInfo())
            function.moveAdditionalCallInfo(instruction, replacement);
        std::exchange(instruction, replacement)->eraseFromParent();
        if (relocated)
            reload(relocated, slot);
    }

    /* The collector may have moved the object, whichever way the call ends. */
    void reload(llvm::Register reg, int slot)
    {
        const TargetRegisterClass *cls = registers.getRegClass(reg);
        MachineBasicBlock &block = *instruction->getParent();
        instructionInfo.loadRegFromStackSlot(block, std::next(instruction->getIterator()), reg,
                                             slot, cls, {});
        bool isLastCall = std::none_of(std::next(instruction->getIterator()), block.instr_end(),
                                       [](const MachineInstr &later) { return later.isCall(); });
        for (MachineBasicBlock *pad : block.successors()) {
            if (!pad->isEHPad() || !isLastCall)
                continue;
            if (pad->pred_size() > 1)
                fail(nameOf(function) + ": a statepoint relocates more pointers than there are "
                                        "registers, and shares its landing pad");
            instructionInfo.loadRegFromStackSlot(*pad, pad->SkipPHIsLabelsAndDebug(pad->begin()),
                                                 reg, slot, cls, {});
        }
    }

    MachineInstr *instruction;
    MachineFunction &function;
    MachineRegisterInfo &registers;
    const TargetInstrInfo &instructionInfo;
    Machine &machine;
};

} // namespace

void offerStackMapSlots(Reading &reading, uint32_t index)
{
    const MachineInstr &stackMap = *reading.instructions.items[index];
    /* A pointer may be listed twice, and the collector must find both in one place. */
    if (llvm::any_of(stackMap.all_defs(), std::mem_fn(&MachineOperand::isTied)))
        return;
    const MachineFunction &source = *stackMap.getMF();
    unsigned firstLive =
        source.getSubtarget().getInstrInfo()->getPatchpointUnfoldableRange(stackMap).second;
    const Instruction &modelled = reading.function.instructions.items[index];
    for (uint32_t o = modelled.first_operand; o < modelled.first_operand + modelled.operand_count;
         o++) {
        Operand &operand = reading.function.operands.items[o];
        if (!(operand.flags & (OPERAND_DEF | OPERAND_PHYSICAL)) && operand.tied == NOT_TIED &&
            reading.operands.items[o]->getOperandNo() >= firstLive &&
            forms::canBeInMemory(*reading.operands.items[o], operand, *reading.machine))
            operand.flags |= OPERAND_MEMORY;
    }
}

void recordInSlots(MachineInstr &stackMap, const Reading &reading, ArrayRef<int> objects)
{
    MachineFunction &source = *stackMap.getMF();
    const TargetRegisterInfo &registerInfo = *source.getSubtarget().getRegisterInfo();
    for (unsigned n = 0; !objects.empty(); n++) {
        const MachineOperand &value = stackMap.getOperand(n);
        if (!value.isReg() || !value.getReg().isVirtual() ||
            reading.virtualNumbers[value.getReg().virtRegIndex()] == NONE)
            continue;
        unsigned size =
            value.getSubReg()
                ? registerInfo.getSubRegIdxSize(value.getSubReg()) / CHAR_BIT
                : registerInfo.getSpillSize(*source.getRegInfo().getRegClass(value.getReg()));
        int object = objects.consume_front();
        stackMap.insert(stackMap.operands_begin() + n,
                        {MachineOperand::CreateImm(llvm::StackMaps::IndirectMemRefOp),
                         MachineOperand::CreateImm(size), MachineOperand::CreateFI(object)});
        stackMap.getOperand(n + 3).ChangeToImmediate(0);
        stackMap.addMemOperand(source, source.getMachineMemOperand(
                                           llvm::MachinePointerInfo::getFixedStack(source, object),
                                           llvm::MachineMemOperand::MOLoad, size,
                                           source.getFrameInfo().getObjectAlign(object)));
    }
}

bool foldExcessStackMapOperands(MachineFunction &function, Machine &machine)
{
    const llvm::MachineFrameInfo &frame = function.getFrameInfo();
    bool changed = false;
    if (!frame.hasStackMap() && !frame.hasPatchPoint() && !frame.hasCalls())
        return false;
    bool isFrozen = false;
    for (MachineBasicBlock &block : function)
        for (MachineInstr &instruction : llvm::make_early_inc_range(block))
            if (isStackMap(instruction)) {
                if (!std::exchange(isFrozen, true))
                    function.getRegInfo().freezeReservedRegs();
                changed |= Folder(instruction, machine).run();
            }
    return changed;
}

} // namespace ralab
