/* The part of reading a function that concerns AMDGPU's exec mask: it says what each instruction
 * does to the mask, and has edits kept out of harm's way. It does nothing on other targets. */
#pragma once

#include "llvm/reading.h"
#include "llvm/waterfalls.h"

#include <optional>

namespace ralab
{

class ExecReader
{
  public:
    ExecReader(MachineFunction &machineFunction, Machine &derived, const ReadOptions &chosen,
               Arena *owner, Reading &result);

    /* Empty unless the block is the header or the latch of a waterfall loop. */
    Waterfall waterfallAt(const MachineBasicBlock &block) const
    {
        return waterfalls.lookup(&block);
    }
    /* The successor that a wave goes to when none of its threads does, if there is one. */
    const MachineBasicBlock *threadlessSuccessor(const MachineBasicBlock &block) const;
    /* Whether an instruction may be repeated although this operand reads the mask. */
    bool isStableInput(const MachineOperand &input) const;
    /* Speaks of the edge that the reading got last. */
    void noteThreadlessEdge();

    /* Once the blocks are linked: closes places and edges to edits, and may cut blocks in pieces.
     * False with a refusal. */
    bool finish();

  private:
    ExecRole roleOf(const MachineInstr &instruction) const
    {
        return machine.opcode(instruction.getOpcode()).execRole;
    }
    ExecRole roleOfBundle(const MachineInstr &bundle) const;
    bool isMask(const MachineOperand &operand) const;
    std::optional<ExecEffect> effectOfWrite(const MachineInstr &write, ExecRole role);
    std::optional<ExecEffect> effectOfOther(const MachineInstr &instruction, ExecRole role);
    void findEvents();
    void findSkippingEdges();
    void addBypasses();

    MachineFunction &source;
    Machine &machine;
    const ReadOptions &options;
    Arena *arena;
    Reading &reading;
    /* Before that, pseudo-instructions stand for branches and kills, and no mode has been set. */
    const bool isLowered;
    Waterfalls waterfalls;
    ExecMask mask{};
    bool hasHelpers = false, isKilling = false; /* as of the instruction in hand */
};

} // namespace ralab
