/* AMDGPU's register files, and what its opcodes do to the exec mask. */
#pragma once

#include "llvm/architecture.h"

namespace ralab
{

enum class ExecRole : uint8_t {
    Plain,
    SkipIfNoThreads,
    LoopIfThreads,
    ToggleThreads,
    RestoreThreads, /* these four, if the instruction writes the exec mask */
    SaveAndRestoreThreads,
    NarrowThreads,
    EnterWholeWave,
};

ExecRole execRoleOf(StringRef opcode);

Architecture describeAmdgpu(const TargetSubtargetInfo &subtarget, bool halves);

} // namespace ralab
