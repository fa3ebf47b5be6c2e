/* Turns aligned code into the claims of proof.h.
 *
 * A survivor gives both sides one new value. A removed copy acts on variables alone, and a new
 * copy, spill or reload on locations alone. An instruction that is repeated somewhere leaves a
 * record of its inputs and results in cells of its own, and a repeat with those inputs gets those
 * results. */
#include "llvm/audit/values.h"

#include "llvm/audit/claim_writer.h"
#include "llvm/audit/placement.h"
#include "llvm/audit/threads.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace ralab::audit
{

using namespace llvm;

namespace
{

/* What the proof takes into account. The later ones go by the first, and so name the cause. */
enum class Viewpoint {
    Plain,
    SecondReturns,
    HelperThreads, /* those that only serve their neighbours' derivatives, and are off at times */
};

class Translator : ClaimWriter
{
  public:
    Translator(const Alignment &aligned, Cells &known, Viewpoint chosen)
        : ClaimWriter(known, aligned.blocks.size() + 1), code(aligned), viewpoint(chosen)
    {
    }

    void prove();

  private:
    [[noreturn]] void reject(const Refutation &failure) const;

    /* By operand: the cells that keep what it read or wrote when the instruction last ran. */
    using Record = SmallVector<CellList, 4>;

    struct Origin {
        const Line *line;
        unsigned operand;
    };

    CellList dataOf(const Statement &statement, bool isDef, CellList Footprint::*extent);
    void undefineRest(const RegisterOperand &result);

    void findOriginals();
    void recordOriginal(const Statement &original);
    void translateEntry();
    void translateBlock(int number);
    Footprint placeOf(const Line &line, const Statement &view, unsigned index);
    void translateReads(const Line &line, const Statement &view, Action action);
    void translateSurvivor(const Line &line);
    void translateResults(const Line &line);
    void translateResult(const Line &line, unsigned index, const Record *record);
    bool missesThreads(const Line &line, const RegisterOperand &operand) const;
    void translateHiddenWrites(const Line &line);
    void translateRemovedCopy(const Statement &statement);
    void translateNew(const Line &line);
    void gatherIfMatched(const Statement &original, const Statement &repeat, const Record &operands,
                         ArrayRef<Cell> gathered);
    void translateRepeat(const Statement &repeat);
    void note(const Line *line, unsigned operand = 0);

    const Alignment &code;
    const Viewpoint viewpoint;
    std::vector<Origin> origins;
    SlotsByCall overwrittenSlots;
    LineSet withoutHelpers;

    /* Originals without inputs share one record, which is filled at the entry. */
    std::map<size_t, SmallVector<const Statement *, 1>> originals; /* by recipe */
    std::map<size_t, Record> constants;                            /* by recipe */
    DenseMap<const Statement *, Record> records;
    /* The reserved registers that originals read, with their values at the entry. */
    MapVector<MCRegister, CellList> watched;
};

bool isInput(const RegisterOperand &operand)
{
    return operand.isRead() && !operand.isAmbient;
}

/* The calling conventions keep thread and global pointers and some modes, though the masks do not
 * list them. */
bool isKeptByConvention(const Triple &triple, StringRef name)
{
    if (triple.isPPC())
        return isOneOf(name, {"X13", "R13", "R2"});
    if (triple.isRISCV())
        return isOneOf(name, {"X3", "X4"});
    if (triple.isX86())
        return name == "RIP";
    return isOneOf(name, {"VG", "MODE", "EXEC*"});
}

/* What an original and its repeats have in common. */
size_t recipeOf(const Statement &statement)
{
    size_t recipe = statement.shape;
    for (auto [index, operand] : enumerate(statement.operands))
        if (!operand.isDef && (operand.isReserved || operand.isUndef))
            recipe = hash_combine(recipe, index, operand.isReserved ? operand.reg.id() : 0);
    return recipe;
}

/* The cells that a copy, spill or reload takes or fills. */
CellList Translator::dataOf(const Statement &statement, bool isDef, CellList Footprint::*extent)
{
    CellList all;
    auto add = [&](const RegisterOperand &operand, unsigned part) {
        CellList own = footprintOf(operand, part).*extent;
        if (operand.isUndef && !isDef)
            own.assign(own.size(), NOWHERE);
        append_range(all, own);
    };
    for (auto [index, part] : enumerate(statement.parts))
        add(statement.operands[isDef ? 0 : index + 1], isDef ? part : 0);
    for (const RegisterOperand &operand : statement.operands)
        if (statement.kind != Kind::Copy && operand.isDef == isDef && !operand.isImplicit &&
            !operand.isReserved)
            add(operand, 0);
    return all;
}

CellList without(CellList all, const CellList &some)
{
    erase_if(all, [&](Cell cell) { return is_contained(some, cell); });
    return all;
}

void Translator::undefineRest(const RegisterOperand &result)
{
    if (!result.isUndef || !result.subIndex)
        return;
    RegisterOperand whole = result;
    whole.subIndex = 0;
    for (Cell cell : without(footprintOf(whole).written, footprintOf(result).written))
        emit(Action::Undefine, cell);
}

void Translator::note(const Line *line, unsigned operand)
{
    origin = origins.size();
    origins.push_back({line, operand});
}

bool Translator::missesThreads(const Line &line, const RegisterOperand &operand) const
{
    return withoutHelpers.contains(&line) && isPerThread(operand, code.info);
}

void Translator::findOriginals()
{
    for (const std::vector<Line> &block : code.blocks)
        for (const Line &line : block)
            if (line.isRepeat())
                originals[recipeOf(*line.after)];
    for (const std::vector<Line> &block : code.blocks)
        for (const Line &line : block)
            if (line.before && line.before->isRepeatable && line.before->kind == Kind::Other)
                recordOriginal(*line.before);
}

void Translator::recordOriginal(const Statement &original)
{
    auto repeated = originals.find(recipeOf(original));
    if (repeated == originals.end())
        return;
    bool isConstant = none_of(original.operands, isInput);
    Record record = isConstant ? constants[repeated->first] : Record();
    if (record.empty())
        repeated->second.push_back(&original);
    /* Originals of one constant may differ in the implicit operands at their ends. */
    for (const RegisterOperand &operand :
         drop_begin(original.operands, std::min(record.size(), original.operands.size()))) {
        Footprint footprint = footprintOf(operand);
        record.push_back(newCells(operand.isDef      ? footprint.written.size()
                                  : isInput(operand) ? footprint.named.size()
                                                     : 0));
        if (isInput(operand) && operand.isReserved && !watched.contains(operand.reg))
            watched[operand.reg] = newCells(footprint.written.size());
    }
    if (isConstant)
        constants[repeated->first] = record;
    records[&original] = std::move(record);
}

void Translator::translateEntry()
{
    startBlock(code.blocks.size());
    note(nullptr);
    for (const Record &record : make_second_range(constants))
        for (const CellList &result : record)
            for (Cell cell : result)
                emit(Action::Define, cell, cell);
    for (MCRegister reg : code.before.blocks[code.before.entry].arrivals)
        for (Cell cell : footprintOf(reg).written)
            emit(Action::Define, cell, cell);
    for (const auto &[reg, initial] : watched) {
        for (Cell cell : initial)
            emit(Action::Define, cell, cell);
        copy(Action::CopyVariable, footprintOf(reg).written, initial);
        copy(Action::CopyLocation, footprintOf(reg).written, initial);
    }
    emit(Action::Leave, code.after.entry);
}

void Translator::translateBlock(int number)
{
    startBlock(number);
    note(nullptr);
    if (code.after.blocks[number].source->isEHPad()) {
        if (const uint32_t *mask = code.info.getCustomEHPadPreservedMask(code.function))
            clobber(mask);
        for (MCRegister reg : code.before.blocks[number].arrivals)
            for (Cell cell : footprintOf(reg).written)
                emit(Action::Define, cell, cell);
    }
    for (const Line &line : code.blocks[number]) {
        note(&line);
        if (line.isNew() && withoutHelpers.contains(&line) && isVectorEdit(code, line))
            continue;
        if (line.isNew())
            translateNew(line);
        else if (line.after)
            translateSurvivor(line);
        else if (line.before->kind == Kind::Copy && !missesThreads(line, line.before->operands[0]))
            translateRemovedCopy(*line.before);
        else
            translateResults(line);
    }
    for (int successor : code.after.blocks[number].successors)
        emit(Action::Leave, successor);
}

/* For operand `index` of a survivor, seen in one way. It has nothing if its form does without it.
 */
Footprint Translator::placeOf(const Line &line, const Statement &view, unsigned index)
{
    const RegisterOperand &is = view.operands[index];
    if (!is.slot)
        return is.reg ? footprintOf(is) : Footprint();
    CellList inSlot = cellsOfSlot(*is.slot, footprintOf(line.before->operands[index]).named.size());
    return {inSlot, inSlot};
}

void Translator::translateReads(const Line &line, const Statement &view, Action action)
{
    for (auto [index, was] : enumerate(line.before->operands)) {
        const RegisterOperand &is = view.operands[index];
        if (!(was.isRead() || is.isRead()) || was.isReserved ||
            (viewpoint == Viewpoint::HelperThreads && !isPerThread(was, code.info)))
            continue;
        note(&line, index);
        CellList variables = footprintOf(was).named;
        CellList locations = placeOf(line, view, index).named;
        if (variables.size() != locations.size())
            code.reject(view, "has " + code.nameOf(is) + " for " + code.nameOf(was) +
                                  ", which is of another size");
        for (auto [variable, location] : zip(variables, locations))
            emit(action, variable, location);
    }
}

/* A helper thread may compute from wrong inputs, as long as no neighbour reads what comes of it. */
void Translator::translateSurvivor(const Line &line)
{
    bool mustMatch = viewpoint != Viewpoint::HelperThreads || readsHelpers(*line.after);
    if (viewpoint == Viewpoint::HelperThreads)
        emit(Action::BeginMatch);
    if (line.views.size() > 1 && mustMatch) {
        for (const Statement &view : line.views) {
            emit(Action::BeginMatch);
            translateReads(line, view, Action::Match);
            emit(Action::AddIfMatched);
        }
        emit(Action::ExpectMatch);
    } else {
        translateReads(line, *line.after, mustMatch ? Action::Expect : Action::Match);
    }
    translateResults(line);
    translateHiddenWrites(line);
    for (int target : line.after->exits)
        emit(Action::Leave, target);
    if (auto lost = overwrittenSlots.find(&line); lost != overwrittenSlots.end())
        clobberSlots(lost->second);
}

/* For a survivor, or for a removed instruction, whose results are then in no location. */
void Translator::translateResults(const Line &line)
{
    const Statement &old = *line.before;
    auto recorded = records.find(&old);
    const Record *record = recorded == records.end() ? nullptr : &recorded->second;
    for (auto [index, was] : enumerate(old.operands))
        if (record && isInput(was))
            copy(Action::CopyVariable, (*record)[index], footprintOf(was).named);
    for (const RegisterOperand &was : old.operands)
        if (was.isDef)
            undefineRest(was);
    if (line.after && line.after->mask)
        clobber(line.after->mask);
    if (line.after)
        for (const RegisterOperand &is : line.after->operands) {
            if (is.isDef && is.slot)
                clobberSlots({*is.slot});
            else if (is.isDef && is.reg && !missesThreads(line, is))
                forget(footprintOf(is).written);
        }
    for (auto [index, was] : enumerate(old.operands))
        if (was.isDef)
            translateResult(line, index, record);
}

void Translator::translateResult(const Line &line, unsigned index, const Record *record)
{
    const Statement &old = *line.before;
    const RegisterOperand &was = old.operands[index];
    CellList variables = footprintOf(was).written;
    if ((old.kind == Kind::Undefine && !old.isFrozen) || missesThreads(line, was))
        return copy(Action::CopyVariable, variables, CellList(variables.size(), NOWHERE));
    CellList locations = line.after ? placeOf(line, *line.after, index).written : CellList();
    bool needsMatch = viewpoint == Viewpoint::HelperThreads && isPerThread(was, code.info);
    CellList results = record       ? (*record)[index]
                       : needsMatch ? temporaries(variables.size())
                                    : locations;
    results.resize(variables.size(), NOWHERE);
    if (record && none_of(old.operands, isInput))
        copy(Action::CopyVariable, variables, results);
    else
        for (auto [variable, result] : zip(variables, results))
            emit(Action::Define, variable, result);
    for (auto [location, result] : zip(locations, results))
        if (location != result && result != NOWHERE)
            emit(needsMatch ? Action::AddIfMatched : Action::CopyLocation, location, result);
}

/* Reserved registers change without an operand that says so: in calls, in assembly, and as flags
 * that record exceptions. Those that LLVM knows a caller to get back have their first value again.
 */
void Translator::translateHiddenWrites(const Line &line)
{
    const MachineInstr &instruction = *line.after->source;
    for (const auto &[reg, initial] : watched) {
        StringRef name = code.info.getName(reg);
        CellList own = footprintOf(reg).written;
        bool isFrame = code.function.getSubtarget().getInstrInfo()->isFrameInstr(instruction);
        if (code.info.isCallerPreservedPhysReg(reg, code.function)) {
            if (instruction.isCall() || isFrame) {
                copy(Action::CopyVariable, own, initial);
                copy(Action::CopyLocation, own, initial);
            }
            continue;
        }
        bool isKept = isKeptByConvention(code.function.getSubtarget().getTargetTriple(), name);
        bool isStatus = !code.info.isInAllocatableClass(reg) && !isKept;
        bool changes =
            (line.after->mask && MachineOperand::clobbersPhysReg(line.after->mask, reg) &&
             !isKept) ||
            (isStatus && instruction.isInlineAsm() && instruction.hasUnmodeledSideEffects()) ||
            (isOneOf(name, {"FFLAGS", "FPSR"}) && instruction.mayRaiseFPException());
        for (Cell cell : own)
            if (changes)
                emit(Action::Define, cell, cell);
    }
}

/* The unnamed rest of a unit goes along: LLVM widens a value by a copy into part of a register, and
 * counts on the upper bits that the value's instruction left. */
void Translator::translateRemovedCopy(const Statement &statement)
{
    CellList to = dataOf(statement, true, &Footprint::written);
    CellList from = dataOf(statement, false, &Footprint::written);
    /* So x86 takes cl from ecx. */
    if (statement.name == "KILL" && to.size() < from.size())
        from.truncate(to.size());
    if (to.size() != from.size())
        return translateResults({&statement, nullptr, {}});
    copy(Action::CopyVariable, to, from);
    RegisterOperand result = statement.operands[0];
    if (statement.parts.size() == 1 && statement.parts[0]) {
        result.isUndef |= !result.subIndex;
        result.subIndex = code.info.composeSubRegIndices(result.subIndex, statement.parts[0]);
    }
    undefineRest(result);
}

void Translator::translateNew(const Line &line)
{
    const Statement &statement = *line.after;
    if (line.isRepeat())
        return translateRepeat(statement);
    CellList to = dataOf(statement, true, &Footprint::named);
    CellList from = dataOf(statement, false, &Footprint::named);
    if (line.slot) {
        (line.isSpill() ? to : from) = cellsOfSlot(*line.slot, (line.isSpill() ? from : to).size());
        if (line.isSpill())
            clobberSlots({*line.slot});
    }
    if (statement.kind == Kind::Undefine)
        to.clear();
    else if (to.size() != from.size())
        code.reject(statement, "is a new copy between registers of different sizes");
    copy(Action::CopyLocation, to, from);
    for (const RegisterOperand &operand : statement.operands)
        if (operand.isDef && !operand.isReserved)
            forget(without(footprintOf(operand).written, to));
}

/* The repeat has the original's results if it has the original's inputs. */
void Translator::gatherIfMatched(const Statement &original, const Statement &repeat,
                                 const Record &operands, ArrayRef<Cell> gathered)
{
    const Record &record = records[&original];
    if (original.operands.size() > operands.size() &&
        any_of(drop_begin(original.operands, operands.size()), isInput))
        return;
    emit(Action::BeginMatch);
    for (auto [was, kept, now] : zip(original.operands, record, operands))
        for (auto [variable, location] : zip(kept, now))
            if (!was.isDef)
                emit(Action::Match, variable, location);
    ArrayRef rest = gathered;
    for (auto [is, kept, now] : zip(repeat.operands, record, operands)) {
        if (!is.isDef)
            continue;
        for (auto [result, source] : zip(rest.take_front(now.size()), kept))
            emit(Action::AddIfMatched, result, source);
        rest = rest.drop_front(now.size());
    }
}

void Translator::translateRepeat(const Statement &repeat)
{
    Record operands;
    size_t count = 0;
    for (const RegisterOperand &operand : repeat.operands) {
        operands.push_back(operand.isDef ? footprintOf(operand).written
                                         : footprintOf(operand).named);
        count += operand.isDef ? operands.back().size() : 0;
    }
    /* The results are gathered apart, as they may overwrite the inputs. */
    CellList gathered = temporaries(count);
    forget(gathered);
    ArrayRef candidates = originals[recipeOf(repeat)];
    if (candidates.empty())
        code.reject(repeat, "is new, and repeats no instruction of the function");
    for (const Statement *original : candidates)
        gatherIfMatched(*original, repeat, operands, gathered);
    if (viewpoint == Viewpoint::Plain)
        emit(Action::ExpectMatch);
    /* An implicit operand that widens the result comes later, and must not undo it. */
    for (auto [is, now] : reverse(zip_equal(repeat.operands, operands))) {
        if (!is.isDef)
            continue;
        count -= now.size();
        copy(Action::CopyLocation, now, CellList(ArrayRef(gathered).slice(count, now.size())));
    }
}

void Translator::reject(const Refutation &failure) const
{
    auto [line, index] = origins[failure.claim.origin];
    if (failure.claim.action == Action::ExpectMatch)
        code.reject(*line->after, line->isNew() ? "is a repeat, but what it reads has changed"
                                                : "does not read what it did, in any order");
    const Line *writer = failure.writer == NOWHERE ? nullptr : origins[failure.writer].line;
    std::string when = writer ? "after " + textOf(*writer->after) : "on every path";
    if (viewpoint == Viewpoint::SecondReturns)
        when += ", once a call returns for the second time";
    if (viewpoint == Viewpoint::HelperThreads)
        when = "in the helper threads, as an edit ran while they were off";
    code.reject(*line->after, "should read " + code.nameOf(line->before->operands[index]) +
                                  ", which " + code.nameOf(line->after->operands[index]) +
                                  " does not hold " + when);
}

void Translator::prove()
{
    if (viewpoint == Viewpoint::SecondReturns &&
        (overwrittenSlots = findSlotsLostBySecondReturns(code)).empty())
        return;
    if (viewpoint == Viewpoint::HelperThreads &&
        (withoutHelpers = findLinesWithoutHelpers(code)).empty())
        return;
    findOriginals();
    for (const std::vector<Line> &block : code.blocks)
        for (const Line &line : block)
            for (size_t n = 0; line.isFolded && n < line.after->operands.size(); n++)
                if (std::optional slot = line.after->operands[n].slot)
                    allowNarrowReads(*slot);
    for (const MachineBasicBlock &block : code.function)
        translateBlock(block.getNumber());
    translateEntry();
    if (auto failure = refute(finish(to_vector(make_first_range(watched)))))
        reject(*failure);
}

} // namespace

void checkValues(const Alignment &code, Cells &cells)
{
    for (Viewpoint viewpoint :
         {Viewpoint::Plain, Viewpoint::SecondReturns, Viewpoint::HelperThreads})
        Translator(code, cells, viewpoint).prove();
}

} // namespace ralab::audit
