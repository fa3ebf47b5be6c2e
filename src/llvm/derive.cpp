/* Derives a target from LLVM's register tables: lanes from the register units of the classes that
 * the architecture names, then every allocatable class cut down to the registers on those lanes. */
#include "llvm/machine.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <map>
#include <numeric>

namespace ralab
{

class Deriver
{
  public:
    Deriver(Machine &derived, const MachineFunction &sample)
        : machine(derived), architecture(derived.architecture), target(derived.target),
          info(derived.registerInfo), arena(derived.arena), function(sample)
    {
    }

    void run()
    {
        for (const TargetRegisterClass *cls : info.regclasses())
            classesByName[info.getRegClassName(cls)] = cls;
        for (const FileRules &rules : architecture.files)
            addFile(rules);
        if (architecture.highBytes)
            findBytePairs();
        std::vector<const TargetRegisterClass *> classes = usableClasses();
        addRegisters(classes);
        addClasses(classes);
        addCallingConvention();
        for (FileId f = 0; f < target.file_count; f++)
            addOrder(f);
        finish();
        for (ClassId c = 0; c < target.class_count; c++)
            addSubregisters(c);
        addNamedRegisters();
        machine.registerFiles.assign(info.getNumRegs(), ALL_FILES);
        for (const TargetRegisterClass *cls : info.regclasses())
            machine.classFiles.push_back(cls->isAllocatable() ? machine.part(cls, 0).file : 0);
    }

  private:
    /* The bits of an encoding that number a register, and how many an instruction can name. */
    static constexpr unsigned INDEX_MASK = 0x3ff, INDEX_LIMIT = 256;

    struct Candidate {
        MCRegister llvm;
        SmallVector<LaneId, 4> lanes;
        uint8_t width;
        bool isSecondChoice;
    };

    const char *lowerCase(StringRef name)
    {
        char *copy = arena_string(arena, name.data(), name.size());
        std::transform(copy, copy + name.size(), copy, [](char c) { return llvm::toLower(c); });
        return copy;
    }

    template <typename T> const T *keep(ArrayRef<T> items)
    {
        T *copy = arena_array(arena, T, items.size());
        llvm::copy(items, copy);
        return copy;
    }

    const TargetRegisterClass &classNamed(StringRef name) const
    {
        const TargetRegisterClass *cls = classesByName.lookup(name);
        if (!cls)
            fail("this LLVM has no register class " + name);
        return *cls;
    }

    unsigned indexOf(MCRegister reg) const
    {
        return info.getEncodingValue(reg) & INDEX_MASK;
    }

    void addLanes(const LaneRun &run)
    {
        SmallVector<MCRegister, 64> roots;
        for (MCRegister reg : classNamed(run.cls))
            if (StringRef(info.getName(reg)).starts_with(run.prefix) && indexOf(reg) < INDEX_LIMIT)
                roots.push_back(reg);
        llvm::stable_sort(roots,
                          [&](MCRegister a, MCRegister b) { return indexOf(a) < indexOf(b); });
        for (MCRegister root : roots) {
            for (llvm::MCRegUnit unit : info.regunits(root))
                machine.unitLanes[static_cast<unsigned>(unit)] = target.lane_count;
            laneFiles.push_back(target.file_count);
            target.lane_count++;
        }
    }

    void addFile(const FileRules &rules)
    {
        RegisterFile &file = target.files[target.file_count];
        file.name = rules.name;
        file.first_lane = target.lane_count;
        for (const LaneRun &run : rules.runs)
            addLanes(run);
        file.lane_count = target.lane_count - file.first_lane;
        file.lanes_per_native = rules.lanesPerNative;
        file.spills_are_moves = rules.spillsAreMoves;
        file.sets_occupancy = rules.followsExecMask;
        file.waves = rules.waves;
        file.move_scale = file.partial_move_scale = file.spill_scale = file.reload_scale = 1;
        if (rules.followsExecMask)
            machine.threadFiles |= 1U << target.file_count;
        target.file_count++;
    }

