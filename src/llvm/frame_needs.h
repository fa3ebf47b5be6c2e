/* What LLVM's frame will cost: where its prologue can go, and what that saves for its own use. */
#pragma once

#include "llvm/reading.h"

namespace ralab
{

/* Adds INSTRUCTION_NEEDS_FRAME where LLVM's shrink-wrapping stops, beyond calls and the stack. */
void markFrameNeeds(const MachineFunction &source, Reading &reading);

/* Fills the function's `frame_saved`. */
void readFrameSaves(const MachineFunction &source, Reading &reading);

} // namespace ralab
