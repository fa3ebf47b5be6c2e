/* What LLVM's own allocator does to one phase, as an Allocation of the function that it was given.
 *
 * An Observation lives from the reading of the phase until the rewriter has run. Instructions that
 * survive give their operands' registers. Copies, old or new, and the accesses to spill slots
 * become edits. A clone is known by a tag that it inherits from its original. */
#pragma once

#include "llvm/reading.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallBitVector.h>
#include <llvm/CodeGen/SlotIndexes.h>

namespace llvm
{
class VirtRegMap;
}

namespace ralab
{

struct Followed {
    Allocation allocation; /* complete, for the checker */
    /* Without the edits that only stand in for an operand in memory, which LLVM does not emit. */
    Allocation scored;
    /* The first thing that could not be followed; the allocations are then good only for a score.
     */
    const char *obstacle;
    /* What LLVM did that the problem does not allow. The function is loosened to admit it. */
    llvm::SmallSetVector<const char *, 4> freedoms;
};

class Observation : MachineFunction::Delegate
{
  public:
    Observation(MachineFunction &machineFunction, Reading &read, Arena *owner);
    Observation(const Observation &) = delete;
    Observation &operator=(const Observation &) = delete;

    /* For an allocator with a spiller: the first before it runs, the second before the rewriter. */
    void noteOrder(const llvm::SlotIndexes &indexes);
    void traceAdded(const llvm::VirtRegMap &map, const llvm::SlotIndexes &indexes);

    /* Call it once, when LLVM is done. It leaves no trace in the machine function. */
    Followed finish();

  private:
    /* Where LLVM has an operand of the model. Its address changes when operands are added. */
    struct Position {
        uint16_t inBundle, number;
    };

    struct Planned {
        Edit edit;
        bool standsIn;
    };

    /* What rewriting wipes out of an added instruction. */
    struct Trace {
        uint32_t before;                   /* the next instruction of the model */
        SmallVector<uint32_t, 6> virtuals; /* by LLVM's operand: the model's, or NONE */
    };

    /* observation.cpp */
    void MF_HandleInsertion(MachineInstr &instruction) override;
    void MF_HandleRemoval(MachineInstr &instruction) override;
    uint32_t takeTag(MachineInstr &instruction);
    void followBlock(MachineBasicBlock &block, uint32_t lastBlock);
    void followInstruction(MachineInstr &instruction);
    void placePlanned(Place place, uint32_t passed);
    Edge *findSkippingEdge(uint32_t block) const;
    void closeWaterfalls();
    void closeBlock(uint32_t block);
    void followVanished(uint32_t index);
    void giveUp(const char *what, const char *opcode);

    /* observed_operands.cpp */
    bool readRegisters(const MachineInstr &instruction, uint32_t index, RegId *registers);
    RegId operandRegister(const MachineOperand &operand, Operand &modelled);
    bool admitRemat(uint32_t index, bool loads, bool isCheap);
    void admitOverlaps();
    void admitMovesInExclusiveSections();
    void followSurvivor(const MachineInstr &instruction, uint32_t index);
    void followRemat(const MachineInstr &clone, uint32_t index);
    void planRepeat(uint32_t index, ArrayRef<RegId> registers);

    /* observed_folds.cpp */
    uint32_t findOriginal(uint32_t reg, const MachineInstr &repeat) const;
    RegId findOperand(const MachineInstr &instruction, Operand &operand,
                      llvm::SmallBitVector &taken);
    RegId borrowable(ClassId cls, ArrayRef<RegId> besides) const;
    void borrowRegister(RegId reg, bool restores, llvm::function_ref<void()> use);
    void planHiddenRepeat(const MachineInstr &holder, uint32_t reg, RegId to);
    bool followConstant(const MachineInstr &instruction);
    uint32_t slotOfVirtual(const MachineInstr &instruction, uint32_t reg);
    void passThroughRegister(const MachineInstr &folded, uint32_t index,
                             ArrayRef<uint32_t> missing);
    void followFold(const MachineInstr &folded, uint32_t index);

    /* observed_forms.cpp */
    void followOpcode(const MachineInstr &instruction, uint32_t index);
    bool fitsForm(uint32_t index, uint32_t form) const;
    void followForm(uint32_t index);

    /* observed_edits.cpp */
    RegId carrier(MCRegister reg) const;
    bool isAccumulator(RegId reg) const;
    void plan(EditKind kind, RegId to, RegId from, uint32_t slot = 0, bool standsIn = false);
    void planMove(RegId to, RegId from);
    void planLaneMoves(MCRegister to, MCRegister from);
    void planCopy(const MachineOperand &to, const MachineOperand &from, bool arrivesPrimed);
    void widenPlanned(size_t first, const Instruction &renaming);
    void followRenaming(const MachineInstr &instruction, uint32_t index);
    uint32_t slotOf(int object);
    uint32_t slotOf(const MachineInstr &instruction);
    void followSlotAccess(const MachineInstr &access, uint32_t slot);

    MachineFunction &source;
    Reading &reading;
    Function &function;
    const Target &target;
    Machine &machine;
    Arena *arena;

    std::vector<Position> positions; /* by operand */
    std::vector<unsigned> opcodes;   /* by instruction, as they were */
    llvm::DenseMap<const MachineInstr *, uint32_t> survivors, folds;
    llvm::DenseSet<const MachineInstr *> added;
    const MachineInstr *lastAdded = nullptr;
    std::vector<llvm::TempMDTuple> tags;
    llvm::DenseMap<const llvm::MDNode *, uint32_t> tagged;
    const unsigned virtualCount;        /* LLVM's, before it made more */
    std::vector<llvm::SlotIndex> order; /* by instruction */
    llvm::DenseMap<const MachineBasicBlock *, uint32_t> firstBlocks;
    llvm::DenseMap<const MachineInstr *, Trace> traces;
    llvm::DenseMap<int, uint32_t> virtualsInSlots; /* by stack object */

    Followed followed{};
    llvm::BitVector accounted; /* by instruction */
    llvm::DenseMap<int, uint32_t> slots;
    SmallVector<Planned, 16> planned; /* since the last instruction of the model */
    uint32_t nextInstruction = 0;
};

} // namespace ralab