    void findBytePairs()
    {
        for (MCRegister high : classNamed(architecture.highBytes))
            for (MCRegister low : info.subregs(*info.superregs(high).begin()))
                if (!info.regsOverlap(low, high) && !info.isArtificial(low))
                    machine.bytePairs.emplace_back(low, high);
    }

    bool liesOnLanes(MCRegister reg) const
    {
        return !machine.isHighByte(reg) &&
               llvm::all_of(info.regunits(reg), [&](llvm::MCRegUnit unit) {
                   return machine.unitLanes[static_cast<unsigned>(unit)] != NO_LANE;
               });
    }

    bool isUsable(const TargetRegisterClass &cls) const
    {
        StringRef name = info.getRegClassName(&cls);
        if (!cls.isAllocatable() || matchesAny(name, architecture.unusableClasses))
            return false;
        const auto *sample = llvm::find_if(cls, [&](MCRegister reg) { return liesOnLanes(reg); });
        if (sample == cls.end())
            return false;
        SmallVector<LaneId, 8> lanes = machine.overlappedLanes(*sample);
        const FileRules &file = architecture.files[laneFiles[lanes[0]]];
        if (lanes.size() <= file.lanesPerNative)
            return true;
        if (architecture.alignsVectorTuples && file.followsExecMask && !name.contains("Align2"))
            return false;
        return architecture.keepsInferredTuples ||
               !(name.contains("_with_") || name.contains("_and_"));
    }

    /* Of classes that come out the same, the first in this order gives its name. */
    std::vector<const TargetRegisterClass *> usableClasses() const
    {
        std::vector<const TargetRegisterClass *> classes;
        for (const TargetRegisterClass *cls : info.regclasses())
            if (isUsable(*cls))
                classes.push_back(cls);
        auto key = [&](const TargetRegisterClass *cls) {
            return std::pair(-static_cast<int>(info.getSpillSize(*cls)),
                             strlen(info.getRegClassName(cls)));
        };
        llvm::stable_sort(classes, [&](auto *a, auto *b) { return key(a) < key(b); });
        return classes;
    }

    /* Units are sorted by number, so only the subregisters tell the order in a tuple that wraps. */
    SmallVector<LaneId, 4> orderedLanes(MCRegister reg) const
    {
        SmallVector<LaneId, 8> lanes = machine.overlappedLanes(reg);
        auto [least, most] = std::minmax_element(lanes.begin(), lanes.end());
        if (static_cast<size_t>(*most - *least) + 1 == lanes.size()) {
            std::iota(lanes.begin(), lanes.end(), LaneId{*least});
            return {lanes.begin(), lanes.end()};
        }
        SmallVector<LaneId, 4> ordered;
        for (MCRegister sub : info.subregs(reg)) {
            SmallVector<LaneId, 8> own = machine.overlappedLanes(sub);
            if (own.size() == 1 && !llvm::is_contained(ordered, own[0]))
                ordered.push_back(own[0]);
        }
        return ordered;
    }

    Candidate describe(MCRegister reg, const TargetRegisterClass &cls) const
    {
        StringRef name = info.getName(reg);
        Candidate candidate{reg, orderedLanes(reg), 0,
                            matchesAny(name, architecture.secondChoices)};
        candidate.width = architecture.files[laneFiles[candidate.lanes[0]]].width;
        if (!candidate.width)
            candidate.width = info.getSpillSize(cls) / candidate.lanes.size();
        if (architecture.scalableRegisters && matchesPattern(name, architecture.scalableRegisters))
            candidate.width *= 2;
        return candidate;
    }

    /* It keeps families together, and of two registers on the same lanes, puts the one for edits
     * first. */
    uint64_t sortKey(const Candidate &candidate) const
    {
        LaneId first = candidate.lanes[0];
        const RegisterFile &file = target.files[laneFiles[first]];
        unsigned stride = candidate.lanes.size() > 1
                              ? (candidate.lanes[1] + file.lane_count - first) % file.lane_count
                              : 0;
        uint64_t key = laneFiles[first];
        for (unsigned byte :
             {unsigned(candidate.lanes.size()), unsigned(candidate.width),
              unsigned(candidate.isSecondChoice), stride, unsigned(first % file.lanes_per_native)})
            key = key << 8 | byte;
        return (key * MAX_LANES + first) << 8 |
               std::min<size_t>(strlen(info.getName(candidate.llvm)), UINT8_MAX);
    }

