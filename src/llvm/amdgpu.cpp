#include "llvm/amdgpu.h"

namespace ralab
{

ExecRole execRoleOf(StringRef opcode, const llvm::MCInstrDesc &descriptor)
{
    /* SIInstrFlags::WQM, which marks what takes derivatives. */
    constexpr uint64_t NEEDS_WHOLE_QUADS = uint64_t{1} << 35;
    /* The first that matches counts. */
    static const std::pair<const char *, ExecRole> ROLES[] = {
        {"S_CBRANCH_EXECZ", ExecRole::SkipIfNoThreads},
        {"SI_IF", ExecRole::SkipIfNoThreads},
        {"SI_ELSE", ExecRole::SkipIfNoThreads},
        {"S_CBRANCH_EXECNZ", ExecRole::LoopIfThreads},
        {"SI_LOOP", ExecRole::LoopIfThreads},
        {"SI_WATERFALL_LOOP", ExecRole::LoopIfThreads},
        {"SI_EARLY_TERMINATE_SCC0", ExecRole::EndIfAllKilled},
        {"*_inreg*", ExecRole::ReadWave},
        {"V_READLANE_*", ExecRole::ReadWave},
        {"V_PERMLANE*", ExecRole::ReadWave},
        {"DS_BPERMUTE_FI_*", ExecRole::ReadWave},
        {"SI_RETURN_TO_EPILOG", ExecRole::Return},
        {"INLINEASM*", ExecRole::Assembly},
        {"COPY", ExecRole::MoveMask},
        {"S_MOV_B*", ExecRole::MoveMask},
        {"S_OR_B*", ExecRole::OrMask},
        {"SI_END_CF", ExecRole::OrMask},
        {"S_AND_B*", ExecRole::AndMask},
        {"S_XOR_B32_term", ExecRole::ToggleThreads},
        {"S_XOR_B64_term", ExecRole::ToggleThreads},
        {"S_OR_SAVEEXEC_*", ExecRole::SaveAndOrMask},
        {"S_AND_SAVEEXEC_*", ExecRole::NarrowThreads},
        {"S_WQM_*", ExecRole::AddHelpers},
        {"ENTER_STRICT_*", ExecRole::EnterStrictMode},
        {"EXIT_STRICT_*", ExecRole::LeaveStrictMode},
        /* The prologue switches all threads on, before any edit. */
        {"SI_WHOLE_WAVE_FUNC_SETUP", ExecRole::NoMaskWrite},
        {"IMPLICIT_DEF", ExecRole::NoMaskWrite},
        {"KILL", ExecRole::NoMaskWrite},
        {"S_*", ExecRole::OtherMaskWrite},
        {"V_CMP*", ExecRole::OtherMaskWrite},
        {"V_READFIRSTLANE_*", ExecRole::OtherMaskWrite}};
    if (descriptor.TSFlags & NEEDS_WHOLE_QUADS)
        return ExecRole::ReadQuad;
    for (const auto &[pattern, role] : ROLES)
        if (matchesPattern(opcode, pattern))
            return role;
    return ExecRole::Plain;
}

bool isModelledConvention(llvm::CallingConv::ID convention)
{
    using namespace llvm::CallingConv;
    return llvm::is_contained<ID>({C, Fast, Cold, SPIR_KERNEL, AMDGPU_KERNEL, AMDGPU_VS, AMDGPU_GS,
                                   AMDGPU_PS, AMDGPU_CS, AMDGPU_HS, AMDGPU_ES, AMDGPU_LS,
                                   AMDGPU_Gfx, AMDGPU_CS_Chain, AMDGPU_CS_ChainPreserve,
                                   AMDGPU_Gfx_WholeWave},
                                  convention);
}

} // namespace ralab
