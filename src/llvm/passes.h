/* The passes that pipeline.cpp puts among LLVM's. */
#pragma once

#include "llvm/session.h"

namespace llvm
{
class Pass;
}

namespace ralab
{

/* Derives the targets that a function may need, so that the allocator's time is its own. */
llvm::Pass *createPreparingPass(Session &session);

/* Dumps the input of these phases, and changes nothing. */
llvm::Pass *createDumpingPass(Session &session, std::vector<Phase> phases);

/* To go before the last phase; see stack_maps.h. */
llvm::Pass *createStackMapPass(Session &session);

/* To go after shrink-wrapping, which it undoes if that put the prologue or the epilogue between an
 * exclusive load and its store. */
llvm::Pass *createExclusiveFramePass(Session &session);

llvm::Pass *createAllocatingPass(Session &session, const Phase &phase);

/* To go before and after LLVM's allocation of AMDGPU's whole-wave registers. */
std::pair<llvm::Pass *, llvm::Pass *> createWholeWaveGate(Session &session);

} // namespace ralab
