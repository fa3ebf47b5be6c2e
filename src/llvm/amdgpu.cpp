#include "llvm/amdgpu.h"

namespace ralab
{

ExecRole execRoleOf(StringRef opcode)
{
    static const std::pair<const char *, ExecRole> ROLES[] = {
        {"S_MOV_B32", ExecRole::RestoreThreads},
        {"S_MOV_B64", ExecRole::RestoreThreads},
        {"S_OR_B*", ExecRole::RestoreThreads},
        {"EXIT_STRICT_*", ExecRole::RestoreThreads},
        {"SI_END_CF", ExecRole::RestoreThreads},
        {"S_OR_SAVEEXEC_*", ExecRole::SaveAndRestoreThreads},
        {"S_AND_SAVEEXEC_*", ExecRole::NarrowThreads},
        {"ENTER_STRICT_*", ExecRole::EnterWholeWave},
        {"S_CBRANCH_EXECZ", ExecRole::SkipIfNoThreads},
        {"SI_IF", ExecRole::SkipIfNoThreads},
        {"SI_ELSE", ExecRole::SkipIfNoThreads},
        {"S_XOR_B32_term", ExecRole::ToggleThreads},
        {"S_XOR_B64_term", ExecRole::ToggleThreads},
        {"S_CBRANCH_EXECNZ", ExecRole::LoopIfThreads},
        {"SI_LOOP", ExecRole::LoopIfThreads},
        {"SI_WATERFALL_LOOP", ExecRole::LoopIfThreads}};
    for (const auto &[pattern, role] : ROLES)
        if (matchesPattern(opcode, pattern))
            return role;
    return ExecRole::Plain;
}

Architecture describeAmdgpu(const TargetSubtargetInfo &subtarget, bool halves)
{
    Architecture gpu;
    FileRules scalar{"sgpr", {{"SGPR_32"}, {"SReg_32", "VCC_"}}, nullptr, true};
    scalar.spillsAreMoves = true;
    scalar.listsPairs = subtarget.checkFeatures("+wavefrontsize64");
    FileRules vector{"vgpr", {{halves ? "VGPR_16" : "VGPR_32"}}, nullptr, true};
    vector.lanesPerNative = halves ? 2 : 1;
    vector.followsExecMask = true;
    gpu.unusableClasses = {"SGPR_LO16"};
    if (!halves)
        gpu.unusableClasses.push_back("VGPR_16*");
    /* The high half of an accumulation register cannot be written alone. */
    if (subtarget.checkFeatures("+mai-insts") && !halves) {
        vector.runs.push_back({"AGPR_32"});
        gpu.secondBank = "agpr0";
    } else {
        gpu.unusableClasses.push_back("AV_*");
    }
    gpu.files = {scalar, vector};
    gpu.alignsVectorTuples = subtarget.checkFeatures("+vgpr-align2");
    gpu.callMask =
        subtarget.checkFeatures("+gfx90a-insts") ? "CSR_AMDGPU_GFX90AInsts" : "CSR_AMDGPU";
    gpu.abiRegisters = {"FLAT_SCR"};
    gpu.modeRegisters = {"MODE"};
    gpu.trapOpcode = "S_TRAP";
    gpu.followsHints = true;
    gpu.canHaveHalves = !halves;
    gpu.repeatsShareRegister = true;
    return gpu;
}

} // namespace ralab
