#include "llvm/audit/claim_writer.h"

#include <llvm/ADT/DenseSet.h>

namespace ralab::audit
{

using namespace llvm;

CellList ClaimWriter::newCells(size_t count)
{
    claims.cellCount += count;
    return to_vector<8>(seq<Cell>(claims.cellCount - count, claims.cellCount));
}

CellList ClaimWriter::temporaries(size_t count)
{
    if (spare.size() < count)
        append_range(spare, newCells(count - spare.size()));
    return CellList(ArrayRef(spare).take_front(count));
}

CellList ClaimWriter::cellsOfSlot(int object, size_t count)
{
    CellList &own = slots[object][narrowlyRead.contains(object) ? 0 : count];
    if (own.size() < count)
        append_range(own, newCells(count - own.size()));
    return CellList(ArrayRef(own).take_front(count));
}

Footprint ClaimWriter::footprintOf(MCRegister reg)
{
    Footprint footprint = cells.ofRegister(reg);
    for (CellList *list : {&footprint.written, &footprint.named})
        for (Cell &cell : *list) {
            auto [entry, isNew] = physical.try_emplace(cell, claims.cellCount);
            claims.cellCount += isNew;
            cell = entry->second;
        }
    return footprint;
}

Footprint ClaimWriter::footprintOf(const RegisterOperand &operand, unsigned innerIndex)
{
    unsigned subIndex = cells.info.composeSubRegIndices(operand.subIndex, innerIndex);
    if (operand.reg.isPhysical())
        return footprintOf(subIndex ? cells.info.getSubReg(operand.reg, subIndex)
                                    : operand.reg.asMCReg());
    auto [first, isNew] = firstOfVirtual.try_emplace(operand.reg, claims.cellCount);
    if (isNew)
        claims.cellCount += cells.ofPart(*operand.cls, 0).written.size();
    Footprint footprint = cells.ofPart(*operand.cls, subIndex);
    for (CellList *list : {&footprint.written, &footprint.named})
        for (Cell &cell : *list)
            cell += first->second;
    return footprint;
}

void ClaimWriter::copy(Action action, const CellList &to, const CellList &from)
{
    auto each = [&](const CellList &targets, const CellList &sources) {
        for (auto [target, source] : zip(targets, sources))
            if (source != NOWHERE)
                emit(action, target, source);
            else if (action == Action::CopyVariable)
                emit(Action::Undefine, target);
            else
                emit(Action::Define, NOWHERE, target);
    };
    if (none_of(to, [&](Cell cell) { return is_contained(from, cell); }))
        return each(to, from);
    CellList between = temporaries(from.size());
    each(between, from);
    each(to, between);
}

void ClaimWriter::forget(const CellList &locations)
{
    for (Cell location : locations)
        emit(Action::Define, NOWHERE, location);
}

/* Only now are all cells known. */
const Claims &ClaimWriter::finish(ArrayRef<MCRegister> spared)
{
    DenseSet<Cell> reserved;
    for (MCRegister reg : spared)
        reserved.insert_range(cells.ofRegister(reg).written);
    for (auto [mask, list] : maskLists)
        for (auto [cell, location] : physical)
            if (!cells.isPreserved(cell, mask) && !reserved.contains(cell))
                claims.lists[list].push_back(location);
    for (const auto &[list, objects] : slotLists)
        for (int object : objects)
            for (const CellList &own : make_second_range(slots[object]))
                append_range(claims.lists[list], own);
    return claims;
}

void ClaimWriter::clobberSlots(ArrayRef<int> objects)
{
    emit(Action::Clobber, claims.lists.size());
    slotLists.emplace_back(claims.lists.size(), objects);
    claims.lists.emplace_back();
}

void ClaimWriter::clobber(const uint32_t *mask)
{
    auto [list, isNew] = maskLists.try_emplace(mask, claims.lists.size());
    if (isNew)
        claims.lists.emplace_back();
    emit(Action::Clobber, list->second);
}

} // namespace ralab::audit
