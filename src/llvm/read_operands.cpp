/* Reads the register operands of an instruction: gathers those of this phase, finds the ones whose
 * register follows from another's, and adds the rest to the model with their classes and ties. */
#include "llvm/reader.h"
#include "llvm/x86.h"

namespace ralab
{

uint32_t Reader::virtualNumber(llvm::Register reg)
{
    uint32_t &number = reading.virtualNumbers[reg.virtRegIndex()];
    if (number == NONE) {
        number = function.virtuals.count;
        ClassId cls = machine.part(registers.getRegClass(reg), 0).cls;
        hasAccumulators |= cls == machine.accumulators;
        vec_push(arena, &function.virtuals, {nullptr, cls, nullptr});
        vec_push(arena, &reading.virtuals, reg);
    }
    return number;
}

static bool isPartialWrite(const MachineOperand &operand, const Part &part)
{
    return part.keepsRest && operand.isDef() && !operand.isUndef();
}

/* False unless this phase allocates all of the operand's register. Without `withinLane`, it must
 * also be one that a renaming can take. */
bool Reader::view(const MachineOperand &from, Operand &operand, uint16_t *withinLane)
{
    llvm::Register reg = from.getReg();
    operand = {0, NO_CLASS, NOT_TIED, 0, 0, 0, 0, 0};
    if (from.isDef())
        operand.flags = from.isEarlyClobber() ? OPERAND_DEF | OPERAND_EARLY_CLOBBER : OPERAND_DEF;
    if (from.isUndef() && (from.isUse() || from.getSubReg()))
        operand.flags |= OPERAND_UNDEF;

    if (!reg.isVirtual()) {
        operand.reg = machine.registerOf(reg);
        if (from.isDef() && from.getParent() && !machine.bytePairs.empty() &&
            writesBesideLiveByte(from, machine))
            operand.reg = NO_REG;
        if (operand.reg == NO_REG)
            return false;
        operand.flags |= OPERAND_PHYSICAL;
        operand.lane_count = target.registers[operand.reg].lane_count;
        return isAllocatable(reading, operand.reg);
    }

    const TargetRegisterClass *cls = registers.getRegClass(reg);
    const Part &part = machine.part(cls, from.getSubReg());
    if (!(part.file & options.files)) {
        /* Until it is lowered, AMDGPU has a class of booleans without members. */
        if (!part.file && cls->getNumRegs())
            reading.refusal = arena_printf(arena, "the register class %s is not supported",
                                           registerInfo.getRegClassName(cls));
        return false;
    }
    reading.needsHalves |=
        part.withinLane && part.file & machine.threadFiles && machine.architecture.canHaveHalves;
    if (withinLane)
        *withinLane = part.withinLane;
    else if (part.isHighByte || isPartialWrite(from, part))
        return false;
    operand.reg = virtualNumber(reg);
    operand.cls = part.cls;
    operand.first_lane = part.firstLane;
    operand.lane_count = part.laneCount;
    return true;
}

/* A register that the model has only in part stands there as its single lanes. */
void Reader::gatherPhysical(MachineOperand &from)
{
    MCRegister reg = from.getReg();
    Operand operand;
    if (view(from, operand)) {
        physicalDefinitions += from.isDef();
        pending.push_back({&from, operand, 0, -1, 0});
        return;
    }
    if (operand.reg == NO_REG ? registers.isReserved(reg) : operand.lane_count == 1)
        return;
    namesHighByte |= machine.isHighByte(reg);
    size_t before = pending.size();
    SmallVector<LaneId, 8> lanes = machine.overlappedLanes(reg);
    bool isHalf = operand.reg == NO_REG && machine.architecture.canHaveHalves && lanes.size() == 1;
    for (LaneId lane : lanes) {
        if (!isAllocatable(reading, machine.laneRegister(lane)))
            continue;
        reading.needsHalves |= isHalf && machine.threadFiles >> target.lane_file[lane] & 1;
        operand.reg = machine.laneRegister(lane);
        operand.lane_count = 1;
        operand.flags |= OPERAND_PHYSICAL;
        physicalDefinitions += from.isDef();
        pending.push_back({nullptr, operand, 0, -1, 0});
        if (from.isDef() && from.getParent() && writesBesideLiveByte(from, machine)) {
            pending.push_back(pending.back());
            pending.back().operand.flags = OPERAND_PHYSICAL;
        }
    }
    if (pending.size() > before)
        vec_push(arena, &reading.shadowed, &from);
}

/* A high byte, a partial write and the use that is tied to one all stand for their whole lane. */
void Reader::gatherPart(Pending &gathered, const Part &part)
{
    const MachineOperand &from = *gathered.machineOperand;
    const MachineInstr &instruction = *from.getParent();
    gathered.keepsRest = isPartialWrite(from, part);
    hasPartialWrite |= gathered.keepsRest;
    namesHighByte |= part.isHighByte;
    bool isUpdated =
        from.isUse() && from.isTied() &&
        isPartialWrite(instruction.getOperand(instruction.findTiedOperandIdx(from.getOperandNo())),
                       part);
    if (!gathered.keepsRest && !isUpdated && !part.isHighByte)
        return;
    gathered.withinLane = from.getSubReg();
    gathered.operand.cls = machine.part(registers.getRegClass(from.getReg()), 0).cls;
    /* The result may be renamed to a wider register, whose upper bits an earlier write gave. */
    if ((gathered.keepsRest || isUpdated) && !options.isForLlvm)
        gathered.operand.cls = machine.widened(gathered.operand.cls);
}

/* An instruction with a high byte can have no REX prefix. Its description may not say so, but the
 * classes of its virtual registers do. */
void Reader::keepOwnClasses()
{
    for (Pending &own : pending) {
        if (own.operand.flags & OPERAND_PHYSICAL || own.withinLane)
            continue;
        const MachineOperand &from = *own.machineOperand;
        ClassId cls = machine.part(registers.getRegClass(from.getReg()), from.getSubReg()).cls;
        if (target.classes[cls].member_count < target.classes[own.operand.cls].member_count)
            own.operand.cls = cls;
    }
}

/* `first` is the instruction's first operand in the model. */
void Reader::addKeptRests(uint32_t first)
{
    for (const Pending &own : pending) {
        if (!own.keepsRest)
            continue;
        const Pending &written = own.leader < 0 ? own : pending[own.leader];
        for (const Pending &other : pending)
            if (&other != &own && other.keepsRest && other.operand.reg == own.operand.reg)
                reading.refusal = "writing two parts of one register at once is not supported";
        uint32_t definition = first + written.position;
        vec_push(arena, &reading.partialWrites, {function.instructions.count - 1, definition});
        if (function.operands.items[definition].tied != NOT_TIED)
            continue;
        Operand rest = written.operand;
        rest.flags = 0;
        rest.tied = written.position;
        function.operands.items[definition].tied = function.operands.count - first;
        addOperand(rest, nullptr);
    }
}

ClassId Reader::acceptedClass(const MachineInstr &instruction, unsigned index, const Opcode &opcode,
                              ClassId actual)
{
    if (const TargetRegisterClass *allowed =
            instructionInfo.getRegClass(instruction.getDesc(), index))
        return machine.accepted(allowed, actual, !opcode.banksAreFree);
    if (opcode.role == Role::Copy)
        return machine.accepted(nullptr, actual, true);
    /* Only the virtual register's class holds all that the text of inline assembly relies on. */
    if (instruction.isInlineAsm() && instruction.getOperand(index).getSubReg())
        if (auto *allowed =
                instruction.getRegClassConstraint(index, &instructionInfo, &registerInfo))
            return machine.accepted(allowed, actual, true);
    return actual;
}

static unsigned shortFlagsOf(ShortForm form, unsigned index)
{
    if (index >= CHAR_BIT)
        return 0;
    return (form.shortRegisters >> index & 1 ? OPERAND_SHORT : 0) |
           (form.ties >> index & 1 ? OPERAND_SHORT_TIE : 0);
}

void Reader::gatherOperands(MachineInstr &instruction, const Opcode &opcode)
{
    ShortForm form =
        opcode.shortKind == ShortKind{} ? ShortForm{} : shortFormOf(instruction, opcode.shortKind);
    for (unsigned index = 0, count = instruction.getNumOperands(); index < count; index++) {
        MachineOperand &from = instruction.getOperand(index);
        if (!from.isReg()) {
            usesFrame |= from.isFI();
            if (from.isRegMask())
                pendingMask = from.getRegMask();
            continue;
        }
        hasTie |= from.isTied();
        if (from.getReg().isPhysical()) {
            if (machine.filesOf(from.getReg()) & options.files)
                gatherPhysical(from);
            continue;
        }
        if (!from.getReg() ||
            machine.filesOf(registers.getRegClass(from.getReg())) & ~options.files)
            continue;
        Pending gathered{&from, {}, 0, -1, 0};
        if (!view(from, gathered.operand, &gathered.withinLane))
            continue;
        Operand &operand = gathered.operand;
        if (from.getSubReg())
            if (const Part &part =
                    machine.part(registers.getRegClass(from.getReg()), from.getSubReg());
                part.keepsRest)
                gatherPart(gathered, part);
        if (!gathered.withinLane)
            operand.cls = acceptedClass(instruction, index, opcode, operand.cls);
        /* The ISA keeps an accumulator apart from the vectors that its instruction reads. */
        if (operand.cls == machine.accumulators && from.isDef() && !from.isTied())
            operand.flags |= count > 1 ? OPERAND_EARLY_CLOBBER : 0;
        operand.flags |= shortFlagsOf(form, index);
        hasImplicitVirtual |= from.isImplicit();
        pending.push_back(gathered);
    }
}

/* LLVM lists a register beside its parts. The larger stays, and the other keeps its own lanes. */
void Reader::dropOverlappingDefinitions()
{
    auto isPhysicalDefinition = [](const Pending &p) {
        return p.operand.flags & OPERAND_PHYSICAL && p.operand.flags & OPERAND_DEF;
    };
    auto size = [&](const Pending &p) {
        return std::pair(p.operand.lane_count, target.registers[p.operand.reg].width);
    };
    SmallVector<unsigned, 16> order;
    for (unsigned p = 0; p < pending.size(); p++)
        if (isPhysicalDefinition(pending[p]))
            order.push_back(p);
    llvm::sort(order, [&](unsigned a, unsigned b) {
        return std::pair(size(pending[b]), a) < std::pair(size(pending[a]), b);
    });

    LaneSet written{};
    for (unsigned p : order) {
        Pending definition = pending[p];
        ArrayRef<LaneId> lanes = lanesOf(&target, definition.operand.reg);
        bool overlaps =
            llvm::any_of(lanes, [&](LaneId lane) { return lane_set_has(&written, lane); });
        for (LaneId lane : lanes) {
            if (overlaps && !lane_set_has(&written, lane)) {
                pending.push_back({nullptr, definition.operand, 0, -1, 0});
                pending.back().operand.reg = machine.laneRegister(lane);
                pending.back().operand.lane_count = 1;
            }
            lane_set_add(&written, lane);
        }
        if (overlaps)
            pending[p].operand.lane_count = 0;
        if (overlaps && definition.machineOperand)
            vec_push(arena, &reading.shadowed, definition.machineOperand);
    }
    llvm::erase_if(pending, [](const Pending &p) { return !p.operand.lane_count; });
}

/* x86 can test a slot in place of a register that it tests against itself. */
bool Reader::repeatsShareRegister(const MachineInstr &instruction) const
{
    return machine.architecture.repeatsShareRegister ||
           (instruction.isCompare(MachineInstr::IgnoreBundle) && !instruction.getNumExplicitDefs());
}

int Reader::findLeader(unsigned index) const
{
    const MachineOperand &own = *pending[index].machineOperand;
    const MachineInstr &instruction = *own.getParent();
    bool isUndefinedTie = own.isTied() && own.isUse() && own.isUndef();
    const MachineOperand *tied =
        isUndefinedTie ? &instruction.getOperand(instruction.findTiedOperandIdx(own.getOperandNo()))
                       : nullptr;
    if (own.isTied() && !tied && !instruction.isInsideBundle())
        return -1;

    for (unsigned p = 0; p < pending.size(); p++) {
        const MachineOperand *other = pending[p].machineOperand;
        if (tied ? other != tied : p == index || !other || other->getReg() != own.getReg())
            continue;
        if (tied)
            return p;
        bool covers = other->isImplicit() && !other->getSubReg() &&
                      (!own.isImplicit() || own.getSubReg() || p < index);
        if (covers && other->isDef() == (own.isDef() || own.isInternalRead()))
            return p;
        bool repeats = own.isUse() && other->isUse() && own.getSubReg() == other->getSubReg();
        if (repeats && repeatsShareRegister(instruction) && !other->isTied() && p < index &&
            pending[p].leader < 0)
            return p;
    }
    return -1;
}

void Reader::tie(Pending &definition, Pending &use)
{
    Operand *operands = function.operands.items +
                        function.instructions.items[function.instructions.count - 1].first_operand;
    operands[definition.position].tied = use.position;
    operands[use.position].tied = definition.position;
    bool bothVirtual = !((definition.operand.flags | use.operand.flags) & OPERAND_PHYSICAL);
    if (bothVirtual && use.machineOperand->isImplicit())
        operands[use.position].cls = definition.operand.cls;
}

/* An instruction that implicitly reads and writes one virtual register updates it in place. */
void Reader::tieOperands()
{
    for (Pending &use : pending) {
        const MachineOperand *read = use.machineOperand;
        if (!read || use.leader >= 0 || read->isDef() || !(read->isTied() || hasImplicitVirtual))
            continue;
        const MachineInstr &instruction = *read->getParent();
        const MachineOperand *tied =
            read->isTied()
                ? &instruction.getOperand(instruction.findTiedOperandIdx(read->getOperandNo()))
                : nullptr;
        for (Pending &definition : pending) {
            const MachineOperand *written = definition.machineOperand;
            if (!written || definition.leader >= 0 || !written->isDef())
                continue;
            if (tied ? written == tied
                     : read->isImplicit() && written->isImplicit() && !written->isTied() &&
                           read->getReg().isVirtual() && read->getReg() == written->getReg())
                tie(definition, use);
        }
    }
}

bool Reader::repeatsRegister(ArrayRef<Pending> operands)
{
    for (size_t a = 1; a < operands.size(); a++)
        for (size_t b = 0; b < a; b++)
            if (operands[a].operand.reg == operands[b].operand.reg)
                return true;
    return false;
}

/* A leader takes on what its followers demand. */
void Reader::findLeaders()
{
    for (unsigned p = 0; p < pending.size(); p++) {
        Pending &own = pending[p];
        if (own.operand.flags & OPERAND_PHYSICAL || (own.leader = findLeader(p)) < 0)
            continue;
        Operand &leader = pending[own.leader].operand;
        bool isRepeat = !((own.operand.flags | leader.flags) & OPERAND_DEF);
        if (isRepeat && !(own.operand.flags & OPERAND_UNDEF))
            leader.flags &= ~OPERAND_UNDEF;
        if (own.operand.flags & OPERAND_EARLY_CLOBBER)
            leader.flags |= OPERAND_EARLY_CLOBBER;
        if (leader.flags & OPERAND_PHYSICAL)
            continue;
        const RegisterClass &ownClass = target.classes[own.operand.cls];
        const RegisterClass &leaderClass = target.classes[leader.cls];
        if (ownClass.lane_count == leaderClass.lane_count && ownClass.width == leaderClass.width &&
            ownClass.member_count < leaderClass.member_count)
            leader.cls = own.operand.cls;
    }
}

void Reader::addPendingOperands()
{
    if (std::exchange(namesHighByte, false))
        keepOwnClasses();
    const MachineInstr *instruction = reading.instructions.items[reading.instructions.count - 1];
    if (hasTie || hasImplicitVirtual ||
        (instruction && repeatsShareRegister(*instruction) && repeatsRegister(pending)))
        findLeaders();
    uint32_t first = function.operands.count;
    for (Pending &own : pending)
        if (own.leader < 0) {
            own.position = function.operands.count - first;
            addOperand(own.operand, own.machineOperand);
        }
    for (const Pending &own : pending) {
        if (own.leader < 0 && !own.withinLane)
            continue;
        const Pending *leader = &own;
        while (leader->leader >= 0)
            leader = &pending[leader->leader];
        bool isPart = !leader->machineOperand->getSubReg() &&
                      leader->machineOperand->getReg() == own.machineOperand->getReg();
        unsigned subIndex = isPart ? own.machineOperand->getSubReg() : 0;
        vec_push(
            arena, &reading.followers,
            {first + leader->position, subIndex ? subIndex : own.withinLane, own.machineOperand});
    }
    if (hasTie || hasImplicitVirtual)
        tieOperands();
    if (std::exchange(hasPartialWrite, false))
        addKeptRests(first);
}

} // namespace ralab
