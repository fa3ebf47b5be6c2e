/* Two passes round LLVM's that switches a pixel shader's helper threads on and off. */
#pragma once

#include "llvm/machine.h"

namespace llvm
{
class Pass;
}

namespace ralab
{

class Session;

/* How many lanes may be tied up for threads that are off. A `limit` of 0 registers is none. */
uint32_t roomForOtherThreads(const MachineFunction &function, const Machine &machine,
                             unsigned limit);

/* To go before it. LLVM switches the helpers off as soon as the last coordinate is computed, and
 * takes the samples later. No edit reaches the helpers from then on, so all those coordinates must
 * be in their registers at once. Where that may be too many, this has it keep them on for the
 * samples. */
llvm::Pass *createCrowdedSamplesPass(Session &session);

/* To go after it. LLVM 22 may switch modes between a waterfall loop and the saving of its mask, so
 * that the restore switches back unnoticed. This moves the saving past the switch. */
llvm::Pass *createWaterfallMaskPass(Session &session);

} // namespace ralab
