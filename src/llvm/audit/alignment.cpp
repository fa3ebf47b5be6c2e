#include "llvm/audit/alignment.h"

#include "llvm/fail.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Support/Regex.h>

namespace ralab::audit
{

using namespace llvm;

std::string textOf(const Statement &after)
{
    std::string text;
    raw_string_ostream stream(text);
    after.source->print(stream, true, false, true, false);
    for (const char *noise : {", <regmask[^>]*>", " :: .*", "(renamable|killed) "})
        for (Regex pattern(noise); pattern.match(text);)
            text = pattern.sub("", text);
    return "'" + text + "'";
}

void Alignment::reject(int block, const Twine &cause) const
{
    fail("the audit of " + function.getName() + " fails in bb." + Twine(block) + ": " + cause);
}

void Alignment::reject(const Statement &statement, const Twine &cause) const
{
    reject(statement.source->getParent()->getNumber(), textOf(statement) + " " + cause);
}

std::string Alignment::nameOf(const RegisterOperand &operand) const
{
    if (operand.slot)
        return "its stack slot";
    std::string text;
    raw_string_ostream(text) << printReg(operand.reg, &info, operand.subIndex);
    return text;
}

Alignment::Alignment(const Listing &old, const Listing &changed, const MachineFunction &allocated)
    : before(old), after(changed), function(allocated),
      info(*allocated.getSubtarget().getRegisterInfo()), blocks(changed.blocks.size()),
      forms(allocated, old.reserved)
{
    if (before.entry != after.entry)
        reject(after.entry, "the function starts in another block");
    for (auto [number, block] : enumerate(before.blocks))
        if (block.source && (number >= blocks.size() || !after.blocks[number].source))
            reject(number, "the block is gone");
    for (const MachineBasicBlock &block : function) {
        alignBlock(block.getNumber());
        checkEdges(block.getNumber());
    }
}

int Alignment::skipNewBlocks(int number) const
{
    while (static_cast<size_t>(number) >= before.blocks.size() &&
           after.blocks[number].successors.size() == 1)
        number = after.blocks[number].successors[0];
    return number;
}

void Alignment::checkEdges(int number) const
{
    if (static_cast<size_t>(number) >= before.blocks.size())
        return;
    auto targets = [&](const Passage &block) {
        auto all = to_vector(block.successors);
        for (const Statement &statement : block.statements)
            append_range(all, statement.exits);
        for (int &target : all)
            target = skipNewBlocks(target);
        sort(all);
        all.erase(llvm::unique(all), all.end());
        return all;
    };
    if (targets(before.blocks[number]) != targets(after.blocks[number]))
        reject(number, "the block has other successors than it had");
}

void Alignment::alignBlock(int number)
{
    ArrayRef<Statement> rest;
    if (static_cast<size_t>(number) < before.blocks.size())
        rest = before.blocks[number].statements;
    SmallVector<const Statement *> added;
    auto closeGap = [&](const Statement *survivor) {
        for (; rest.begin() != survivor; rest = rest.drop_front())
            addRemoved(number, rest.front());
        for (const Statement *statement : added)
            addNew(number, *statement);
        added.clear();
    };
    for (const Statement &now : after.blocks[number].statements) {
        if (now.kind == Kind::Jump)
            continue;
        if (!now.identity && now.kind != Kind::Branch) {
            added.push_back(&now);
            continue;
        }
        const Statement *old = find_if(rest, [&](const Statement &candidate) {
            return now.identity ? candidate.identity == now.identity
                                : candidate.kind == Kind::Branch;
        });
        if (old == rest.end())
            reject(now, "was not at this place");
        if (now.source->isEHLabel() && now.source->getParent()->isEHPad() &&
            blocks[number].empty() && !added.empty())
            reject(*added[0], "stands before the label at which the unwinder enters");
        closeGap(old);
        addSurvivor(number, *old, now);
        rest = rest.drop_front();
    }
    closeGap(rest.end());
}

void Alignment::addRemoved(int number, const Statement &statement)
{
    if (statement.kind == Kind::Jump || statement.kind == Kind::Marker)
        return;
    /* LLVM gives some of the copies in disguise side effects, only to keep them in place. */
    if (!statement.isRemovable && (statement.kind != Kind::Copy || statement.name == "COPY"))
        reject(number, "a " + statement.name + " is gone, which does more than give a result");
    blocks[number].push_back({&statement, nullptr, {}});
}

const MachineOperand *Alignment::findNewObject(const Statement &statement) const
{
    const auto *object = find_if(statement.source->operands(), [&](const MachineOperand &own) {
        return own.isFI() && own.getIndex() >= before.firstFreeObject;
    });
    return object == statement.source->operands_end() ? nullptr : object;
}

std::optional<int> Alignment::findSlot(const Statement &statement) const
{
    const MachineInstr &instruction = *statement.source;
    const MachineFrameInfo &frame = function.getFrameInfo();
    const MachineOperand *object = findNewObject(statement);
    if (!object)
        return std::nullopt;
    /* An address on x86 goes on with the scale of its index. */
    const MachineOperand *scale =
        function.getSubtarget().getTargetTriple().isX86() ? std::next(object) : nullptr;
    auto isOffset = [&](const MachineOperand &own) {
        return own.isImm() && own.getImm() && &own != scale;
    };
    if (instruction.mayLoad() == instruction.mayStore() ||
        !frame.isSpillSlotObjectIndex(object->getIndex()) ||
        any_of(instruction.operands(), isOffset))
        reject(statement, "is no plain spill or reload");
    int64_t bytes = 0;
    for (const RegisterOperand &operand : statement.operands)
        if (operand.allowed && !operand.isReserved)
            bytes += info.getSpillSize(*operand.allowed);
    if (bytes > frame.getObjectSize(object->getIndex()))
        reject(statement, "reaches past the end of its stack slot");
    return object->getIndex();
}

void Alignment::addNew(int number, const Statement &statement)
{
    Line line{nullptr, &statement, findSlot(statement)};
    if (statement.source->isBundled())
        reject(statement, "is new within a bundle");
    if (line.isRepeat() && !statement.isRepeatable)
        reject(statement, "is new, and is no copy, spill or reload, nor safe to repeat");
    for (const RegisterOperand &operand : statement.operands) {
        if (operand.isDef && operand.isReserved && !operand.isAmbient && !line.slot)
            reject(statement, "is new, and writes the reserved " + nameOf(operand));
        if (operand.isDef && operand.isReserved && line.slot && !operand.isImplicit)
            reject(statement, "reloads into the reserved " + nameOf(operand));
        if (operand.allowed && operand.reg.isPhysical() && !operand.isReserved &&
            !operand.allowed->contains(operand.reg))
            reject(statement, "does not take " + nameOf(operand));
    }
    if (line.isRepeat())
        checkOverlaps(statement, statement);
    if (statement.kind != Kind::Marker)
        blocks[number].push_back(line);
}

void Alignment::addSurvivor(int number, const Statement &old, const Statement &now)
{
    bool isRemade = !now.identity || (old.kind == Kind::Copy && now.kind == Kind::Copy);
    bool looksAlike = old.shape == now.shape || isRemade;
    if (looksAlike && (isRemade || !mayBeCommuted(old))) {
        checkSurvivor(old, now);
        return blocks[number].push_back({&old, &now, {}});
    }
    const MachineOperand *object = findNewObject(now);
    std::vector<Statement> &own = views.emplace_back(
        forms.findViews(old, now, object ? std::optional(object->getIndex()) : std::nullopt));
    if (own.empty() || !old.mask != !now.mask)
        reject(now, "differs in more than its registers from the " + old.name +
                        " that it was, and is no form of that");
    checkOwnConstraints(now);
    /* What is fixed in a register, or left to a later phase, has not changed places. */
    auto movesFixedOperand = [&](const Statement &view) {
        return any_of(zip_first(old.operands, view.operands), [](const auto &pair) {
            const auto &[was, is] = pair;
            return (was.reg.isPhysical() || is.reg.isVirtual()) && is.reg && was.reg != is.reg;
        });
    };
    if (!all_of(own, movesFixedOperand))
        erase_if(own, movesFixedOperand);
    for (const Statement &view : own)
        checkRegisters(old, view);
    blocks[number].push_back({&old, own.data(), {}, own, object != nullptr});
}

/* Another form answers to its own description. */
void Alignment::checkOwnConstraints(const Statement &now) const
{
    for (const RegisterOperand &is : now.operands) {
        if (is.allowed && is.reg.isPhysical() && !is.isReserved && !is.allowed->contains(is.reg))
            reject(now, "has " + nameOf(is) + " where it needs a register of " +
                            info.getRegClassName(is.allowed));
        if (is.tiedTo >= 0 && now.operands[is.tiedTo].reg != is.reg)
            reject(now, "has different registers for operands that are tied");
    }
    checkOverlaps(now, now);
}

void Alignment::checkRegisters(const Statement &old, const Statement &now) const
{
    for (auto [was, is] : zip_first(old.operands, now.operands)) {
        if (was.isDef != is.isDef || (was.isRead() && was.reg == is.reg && is.isUndef))
            reject(now, "uses " + nameOf(is) + " in another way than it did");
        if (!is.reg || (was.reg == is.reg && was.subIndex == is.subIndex))
            continue;
        if (was.reg.isPhysical() || is.reg.isVirtual())
            reject(now, "has " + nameOf(is) + " in place of " + nameOf(was));
        if (is.isReserved)
            reject(now, "has the reserved " + nameOf(is) + " for " + nameOf(was));
    }
}

void Alignment::checkSurvivor(const Statement &old, const Statement &now) const
{
    if (old.operands.size() > now.operands.size() || !old.mask != !now.mask)
        reject(now, "differs in more than its registers from the " + old.name + " that it was");
    checkRegisters(old, now);
    for (auto [was, is] : zip_first(old.operands, now.operands)) {
        if (was.reg == is.reg && was.subIndex == is.subIndex)
            continue;
        if (was.allowed && !was.allowed->contains(is.reg))
            reject(now, "has " + nameOf(is) + " where it needs a register of " +
                            info.getRegClassName(was.allowed));
        if (was.tiedTo >= 0 && now.operands[was.tiedTo].reg != is.reg)
            reject(now, "has different registers for operands that are tied");
    }
    checkOverlaps(old, now);
}

/* What overlapped in the old code may go on doing so. A repeat or another form is passed as its own
 * old code. */
void Alignment::checkOverlaps(const Statement &old, const Statement &now) const
{
    for (auto [d, result] : enumerate(old.operands)) {
        if (!result.isDef)
            continue;
        for (auto [o, other] : enumerate(old.operands)) {
            if (o == d || !(other.isDef || result.isEarlyClobber) ||
                result.tiedTo == static_cast<int>(o) ||
                !info.regsOverlap(now.operands[d].reg, now.operands[o].reg))
                continue;
            if (&old == &now ? other.isDef : info.regsOverlap(result.reg, other.reg))
                continue;
            /* A second operand may read the value that is tied. */
            if (!other.isDef && result.tiedTo >= 0 && old.operands[result.tiedTo].reg == other.reg)
                continue;
            reject(now, "writes " + nameOf(now.operands[d]) +
                            (other.isDef ? " twice" : " early, and also reads it"));
        }
    }
}

} // namespace ralab::audit
