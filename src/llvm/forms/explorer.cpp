#include "llvm/forms/explorer.h"

#include "llvm/forms/mechanisms.h"

namespace ralab::forms
{
namespace
{

using Constraints = SmallVector<Constraint, 4>;

bool isSameConstraint(const Constraint &a, const Constraint &b)
{
    return a.cls == b.cls && a.tied == b.tied && a.flags == b.flags;
}

class Explorer
{
  public:
    Explorer(const Subject &subject, uint32_t first, Workshop &place, Variants &found)
        : machine(subject.machine), target(machine.target), workshop(place),
          original(subject.instruction), triple(original.getMF()->getSubtarget().getTargetTriple()),
          operands(subject.operands), machineOperands(subject.machineOperands), firstOperand(first),
          markers(operands.size()), variants(found)
    {
    }

    void run(ArrayRef<Follower> followers, Prospects prospects)
    {
        MachineInstr *marked = mark(followers);
        if (!marked)
            return;
        states.push_back({marked, variants.pop_back_val()});
        /* An undefined tied source has the result's register, and must stay tied. */
        if (prospects.restructures && isMarked(0) && operands[0].flags & OPERAND_DEF &&
            llvm::none_of(followers, [](const Follower &f) { return f.machineOperand->isTied(); }))
            restructure();

        for (const State &state : states)
            if (llvm::none_of(variants, [&](const Variant &known) {
                    return llvm::equal(known.constraints, state.variant.constraints,
                                       isSameConstraint);
                })) {
                variants.push_back(state.variant);
                distinct.push_back(&state);
            }
        for (size_t v = 0; prospects.folds && v < distinct.size(); v++)
            addFolds(v);
    }

  private:
    struct State {
        const MachineInstr *copy;
        Variant variant;
    };

    bool isMarked(unsigned n) const
    {
        return !(operands[n].flags & OPERAND_PHYSICAL);
    }

    /* Null if the instruction takes more registers than there are. */
    MachineInstr *mark(ArrayRef<Follower> followers)
    {
        MachineInstr &copy = workshop.copy(original);
        auto set = [&](const MachineOperand *operand, MCRegister reg) {
            copy.getOperand(operand->getOperandNo()).setReg(reg);
            copy.getOperand(operand->getOperandNo()).setSubReg(0);
        };
        auto isUnused = [&](RegId reg) {
            return llvm::none_of(copy.operands(), [&](const MachineOperand &other) {
                return other.isReg() && other.getReg().isPhysical() &&
                       workshop.registerInfo.regsOverlap(other.getReg(), machine.llvmRegister(reg));
            });
        };
        for (unsigned n = 0; n < operands.size(); n++) {
            if (!isMarked(n))
                continue;
            ArrayRef<RegId> members = membersOf(target.classes[operands[n].cls]);
            const RegId *unused = llvm::find_if(members, isUnused);
            if (unused == members.end())
                return nullptr;
            set(machineOperands[n], markers[n] = machine.llvmRegister(*unused));
        }
        for (const Follower &follower : followers)
            set(follower.machineOperand, markers[follower.operand - firstOperand]);
        return &copy;
    }

    /* The operand of the model that stands there, or NOT_TIED. */
    uint16_t operandAt(const MachineOperand &place) const
    {
        for (unsigned n = 0; place.isReg() && place.getReg().isPhysical() && n < markers.size();
             n++)
            if (isMarked(n) && place.isDef() == machineOperands[n]->isDef() &&
                workshop.registerInfo.isSubRegisterEq(place.getReg(), markers[n]))
                return n;
        return NOT_TIED;
    }

    /* A lea names the 64-bit registers of its 32-bit sources. */
    bool allows(const TargetRegisterClass &allowed, ClassId cls) const
    {
        return llvm::all_of(membersOf(target.classes[cls]), [&](RegId reg) {
            return llvm::any_of(
                workshop.registerInfo.superregs_inclusive(machine.llvmRegister(reg)),
                [&](MCRegister named) { return allowed.contains(named); });
        });
    }

