/* A target derived from LLVM's tables, with the maps between the two. What few functions need is
 * worked out on first use and remembered. */
#pragma once

#include "llvm/amdgpu.h"
#include "llvm/forms/short_forms.h"

namespace ralab
{

/* A virtual register's class, or a subregister of it, in lanes. */
struct Part {
    ClassId cls = NO_CLASS; /* NO_CLASS if it lies outside the target */
    /* For a part that is smaller than a lane: its subregister index within the lane's register. */
    uint16_t withinLane = 0;
    uint8_t firstLane = 0, laneCount = 0;
    FileMask file = 0;
    bool known = false;
    bool keepsRest = false; /* writing it leaves the rest of its lane as it is */
    bool isHighByte = false;
};

struct Opcode {
    const char *name = nullptr;
    Role role = Role::Plain;
    ExecRole execRole = ExecRole::Plain;
    ShortKind shortKind{};
    bool isPure = false;         /* see Architecture::pureOpcodes */
    bool isCheap = false;        /* see Architecture::cheapOpcodes */
    bool banksAreFree = false;   /* each operand may pick its bank without regard to the others */
    std::optional<int> constant; /* see constantByArithmetic */
};

class Machine
{
  public:
    Machine(const MachineFunction &function, Architecture description, Arena *owner);

    const Architecture architecture;
    Target target{};
    FileMask threadFiles = 0; /* those whose edits touch only the active threads */
    ClassId accumulators = NO_CLASS;
    LaneId secondBank = NO_LANE;
    LaneSet shortRegisters{};
    LaneSet withheld{};     /* what an option of LLVM's has taken out of the allocation orders */
    MCRegister execMask[2]; /* for waves of 32 threads and of 64 */
    SmallVector<std::pair<MCRegister, MCRegister>, 4> bytePairs; /* al with ah, and the like */

    /* NO_REG if the target leaves it out. */
    RegId registerOf(MCRegister reg) const
    {
        return registerIds[reg.id()];
    }
    MCRegister llvmRegister(RegId reg) const
    {
        return llvmRegisters[reg];
    }
    /* The widest register of just this lane. */
    RegId laneRegister(LaneId lane) const
    {
        return laneRegisters[lane];
    }
    /* In ascending order of LLVM's register units, for any register. */
    SmallVector<LaneId, 8> overlappedLanes(MCRegister reg) const;
    /* The file that it overlaps, if any. */
    FileMask filesOf(MCRegister reg)
    {
        FileMask &known = registerFiles[reg.id()];
        if (known == ALL_FILES) {
            SmallVector<LaneId, 8> lanes = overlappedLanes(reg);
            known = lanes.empty() ? 0 : 1U << target.lane_file[lanes[0]];
        }
        return known;
    }
    FileMask filesOf(const TargetRegisterClass *cls)
    {
        return classFiles[cls->getID()];
    }
    bool isExecMask(MCRegister reg) const
    {
        return reg == execMask[0] || reg == execMask[1];
    }
    bool isHighByte(MCRegister reg) const
    {
        return llvm::is_contained(llvm::make_second_range(bytePairs), reg);
    }
    const TargetRegisterClass *spillClass(RegId reg) const
    {
        return llvmClasses[target.registers[reg].widest_class];
    }

    const Part &part(const TargetRegisterClass *cls, unsigned subIndex)
    {
        const Part *row = parts[cls->getID()].get();
        return row && row[subIndex].known ? row[subIndex] : learnPart(cls, subIndex);
    }

    /* The largest class with the file, lanes and width of `actual` that lies within `allowed`, or
     * that contains `actual` if `allowed` is null. With `keepBank` it adds no bank to `actual`. */
    ClassId accepted(const TargetRegisterClass *allowed, ClassId actual, bool keepBank)
    {
        size_t row = allowed ? allowed->getID() + 1 : 0;
        ClassId &known = acceptedClasses[(row * target.class_count + actual) * 2 + keepBank];
        if (known == NO_CLASS)
            known = findAccepted(allowed, actual, keepBank);
        return known;
    }

    /* The largest class of the widest registers that lies on the lanes of a class of one lane. */
    ClassId widened(ClassId cls);

    const Opcode &opcode(unsigned number)
    {
        return opcodes[number].name ? opcodes[number] : learnOpcode(number);
    }
    unsigned opcodeNamed(StringRef name);
    unsigned opcodeWithRole(Role role);

    /* A mask that is not one of LLVM's own lives only as long as its function, and so does the
     * result, in `temporary`. */
    Clobber clobberOf(const uint32_t *mask, Arena *temporary);

  private:
    friend class Deriver;

    const Part &learnPart(const TargetRegisterClass *cls, unsigned subIndex);
    const Opcode &learnOpcode(unsigned number);
    ClassId findAccepted(const TargetRegisterClass *allowed, ClassId actual, bool keepBank) const;
    ClassId covering(const TargetRegisterClass *cls);
    ClassId largestLike(FileId file, unsigned laneCount, unsigned width) const;
    unsigned banksOf(ClassId cls) const;

    const TargetRegisterInfo &registerInfo;
    const TargetInstrInfo &instructionInfo;
    Arena *arena;
    std::vector<LaneId> unitLanes;
    std::vector<FileMask> registerFiles, classFiles; /* the first has ALL_FILES until it is known */
    std::vector<RegId> registerIds, laneRegisters;
    std::vector<RegId> singleRegisters; /* those of one lane */
    std::vector<MCRegister> llvmRegisters;
    std::vector<const TargetRegisterClass *> llvmClasses;

    std::vector<std::unique_ptr<Part[]>> parts;
    llvm::DenseMap<const TargetRegisterClass *, ClassId> coveringClasses;
    std::vector<ClassId> acceptedClasses, widenedClasses;
    std::vector<Opcode> opcodes;
    llvm::StringMap<unsigned> opcodeNumbers;
    llvm::DenseMap<const uint32_t *, Clobber> clobbers;
};

} // namespace ralab
