#include "llvm/exec_reader.h"

#include "llvm/whole_quad.h"
#include "llvm/whole_wave.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/InlineAsm.h>

namespace ralab
{
namespace
{

/* Assembly often leaves the mask out of its clobbers, as LLVM warns of a reserved register there.
 */
bool mentionsMask(const MachineInstr &assembly)
{
    StringRef text = assembly.getOperand(llvm::InlineAsm::MIOp_AsmString).getSymbolName();
    return text.contains_insensitive("exec") || text.contains_insensitive("cmpx");
}

bool branchesOnThreads(ExecRole role)
{
    return role == ExecRole::SkipIfNoThreads || role == ExecRole::LoopIfThreads;
}

} // namespace

ExecReader::ExecReader(MachineFunction &machineFunction, Machine &derived,
                       const ReadOptions &chosen, Arena *owner, Reading &result)
    : source(machineFunction), machine(derived), options(chosen), arena(owner), reading(result),
      isLowered(source.getProperties().hasNoPHIs())
{
    mask.files = machine.threadFiles & options.files;
    if (mask.files && isLowered)
        waterfalls = findWaterfalls(source, machine);
}

const MachineBasicBlock *ExecReader::threadlessSuccessor(const MachineBasicBlock &block) const
{
    if (!machine.threadFiles)
        return nullptr;
    for (const MachineInstr &terminator : block.terminators()) {
        ExecRole role = roleOf(terminator);
        if (!branchesOnThreads(role))
            continue;
        const MachineBasicBlock *taken = targetOf(terminator);
        for (const MachineBasicBlock *successor : block.successors())
            if (role == ExecRole::LoopIfThreads && successor != taken)
                return successor;
        return taken;
    }
    return nullptr;
}

/* A repeat runs in the threads that need it, so each must get its result from itself alone. */
bool ExecReader::isStableInput(const MachineOperand &input) const
{
    return mask.files && !input.getParent()->isConvergent() &&
           roleOf(*input.getParent()) == ExecRole::Plain &&
           source.getSubtarget().getInstrInfo()->isIgnorableUse(input);
}

void ExecReader::noteThreadlessEdge()
{
    vec_push(arena, &mask.threadless_edges, reading.function.edges.count - 1);
}

bool ExecReader::isMask(const MachineOperand &operand) const
{
    return operand.isReg() && operand.getReg().isPhysical() && machine.isExecMask(operand.getReg());
}

std::optional<ExecEffect> ExecReader::effectOfWrite(const MachineInstr &write, ExecRole role)
{
    if (role == ExecRole::OrMask &&
        (!isLowered || llvm::any_of(write.explicit_uses(), [&](auto &use) { return isMask(use); })))
        return EXEC_WAKE;
    if (write.isTerminator() && std::exchange(isKilling, false))
        return EXEC_KILL;
    if (role == ExecRole::AndMask && hasHelpers && isMask(write.getOperand(1)))
        return EXEC_DROP_HELPERS;
    if (write.isTerminator() && threadlessSuccessor(*write.getParent()))
        return std::nullopt;
    if (startsWholeWaveCopy(write, machine))
        return EXEC_WIDEN_COPY;

    switch (role) {
    case ExecRole::NoMaskWrite:
        return std::nullopt;
    case ExecRole::MoveMask:
        /* A copy that saves the mask claims to write it, only to stay where it is. */
        if (!isMask(write.getOperand(0)))
            return std::nullopt;
        return write.getOperand(1).isReg() ? EXEC_RESTORE : EXEC_ARBITRARY;
    case ExecRole::SaveAndOrMask:
        return write.getOperand(1).isReg() ? EXEC_WAKE : EXEC_ARBITRARY;
    case ExecRole::NarrowThreads:
        if (waterfallAt(*write.getParent()).narrowing == &write)
            return std::nullopt;
        return EXEC_NARROW;
    case ExecRole::AddHelpers:
        hasHelpers = true;
        return isMask(write.getOperand(1)) ? EXEC_ADD_HELPERS : EXEC_ARBITRARY;
    case ExecRole::EnterStrictMode:
        return EXEC_WIDEN;
    case ExecRole::LeaveStrictMode:
        return EXEC_RESTORE;
    case ExecRole::Plain:
        if (isLowered)
            reading.refusal = arena_printf(arena, "a write of the exec mask by %s is not supported",
                                           machine.opcode(write.getOpcode()).name);
        return std::nullopt;
    default:
        return EXEC_ARBITRARY;
    }
}

/* Of an instruction that does not declare a write of the whole mask. */
std::optional<ExecEffect> ExecReader::effectOfOther(const MachineInstr &instruction, ExecRole role)
{
    switch (role) {
    case ExecRole::EndIfAllKilled:
        isKilling = true;
        return std::nullopt;
    case ExecRole::ReadQuad:
        /* Elsewhere LLVM takes a sample to have no derivatives, as in OpenCL's kernels. */
        if (source.getFunction().getCallingConv() == llvm::CallingConv::AMDGPU_PS)
            return EXEC_READ_QUAD;
        return std::nullopt;
    case ExecRole::ReadWave:
        return EXEC_READ_WAVE;
    case ExecRole::Return:
        if (source.getFunction().hasFnAttribute("amdgpu-ps-wqm-outputs"))
            return EXEC_READ_QUAD;
        return std::nullopt;
    case ExecRole::Assembly:
        if (mentionsMask(instruction))
            return EXEC_ARBITRARY;
        return std::nullopt;
    default:
        return std::nullopt;
    }
}

/* A bundle reaches as far as the instruction in it that reaches furthest. */
ExecRole ExecReader::roleOfBundle(const MachineInstr &bundle) const
{
    ExecRole found = ExecRole::Plain;
    for (const MachineInstr *inner = &bundle; inner->isBundledWithSucc();) {
        ExecRole role = roleOf(*(inner = inner->getNextNode()));
        if (role == ExecRole::ReadQuad)
            return role;
        if (role == ExecRole::ReadWave)
            found = role;
    }
    return found;
}

void ExecReader::findEvents()
{
    const MachineRegisterInfo &registers = source.getRegInfo();
    llvm::SmallPtrSet<const MachineInstr *, 32> writers, upperWriters;
    for (MCRegister part :
         registers.getTargetRegisterInfo()->subregs_inclusive(machine.execMask[1]))
        for (const MachineInstr &write : registers.def_instructions(part))
            (machine.isExecMask(part) ? writers : upperWriters)
                .insert(&*llvm::getBundleStart(write.getIterator()));

    for (uint32_t i = 0; i < reading.instructions.count; i++) {
        const MachineInstr *instruction = reading.instructions.items[i];
        if (!instruction)
            continue;
        ExecRole role = roleOf(*instruction);
        std::optional<ExecEffect> effect;
        if (branchesOnThreads(role))
            effect = StringRef(reading.function.instructions.items[i].opcode) == "SI_ELSE"
                         ? EXEC_WAKE
                         : EXEC_BRANCH;
        else if (writers.contains(instruction))
            effect = effectOfWrite(*instruction, role);
        else if (upperWriters.contains(instruction))
            effect = EXEC_ARBITRARY;
        else
            effect = effectOfOther(*instruction,
                                   instruction->isBundled() ? roleOfBundle(*instruction) : role);
        if (effect)
            vec_push(arena, &mask.events, {i, *effect, NONE});
    }
}

/* It is the last edge of the loop's header. */
void ExecReader::findSkippingEdges()
{
    const Function &function = reading.function;
    for (uint32_t b = 0; !waterfalls.empty() && b < function.blocks.count; b++) {
        const Block &block = function.blocks.items[b];
        const MachineBasicBlock *latch = waterfallAt(*reading.blocks.items[b]).latch;
        if (latch && latch != reading.blocks.items[b])
            vec_push(arena, &mask.skipping_edges,
                     block.first_successor + block.successor_count - 1);
    }
}

void ExecReader::addBypasses()
{
    Function &function = reading.function;
    findSkippingEdges();
    bool readsOthers =
        llvm::any_of(ArrayRef(mask.events.items, mask.events.count), [](auto &event) {
            return event.effect == EXEC_READ_QUAD || event.effect == EXEC_READ_WAVE;
        });
    uint32_t room = readsOthers ? roomForOtherThreads(source, machine, options.registers) : 0;
    reading.bypasses = bypasses_find(&function, &mask, room, arena);
    if (!reading.bypasses.count)
        return;

    const uint32_t *origins = bypasses_add(&function, &reading.bypasses, mask.files, arena);
    MachineBasicBlock *const *old = reading.blocks.items;
    reading.blocks = {};
    for (uint32_t b = 0; b < function.blocks.count; b++)
        vec_push(arena, &reading.blocks, old[origins[b]]);
    uint32_t piece = 0;
    for (DebugValue &value :
         llvm::MutableArrayRef(reading.debugValues.items, reading.debugValues.count)) {
        while (origins[piece] < value.block ||
               (piece + 1 < function.blocks.count && origins[piece + 1] == value.block &&
                function.blocks.items[piece + 1].first_instruction < value.before))
            piece++;
        value.block = piece;
    }
}

bool ExecReader::finish()
{
    if (!mask.files)
        return true;
    llvm::CallingConv::ID convention = source.getFunction().getCallingConv();
    if (!isModelledConvention(convention))
        reading.refusal =
            arena_printf(arena, "calling convention %u is not supported on AMDGPU", convention);
    findEvents();
    if (reading.refusal)
        return false;
    exec_mask_forbid_edits(&reading.function, &mask, arena);
    if (isLowered && options.bypasses)
        addBypasses();
    return true;
}

} // namespace ralab