    /* For a fixed register, which may have changed places: rsp cannot be an index. */
    bool isAccepted(const MachineOperand &place) const
    {
        const TargetRegisterClass *allowed = workshop.instructionInfo.getRegClass(
            place.getParent()->getDesc(), place.getOperandNo());
        return !allowed || !place.isReg() || !place.getReg().isPhysical() ||
               allowed->contains(place.getReg());
    }

    /* False if the model has no class for operand `n` in this place. */
    bool narrowClass(const MachineOperand &place, unsigned n, Constraint &constraint) const
    {
        const TargetInstrInfo &info = workshop.instructionInfo;
        const TargetRegisterClass *allowed =
            info.getRegClass(place.getParent()->getDesc(), place.getOperandNo());
        ClassId cls = constraint.cls == NO_CLASS ? operands[n].cls : constraint.cls;
        if (!allowed ||
            (constraint.cls == NO_CLASS &&
             allowed == info.getRegClass(original.getDesc(), machineOperands[n]->getOperandNo())) ||
            allows(*allowed, cls))
            return true;
        bool isRepeated = llvm::count_if(place.getParent()->explicit_operands(),
                                         [&](const auto &own) { return operandAt(own) == n; }) > 1;
        constraint.cls = machine.accepted(allowed, cls, !machine.threadFiles);
        return !isRepeated && allows(*allowed, constraint.cls);
    }

    std::optional<Constraints> constraintsOf(const MachineInstr &copy) const
    {
        Constraints found = states[0].variant.constraints;
        for (unsigned n = 0; n < found.size(); n++)
            if (isMarked(n))
                found[n] = {NO_CLASS, NOT_TIED,
                            static_cast<uint8_t>(found[n].flags & OPERAND_WISHES)};
        for (const MachineOperand &place : copy.explicit_operands()) {
            uint16_t n = operandAt(place);
            if (n == NOT_TIED && !isAccepted(place))
                return std::nullopt;
            if (n == NOT_TIED)
                continue;
            if (!narrowClass(place, n, found[n]))
                return std::nullopt;
            if (place.isEarlyClobber())
                found[n].flags |= OPERAND_EARLY_CLOBBER;
            if (!place.isTied())
                continue;
            const MachineOperand &partner =
                copy.getOperand(copy.findTiedOperandIdx(place.getOperandNo()));
            found[n].tied = operandAt(partner);
            if (found[n].tied == NOT_TIED ? !partner.isUndef() : place.isUndef())
                return std::nullopt;
        }
        return found;
    }

    void tryChange(size_t from, const Change &change)
    {
        const MachineInstr *copy = workshop.change(workshop.copy(*states[from].copy), change);
        if (!copy || llvm::any_of(states, [&](const State &known) {
                return known.copy->isIdenticalTo(*copy);
            }))
            return;
        std::optional<Constraints> constraints = constraintsOf(*copy);
        if (!constraints)
            return;
        Variant variant = states[from].variant;
        variant.changes.push_back(change);
        if (change.kind == Change::Untie)
            variant.bytes = bytesToUntie(machine.opcode(variant.opcode).name, triple);
        variant.opcode = copy->getOpcode();
        variant.constraints = *constraints;
        states.push_back({copy, variant});
    }

    /* Breadth first, so that each form is reached by the fewest changes. */
    void restructure()
    {
        constexpr size_t MOST_STATES = 16;
        for (size_t s = 0; s < states.size() && s < MOST_STATES; s++) {
            const MachineInstr &copy = *states[s].copy;
            Changes changes;
            if (copy.isConvertibleTo3Addr())
                changes.push_back({Change::Untie});
            proposeSiblings(copy, machine, changes);
            /* AMDGPU's addends do not commute, and its factors take no tie. */
            if (copy.getOperand(0).isTied() && !machine.threadFiles)
                proposeCommutes(copy, changes);
            for (const Change &change : changes)
                tryChange(s, change);
        }
    }

