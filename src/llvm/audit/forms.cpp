#include "llvm/audit/forms.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/StackMaps.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace ralab::audit
{

using namespace llvm;

namespace
{

/* Power's xvmaddadp adds its tied operand, and xvmaddmdp multiplies by it. 0 for other opcodes. */
unsigned addendOf(StringRef name)
{
    if (!isOneOf(name, {"XS*", "XV*"}) || !(name.ends_with("SP") || name.ends_with("DP")))
        return 0;
    StringRef stem = name.drop_front(2).drop_back(2).ltrim('N');
    if (isOneOf(stem, {"MADDA", "MSUBA"}))
        return 1;
    return isOneOf(stem, {"MADDM", "MSUBM"}) ? 3 : 0;
}

/* The suffixes of an MFMA say only which registers it takes. */
StringRef matrixOperationOf(StringRef name)
{
    for (StringRef suffix : {"_e64", "_vgprcd", "_mac"})
        name.consume_back(suffix);
    return name.starts_with("V_MFMA_") ? name : "";
}

/* LLVM folds a copy of the zero register only into a class that has it, which a slot need not mind.
 */
const TargetRegisterClass *withSourceOfCopy(const TargetRegisterClass *cls, Register source,
                                            const TargetRegisterInfo &info)
{
    if (!source.isPhysical() || cls->contains(source))
        return cls;
    const TargetRegisterClass *least = nullptr;
    for (unsigned id : cls->superclasses())
        if (const TargetRegisterClass *wider = info.getRegClass(id);
            wider->isAllocatable() && wider->contains(source) &&
            info.getSpillSize(*wider) == info.getSpillSize(*cls) &&
            (!least || wider->getNumRegs() < least->getNumRegs()))
            least = wider;
    return least ? least : cls;
}

} // namespace

bool mayBeCommuted(const Statement &old)
{
    return !old.operands.empty() && old.operands[0].tiedTo >= 0 &&
           (old.descriptor->isCommutable() || addendOf(old.name));
}

MachineInstr &FormFinder::rebuild(const Statement &old, unsigned opcode)
{
    const TargetRegisterInfo &info = *function.getSubtarget().getRegisterInfo();
    MachineInstr *made =
        scratch->CreateMachineInstr(function.getSubtarget().getInstrInfo()->get(opcode), {}, true);
    scratch->front().push_back(made);
    names.clear();
    for (const MachineOperand &operand : old.written) {
        if (!operand.isReg() || !operand.getReg()) {
            made->addOperand(*scratch, operand);
            continue;
        }
        const RegisterOperand &was = old.operands[names.size()];
        const TargetRegisterClass *cls = was.cls;
        if (cls && was.subIndex)
            cls = was.allowed ? was.allowed : info.getSubRegisterClass(cls, was.subIndex);
        if (cls && was.isDef && old.descriptor->getOpcode() == TargetOpcode::COPY)
            cls = withSourceOfCopy(cls, old.operands[1].reg, info);
        names.push_back(cls ? scratch->getRegInfo().createVirtualRegister(cls) : was.reg);
        made->addOperand(*scratch,
                         MachineOperand::CreateReg(names.back(), was.isDef, was.isImplicit, false,
                                                   operand.isDead(), was.isUndef && !was.isDef));
    }
    return *made;
}

MachineInstr &FormFinder::duplicate(const MachineInstr &instruction)
{
    scratch->front().push_back(scratch->CloneMachineInstr(&instruction));
    return scratch->front().back();
}

void FormFinder::addCommuted(SmallVectorImpl<MachineInstr *> &known)
{
    const TargetInstrInfo &opcodes = *function.getSubtarget().getInstrInfo();
    unsigned count = known[0]->isCommutable() ? known[0]->getNumExplicitOperands() : 0;
    bool setsFlags = any_of(known[0]->implicit_operands(), [](const MachineOperand &operand) {
        return operand.isReg() && operand.isDef() && !operand.isDead();
    });
    for (size_t k = 0; k < known.size(); k++)
        for (unsigned a = known[k]->getNumExplicitDefs(); a < count; a++)
            for (unsigned b = a + 1; b < count; b++) {
                unsigned first = a;
                unsigned second = b;
                if (!known[k]->getOperand(a).isReg() || !known[k]->getOperand(b).isReg() ||
                    !opcodes.findCommutedOpIndices(*known[k], first, second))
                    continue;
                MachineInstr *next = opcodes.commuteInstruction(duplicate(*known[k]), false, a, b);
                auto isSame = [&](const MachineInstr *other) {
                    return other->isIdenticalTo(*next);
                };
                if (next && none_of(known, isSame) &&
                    (!setsFlags || next->getOpcode() == known[0]->getOpcode()))
                    known.push_back(next);
            }
}

void FormFinder::tryFolds(const MachineInstr &unfolded, int target)
{
    const MachineFrameInfo &frame = function.getFrameInfo();
    const TargetSubtargetInfo &subtarget = function.getSubtarget();
    for (const MachineOperand &operand : unfolded.explicit_operands()) {
        if (!operand.isReg() || !operand.getReg().isVirtual() ||
            (operand.isTied() && operand.isUse()))
            continue;
        int64_t size = subtarget.getRegisterInfo()->getSpillSize(
            *scratch->getRegInfo().getRegClass(operand.getReg()));
        if (size > frame.getObjectSize(target))
            continue;
        int slot = scratch->getFrameInfo().CreateSpillStackObject(
            size,
            std::min(frame.getObjectAlign(target), subtarget.getFrameLowering()->getStackAlign()));
        auto fold = [&](MachineInstr &copy, ArrayRef<unsigned> positions, ArrayRef<Register> gone) {
            MachineInstr *folded =
                subtarget.getInstrInfo()->foldMemoryOperand(copy, positions, slot);
            if (!folded)
                return;
            for (MachineOperand &address : folded->operands())
                if (address.isFI())
                    address.setIndex(target);
            compare(*folded, gone);
        };
        MachineInstr &copy = duplicate(unfolded);
        unsigned position = operand.getOperandNo();
        SmallVector<Register, 2> inSlot{operand.getReg()};
        if (operand.isTied()) {
            MachineOperand &source = copy.getOperand(copy.findTiedOperandIdx(position));
            inSlot.push_back(source.getReg());
            source.setReg(operand.getReg());
        }
        fold(copy, position, inSlot);
        /* A test of a register against itself compares the slot with zero. */
        if (position == 0 && unfolded.isCompare() && names.size() > 1 && names[1].isVirtual() &&
            operand.isUse())
            fold(duplicate(unfolded), {0, 1}, ArrayRef(names).take_front(2));
    }
}

void FormFinder::tryMultiplyAdd()
{
    unsigned was = addendOf(before->name);
    unsigned is = addendOf(after->name);
    if (!is || before->name.drop_back(3) != after->name.drop_back(3) ||
        before->name.take_back(2) != after->name.take_back(2))
        return;
    for (bool swapsFactors : {false, true}) {
        Statement view = *after;
        view.operands[was] = after->operands[is];
        view.operands[swapsFactors ? 2 : 4 - was] = after->operands[4 - is];
        view.operands[swapsFactors ? 4 - was : 2] = after->operands[2];
        views.push_back(view);
    }
}

/* A live value may have become a record of four operands: a tag, its size, a slot and an offset. */
void FormFinder::tryStackMap()
{
    const MachineInstr &now = *after->source;
    unsigned firstLive =
        function.getSubtarget().getInstrInfo()->getPatchpointUnfoldableRange(now).second;
    ArrayRef rest(now.operands_begin(), now.operands_end());
    Statement view = *after;
    unsigned index = 0;
    for (const MachineOperand &was : before->written) {
        bool isRegister = was.isReg() && was.getReg();
        if (rest.empty() || before->name != after->name)
            return;
        if (!isRegister || rest[0].isReg()) {
            if (!isRegister && !was.isRegMask() && !was.isIdenticalTo(rest[0]))
                return;
            rest = rest.drop_front();
        } else {
            auto isNumber = [&](unsigned n, int64_t value) {
                return rest[n].isImm() && rest[n].getImm() == value;
            };
            const RegisterOperand &value = before->operands[index];
            if (!value.cls || value.isDef || value.tiedTo >= 0 || rest.size() < 4 ||
                rest[0].getOperandNo() < firstLive || !rest[2].isFI())
                return;
            const TargetRegisterInfo &info = *function.getSubtarget().getRegisterInfo();
            int64_t size = value.subIndex ? info.getSubRegIdxSize(value.subIndex) / 8
                                          : info.getSpillSize(*value.cls);
            if (!isNumber(0, StackMaps::IndirectMemRefOp) || !isNumber(1, size) ||
                !isNumber(3, 0) || size > function.getFrameInfo().getObjectSize(rest[2].getIndex()))
                return;
            view.operands.insert(view.operands.begin() + index, RegisterOperand{})->slot =
                rest[2].getIndex();
            rest = rest.drop_front(4);
        }
        index += isRegister;
    }
    views.push_back(view);
}

void FormFinder::compare(const MachineInstr &candidate, ArrayRef<Register> inSlot)
{
    Statement expected = listStatement(candidate, reserved);
    if (expected.shape != after->shape || expected.operands.size() > after->operands.size())
        return;
    Statement view = *after;
    view.operands.assign(names.size(), {});
    for (auto [was, name, seen] : zip_equal(before->operands, names, view.operands)) {
        seen.isDef = was.isDef;
        seen.slot = is_contained(inSlot, name) ? object : std::nullopt;
    }
    for (auto [index, given] : enumerate(after->operands)) {
        RegisterOperand is = given;
        Register name =
            index < expected.operands.size() ? expected.operands[index].reg : Register();
        /* A lea reads a 32-bit source through a 64-bit register. */
        if (const MachineInstr *widening = name.isVirtual() && !is_contained(names, name)
                                               ? scratch->getRegInfo().getUniqueVRegDef(name)
                                               : nullptr;
            widening && widening->isCopy() && is.reg.isPhysical()) {
            name = widening->getOperand(1).getReg();
            is.reg = function.getSubtarget().getRegisterInfo()->getSubReg(
                is.reg, widening->getOperand(0).getSubReg());
        }
        auto isOpen = [&](size_t n) {
            return names[n] == name && view.operands[n].isDef == is.isDef && !view.operands[n].reg;
        };
        auto positions = seq(names.size());
        if (auto open = find_if(positions, isOpen); open != positions.end())
            view.operands[*open] = is;
        else if (!name || is.isDef || is.isUndef || is.isReserved)
            view.operands.push_back(is);
        else
            return;
    }
    /* Only a constant may be missing, or a result such as the flags, which nothing can then read.
     */
    if (all_of(zip_first(before->operands, view.operands), [](const auto &pair) {
            const auto &[was, is] = pair;
            return is.reg || is.slot || was.isDef || was.isAmbient;
        }))
        views.push_back(view);
}

std::vector<Statement> FormFinder::findViews(const Statement &old, const Statement &now,
                                             std::optional<int> named)
{
    object = named;
    before = &old;
    after = &now;
    views.clear();
    if (isOneOf(old.name, {"STACKMAP", "PATCHPOINT", "STATEPOINT"})) {
        tryStackMap();
        return views;
    }
    if (addendOf(old.name)) {
        tryMultiplyAdd();
        return views;
    }
    if (!scratch) {
        scratch = std::make_unique<MachineFunction>(const_cast<Function &>(function.getFunction()),
                                                    function.getTarget(), function.getSubtarget(),
                                                    function.getContext(), 0);
        scratch->initTargetMachineFunctionInfo(function.getSubtarget());
        scratch->push_back(scratch->CreateMachineBasicBlock());
    }
    StringRef operation = matrixOperationOf(old.name);
    bool isSibling = !operation.empty() && operation == matrixOperationOf(now.name);
    SmallVector<MachineInstr *> known{
        &rebuild(old, (isSibling ? now : old).descriptor->getOpcode())};
    if (!function.getSubtarget().getTargetTriple().isAMDGCN())
        addCommuted(known);
    for (size_t k = known.size(); old.shape != now.shape && k--;)
        if (known[k]->isConvertibleTo3Addr() && known[k]->getOperand(0).isTied())
            if (MachineInstr *untied =
                    function.getSubtarget().getInstrInfo()->convertToThreeAddress(
                        duplicate(*known[k]), nullptr, nullptr))
                known.push_back(untied);
    for (const MachineInstr *instruction : known)
        named ? tryFolds(*instruction, *named) : compare(*instruction);
    scratch->front().clear();
    return views;
}

} // namespace ralab::audit
