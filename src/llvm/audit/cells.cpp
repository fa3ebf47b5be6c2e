#include "llvm/audit/cells.h"

namespace ralab::audit
{

using namespace llvm;

constexpr unsigned CELLS_PER_UNIT = 8;

Cells::Cells(const TargetRegisterInfo &registerInfo) : info(registerInfo)
{
    for (const TargetRegisterClass *cls : info.regclasses())
        if (StringRef(info.getRegClassName(cls)) == "GR64_NOSP")
            generalRegisters = cls;
}

/* The 64-bit register of x86 that it is a part of, if any. */
MCRegister Cells::generalRegisterOf(MCRegister reg) const
{
    for (MCRegister whole : info.superregs_inclusive(reg))
        if (generalRegisters && generalRegisters->contains(whole))
            return whole;
    return {};
}

Footprint Cells::ofGeneralPart(MCRegister reg, MCRegister whole) const
{
    unsigned index = info.getSubRegIndex(whole, reg);
    unsigned first = index ? info.getSubRegIdxOffset(index) : 0;
    unsigned bits = index ? info.getSubRegIdxSize(index) : 64;
    Cell cell = static_cast<unsigned>(*info.regunits(whole).begin()) * CELLS_PER_UNIT;
    Footprint footprint;
    for (unsigned start : {0, 8, 16, 32}) {
        bool isNamed = start >= first && start < first + bits;
        if (isNamed)
            footprint.named.push_back(cell);
        if (isNamed || bits == 32)
            footprint.written.push_back(cell);
        cell++;
    }
    return footprint;
}

bool Cells::isWider(MCRegister outer, MCRegister inner) const
{
    auto size = [&](MCRegister reg) {
        uint64_t bits = UINT64_MAX;
        for (const TargetRegisterClass *cls : info.regclasses())
            if (cls->contains(reg))
                bits = std::min<uint64_t>(bits, info.getRegSizeInBits(*cls).getKnownMinValue());
        return bits;
    };
    return range_size(info.regunits(outer)) > range_size(info.regunits(inner)) ||
           size(outer) > size(inner);
}

/* The registers that lie within the unit. LLVM gives some upper halves artificial units, which no
 * instruction can write alone. */
ArrayRef<Cells::View> Cells::viewsOf(MCRegUnit unit)
{
    auto [entry, isNew] = views.try_emplace(static_cast<unsigned>(unit));
    std::vector<View> &found = entry->second;
    if (!isNew)
        return found;
    for (MCRegister reg : info.superregs_inclusive(*MCRegUnitRootIterator(unit, &info)))
        if (all_of(info.regunits(reg),
                   [&](MCRegUnit own) { return own == unit || info.isArtificialRegUnit(own); }))
            found.push_back({reg, 1});
    stable_sort(found, [&](const View &a, const View &b) {
        return range_size(info.subregs(a.reg)) < range_size(info.subregs(b.reg));
    });
    for (View &outer : found)
        for (const View &inner : found)
            if (info.isSubRegister(outer.reg, inner.reg))
                outer.depth = std::max(outer.depth, inner.depth + isWider(outer.reg, inner.reg));
    return found;
}

const Footprint &Cells::ofRegister(MCRegister reg)
{
    auto [entry, isNew] = registers.try_emplace(reg.id());
    Footprint &footprint = entry->second;
    if (!isNew)
        return footprint;
    if (MCRegister whole = generalRegisterOf(reg))
        return footprint = ofGeneralPart(reg, whole);
    SmallVector<std::pair<LaneBitmask, MCRegUnit>, 8> units;
    for (MCRegUnitMaskIterator unit(reg, &info); unit.isValid(); ++unit)
        if (!info.isArtificialRegUnit((*unit).first))
            units.emplace_back((*unit).second, (*unit).first);
    stable_sort(units, less_first());
    for (MCRegUnit unit : make_second_range(units)) {
        unsigned named = 1;
        unsigned all = 1;
        for (const View &view : viewsOf(unit)) {
            all = std::max(all, view.depth);
            if (info.isSubRegisterEq(reg, view.reg))
                named = std::max(named, view.depth);
        }
        for (unsigned depth = 0; depth < all; depth++) {
            footprint.written.push_back(static_cast<unsigned>(unit) * CELLS_PER_UNIT + depth);
            if (depth < named)
                footprint.named.push_back(footprint.written.back());
        }
    }
    return footprint;
}

const Footprint &Cells::ofPart(const TargetRegisterClass &cls, unsigned subIndex)
{
    auto [entry, isNew] = parts.try_emplace({cls.getID(), subIndex});
    Footprint &footprint = entry->second;
    if (!isNew)
        return footprint;
    const MCPhysReg *sample =
        find_if(cls, [&](MCPhysReg reg) { return !subIndex || info.getSubReg(reg, subIndex); });
    if (sample == cls.end())
        return footprint;
    const CellList &all = ofRegister(*sample).written;
    footprint = ofRegister(subIndex ? info.getSubReg(*sample, subIndex) : MCRegister(*sample));
    for (Cell &cell : concat<Cell>(footprint.named, footprint.written))
        cell = find(all, cell) - all.begin();
    return footprint;
}

bool Cells::isPreserved(Cell cell, const uint32_t *mask)
{
    auto unit = static_cast<MCRegUnit>(cell / CELLS_PER_UNIT);
    if (MCRegister whole = generalRegisterOf(*MCRegUnitRootIterator(unit, &info)))
        return any_of(info.subregs_inclusive(whole), [&](MCRegister part) {
            return !MachineOperand::clobbersPhysReg(mask, part) && !info.isArtificial(part) &&
                   is_contained(ofRegister(part).named, cell);
        });
    return any_of(viewsOf(unit), [&](const View &view) {
        return view.depth > cell % CELLS_PER_UNIT &&
               !MachineOperand::clobbersPhysReg(mask, view.reg);
    });
}

} // namespace ralab::audit
