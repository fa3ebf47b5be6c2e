#include "llvm/frame_needs.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/PseudoSourceValue.h>
#include <llvm/CodeGen/TargetFrameLowering.h>

namespace ralab
{
namespace
{

bool isKnownToMissTheStack(const llvm::MachineMemOperand *access)
{
    if (const llvm::PseudoSourceValue *place = access->getPseudoValue())
        return place->isJumpTable() || place->isConstantPool();
    const llvm::Value *object =
        access->getValue() ? llvm::getUnderlyingObject(access->getValue()) : nullptr;
    if (const auto *argument = llvm::dyn_cast_or_null<llvm::Argument>(object))
        return !argument->hasPassPointeeByValueCopyAttr();
    return llvm::isa_and_nonnull<llvm::GlobalValue>(object);
}

bool mayTouchTheStack(const MachineInstr &instruction)
{
    return instruction.mayLoadOrStore() &&
           (instruction.isCall() || instruction.hasUnmodeledSideEffects() ||
            instruction.memoperands_empty() ||
            !llvm::all_of(instruction.memoperands(), isKnownToMissTheStack));
}

/* One instruction is enough for a block. */
void markMemoryAccess(Reading &reading, const Block &block)
{
    for (uint32_t i = block.first_instruction;
         i < block.first_instruction + block.instruction_count; i++) {
        Instruction &instruction = reading.function.instructions.items[i];
        const MachineInstr *original = reading.instructions.items[i];
        if (original && instruction.kind == INSTRUCTION_ORDINARY && mayTouchTheStack(*original))
            instruction.flags |= INSTRUCTION_NEEDS_FRAME;
        if (instruction.flags & INSTRUCTION_NEEDS_FRAME)
            return;
    }
}

/* To reach offsets past 255, AArch64 saves one more register as a scratch: the last of its list
 * that is unused. The allocators come to that one last too. */
void addScratchOfBigFrame(const MachineFunction &source, Reading &reading)
{
    constexpr uint64_t REACH = 255, USUAL_SAVES = 64;
    if (source.getFrameInfo().estimateStackSize(source) + USUAL_SAVES <= REACH)
        return;
    const RegisterFile &file = reading.function.target->files[0];
    for (LaneId lane = file.first_lane + file.lane_count; lane-- > file.first_lane;) {
        MCRegister reg = reading.machine->llvmRegister(reading.machine->laneRegister(lane));
        if (StringRef(source.getSubtarget().getRegisterInfo()->getName(reg)) == "X28")
            lane_set_add(&reading.function.frame_saved, lane);
    }
}

} // namespace

/* LLVM walks the blocks once, and assumes that the address of the stack has escaped in those it has
 * not seen yet. So from a loop on, every access through an unknown pointer needs the frame. */
void markFrameNeeds(const MachineFunction &source, Reading &reading)
{
    llvm::BitVector isAfterLoop(source.getNumBlockIDs(), true);
    for (const MachineBasicBlock *block :
         llvm::ReversePostOrderTraversal<const MachineFunction *>(&source))
        isAfterLoop[block->getNumber()] =
            llvm::any_of(block->predecessors(), [&](const MachineBasicBlock *from) {
                return isAfterLoop.test(from->getNumber());
            });
    for (uint32_t b = 0; b < reading.function.blocks.count; b++)
        if (isAfterLoop.test(reading.blocks.items[b]->getNumber()))
            markMemoryAccess(reading, reading.function.blocks.items[b]);
}

bool hasPrivateFrame(const MachineFunction &function)
{
    const llvm::MachineFrameInfo &frame = function.getFrameInfo();
    if (frame.hasVarSizedObjects() || frame.isFrameAddressTaken() || frame.isReturnAddressTaken() ||
        frame.hasOpaqueSPAdjustment() || frame.hasStackMap() || frame.hasPatchPoint() ||
        function.getFunction().isVarArg() || function.hasInlineAsm() ||
        function.exposesReturnsTwice())
        return false;
    for (int object = frame.getObjectIndexBegin(); object < frame.getObjectIndexEnd(); object++)
        if (!frame.isDeadObjectIndex(object) && !frame.isSpillSlotObjectIndex(object) &&
            (!frame.isImmutableObjectIndex(object) || frame.isAliasedObjectIndex(object)))
            return false;
    return true;
}

void DisguisedAccesses::disguise(MachineFunction &function)
{
    if (function.size() == 1 || !hasPrivateFrame(function))
        return;
    llvm::MachineMemOperand *constant =
        function.getMachineMemOperand(llvm::MachinePointerInfo::getConstantPool(function),
                                      llvm::MachineMemOperand::MOLoad, 1, llvm::Align());
    for (MachineBasicBlock &block : function)
        for (MachineInstr &instruction : block) {
            if (!instruction.mayLoadOrStore() || instruction.isCall() || instruction.isTerminator())
                continue;
            originals.emplace_back(&instruction, instruction.memoperands());
            instruction.setMemRefs(function, constant);
        }
}

void DisguisedAccesses::reveal(MachineFunction &function)
{
    for (const auto &[instruction, accesses] : originals)
        instruction->setMemRefs(function, accesses);
    originals.clear();
}

static MCRegister nativeAround(const Machine &machine, LaneId lane)
{
    const RegisterFile &file = machine.target.files[machine.target.lane_file[lane]];
    LaneId first = lane - (lane - file.first_lane) % file.lanes_per_native;
    return machine.llvmRegister(
        target_register_at(&machine.target, first, file.lanes_per_native, 0));
}

/* The frame pointer, and the VGPRs whose lanes are the slots of SGPRs. A kernel saves nothing. */
void readFrameSaves(const MachineFunction &source, Reading &reading)
{
    const MachineRegisterInfo &registers = source.getRegInfo();
    const llvm::MCPhysReg *saved = registers.getCalleeSavedRegs();
    if (!saved || !*saved)
        return;
    const TargetSubtargetInfo &subtarget = source.getSubtarget();
    MCRegister framePointer = subtarget.getFrameLowering()->hasFP(source)
                                  ? subtarget.getRegisterInfo()->getFrameRegister(source).asMCReg()
                                  : MCRegister();
    if (subtarget.getTargetTriple().isAArch64())
        addScratchOfBigFrame(source, reading);
    const Target *target = reading.function.target;
    RegId frame = framePointer ? reading.machine->registerOf(framePointer) : RegId{NO_REG};
    for (LaneId lane = 0; lane < target->lane_count; lane++) {
        FileId file = target->lane_file[lane];
        if (!(reading.files >> file & 1) || !lane_set_has(&reading.reservedByLlvm, lane))
            continue;
        if (target->files[file].sets_occupancy
                ? !registers.reg_nodbg_empty(nativeAround(*reading.machine, lane))
                : frame != NO_REG && target->registers[frame].lanes[0] == lane)
            lane_set_add(&reading.function.frame_saved, lane);
    }
}

} // namespace ralab
