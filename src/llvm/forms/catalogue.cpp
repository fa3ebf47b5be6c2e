#include "llvm/forms/catalogue.h"

#include "llvm/forms/mechanisms.h"
#include "llvm/forms/stack_maps.h"

#include <llvm/IR/Function.h>

namespace ralab::forms
{
namespace
{

uint64_t mixed(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

/* A hash of all that LLVM's hooks or the explorer look at, but for the function. */
uint64_t signatureOf(uint64_t hash, const Reading &reading, uint32_t index,
                     ArrayRef<Follower> followers, Prospects prospects)
{
    const MachineInstr &own = *reading.instructions.items[index];
    const MachineRegisterInfo &registers = own.getMF()->getRegInfo();
    const Instruction &modelled = reading.function.instructions.items[index];
    hash = mixed(hash, own.getOpcode() << 2 | prospects.folds << 1 | prospects.compresses);
    for (const MachineOperand &operand : own.operands()) {
        uint64_t word = 0;
        if (operand.isImm())
            word = prospects.immediatesMatter ? operand.getImm() : operand.getImm() != 0;
        else if (operand.isReg() && operand.getReg().isVirtual())
            word = reading.machine->filesOf(registers.getRegClass(operand.getReg())) << 20 |
                   operand.getSubReg() << 2 | operand.isUndef() << 1 | 1;
        else if (operand.isReg() && operand.isUse() && reading.machine->threadFiles)
            word = reading.machine->filesOf(operand.getReg()) << 2;
        else if (operand.isReg())
            word = operand.getReg().id() << 3 | operand.isDead() << 2 | operand.isUndef() << 1;
        hash = mixed(hash + operand.getType(), word);
    }
    for (const Operand &operand :
         ArrayRef(instruction_operands(&reading.function, &modelled), modelled.operand_count))
        hash = mixed(hash, operand.cls << 16 | (operand.first_lane != 0) << 8 | operand.flags);
    for (const Follower &follower : followers)
        hash = mixed(hash, follower.machineOperand->getOperandNo() << 16 |
                               (follower.operand - modelled.first_operand));
    /* The top two values are DenseMap's own. */
    return hash >> 1;
}

/* Whether each virtual operand of the model is one explicit operand of LLVM's, and all of it. */
bool isPlain(const Reading &reading, uint32_t index, ArrayRef<Follower> followers)
{
    const Instruction &modelled = reading.function.instructions.items[index];
    for (uint32_t o = modelled.first_operand; o < modelled.first_operand + modelled.operand_count;
         o++) {
        const MachineOperand *own = reading.operands.items[o];
        if (!own || (own->getReg().isVirtual() ? own->isImplicit() : own->isTied()))
            return false;
    }
    return llvm::none_of(followers, [](const Follower &follower) {
        return follower.subIndex || follower.machineOperand->isImplicit();
    });
}

bool hasRegisters(const Reading &reading, const Variant &variant)
{
    return llvm::all_of(variant.constraints, [&](const Constraint &constraint) {
        return constraint.cls == NO_CLASS ||
               llvm::any_of(membersOf(reading.function.target->classes[constraint.cls]),
                            [&](RegId reg) { return isAllocatable(reading, reg); });
    });
}

} // namespace

Prospects Catalogue::prospectsOf(const MachineInstr &instruction, Machine &machine)
{
    Prospects &found = prospects[instruction.getOpcode()];
    if (found.known)
        return found;
    const llvm::Triple &triple = instruction.getMF()->getSubtarget().getTargetTriple();
    const llvm::MCInstrDesc &descriptor = instruction.getDesc();
    StringRef name = machine.opcode(instruction.getOpcode()).name;
    bool hasTie = llvm::any_of(llvm::seq(descriptor.getNumOperands()), [&](unsigned n) {
        return descriptor.getOperandConstraint(n, llvm::MCOI::TIED_TO) == 0;
    });
    found.known = true;
    found.restructures =
        (hasTie && (descriptor.isCommutable() || descriptor.isConvertibleTo3Addr())) ||
        hasSiblings(name, triple);
    found.folds = mayFold(name, descriptor, triple);
    found.isDestructive = isDestructive(name, triple);
    found.compresses = triple.isRISCV() && shortKindOf(name, true) != ShortKind{};
    found.hasCarry = hasCarry(name, triple);
    /* Most of x86's have many values. A lea can take any but a shift count or a subtrahend. */
    found.immediatesMatter = triple.isX86()
                                 ? (descriptor.isCommutable() && !descriptor.mayLoad()) ||
                                       name.starts_with("SHL") || name.starts_with("SUB")
                                 : found.needTrials();
    return found;
}

void Catalogue::list(Entry &entry, Reading &reading, Arena *arena)
{
    Function &function = reading.function;
    entry.firstForm = function.forms.count;
    for (const Variant &variant : llvm::drop_begin(entry.variants)) {
        if (!hasRegisters(reading, variant))
            continue;
        vec_push(arena, &function.forms,
                 {reading.machine->opcode(variant.opcode).name, function.constraints.count,
                  variant.moves, variant.bytes});
        vec_push(arena, &reading.variants, &variant);
        for (const Constraint &constraint : variant.constraints)
            vec_push(arena, &function.constraints, constraint);
    }
    entry.formCount = function.forms.count - entry.firstForm;
}

void Catalogue::offer(MachineFunction &source, Reading &reading, Arena *arena)
{
    Function &function = reading.function;
    prospects.resize(source.getSubtarget().getInstrInfo()->getNumOpcodes());
    readings++;
    uint64_t context =
        llvm::hash_combine(&source.getSubtarget(), reading.machine, reading.files,
                           source.getFunction().hasOptSize(), source.getFunction().hasMinSize());
    /* Slots need care across a second return, and none may be touched in an exclusive section. */
    bool allowsMemory = !function.private_slots && !reading.callsReturningTwice.count &&
                        !reading.exclusiveRegisters;
    std::optional<Workshop> workshop;
    ArrayRef later(reading.followers.items, reading.followers.count);

    for (uint32_t i = 0; i < function.instructions.count; i++) {
        Instruction &modelled = function.instructions.items[i];
        if (modelled.kind != INSTRUCTION_ORDINARY || !modelled.operand_count ||
            modelled.flags & INSTRUCTION_LIVE_INS)
            continue;
        const MachineInstr &instruction = *reading.instructions.items[i];
        Prospects own = prospectsOf(instruction, *reading.machine);
        own.folds &= allowsMemory && !instruction.getCFIType();
        /* Most instructions have these, and elsewhere their wishes say as much as is wanted. */
        own.compresses &= function.for_size;
        if (!own.any() || instruction.isBundled())
            continue;
        uint32_t end = modelled.first_operand + modelled.operand_count;
        later =
            later.drop_while([&](const Follower &f) { return f.operand < modelled.first_operand; });
        ArrayRef followers = later.take_while([&](const Follower &f) { return f.operand < end; });
        if (!isPlain(reading, i, followers))
            continue;
        if (isStackMap(instruction)) {
            offerStackMapSlots(reading, i);
            continue;
        }

        Entry *&entry = bySignature[signatureOf(context, reading, i, followers, own)];
        if (!entry)
            entry = &entries.emplace_back(Entry{explore(reading, i, followers, own, workshop)});
        if (entry->variants.empty())
            continue;
        if (std::exchange(entry->reading, readings) != readings)
            list(*entry, reading, arena);
        modelled.first_form = entry->firstForm;
        modelled.form_count = entry->formCount;
        if (!entry->variants[0].fold)
            continue;
        if (!reading.writtenVariants)
            reading.writtenVariants =
                arena_zeros(arena, const Variant *, function.instructions.count);
        reading.writtenVariants[i] = entry->variants.data();
        for (auto [n, constraint] : llvm::enumerate(entry->variants[0].constraints))
            function.operands.items[modelled.first_operand + n].flags |= constraint.flags;
    }
}

} // namespace ralab::forms