    /* The other operands must be content with what they have in the form without memory. */
    std::optional<Change> tryFold(const State &state, unsigned n)
    {
        const Constraints &unfolded = state.variant.constraints;
        const MachineOperand *place =
            llvm::find_if(state.copy->explicit_operands(),
                          [&](const MachineOperand &own) { return operandAt(own) == n; });
        if (place->getReg() != markers[n] || (place->isTied() && unfolded[n].tied == NOT_TIED))
            return std::nullopt;
        Change fold{Change::Fold, static_cast<uint8_t>(place->getOperandNo())};
        for (const MachineOperand *later = place + 1; later != state.copy->operands_end(); later++)
            if (operandAt(*later) == n)
                fold.b = later->getOperandNo();
        fold.cls = machine.spillClass(machine.registerOf(markers[n]));
        const MachineInstr *copy = workshop.change(workshop.copy(*state.copy), fold);
        std::optional<Constraints> folded = copy ? constraintsOf(*copy) : std::nullopt;
        for (unsigned other = 0; folded && other < operands.size(); other++)
            if (other != n && other != unfolded[n].tied &&
                !isSameConstraint((*folded)[other], unfolded[other]))
                return std::nullopt;
        return folded ? std::optional(fold) : std::nullopt;
    }

    /* Only one operand can be in memory. The form takes on the first, and has a twin for each
     * other. Sources come first, as most reloads end in one. */
    void addFolds(size_t v)
    {
        const State &state = *distinct[v];
        for (unsigned n = operands.size(); n--;) {
            uint16_t tied = state.variant.constraints[n].tied;
            bool isResult = operands[n].flags & OPERAND_DEF;
            if (!isMarked(n) || (!isResult && tied != NOT_TIED) ||
                !canBeInMemory(*machineOperands[n], operands[n], machine))
                continue;
            std::optional<Change> fold = tryFold(state, n);
            if (!fold)
                continue;
            Variant &variant =
                variants[v].fold ? variants.emplace_back(state.variant) : variants[v];
            variant.fold = fold;
            variant.constraints[n].flags |= OPERAND_MEMORY;
            if (tied != NOT_TIED)
                variant.constraints[tied].flags |= OPERAND_MEMORY;
        }
    }

    Machine &machine;
    const Target &target;
    Workshop &workshop;
    const MachineInstr &original;
    const llvm::Triple &triple;
    ArrayRef<Operand> operands;
    ArrayRef<MachineOperand *> machineOperands;
    uint32_t firstOperand;
    SmallVector<MCRegister, 4> markers; /* by operand: its register in the copies */

    SmallVector<State, 8> states;
    Variants &variants;
    SmallVector<const State *, 4> distinct; /* by variant, until there are twins */
};

} // namespace

Variants explore(const Reading &reading, uint32_t index, ArrayRef<Follower> followers,
                 Prospects prospects, std::optional<Workshop> &workshop)
{
    const Instruction &modelled = reading.function.instructions.items[index];
    Subject subject{*reading.instructions.items[index],
                    {instruction_operands(&reading.function, &modelled), modelled.operand_count},
                    {reading.operands.items + modelled.first_operand, modelled.operand_count},
                    *reading.machine};
    Variants variants{{{}, {}, subject.instruction.getOpcode(), {}}};
    for (const Operand &operand : subject.operands)
        variants[0].constraints.push_back(
            {NO_CLASS, operand.tied, static_cast<uint8_t>(operand.flags & OPERAND_CONSTRAINTS)});
    if (prospects.needTrials()) {
        if (!workshop)
            workshop.emplace(*reading.instructions.items[index]->getMF());
        Explorer(subject, modelled.first_operand, *workshop, variants).run(followers, prospects);
        workshop->clear();
    }
    if (prospects.isDestructive)
        addDestructiveForms(subject, variants);
    if (prospects.compresses)
        addCompressedForms(subject, variants);
    if (prospects.hasCarry)
        addCarryInVcc(subject, variants);
    if (variants.size() == 1 && !variants[0].fold)
        variants.clear();
    return variants;
}

} // namespace ralab::forms
