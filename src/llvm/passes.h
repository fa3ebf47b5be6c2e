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

/* To go before allocation on x86; see zero_extensions.h. */
llvm::Pass *createExtensionPass(Session &session);

/* To go before and after shrink-wrapping. They let it sink a private frame past other memory
 * accesses, and undo it if it came between an exclusive load and its store. */
std::pair<llvm::Pass *, llvm::Pass *> createShrinkWrapSteps(Session &session);

llvm::Pass *createAllocatingPass(Session &session, const Phase &phase);

/* Stands in for AMDGPU's pass that reserves registers for long branches, which it takes and runs.
 * It tells the session of a function that needs none. */
llvm::Pass *createLongBranchWatch(Session &session, llvm::Pass *reserving);

/* Two passes, to go before and after those that are to be skipped. */
using Gate = std::pair<llvm::Pass *, llvm::Pass *>;

/* For LLVM's allocation of AMDGPU's whole-wave registers, if the function has none. Setting that
 * allocator up takes longer than ralab's two phases together. */
Gate createWholeWaveGate(Session &session);

/* For copy propagation, if the function has bypasses. It ignores the exec mask, and would take a
 * move that the helper threads missed for one that they ran:
 *
 *   helpers off; v7 = COPY v2; v2 = ...; v2 = COPY v7; sample v2   would become   sample v7
 */
Gate createCopyPropagationGate(Session &session);

} // namespace ralab