    /* A register's width comes from the first class that has it, which has the largest spills. */
    void addRegisters(ArrayRef<const TargetRegisterClass *> classes)
    {
        std::vector<Candidate> candidates;
        llvm::BitVector seen(info.getNumRegs());
        for (const TargetRegisterClass *cls : classes)
            for (MCRegister reg : *cls) {
                if (!seen.test(reg.id()) && liesOnLanes(reg))
                    candidates.push_back(describe(reg, *cls));
                seen.set(reg.id());
            }
        std::vector<std::pair<uint64_t, unsigned>> order;
        order.reserve(candidates.size());
        for (unsigned c = 0; c < candidates.size(); c++)
            order.emplace_back(sortKey(candidates[c]), c);
        std::sort(order.begin(), order.end());

        target.registers = arena_zeros(arena, Register, candidates.size());
        machine.laneRegisters.assign(target.lane_count, NO_REG);
        for (const auto &[key, position] : order) {
            const Candidate &candidate = candidates[position];
            RegId id = target.register_count++;
            Register &reg = target.registers[id];
            reg.name = lowerCase(info.getName(candidate.llvm));
            reg.lanes = keep<LaneId>(candidate.lanes);
            reg.lane_count = candidate.lanes.size();
            reg.width = candidate.width;
            machine.registerIds[candidate.llvm.id()] = id;
            machine.llvmRegisters.push_back(candidate.llvm);
            if (reg.lane_count > 1)
                continue;
            machine.singleRegisters.push_back(id);
            RegId &widest = machine.laneRegisters[reg.lanes[0]];
            if (widest == NO_REG || reg.width > target.registers[widest].width)
                widest = id;
        }
    }

    void addClasses(ArrayRef<const TargetRegisterClass *> classes)
    {
        std::map<std::vector<RegId>, const TargetRegisterClass *> distinct;
        for (const TargetRegisterClass *cls : classes) {
            std::vector<RegId> members;
            for (MCRegister reg : *cls)
                if (machine.registerOf(reg) != NO_REG)
                    members.push_back(machine.registerOf(reg));
            std::sort(members.begin(), members.end());
            distinct.try_emplace(std::move(members), cls);
        }
        auto carries =
            llvm::filter_to_vector(llvm::seq<RegId>(target.register_count), [&](RegId reg) {
                return machine.threadFiles && isCarryRegister(target.registers[reg].name);
            });
        target.classes = arena_zeros(arena, RegisterClass, distinct.size() + carries.size());
        for (const auto &[members, source] : distinct) {
            RegisterClass &cls = target.classes[target.class_count++];
            cls.name = lowerCase(info.getRegClassName(source));
            cls.members = keep<RegId>(members);
            cls.member_count = members.size();
            machine.llvmClasses.push_back(source);
        }
        for (RegId reg : carries) {
            RegisterClass &cls = target.classes[target.class_count++];
            cls.name = target.registers[reg].name;
            cls.members = keep<RegId>({reg});
            cls.member_count = 1;
            machine.llvmClasses.push_back(info.getMinimalPhysRegClass(machine.llvmRegister(reg)));
        }
    }

    void addCallingConvention()
    {
        ArrayRef<const char *> names = info.getRegMaskNames();
        size_t index = llvm::find(names, StringRef(architecture.callMask)) - names.begin();
        if (index == names.size())
            fail(llvm::Twine("this LLVM has no register mask ") + architecture.callMask);
        target.clobbers = keep<Clobber>(machine.clobberOf(info.getRegMasks()[index], arena));
        target.clobber_count = 1;
        for (LaneId lane = 0; lane < target.lane_count; lane++)
            if (target.clobbers[0].keeps[lane])
                lane_set_add(&target.callee_saved, lane);
    }

