/* A Machine's look-ups. derive.cpp builds it. */
#include "llvm/machine.h"

namespace ralab
{

SmallVector<LaneId, 8> Machine::overlappedLanes(MCRegister reg) const
{
    SmallVector<LaneId, 8> lanes;
    LaneSet seen{};
    for (llvm::MCRegUnit unit : registerInfo.regunits(reg)) {
        LaneId lane = unitLanes[static_cast<unsigned>(unit)];
        if (lane == NO_LANE || lane_set_has(&seen, lane))
            continue;
        lane_set_add(&seen, lane);
        lanes.push_back(lane);
    }
    return lanes;
}

/* The smallest class with all of its members that the target has. */
ClassId Machine::covering(const TargetRegisterClass *cls)
{
    auto [known, isNew] = coveringClasses.try_emplace(cls, NO_CLASS);
    if (!isNew)
        return known->second;
    SmallVector<RegId, 64> members;
    for (MCRegister reg : *cls)
        if (registerOf(reg) != NO_REG)
            members.push_back(registerOf(reg));
    ClassId best = NO_CLASS;
    for (ClassId c = 0; c < target.class_count && !members.empty(); c++)
        if ((best == NO_CLASS ||
             target.classes[c].member_count < target.classes[best].member_count) &&
            llvm::all_of(members, [&](RegId reg) { return class_has_register(&target, c, reg); }))
            best = c;
    return known->second = best;
}

/* A width of 0 stands for any. */
ClassId Machine::largestLike(FileId file, unsigned laneCount, unsigned width) const
{
    ClassId best = NO_CLASS;
    for (ClassId c = 0; c < target.class_count; c++) {
        const RegisterClass &cls = target.classes[c];
        if (cls.file == file && cls.lane_count == laneCount && (!width || cls.width == width) &&
            (best == NO_CLASS || cls.member_count > target.classes[best].member_count))
            best = c;
    }
    return best;
}

const Part &Machine::learnPart(const TargetRegisterClass *cls, unsigned subIndex)
{
    std::unique_ptr<Part[]> &row = parts[cls->getID()];
    if (!row)
        row = std::make_unique<Part[]>(registerInfo.getNumSubRegIndices());
    Part &found = row[subIndex];
    found.known = true;
    if (!cls->getNumRegs())
        return found;

    const auto *listed =
        llvm::find_if(*cls, [&](MCRegister reg) { return registerOf(reg) != NO_REG; });
    MCRegister whole = listed != cls->end() ? *listed : *cls->begin();
    MCRegister sample = subIndex ? registerInfo.getSubReg(whole, subIndex) : whole;
    SmallVector<LaneId, 8> lanes;
    if (sample)
        lanes = overlappedLanes(sample);
    found.isHighByte = isHighByte(sample);
    if (lanes.empty() || (found.isHighByte && !subIndex))
        return found;

    RegId reg = registerOf(sample);
    FileId file = target.lane_file[lanes[0]];
    if (registerOf(whole) != NO_REG) {
        ArrayRef<LaneId> all = lanesOf(&target, registerOf(whole));
        found.firstLane =
            llvm::find_if(all, [&](LaneId lane) { return llvm::is_contained(lanes, lane); }) -
            all.begin();
    }
    const TargetRegisterClass *own =
        subIndex ? registerInfo.getSubRegisterClass(cls, subIndex) : cls;
    if (own)
        found.cls = covering(own);
    if (found.cls == NO_CLASS && reg != NO_REG)
        found.cls = target.registers[reg].widest_class;
    if (found.cls == NO_CLASS)
        found.cls = largestLike(file, lanes.size(), 0);
    if (reg == NO_REG && lanes.size() == 1)
        found.withinLane =
            registerInfo.getSubRegIndex(llvmRegister(laneRegister(lanes[0])), sample);
    found.keepsRest = found.isHighByte ||
                      (subIndex && reg != NO_REG &&
                       target.registers[reg].width < architecture.files[file].leastWholeWrite);
    found.laneCount = lanes.size();
    found.file = found.cls == NO_CLASS ? 0 : 1U << file;
    return found;
}

/* Bit 0 for the first bank and bit 1 for the second. Where there are two, members are sorted by
 * lane. */
unsigned Machine::banksOf(ClassId cls) const
{
    ArrayRef<RegId> members = membersOf(target.classes[cls]);
    return (target.registers[members.front()].lanes[0] < secondBank ? 1 : 0) |
           (target.registers[members.back()].lanes[0] >= secondBank ? 2 : 0);
}

ClassId Machine::findAccepted(const TargetRegisterClass *allowed, ClassId actual,
                              bool keepBank) const
{
    const RegisterClass &own = target.classes[actual];
    auto isAllowed = [&](RegId reg) { return allowed->contains(llvmRegister(reg)); };
    ClassId best = actual;
    unsigned bestCount = !allowed || llvm::all_of(membersOf(own), isAllowed) ? own.member_count : 0;
    for (ClassId c = 0; c < target.class_count; c++) {
        const RegisterClass &cls = target.classes[c];
        if (cls.file != own.file || cls.lane_count != own.lane_count || cls.width != own.width ||
            cls.member_count <= bestCount || (keepBank && banksOf(c) & ~banksOf(actual)))
            continue;
        auto isMember = [&](RegId reg) { return class_has_register(&target, c, reg); };
        if (allowed ? llvm::all_of(membersOf(cls), isAllowed)
                    : llvm::all_of(membersOf(own), isMember)) {
            best = c;
            bestCount = cls.member_count;
        }
    }
    return best;
}

ClassId Machine::widened(ClassId cls)
{
    widenedClasses.resize(target.class_count, NO_CLASS);
    ClassId &best = widenedClasses[cls];
    if (best != NO_CLASS)
        return best;
    auto fits = [&](RegId reg) {
        LaneId lane = target.registers[reg].lanes[0];
        return reg == laneRegister(lane) && lane_set_has(&target.classes[cls].shapes->bases, lane);
    };
    for (ClassId c = 0; c < target.class_count; c++)
        if ((best == NO_CLASS ||
             target.classes[c].member_count > target.classes[best].member_count) &&
            llvm::all_of(membersOf(target.classes[c]), fits))
            best = c;
    if (best == NO_CLASS)
        fail(llvm::Twine("a write to a part of the register class ") + target.classes[cls].name +
             " is not supported");
    return best;
}

const Opcode &Machine::learnOpcode(unsigned number)
{
    Opcode &found = opcodes[number];
    StringRef name = instructionInfo.getName(number);
    found.name = name.data();
    for (const NamedRole &named : architecture.roles)
        if (matchesPattern(name, named.name))
            found.role = named.role;
    if (threadFiles)
        found.execRole = execRoleOf(name, instructionInfo.get(number));
    if (!architecture.shortClasses.empty())
        found.shortKind = shortKindOf(name, architecture.hasZcb);
    found.isPure = matchesAny(name, architecture.pureOpcodes);
    found.isCheap = matchesAny(name, architecture.cheapOpcodes);
    found.constant = constantByArithmetic(name);
    if (secondBank == NO_LANE)
        return found;

    /* Memory instructions with several data operands want them all in one bank. */
    const llvm::MCInstrDesc &descriptor = instructionInfo.get(number);
    unsigned choices = 0;
    for (unsigned o = 0; o < descriptor.getNumOperands(); o++)
        if (const TargetRegisterClass *cls = instructionInfo.getRegClass(descriptor, o))
            choices += StringRef(registerInfo.getRegClassName(cls)).starts_with("AV_");
    found.banksAreFree = choices == 1 || name.contains("MFMA");
    return found;
}

unsigned Machine::opcodeNamed(StringRef name)
{
    auto [known, isNew] = opcodeNumbers.try_emplace(name, 0);
    while (isNew && instructionInfo.getName(known->second) != name)
        if (++known->second == instructionInfo.getNumOpcodes())
            fail("this LLVM has no instruction " + name);
    return known->second;
}

unsigned Machine::opcodeWithRole(Role role)
{
    auto hasRole = [&](const NamedRole &named) { return named.role == role; };
    return opcodeNamed(llvm::find_if(architecture.roles, hasRole)->name);
}

Clobber Machine::clobberOf(const uint32_t *mask, Arena *temporary)
{
    if (auto known = clobbers.find(mask); known != clobbers.end())
        return known->second;
    ArrayRef<const uint32_t *> masks = registerInfo.getRegMasks();
    size_t index = llvm::find(masks, mask) - masks.begin();
    bool isNamed = index < masks.size();

    auto *keeps = arena_zeros(isNamed ? arena : temporary, uint8_t, target.lane_count);
    for (RegId r : singleRegisters) {
        if (MachineOperand::clobbersPhysReg(mask, llvmRegister(r)))
            continue;
        const Register &reg = target.registers[r];
        LaneId lane = reg.lanes[0];
        /* x86 takes the register of an argument out of a mask, but not the wider ones around it. */
        if (llvm::any_of(registerInfo.subregs(llvmRegister(r)), [&](MCRegister part) {
                return registerOf(part) != NO_REG && MachineOperand::clobbersPhysReg(mask, part);
            }))
            continue;
        bool isWidest = reg.width == target.registers[laneRegister(lane)].width;
        keeps[lane] = std::max<uint8_t>(keeps[lane], isWidest ? uint8_t{KEEPS_ALL} : reg.width);
    }
    if (!isNamed)
        return {nullptr, keeps};
    std::string name = StringRef(registerInfo.getRegMaskNames()[index]).lower();
    return clobbers[mask] = {arena_string(arena, name.data(), name.size()), keeps};
}

} // namespace ralab
