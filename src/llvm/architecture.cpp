#include "llvm/architecture.h"

#include <llvm/ADT/StringSwitch.h>

namespace ralab
{
namespace
{

/* Without VSX, floats and vectors have a file each, and no instruction reaches across. */
void addPowerVectorFiles(const TargetSubtargetInfo &subtarget, Architecture &power)
{
    if (subtarget.checkFeatures("+vsx"))
        return power.files.push_back({"vsx", {{"VSLRC"}, {"VRRC"}}, "VSRC", true});
    power.files.push_back({"fpr", {{"F8RC"}}, "F8RC"});
    power.files.push_back({"vr", {{"VRRC"}}, "VRRC"});
    llvm::append_range(power.unusableClasses,
                       std::initializer_list<const char *>{"VS*", "VF*", "*ACC*"});
}

Architecture describePower(const TargetSubtargetInfo &subtarget)
{
    Architecture power;
    power.unusableClasses = {"Fp*", "*SPILLTOVSR*"};
    bool hasSpe = subtarget.checkFeatures("+spe");
    if (!hasSpe)
        power.unusableClasses.push_back("SPE*");
    if (subtarget.getTargetTriple().isPPC64()) {
        /* Some 32-bit instructions set condition bits from all 64, so all 64 are always carried. */
        power.files = {{"gpr", {{"G8RC", "X"}}, "G8RC", false, 1, 8}};
        power.reserved = {"x1", "x2", "x13"};
    } else {
        power.files = {{"gpr", {{hasSpe ? "SPERC" : "GPRC", hasSpe ? "S" : "R"}}, "GPRC"}};
        /* On a 64-bit processor even 32-bit code has some values that fill a whole register. */
        bool hasWide = !hasSpe && (subtarget.checkFeatures("+64bit-support") ||
                                   subtarget.checkFeatures("+64bitregs"));
        if (hasWide)
            power.files[0].runs = {{"G8RC", "X"}};
        power.unusableClasses.push_back(hasWide ? "G8p*" : "G8*");
        power.reserved = {"r1", "r2", "r13"};
    }
    addPowerVectorFiles(subtarget, power);
    power.files.push_back({"cr", {{"CRBITRC"}}, "CRRC", true, 4, 1});
    power.secondChoices = {"ACC*", "R*"};
    power.roles = {{"BUILD_UACC", Role::Copy},  {"KILL_PAIR", Role::Copy},
                   {"OR", Role::CopyIfSame},    {"OR8", Role::CopyIfSame},
                   {"XXLOR", Role::CopyIfSame}, {"VOR", Role::CopyIfSame},
                   {"XXMTACC", Role::Prime},    {"XXMFACC", Role::Unprime}};
    for (const char *load : {"LBARX*", "LHARX*", "LWARX*", "LDARX*", "LQARX*"})
        power.roles.push_back({load, Role::ExclusiveLoad});
    for (const char *store : {"STBCX", "STHCX", "STWCX", "STDCX", "STQCX", "STQCX_PSEUDO"})
        power.roles.push_back({store, Role::ExclusiveStore});
    for (const char *load : {"lbarx", "lharx", "lwarx", "ldarx", "lqarx"})
        power.exclusiveMnemonics.push_back({load, Role::ExclusiveLoad});
    for (const char *store : {"stbcx.", "sthcx.", "stwcx.", "stdcx.", "stqcx."})
        power.exclusiveMnemonics.push_back({store, Role::ExclusiveStore});
    power.pureOpcodes = {"ADDI",     "ADDI8",       "ADDIS",    "ADDIS8",  "PADDI*", "ADDItoc*",
                         "VSPLTIS*", "XXSPLTIB",    "MTVSRBMI", "LXVKQ",   "ORI",    "ORI8",
                         "ORIS",     "ORIS8",       "ADD4",     "ADD8",    "SUBF",   "SUBF8",
                         "EXTSW",    "EXTSW_32_64", "RLWINM",   "RLWINM8", "RLDICL", "RLDICL_32_64",
                         "RLDICR",   "RLDIC"};
    power.abiRegisters = {"X2", "R2", "X13", "R13"};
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
    riscv.roles = {{"LR_*", Role::ExclusiveLoad}, {"SC_*", Role::ExclusiveStore}};
    riscv.exclusiveMnemonics = {{"lr.*", Role::ExclusiveLoad}, {"sc.*", Role::ExclusiveStore}};
    riscv.pureOpcodes = {"ADDIW",
                         "ADD",
                         "ADDW",
                         "SUB",
                         "SUBW",
                         "ANDI",
                         "SLLI",
                         "SRLI",
                         "SLLIW",
                         "SRLIW",
                         "ADD_UW",
                         "SH1ADD",
                         "SH2ADD",
                         "SH3ADD",
                         "PseudoMovAddr",
                         "PseudoLLA",
                         "PseudoReadVLENB",
                         "FMV_W_X",
                         "FMV_D_X",
                         "FMV_H_X",
                         "FLI_*",
                         "PseudoVID_*",
                         "PseudoVMV_V_I_*",
                         "PseudoVMCLR_*",
                         "PseudoVMSET_*"};
    if (subtarget.checkFeatures("+zca") || subtarget.checkFeatures("+c"))
        riscv.shortClasses = {"GPRC", "FPR64C"};
    riscv.hasZcb = subtarget.checkFeatures("+zcb");
    riscv.abiRegisters = {"X3", "X4"};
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
                 {"MSRpstatePseudo", Role::ChangeVectorLength},
                 {"LDXR*", Role::ExclusiveLoad},
                 {"LDAXR*", Role::ExclusiveLoad},
                 {"LDXP*", Role::ExclusiveLoad},
                 {"LDAXP*", Role::ExclusiveLoad},
                 {"STXR*", Role::ExclusiveStore},
                 {"STLXR*", Role::ExclusiveStore},
                 {"STXP*", Role::ExclusiveStore},
                 {"STLXP*", Role::ExclusiveStore},
                 {"CLREX", Role::ClearExclusive}};
    arm.exclusiveMnemonics = {{"ldx*", Role::ExclusiveLoad},
                              {"ldax*", Role::ExclusiveLoad},
                              {"stx*", Role::ExclusiveStore},
                              {"stlx*", Role::ExclusiveStore},
                              {"clrex", Role::ClearExclusive}};
    /* The vector length is read unseen too, so nothing is repeated where that may change. */
    arm.pureOpcodes = {"UBFMWri",   "UBFMXri",   "SBFMWri",  "SBFMXri",    "ADDXrx",
                       "MOVaddr*",  "ADRP",      "ADR",      "PTRUE_B",    "PTRUE_H",
                       "PTRUE_S",   "PTRUE_D",   "PFALSE",   "CNTB_XPiI",  "CNTH_XPiI",
                       "CNTW_XPiI", "CNTD_XPiI", "RDVLI_XI", "INDEX_II_*", "MOVI*",
                       "MVNI*",     "FMOVv*",    "DUP_ZI_*", "DUPM_ZI",    "FDUP_ZI_*"};
    arm.abiRegisters = {"VG"};
    arm.callMask = "CSR_AArch64_AAPCS";
    arm.trapOpcode = "BRK";
    arm.scalableRegisters = "Z*";
    arm.zeroesUpperBits = true;
    return arm;
}

/* Every x86-64 processor gets all files, and LLVM reserves the registers that it lacks. */
Architecture describeX86(const TargetSubtargetInfo &subtarget)
{
    Architecture x86;
    FileRules general{"gpr", {{"GR64_NOSP"}}, "GR64_NOSP"};
    general.leastWholeWrite = 4;
    /* A mask is always carried whole, and so is an x87 value, which a spill must not round. */
    FileRules masks{"mask", {{"VK16"}}};
    masks.width = 8;
    x86.files = {general, {"xmm", {{"VR512"}}}, masks, {"x87", {{"RFP80"}}}, {"mmx", {{"VR64"}}}};
    x86.unusableClasses = {"*LOW32_ADDR*"};
    if (subtarget.checkFeatures("+avx512f,-avx512bw")) {
        x86.files[2].width = 2;
        llvm::append_range(x86.unusableClasses,
                           std::initializer_list<const char *>{"VK32*", "VK64*"});
    }
    for (unsigned number = 16; number < 32; number++)
        for (const char *kind : {"r", "zmm"})
            x86.reserved.push_back(kind + std::to_string(number));
    x86.roles = {{"EH_SjLj_Setup", Role::SetJump}};
    for (const char *opcode : {"BSF*", "BSR*", "LAR*", "LSL*", "RDSSP*"})
        x86.roles.push_back({opcode, Role::MayNotWrite});
    x86.pureOpcodes = {"LEA64_32r",  "MOV32rr",     "MOVZX32rr8", "MOVZX32rr16",
                       "MOVSX32rr8", "MOVSX32rr16", "MOVSX64rr*"};
    x86.cheapOpcodes = {"LEA*", "MOV32rr", "MOVZX32rr*", "MOVSX*"};
    x86.abiRegisters = {"RIP"};
    x86.callMask = "CSR_64";
    x86.trapOpcode = "TRAP";
    x86.highBytes = "GR8_ABCD_H";
    /* A linker cannot relax an instruction with one of APX's registers, which LLVM notes only in
     * the classes of its virtual registers. */
    x86.secondBank = "r16";
    x86.zeroesUpperBits = true;
    return x86;
}

WaveBudget waveBudgetOf(const TargetSubtargetInfo &subtarget)
{
    if (subtarget.checkFeatures("+gfx90a-insts"))
        return {512, 8, 8};
    if (!subtarget.checkFeatures("+gfx10-insts"))
        return {256, 4, 10};
    WaveBudget budget = subtarget.checkFeatures("+allocate1_5xvgprs") ? WaveBudget{1536, 24, 16}
                        : subtarget.checkFeatures("+gfx10-3-insts")   ? WaveBudget{1024, 16, 16}
                                                                      : WaveBudget{1024, 8, 20};
    if (subtarget.checkFeatures("+wavefrontsize64")) {
        budget.pool /= 2;
        budget.granule /= 2;
    }
    return budget;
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
    vector.waves = waveBudgetOf(subtarget);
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

Architecture describeFamily(const TargetSubtargetInfo &subtarget, bool halves)
{
    const llvm::Triple &triple = subtarget.getTargetTriple();
    if (triple.isPPC())
        return describePower(subtarget);
    if (triple.isRISCV())
        return describeRiscv(subtarget);
    if (triple.isX86_64())
        return describeX86(subtarget);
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

bool matchesAny(StringRef name, ArrayRef<const char *> patterns)
{
    return llvm::any_of(patterns, [&](StringRef pattern) { return matchesPattern(name, pattern); });
}

std::vector<Phase> phasesOf(const llvm::Triple &triple)
{
    if (triple.isPPC() || triple.isAArch64() || triple.isX86_64())
        return {{nullptr, ALL_FILES, "regalloc", 0}};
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
    /* A copy that x86 keeps changes the size of its value, and the audit cannot follow a repeat. */
    if (!subtarget.getTargetTriple().isX86_64())
        architecture.pureOpcodes.push_back("COPY");
    architecture.roles.insert(architecture.roles.end(), {{"COPY", Role::Copy},
                                                         {"KILL", Role::Copy},
                                                         {"IMPLICIT_DEF", Role::Undefine},
                                                         {"INIT_UNDEF", Role::Undefine}});
    return architecture;
}

std::optional<int> constantByArithmetic(StringRef opcode)
{
    return llvm::StringSwitch<std::optional<int>>(opcode)
        .Case("MOV32r0", 0)
        .Case("MOV32r1", 1)
        .Case("MOV32r_1", -1)
        .Default(std::nullopt);
}

} // namespace ralab
