/* The part of reading a function that concerns AMDGPU's exec mask. It does nothing elsewhere. */
#pragma once

#include "llvm/reading.h"
#include "llvm/waterfalls.h"

extern "C" {
#include "llvm/exec_mask.h"
}

namespace ralab
{

class ExecReader
{
  public:
    ExecReader(MachineFunction &machineFunction, Machine &derived, FileMask phaseFiles,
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

    /* These two speak of the instruction and the edge that the reading got last. */
    void noteWrite(const MachineInstr &instruction);
    void noteThreadlessEdge();

    /* Once the blocks are linked: closes places and edges to edits. False with a refusal. */
    bool finish();

  private:
    MachineFunction &source;
    Machine &machine;
    FileMask files; /* those of this phase whose edits touch only the active threads */
    Arena *arena;
    Reading &reading;
    Waterfalls waterfalls;
    IndexVec threadlessEdges{};
    VEC(ExecWrite) writes {};
};

} // namespace ralab
