/* What AMDGPU's opcodes and calling conventions mean for the exec mask. */
#pragma once

#include "llvm/architecture.h"

namespace ralab
{

enum class ExecRole : uint8_t {
    Plain,
    SkipIfNoThreads,
    LoopIfThreads,
    EndIfAllKilled,
    ReadQuad, /* these two read the registers of threads that are off */
    ReadWave,
    Return,
    Assembly,
    /* The rest matter where the instruction writes the exec mask. */
    MoveMask,
    OrMask,
    AndMask,
    ToggleThreads,
    SaveAndOrMask,
    NarrowThreads,
    AddHelpers,
    EnterStrictMode,
    LeaveStrictMode,
    OtherMaskWrite,
    NoMaskWrite, /* though it claims to be one */
};

ExecRole execRoleOf(StringRef opcode, const llvm::MCInstrDesc &descriptor);

/* Whether ralab knows which threads have arguments, results and registers to keep. */
bool isModelledConvention(llvm::CallingConv::ID convention);

} // namespace ralab
