/* The state that the steps of applyAllocation share. */
#pragma once

#include "llvm/analyses.h"
#include "llvm/forms/workshop.h"
#include "llvm/reading.h"

#include <llvm/ADT/SetVector.h>

extern "C" {
#include "analysis/lane_flow.h"
#include "llvm/locations.h"
}

namespace ralab
{

/* Sets the flag that says that nothing reads the register afterwards. */
inline void setEnds(MachineOperand &operand, bool ends)
{
    if (operand.isDef())
        operand.setIsDead(ends);
    else
        operand.setIsKill(ends);
}

inline void setRegister(MachineOperand &operand, MCRegister reg, bool ends)
{
    operand.setReg(reg);
    operand.setSubReg(0);
    operand.setIsRenamable();
    if (operand.isDef())
        operand.setIsUndef(false);
    setEnds(operand, ends);
}

class Applier
{
  public:
    Applier(MachineFunction &machineFunction, const Reading &read, const Allocation &chosen,
            const LaneFlow &lanes, const Analyses &kept, Arena *arena);

    void run();

  private:
    /* New instructions go before `next`. */
    struct Spot {
        MachineBasicBlock *block;
        MachineBasicBlock::iterator next;
    };

    /* A slot is one stack object, or one for each lane where tuples are not spilled whole. */
    struct Slot {
        int firstObject;
        RegId sample;
    };

    /* apply.cpp */
    Spot spotBefore(uint32_t block, uint32_t instruction) const;
    Spot spotAtStart(uint32_t block) const;
    void rewriteOperands();
    void rewriteFollower(const Follower &follower, MachineOperand &operand, RegId leader) const;
    void findWidths();
    void defineWholeWidth(MachineInstr &instruction, const Operand &definition, RegId reg) const;
    void insertBlockEdits();
    void insertUndefinedLanes();
    void insertEdgeEdits(bool atStart);
    void dropFragileIntervals(const MachineBasicBlock &from, const MachineBasicBlock &to);
    MachineBasicBlock &splitEdge(MachineBasicBlock &from, MachineBasicBlock &to);
    void finishInstructions();
    void markPartialWrites() const;
    void noteLaterPhaseInputs(const MachineInstr &instruction);
    void updateIntervals();

    /* apply_edits.cpp */
    void createSlots();
    bool isWhole(RegId reg) const;
    RegId narrowed(RegId reg) const;
    RegId writtenWhole(RegId reg) const;
    RegId laneOf(RegId reg, unsigned lane) const;
    void insertEdits(Place place, Spot spot);
    void insertEdit(uint32_t number, Spot spot);
    void insertMove(const Edit &edit, bool kills, Spot spot) const;
    void insertSlotAccess(const Edit &edit, bool kills, Spot spot) const;
    void insertRepeat(const Edit &edit, Spot spot);
    void insertConversion(const Edit &edit, Spot spot) const;
    void index(MachineInstr &inserted) const;

    /* apply_forms.cpp */
    void takeForm(uint32_t index, std::optional<forms::Workshop> &workshop) const;
    void takeForms() const;

    /* apply_live_ins.cpp */
    MCRegister liveInRegister(LaneId lane) const;
    void listLiveIns(MachineBasicBlock &block, const uint64_t *lanes) const;
    void listAllLiveIns();
    void removeResults(uint32_t instruction, LaneSet &lanes) const;
    void keepLiveUntilExit(uint32_t index) const;

    /* apply_bypasses.cpp */
    LaneSet lanesMovedTo() const;
    void markBypasses() const;

    /* apply_calls.cpp */
    void markCalls() const;

    /* apply_debug_values.cpp */
    bool watchOperand(const MachineOperand &from, Operand &operand) const;
    void rewriteDebugValues();
    void describe(MachineInstr &debugValue, unsigned position, const Watch &watch,
                  DebugLocation location) const;

    MachineFunction &source;
    MachineRegisterInfo &registers;
    const TargetInstrInfo &instructionInfo;
    const TargetRegisterInfo &registerInfo;
    const Reading &reading;
    const Function &function;
    Machine &machine;
    const Target &target;
    const Allocation &allocation;
    const Analyses &analyses;
    Arena *scratch;

    const LaneFlow &flow;
    std::vector<Slot> slots;
    uint8_t *widths = nullptr; /* by virtual register: the widest that it is renamed to */
    uint8_t fileWidths[MAX_FILES] = {};
    llvm::SetVector<llvm::Register> staleRegisters; /* whose intervals have to be computed anew */
};

} // namespace ralab