    void addOrder(FileId file)
    {
        const char *orderClass = architecture.files[file].orderClass;
        if (!orderClass)
            return;
        SmallVector<LaneId, 64> order;
        for (MCRegister reg : classNamed(orderClass).getRawAllocationOrder(function))
            if (machine.registerOf(reg) != NO_REG)
                llvm::append_range(order, lanesOf(&target, machine.registerOf(reg)));
        for (LaneId lane = 0; lane < target.lane_count; lane++)
            if (laneFiles[lane] == file && !llvm::is_contained(order, lane)) {
                order.push_back(lane);
                lane_set_add(&machine.withheld, lane);
            }
        std::stable_partition(order.begin(), order.end(), [&](LaneId lane) {
            return !lane_set_has(&target.callee_saved, lane);
        });
        target.files[file].order = keep<LaneId>(order);
    }

    void finish()
    {
        target.name = architecture.name.c_str();
        target.processor = architecture.processor.c_str();
        Diagnostic diagnostic;
        if (!target_finish(&target, arena, SourcePlace{}, &diagnostic))
            fail("cannot describe " + architecture.name + ": " + diagnostic.text);
        machine.acceptedClasses.assign((info.getNumRegClasses() + 1) * target.class_count * 2,
                                       NO_CLASS);
    }

    /* These need the finished classes, and nothing derived depends on them. */
    void addSubregisters(ClassId cls)
    {
        SmallVector<Subregister, 32> found;
        MCRegister sample = machine.llvmRegister(target.classes[cls].members[0]);
        for (llvm::MCSubRegIndexIterator sub(sample, &info); sub.isValid(); ++sub) {
            const Part &part = machine.part(machine.llvmClasses[cls], sub.getSubRegIndex());
            if (part.cls != NO_CLASS && !part.withinLane)
                found.push_back(
                    {info.getSubRegIndexName(sub.getSubRegIndex()), part.firstLane, part.cls});
        }
        llvm::stable_sort(found, [&](const Subregister &a, const Subregister &b) {
            return std::pair(target.classes[a.cls].lane_count, a.first_lane) <
                   std::pair(target.classes[b.cls].lane_count, b.first_lane);
        });
        target.classes[cls].subregisters = keep<Subregister>(found);
        target.classes[cls].subregister_count = found.size();
    }

    LaneId laneNamed(const char *name) const
    {
        return target.registers[target_find_register(&target, name, strlen(name))].lanes[0];
    }

    void addNamedRegisters()
    {
        for (const std::string &name : architecture.reserved)
            lane_set_add(&target.reserved, laneNamed(name.c_str()));
        for (const char *name : architecture.shortClasses)
            for (MCRegister reg : classNamed(name))
                lane_set_add(&machine.shortRegisters, machine.overlappedLanes(reg)[0]);
        if (architecture.secondBank)
            machine.secondBank = laneNamed(architecture.secondBank);
        if (const char *name = architecture.accumulatorClass)
            machine.accumulators = target_find_class(&target, name, strlen(name));
        for (unsigned reg = 1; machine.threadFiles && reg < info.getNumRegs(); reg++) {
            StringRef name = info.getName(reg);
            if (name == "EXEC" || name == "EXEC_LO")
                machine.execMask[name == "EXEC"] = reg;
        }
    }

    Machine &machine;
    const Architecture &architecture;
    Target &target;
    const TargetRegisterInfo &info;
    Arena *arena;
    const MachineFunction &function;
    llvm::StringMap<const TargetRegisterClass *> classesByName;
    std::vector<FileId> laneFiles;
};

Machine::Machine(const MachineFunction &function, Architecture description, Arena *owner)
    : architecture(std::move(description)),
      registerInfo(*function.getSubtarget().getRegisterInfo()),
      instructionInfo(*function.getSubtarget().getInstrInfo()), arena(owner),
      unitLanes(registerInfo.getNumRegUnits(), NO_LANE),
      registerIds(registerInfo.getNumRegs(), NO_REG), parts(registerInfo.getNumRegClasses()),
      opcodes(instructionInfo.getNumOpcodes())
{
    Deriver(*this, function).run();
}

} // namespace ralab
