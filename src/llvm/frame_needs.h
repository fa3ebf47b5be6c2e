/* What LLVM's frame will cost: where its prologue can go, and what that saves for its own use. */
#pragma once

#include "llvm/reading.h"

namespace ralab
{

/* Adds INSTRUCTION_NEEDS_FRAME where LLVM's shrink-wrapping stops, beyond calls and the stack. */
void markFrameNeeds(const MachineFunction &source, Reading &reading);

/* Whether no pointer can lead into the frame, as it holds only spills and saved registers. */
bool hasPrivateFrame(const MachineFunction &function);

/* Shrink-wrapping takes every access through an unknown pointer, once the frame has been used, for
 * another use of it. Where the frame is private, such accesses are disguised while it runs. */
class DisguisedAccesses
{
  public:
    void disguise(MachineFunction &function);
    void reveal(MachineFunction &function);

  private:
    std::vector<std::pair<MachineInstr *, SmallVector<llvm::MachineMemOperand *, 2>>> originals;
};

/* Fills the function's `frame_saved`. */
void readFrameSaves(const MachineFunction &source, Reading &reading);

} // namespace ralab
