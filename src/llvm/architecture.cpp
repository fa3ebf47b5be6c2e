#include "llvm/architecture.h"

#include "llvm/amdgpu.h"

namespace ralab
{
namespace
{

Architecture describePower(const TargetSubtargetInfo &subtarget)
{
    if (!subtarget.checkFeatures("+vsx"))
        fail("PowerPC needs VSX: choose -mcpu=pwr7 or later");
    Architecture power;
    /* Some 32-bit instructions set condition bits from all 64, so all 64 are always carried. */
    FileRules gpr{"gpr", {{"G8RC", "X"}}, "G8RC"};
    gpr.width = 8;
    FileRules cr{"cr", {{"CRBITRC"}}, "CRRC", true, 4, 1};
    power.files = {gpr, {"vsx", {{"VSLRC"}, {"VRRC"}}, "VSRC", true}, cr};
    power.unusableClasses = {"SPE*", "Fp*", "*SPILLTOVSR*"};
    power.secondChoices = {"ACC*", "R*"};
    power.reserved = {"x1", "x2", "x13"};
    power.roles = {{"BUILD_UACC", Role::Copy},  {"KILL_PAIR", Role::Copy},
                   {"OR", Role::CopyIfSame},    {"OR8", Role::CopyIfSame},
                   {"XXLOR", Role::CopyIfSame}, {"VOR", Role::CopyIfSame},
                   {"XXMTACC", Role::Prime},    {"XXMFACC", Role::Unprime}};
    power.callMask = "CSR_SVR464_VSRP";
    power.trapOpcode = "TRAP";
    power.accumulatorClass = "accrc";
    power.keepsInferredTuples = true;
    return power;
}

Architecture describeRiscv(const TargetSubtargetInfo &subtarget)
{
    Architecture riscv;
    riscv.files = {
        {"gpr", {{"GPR"}}, "GPR"}, {"fpr", {{"FPR64"}}, "FPR64"}, {"vr", {{"VR"}}, "VR", true}};
    riscv.unusableClasses = {"ZZZ_*", "GPRAll"};
    if (!subtarget.checkFeatures("+q"))
        riscv.unusableClasses.push_back("FPR128*");
    if (!subtarget.checkFeatures("+zfinx"))
        riscv.unusableClasses.push_back("GPRF*");
    riscv.secondChoices = {"*_V*"};
    riscv.reserved = {"x0", "x2", "x3", "x4"};
    riscv.callMask = "CSR_ILP32D_LP64D";
    riscv.trapOpcode = "UNIMP";
    return riscv;
}

Architecture describeAArch64()
{
    Architecture arm;
    arm.files = {{"gpr", {{"GPR64common"}}, "GPR64common"},
                 {"fpr", {{"ZPR"}}, "ZPR"},
                 {"ppr", {{"PPR"}}, "PPR"}};
    arm.unusableClasses = {"PPRorPNR*", "FIXED_REGS*"};
    arm.secondChoices = {"PN*"};
    arm.roles = {{"FORM_TRANSPOSED_REG_TUPLE_*", Role::FormTuple},
                 {"MSRpstatesvcrImm1", Role::ChangeVectorLength},
                 {"MSRpstatePseudo", Role::ChangeVectorLength}};
    arm.callMask = "CSR_AArch64_AAPCS";
    arm.trapOpcode = "BRK";
    arm.scalableRegisters = "Z*";
    arm.zeroesUpperBits = true;
    return arm;
}

Architecture describeFamily(const TargetSubtargetInfo &subtarget, bool halves)
{
    const llvm::Triple &triple = subtarget.getTargetTriple();
    if (triple.isPPC64())
        return describePower(subtarget);
    if (triple.isRISCV())
        return describeRiscv(subtarget);
    return triple.isAArch64() ? describeAArch64() : describeAmdgpu(subtarget, halves);
}

StringRef processorName(const TargetSubtargetInfo &subtarget)
{
    const llvm::Triple &triple = subtarget.getTargetTriple();
    if (triple.isAMDGCN() && subtarget.getCPU().starts_with("gfx"))
        return subtarget.getCPU();
    return llvm::Triple::getArchTypeName(triple.getArch());
}

} // namespace

bool matchesPattern(StringRef name, StringRef pattern)
{
    if (!pattern.consume_back("*"))
        return name == pattern;
    return pattern.consume_front("*") ? name.contains(pattern) : name.starts_with(pattern);
}

std::vector<Phase> phasesOf(const llvm::Triple &triple)
{
    if (triple.isPPC64() || triple.isAArch64())
        return {{nullptr, 0b111, "regalloc", 0}};
    if (triple.isRISCV())
        return {{"vector", 0b100, "riscv-rvv-regalloc", 0, false},
                {"scalar", 0b011, "regalloc", 1}};
    /* Between these two, LLVM allocates the registers that span a whole wave. */
    if (triple.isAMDGCN())
        return {{"sgpr", 0b01, "sgpr-regalloc", 0, false}, {"vgpr", 0b10, "vgpr-regalloc", 2}};
    return {};
}

Architecture describeArchitecture(const TargetSubtargetInfo &subtarget, bool halves)
{
    Architecture architecture = describeFamily(subtarget, halves);
    architecture.processor = processorName(subtarget).str();
    if (StringRef(architecture.processor).starts_with("powerpc"))
        architecture.processor.replace(0, strlen("powerpc"), "ppc");
    architecture.name = architecture.processor + (halves ? "-halves" : "");
    architecture.roles.insert(architecture.roles.end(), {{"COPY", Role::Copy},
                                                         {"KILL", Role::Copy},
                                                         {"IMPLICIT_DEF", Role::Undefine},
                                                         {"INIT_UNDEF", Role::Undefine}});
    return architecture;
}

} // namespace ralab
