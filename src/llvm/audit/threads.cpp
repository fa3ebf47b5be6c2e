#include "llvm/audit/threads.h"

#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace ralab::audit
{

using namespace llvm;

namespace
{

/* SIInstrFlags::WQM, from a header that LLVM does not install. */
constexpr uint64_t NEEDS_WHOLE_QUADS = UINT64_C(1) << 35;

bool hasThreads(const Alignment &code)
{
    return code.function.getSubtarget().getTargetTriple().isAMDGCN();
}

bool writesMask(const Alignment &code, const Line &line)
{
    return line.after && any_of(line.after->operands, [&](const RegisterOperand &operand) {
               /* A copy that saves the mask claims to write it, only to stay where it is. */
               return operand.isDef && operand.isReserved &&
                      !(operand.isImplicit && line.after->source->isCopy()) &&
                      isOneOf(code.info.getName(operand.reg), {"EXEC*"});
           });
}

bool worksOnThreads(const Alignment &code, const Statement &statement)
{
    return statement.kind != Kind::Undefine && statement.kind != Kind::Marker &&
           any_of(statement.operands,
                  [&](const RegisterOperand &operand) { return isPerThread(operand, code.info); });
}

void rejectEdits(const Alignment &code, LineTest isMisplaced, StringRef cause)
{
    for (const std::vector<Line> &block : code.blocks)
        for (const Line &line : block)
            if (isVectorEdit(code, line) && isMisplaced(line))
                code.reject(*line.after, "is a vector edit " + cause);
}

/* The blocks that a branch leads to when it finds no thread active. */
SmallVector<const MachineBasicBlock *> findThreadlessTargets(const Alignment &code)
{
    SmallVector<const MachineBasicBlock *> targets;
    for (const MachineBasicBlock &block : code.function)
        for (const Statement &branch : code.after.blocks[block.getNumber()].statements) {
            if (!isOneOf(branch.name, {"S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ"}))
                continue;
            const MachineBasicBlock *taken = branch.source->getOperand(0).getMBB();
            for (const MachineBasicBlock *successor : block.successors())
                if ((successor == taken) == (branch.name == "S_CBRANCH_EXECZ"))
                    targets.push_back(successor);
        }
    return targets;
}

bool setsMaskUp(const Line &line)
{
    const MachineInstr &instruction = *line.after->source;
    if (isOneOf(line.after->name, {"S_MOV_B32", "S_MOV_B64", "S_OR_SAVEEXEC_*"}))
        return instruction.getOperand(1).isImm();
    return isOneOf(line.after->name, {"S_BFM_*", "SI_WHOLE_WAVE_FUNC_SETUP"});
}

/* A kill, a demote and a waterfall loop also narrow the mask, by a value that they have just made.
 * What ends whole-quad mode narrows it to the live threads, which were found at the entry. */
bool dropsHelpers(const Alignment &code, const Line &line)
{
    if (!isOneOf(line.after->name, {"S_AND_B*", "S_AND_SAVEEXEC_*"}) || !writesMask(code, line))
        return false;
    ArrayRef block = code.blocks[line.after->source->getParent()->getNumber()];
    for (const Line &earlier : reverse(block.take_front(&line - block.begin())))
        if (earlier.before && earlier.before->kind != Kind::Copy)
            return !isOneOf(earlier.before->name,
                            {"SI_EARLY_TERMINATE_*", "S_WQM_*", "V_CMP_*", "S_AND_B*"});
    return true;
}

} // namespace

bool isPerThread(const RegisterOperand &operand, const TargetRegisterInfo &info)
{
    if (operand.isReserved || (operand.cls && !operand.cls->getNumRegs()))
        return false;
    return isOneOf(info.getName(operand.cls ? operand.cls->getRegister(0) : operand.reg.asMCReg()),
                   {"VGPR*", "AGPR*"});
}

bool isVectorEdit(const Alignment &code, const Line &line)
{
    return line.isNew() && worksOnThreads(code, *line.after);
}

void checkVectorEdits(const Alignment &code)
{
    if (!hasThreads(code))
        return;
    auto never = [](const Line &) { return false; };
    auto writes = [&](const Line &line) { return writesMask(code, line); };
    /* Where the old code works on threads, it shows that the right ones are active. */
    auto settles = [&](const Line &line) {
        return writes(line) || (line.before && worksOnThreads(code, *line.before));
    };

    ArrayRef entry = code.blocks[code.after.entry];
    const Line *first = find_if(entry, settles);
    if (first != entry.end() && writes(*first) && setsMaskUp(*first))
        rejectEdits(
            code, [&](const Line &line) { return entry.begin() <= &line && &line < first; },
            "before the exec mask is set up");

    LineSet threadless =
        reach(code, Direction::Forward, never, settles, findThreadlessTargets(code));
    LineSet beforeWaking = reach(
        code, Direction::Backward,
        [&](const Line &line) { return isOneOf(line.after->name, {"S_OR_*"}) && writes(line); },
        settles);
    rejectEdits(
        code,
        [&](const Line &line) {
            return threadless.contains(&line) && beforeWaking.contains(&line);
        },
        "that the threads which wait for the end of a branch miss");

    LineSet wholeWave = reach(
        code, Direction::Forward,
        [](const Line &line) { return line.after->name == "ENTER_STRICT_WWM"; }, writes);
    rejectEdits(
        code, [&](const Line &line) { return wholeWave.contains(&line); },
        "in whole-wave mode, which overwrites what inactive threads keep");
}

bool readsHelpers(const Statement &after)
{
    return after.source->getDesc().TSFlags & NEEDS_WHOLE_QUADS;
}

LineSet findLinesWithoutHelpers(const Alignment &code)
{
    auto writes = [&](const Line &line) { return writesMask(code, line); };
    auto addsHelpers = [&](const Line &line) {
        return writes(line) && isOneOf(line.after->name, {"S_WQM_*"});
    };
    /* A strict region ends with the mask that it found, and a kill only narrows it. */
    auto mayAddHelpers = [&](const Line &line) {
        return writes(line) &&
               !isOneOf(line.after->name, {"ENTER_STRICT_*", "EXIT_STRICT_*", "S_AND*"});
    };
    if (!hasThreads(code) ||
        none_of(code.blocks, [&](const auto &block) { return any_of(block, addsHelpers); }))
        return {};
    LineSet lines = reach(
        code, Direction::Forward, [&](const Line &line) { return dropsHelpers(code, line); },
        mayAddHelpers, &code.function.front());
    /* Without a saved mask, the helpers stay off through all branches. */
    auto dropsForGood = [&](const Line &line) {
        return writes(line) && isOneOf(line.after->name, {"S_AND_B32", "S_AND_B64"});
    };
    lines.insert_range(reach(code, Direction::Forward, dropsForGood, addsHelpers));
    if (none_of(lines, [&](const Line *line) { return isVectorEdit(code, *line); }))
        lines.clear();
    return lines;
}

} // namespace ralab::audit
